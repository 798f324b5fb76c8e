"""The kernels that search the articles' keywords."""

from typing import NamedTuple

import numpy as np

from dateline.core.arrays import Floats, Rows, kernel
from dateline.core.top_k import few_best, strongest

SEARCHED = 40
"""Of an article's terms, the heaviest by which it finds others and is found."""


class KeywordIndex(NamedTuple):
    """Each article's terms and weights, heaviest first, and for each term a linked list of entries, newest first."""

    entries: Rows
    """By catalogue row. Entry 0 stays blank, for articles with no text."""
    rows: Rows
    """By entry; -1 once replaced."""
    terms: Rows
    weights: Floats
    newest: Rows
    """By term, its first cell. Cells are numbered entry × `SEARCHED` + the term's position."""
    older: Rows
    """By cell, the next."""
    sums: Floats
    """Zeros, one for each term and each entry, which a kernel hands back as zeros."""


@kernel
def cosines(index: KeywordIndex, sources: Rows, fade: float, rows: Rows, width: int) -> Floats:
    """Each article's cosine with the sum of `sources`, which weigh `fade` times less at each step from the last.

    Only the `width` heaviest terms of each are compared.
    """
    entries, _, terms, weights, _, _, sums = index
    out, share, square, width = np.empty(len(rows), np.float32), 1.0, 1e-12, min(width, terms.shape[1])
    for back in range(len(sources)):
        entry = np.uint32(entries[sources[-1 - back]])
        for n in range(width if entry else 0):
            term, added = np.uint32(terms[entry, n]), share * weights[entry, n]
            square += added * (2 * sums[term] + added)
            sums[term] += added
        share *= fade
    scale = np.float32(1 / np.sqrt(square))
    for at in range(len(rows)):
        entry, total = np.uint32(entries[np.uint32(rows[at])]), np.float32(0)
        for n in range(width if entry else 0):
            if n % 8 == 0 and weights[entry, n] == 0:
                break
            total += weights[entry, n] * sums[np.uint32(terms[entry, n])]
        out[at] = total * scale
    for source in sources:
        entry = np.uint32(entries[source])
        for n in range(width if entry else 0):
            sums[np.uint32(terms[entry, n])] = 0
    return out


@kernel
def overlaps(index: KeywordIndex, wanted: Rows, values: Floats, rows: Rows, width: int, weighed: bool) -> Floats:
    """For each article, the sum of the `values` of the `wanted` among its `width` heaviest terms, perhaps by weight.

    The values of a term that is wanted several times add up, to at most 1.
    """
    entries, _, terms, weights, _, _, sums = index
    out, width = np.empty(len(rows), np.float32), min(width, terms.shape[1])
    for n in range(len(wanted)):
        sums[wanted[n]] = min(sums[wanted[n]] + values[n], 1)
    for at in range(len(rows)):
        entry, total = np.uint32(entries[np.uint32(rows[at])]), np.float32(0)
        for n in range(width):
            if weights[entry, n] == 0:
                break
            total += (weights[entry, n] if weighed else np.float32(1)) * sums[np.uint32(terms[entry, n])]
        out[at] = total
    for term in wanted:
        sums[term] = 0
    return out


@kernel
def nearest(index: KeywordIndex, row: int, count: int, depth: int, before: int) -> tuple[Rows, Floats]:
    """The `count` closest other articles and their cosines, among the `depth` latest to have each of its terms.

    Rows from `before` on are passed over, and do not count towards the depth.
    """
    entries, row_of, terms, weights, newest, older, sums = index
    found, size, source = np.empty(SEARCHED * depth, np.int32), 0, entries[row]
    cells = np.empty(min(SEARCHED, terms.shape[1]), np.uint32)
    for n in range(len(cells)):
        cells[n] = newest[terms[source, n]] if weights[source, n] > 0 else 0
    for _ in range(depth):  # a step along each list in turn, so that their cache misses overlap
        is_done = True
        for n in range(len(cells)):
            cell = cells[n]
            while cell >= SEARCHED and row_of[cell // np.uint32(SEARCHED)] >= before:
                cell = np.uint32(older[cell])
            cells[n] = older[cell] if cell >= SEARCHED else 0
            entry, column = cell // np.uint32(SEARCHED), cell % np.uint32(SEARCHED)
            is_done &= entry == 0
            if entry and entry != source and row_of[entry] >= 0:
                found[size] = entry
                size += sums[entry] == 0
                sums[entry] += weights[source, n] * weights[entry, column] + 1e-9
        if is_done:
            break
    partial = np.empty(size, np.float32)
    for n in range(size):
        entry = np.uint32(found[n])
        found[n], partial[n], sums[entry] = row_of[entry], sums[entry], 0
    rows = strongest(found[:size], partial, 3 * count)
    exact = cosines(index, np.full(1, row, np.int32), 1.0, rows, terms.shape[1])
    best = few_best(exact, count)
    values = np.empty(len(best), np.float32)
    for n in range(len(best)):
        values[n], best[n] = exact[best[n]], rows[best[n]]
    return best, values
