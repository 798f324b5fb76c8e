"""How close each story is set to the reader's place."""

import numpy as np

from dateline.core.arrays import Floats, Rows, kernel
from dateline.places.links import Links, best_links
from dateline.recommend.query import Proposal, equally

PRIOR = {"place: closeness": 0.8, "place: setting": 0.8}
_SEARCHED, _PROPOSED, _OWN, _VOTE = 128, 20, 0.4, 0.0005


@kernel
def propose(links: Links, worths: Floats, born: Rows) -> Proposal:
    """The newest stories set in the place, and the newest set in or near it."""
    newest = born[-_SEARCHED:] if worths.shape[1] else born[:0]
    settings, rows, size = best_links(links, worths, newest)[0], np.empty(2 * _PROPOSED + 1, np.int32), 0
    for bar in (_OWN, 0.0):
        most = size + _PROPOSED
        for n in range(len(newest) - 1, -1, -1):
            rows[size] = newest[n]
            size += (settings[n] > bar) & (size < most)
    return equally(rows[:size], _VOTE)


@kernel
def measure(links: Links, worths: Floats, rows: Rows, out: Floats) -> None:
    """Zero for a story that is not set in or near the place."""
    for n, setting in enumerate(best_links(links, worths, rows)[0]):
        if setting:
            out[0, n], out[1, n] = np.log1p(np.float32(10) * setting), np.sqrt(setting)
