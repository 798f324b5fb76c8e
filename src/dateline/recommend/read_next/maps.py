"""`1-gram`, `2-gram` and `whole-t`, as models of `recommend`."""

import numpy as np

from dateline.core.arrays import Doubles, Rows
from dateline.papers.warp import MetricMap
from dateline.recommend.grounds import in_order
from dateline.recommend.query import Query
from dateline.recommend.signals.all import Signals


class MapModel:
    """A trained map scores every article, as in the paper. `map` is `trained` with the articles admitted since."""

    grounds = in_order("next", "taste", "trending", "popular", "read")

    def __init__(self, metric_map: MetricMap, signals: Signals) -> None:
        self.trained = self.map = metric_map
        self._signals = signals

    def scored(self, query: Query) -> tuple[Rows, Doubles]:
        """All."""
        return (rows := self._signals.eligible(query)), self.scores(query, rows)

    def scores(self, query: Query, rows: Rows) -> Doubles:
        """f(r, a) = <Wr, Aa>."""
        return self.map.scores(np.array(query.history, np.int32), rows).astype(float)
