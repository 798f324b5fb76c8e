"""The default model of Read next: a learned blend of every signal."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from dateline.arrays import Floats, Rows
from dateline.ranking.blend import Blend
from dateline.ranking.candidates import Shortlist
from dateline.reading.query import Candidates, Proposal, Query, Signal, joined
from dateline.reading.trends import Trends

_MOST_AT_ONCE = 4_096


class Default:
    """A visit's first read and its later ones are chosen differently, so each has a blend of its own."""

    grounds = ("followed", "related", "local", "trending", "section", "popular", "taste")
    pool = 128

    def __init__(self, signals: Sequence[Signal], trends: Trends, shortlist: Shortlist, seed: int) -> None:
        self._signals, self._trends, self._shortlist = signals, trends, shortlist
        self._blocks = [slice(*ends) for ends in pairwise(accumulate((len(s.prior) for s in signals), initial=0))]
        prior = [weight for signal in signals for weight in signal.prior.values()]
        self._blends = Blend(prior, seed), Blend(prior, seed)

    def propose(self, query: Query) -> Proposal:
        """What any signal proposes."""
        return joined([signal.propose(query) for signal in self._signals])

    def scores(self, query: Query, rows: Rows) -> Floats:
        """The log of each article's chance of being read next, plus a constant."""
        if len(rows) > _MOST_AT_ONCE:
            return np.concatenate([self.scores(query, part) for part in np.array_split(rows, 2)])
        return self._blends[bool(query.history)].scores(self._measure(query, rows))

    def learn(self, query: Query, rows: Rows, chosen: int, weight: float) -> None:
        """Learn that the reader took the article at position `chosen` of `rows`."""
        self._blends[bool(query.history)].learn(self._measure(query, rows), chosen, weight)

    def _measure(self, query: Query, rows: Rows) -> Floats:
        figures = np.zeros((self._blocks[-1].stop, len(rows)), np.float32)
        shares = self._trends.shares(rows, query.time)
        candidates = Candidates(rows, self._shortlist.mark(rows), shares)
        try:
            for signal, block in zip(self._signals, self._blocks, strict=True):
                signal.measure(query, candidates, figures[block])
        finally:
            self._shortlist.unmark(rows)
        return figures
