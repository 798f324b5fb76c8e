"""`session-knn`: what the sessions most like this one read."""

from itertools import product

import numpy as np

from dateline.core.arrays import Doubles, Rows, kernel
from dateline.recommend.grounds import in_order
from dateline.recommend.query import REACH, Query, unpack
from dateline.recommend.read_next.baselines import Baseline, with_prior
from dateline.recommend.signals.session_index import Overlaps, overlaps
from dateline.recommend.signals.state import State
from dateline.recommend.signals.trends import HALF_LIVES, SCALES

_HISTORY_FADE, _STEP_FADE, _BACKWARD = 0.15, 0.35, 0.2


class SessionKnn(Baseline):
    """STAN (Garg et al., SIGIR 2019): score(a) = Σ over neighbours that read a of similarity × recency × nearness.

    Similarity is the cosine of the two sessions, in which the reader's older articles weigh less. Recency halves with
    the neighbour's age. Nearness falls with the steps between a and the latest article shared. Every session that
    `SessionIndex` finds takes part. Two additions help it on news: an article read before the shared one counts
    less than one read after it, and a prior of the most read fills in where neighbours are few.

    The settings are the time scale of the neighbours and of the prior, and how many neighbours the prior is worth.
    """

    grounds = in_order("next", "trending", "popular", "read")
    settings = np.array(
        [(scale, scale - gap, worth) for scale, gap, worth in product((4, 2, 3, 5), (1, 2), (3, 1, 10))], float
    )

    def _proposed(self, query: Query) -> list[Rows]:
        found = overlaps(self._signals.session_index, unpack(query.asked[0]).history, query.time)
        return [found.reads[:, 1], self._signals.trends.leading()]

    def _scores(self, query: Query, rows: Rows, settings: Doubles) -> Doubles:
        state = self._signals.state
        return with_prior(state, query.time, rows, _neighbours_reads(state, query.asked[0], rows), settings)


@kernel
def _neighbours_reads(state: State, packed: Doubles, rows: Rows) -> Doubles:
    situation, position = unpack(packed), state.position
    for n, row in enumerate(rows):
        position[row] = n
    sums = _sums(overlaps(state.session_index, situation.history, situation.time), position, len(rows))
    for row in rows:
        position[row] = -1
    return sums


@kernel
def _sums(found: Overlaps, position: Rows, size: int) -> Doubles:
    """Articles by `SCALES`."""
    sessions, reads = found
    worth, sums = np.empty((len(sessions), len(SCALES))), np.zeros((size, len(SCALES)))
    for n in range(len(sessions)):
        overlap, decay = 0.0, np.exp2(-sessions[n, 2] / HALF_LIVES[-1])
        for back in range(REACH - 1, -1, -1):
            overlap = _HISTORY_FADE * overlap + (sessions[n, 0] >> back & 1)
        for scale in range(len(SCALES) - 1, -1, -1):
            worth[n, scale] = overlap * decay / np.sqrt(sessions[n, 1])
            decay = decay**4 if decay > 1e-10 else 0.0
    for read in range(len(reads)):
        session, at, steps = reads[read, 0], position[reads[read, 1]], reads[read, 2]
        if at >= 0:
            nearness = _STEP_FADE ** (abs(steps) - 1) * (1.0 if steps > 0 else _BACKWARD)
            for scale in range(len(SCALES)):
                sums[at, scale] += nearness * worth[session, scale]
    return sums
