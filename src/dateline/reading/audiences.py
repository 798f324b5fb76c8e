"""What is being read in a place, in a context, and by those who come from a section."""

from collections.abc import Hashable

import numpy as np

from dateline.arrays import Floats, Rows
from dateline.catalogue import Catalogue
from dateline.reading.query import Candidates, Query
from dateline.reading.tally import ANY, Column, Tally
from dateline.settings import LiveSettings

_FIRST, _ONWARD = range(2)
_COLUMNS = (
    Column("onward 40 min", _ONWARD, "onward 40 min"),
    Column("onward 3 h", _ONWARD, "onward 3 h"),
    Column("onward 2 d", _ONWARD, "onward 2 d"),
    Column("first", _FIRST, "reads 11 h"),
    Column("all", ANY, "reads 2 d"),
)
_GROUPS = ("place", "context", "section")


class Audiences:
    """Trends among the readers who share something with this one, against the whole site's."""

    def __init__(self, catalogue: Catalogue, settings: LiveSettings) -> None:
        self._articles = catalogue.articles
        self._tally = Tally(_COLUMNS, keys=settings.most_audiences, width=255, keep_by="3 h")
        names = [f"{group}: {name}" for group in _GROUPS for name in (*self._tally.names, "evidence")]
        self.prior = dict.fromkeys(names, 0.0) | {
            "place: onward 2 d": 0.5,
            "place: first": 0.5,
            "context: onward 2 d": 0.2,
            "context: first": 0.2,
            "section: onward 2 d": 0.4,
        }

    def _keys(self, query: Query) -> tuple[Hashable, ...]:
        """The reader's audiences, by `_GROUPS`, empty where unknown. Their types keep them apart in one tally."""
        section = self._articles[query.history[-1]].section if query.history else None
        return query.place, query.labels, section and (section,)

    def learn(self, query: Query, row: int, time: float, weight: float) -> None:
        """Count a read of `row` by the reader of `query`."""
        kind = _ONWARD if query.history else _FIRST
        for key in self._keys(query):
            if key:
                self._tally.add(key, row, kind, time, weight)
        if section := self._articles[row].section:  # so that a section also proposes its own stories
            self._tally.add((section,), row, _FIRST, time, weight / 4)

    def reads_in(self, place: str, position: Rows, size: int, time: float) -> tuple[Floats, float]:
        """A place's reads over two days: of each of `size` candidates, and in all."""
        counts = np.zeros((len(_COLUMNS), size), np.float32)
        totals = self._tally.counts([(place, 1.0)], position, time, counts)
        return counts[-1], float(totals[-1])

    def read_in(self, place: str) -> Rows:
        """The articles that a place has read lately."""
        return self._tally.leaders(place, 0.0)

    def propose(self, query: Query) -> Rows:
        """The leaders in the reader's place, context and section."""
        return np.concatenate([self._tally.leaders(key, 0.0015) for key in self._keys(query)])

    def measure(self, query: Query, candidates: Candidates, out: Floats) -> None:
        """Log lifts in each audience."""
        for key, block in zip(self._keys(query), out.reshape(len(_GROUPS), -1, out.shape[1]), strict=True):
            self._tally.lifts([(key, 1.0)], candidates, query.time, block)
        np.log(out, out=out)
