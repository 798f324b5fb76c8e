"""Keeping sparse matrices sparse."""

import numpy as np
from scipy import sparse

_ROWS_AT_ONCE = 512


def strongest(matrix: sparse.csr_array, most: int) -> sparse.csr_array:
    """`matrix` with only the `most` highest entries of each row. A tie goes to the earlier entry.

    >>> strongest(sparse.csr_array([[1, 3, 2], [0, 4, 0], [5, 5, 6]]), 2).toarray().tolist()
    [[0, 3, 2], [0, 4, 0], [5, 0, 6]]
    """
    lengths = np.diff(matrix.indptr)
    keep = np.repeat(lengths <= most, lengths)
    for row in np.flatnonzero(lengths > most):
        start, end = matrix.indptr[row : row + 2]
        values = matrix.data[start:end]
        least = np.partition(values, -most)[-most] if most else np.inf
        keep[start:end] = above = values > least
        keep[start + np.flatnonzero(values == least)[: most - np.count_nonzero(above)]] = True
    starts = np.append(0, np.cumsum(np.minimum(lengths, most))).astype(matrix.indptr.dtype)
    kept = sparse.csr_array((matrix.data[keep], matrix.indices[keep], starts), shape=matrix.shape)
    kept.sort_indices()
    return kept


def strongest_of_product(left: sparse.csr_array, right: sparse.csr_array, most: int) -> sparse.csr_array:
    """`strongest(left @ right, most)`, without ever holding the whole product."""
    starts = range(0, max(left.shape[0], 1), _ROWS_AT_ONCE)
    return sparse.vstack([strongest(left[n : n + _ROWS_AT_ONCE] @ right, most) for n in starts], format="csr")
