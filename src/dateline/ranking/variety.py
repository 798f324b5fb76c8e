"""The dial between the likeliest list and a more varied one."""

import numpy as np

from dateline.arrays import Doubles, Rows
from dateline.reading.activity import Activity
from dateline.reading.query import Query


def vary(activity: Activity, query: Query, rows: Rows, k: int, dial: float) -> tuple[Rows, Doubles]:
    """Pick `k` of `rows`, which come best first, by maximal marginal relevance (Carbonell and Goldstein 1998).

    Each pick maximises (1 - dial / 2) × relevance - dial × its greatest likeness to the reader's last article and
    to the picks before it. Relevance falls with rank, so the dial means the same for every model.
    """
    known = np.concatenate([rows, np.array(query.history[-1:], np.int32)])
    positions = activity.embedding.article_vectors(known)
    positions /= np.linalg.norm(positions, axis=1, keepdims=True) + 1e-9
    sections = activity.likeness.sections[known]

    def likeness(n: int) -> Doubles:
        words = np.minimum(1, 2 * activity.keywords.similarity([int(known[n])], 1.0, known))
        total: Doubles = (np.maximum(0, positions @ positions[n]) + words + (sections == (sections[n] or -1))) / 2
        return total[: len(rows)]

    relevance = (1 - dial / 2) * (1 - np.log1p(np.arange(len(rows))) / np.log1p(len(rows)))
    nearest = likeness(len(rows)) if query.history else np.zeros(len(rows))
    picks, worth = [], []
    for _ in range(min(k, len(rows))):
        margins = relevance - dial * nearest
        picks.append(best := int(margins.argmax()))
        worth.append(margins[best])
        relevance[best], nearest = -np.inf, np.maximum(nearest, likeness(best))
    return rows[picks], np.array(worth)
