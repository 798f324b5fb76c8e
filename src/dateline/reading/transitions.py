"""Which articles are read after, before and alongside which."""

import numpy as np

from dateline.arrays import Doubles, Floats, Rows
from dateline.reading.query import Candidates, Query
from dateline.reading.tally import Column, Tally
from dateline.settings import LiveSettings

_NEXT, _BEFORE, _ALONGSIDE = range(3)
_COLUMNS = (
    Column("next 40 min", _NEXT, "onward 40 min"),
    Column("next 3 h", _NEXT, "onward 3 h"),
    Column("next 2 d", _NEXT, "onward 2 d"),
    Column("before", _BEFORE, "reads 11 h"),
    Column("alongside", _ALONGSIDE, "reads 11 h"),
)
_REACH = 5
_FADE = 0.7


class Transitions:
    """The counted form of equation 3 of Díez et al., Pr(a | last article), and its looser relatives."""

    def __init__(self, settings: LiveSettings) -> None:
        self._tally = Tally(_COLUMNS, keys=settings.most_articles, width=159, keep_by="3 h")
        names = [f"{part} {name}" for part in ("last:", "older:") for name in (*self._tally.names, "evidence")]
        self.prior = dict.fromkeys(names, 0.0) | {
            "last: next 3 h": 0.2,
            "last: next 2 d": 0.5,
            "last: before": 0.1,
            "last: alongside": 0.1,
            "older: next 2 d": 0.2,
        }

    def learn(self, query: Query, row: int, time: float, weight: float) -> None:
        """Count a read of `row` by the reader of `query`."""
        onward, back = _NEXT, _BEFORE
        for source in query.history[: -_REACH - 1 : -1]:
            self._tally.add(source, row, onward, time, weight)
            self._tally.add(row, source, back, time, weight)
            onward, back, weight = _ALONGSIDE, _ALONGSIDE, weight * _FADE

    def followers(self, query: Query, position: Rows, size: int) -> tuple[Floats, Doubles]:
        """How often each of `size` candidates came right after the reader's last article, and how often any did.

        Both are over 40 minutes, 3 hours and 2 days.
        """
        counts = np.zeros((len(_COLUMNS), size), np.float32)
        totals = self._tally.counts([(row, 1.0) for row in query.history[-1:]], position, query.time, counts)
        return counts[:3], totals[:3]

    def propose(self, query: Query) -> Rows:
        """What goes with the last few articles, more of it for the very last."""
        sources = zip(reversed(query.history), (0.001, 0.005, 0.01), strict=False)
        return np.concatenate([np.zeros(0, np.int32), *(self._tally.leaders(row, share) for row, share in sources)])

    def measure(self, query: Query, candidates: Candidates, out: Floats) -> None:
        """Log lifts given the last article, then given those before it."""
        recent = [*query.earlier[-_REACH:], *query.history[-_REACH:]][: -_REACH - 2 : -1]
        last, older = (recent[:1], recent[1:]) if query.history else ([], recent)
        half = len(out) // 2
        self._tally.lifts([(row, 1.0) for row in last], candidates, query.time, out[:half])
        self._tally.lifts([(row, _FADE**n) for n, row in enumerate(older)], candidates, query.time, out[half:])
        np.log(out, out=out)
