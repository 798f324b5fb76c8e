"""Read next: from a query to a list."""

import numpy as np

from dateline.core.arrays import Doubles, Rows
from dateline.core.catalogue import Catalogue
from dateline.core.top_k import top
from dateline.papers import warp
from dateline.recommend.candidates import NO_ROWS
from dateline.recommend.listing import Item
from dateline.recommend.query import Query
from dateline.recommend.read_next.baselines import AlsoRead, MostRead, Similar
from dateline.recommend.read_next.default import PER_ITEM, Default
from dateline.recommend.read_next.maps import MapModel
from dateline.recommend.read_next.model import Model
from dateline.recommend.read_next.session_knn import SessionKnn
from dateline.recommend.read_next.variety import POOL, vary
from dateline.recommend.reasons import Reasons
from dateline.recommend.rules import RuleFilter, around
from dateline.recommend.signals.all import Signals
from dateline.records import Explanation, Recommendation
from dateline.settings import Settings

MODELS = ("default", "most-read", "also-read", "similar", "session-knn", *warp.MODELS)
_WIDER_SEARCH = 100


class ReadNext:
    """Holds the models, and takes any of them through candidates, scores, variety and rules."""

    def __init__(self, catalogue: Catalogue, signals: Signals, rule_filter: RuleFilter, settings: Settings) -> None:
        self._catalogue, self._signals, self._rule_filter = catalogue, signals, rule_filter
        self._reasons = Reasons(catalogue, signals)
        self.default = Default(signals, settings.seed)
        self.baselines = tuple(kind(signals) for kind in (MostRead, AlsoRead, Similar, SessionKnn))
        self.models: dict[str, Model] = dict(zip(MODELS, (self.default, *self.baselines), strict=False))
        """Those that are ready to answer."""
        self.maps: dict[str, MapModel] = {}

    def install(self, name: str, metric_map: warp.MetricMap) -> MapModel:
        """Answer with a trained map from now on."""
        self.models[name] = self.maps[name] = model = MapModel(metric_map, self._signals)
        return model

    def publish(self, rows: list[int]) -> None:
        """Take in new or edited articles, after the signals have."""
        self.default.clicks.publish(len(self._catalogue))
        self._rule_filter.publish(rows)

    def explain(self, model: Model, query: Query, items: list[Recommendation]) -> list[Explanation]:
        """A list's items with what each group of signals gave them. Only the default has signals."""
        credits: list[dict[str, float]] = [{} for _ in items]
        if model is self.default and items:
            rows = self._catalogue.rows([item.article.id for item in items])
            credits = self.default.credit(query, rows, self._scored(model, query)[0])
        return [
            Explanation(item.article, item.score, item.reason, credit)
            for item, credit in zip(items, credits, strict=True)
        ]

    def rank(self, model: Model, query: Query) -> list[Recommendation]:
        """The list that a query asks for."""
        return self._reasons.explain(query, self._items(model, query, model.grounds))

    def ids(self, model: Model, query: Query) -> list[str]:
        """Those of `rank`."""
        articles = self._catalogue.articles
        return [articles[item[1]].id for item in self._items(model, query, NO_ROWS)]

    def _items(self, model: Model, query: Query, grounds: Rows) -> list[Item]:
        rule_filter = self._rule_filter
        slots = rule_filter.reserved(query, "next")
        is_usual = model is self.default and query.among is None and not (slots or query.serendipity)
        if is_usual and len(best := self.default.listed(query, rule_filter.caps, grounds)) == query.k:
            return best
        rows, scores = self._scored(model, query)
        if slots:
            slots = rule_filter.needed(query, rows, scores, slots)
        k, serendipity = query.k - len(slots), query.serendipity
        wanted, first_grounds = (max(POOL, 2 * k), NO_ROWS) if serendipity else (k, grounds)
        best = rule_filter.best(query, rows, scores, wanted, slots, first_grounds)
        if len(best) < k and len(best) < len(rows) and query.among is None:  # the caps left too few, so look further
            rows = self._topped_up(query, rows, max(k, _WIDER_SEARCH))
            best = rule_filter.best(query, rows, model.scores(query, rows), wanted, slots, first_grounds)
        if serendipity and best:
            varied = vary(self._signals, query, np.array([item[0] for item in best], np.int32), k, serendipity)
            best = rule_filter.best(query, *varied, k, slots, grounds)
        return around(best, slots) if slots else best

    def _scored(self, model: Model, query: Query) -> tuple[Rows, Doubles]:
        if query.among is not None:
            rows = self._signals.eligible(query, query.among)
        elif len((scored := model.scored(query))[0]) >= PER_ITEM * query.k:
            return scored
        else:
            rows = self._topped_up(query, scored[0], query.k)
        return rows, model.scores(query, rows)

    def _topped_up(self, query: Query, rows: Rows, k: int) -> Rows:
        """Add the most read and the newest of the rest, so that a list is short only when the catalogue is."""
        rest, wanted = self._signals.eligible(query), 2 * PER_ITEM * k
        if len(rest) > wanted:
            most_read = rest[top(self.baselines[0].scores(query, rest), wanted)]
            rest = np.concatenate([most_read, rest[top(self._signals.freshness.born[rest], wanted)]])
        return self._signals.eligible(query, np.concatenate([rows, rest]))
