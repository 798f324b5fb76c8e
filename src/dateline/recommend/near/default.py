"""The default model of Near you."""

from collections.abc import Sequence

from dateline.core.arrays import Doubles, Floats, Rows
from dateline.places.localities import Locality
from dateline.recommend.candidates import NO_ROWS, position_among
from dateline.recommend.near.matches import PlaceMatches
from dateline.recommend.near.scoring import IS_OWN, IS_UNKNOWN, PRIOR, Tiers, leaning, ranked
from dateline.recommend.query import Query
from dateline.recommend.ranker.clicks import ClickModel
from dateline.recommend.ranker.network import Ranker
from dateline.recommend.ranker.sampler import Sampler
from dateline.recommend.signals.all import Signals

_FEWEST_OF_A_TIER = 20


class DefaultNear:
    """Orders the stories that are matched to a place by closeness, freshness and reads, as its readers choose."""

    def __init__(self, matches: PlaceMatches, signals: Signals, seed: int) -> None:
        self._matches, self._signals = matches, signals
        self.ranker, self.sampler = Ranker(PRIOR, seed), Sampler(first=1_000, per_hour=20)
        self.clicks = ClickModel({"closeness": 0.0, "age": 0.0}, list(PRIOR), seed)

    def ranked(self, locality: Locality, query: Query, rows: Rows, count: int | None) -> tuple[Rows, Floats, Doubles]:
        """Articles, their features and their scores.

        They are `rows`, and with a `count`, the newest so many or more at each closeness that are matched to the place.
        """
        classifier, state = self._matches.classifier, self._signals.state
        if count is None:
            tiers, each = Tiers(NO_ROWS, NO_ROWS, classifier.known(locality), locality.place is None), 0
        else:
            tiers, each = self._matches.tiers(locality, query.now), max(count + len(query.seen), _FEWEST_OF_A_TIER)
        model = classifier.neighbours.entry, self.ranker.weights, self.clicks.arrays
        rows, features, _ = found = ranked(state, query.asked, tiers, *model, rows, each)
        if len(features) == IS_UNKNOWN:
            return found
        classifier.chances(locality, rows[features[IS_UNKNOWN] > 0])
        return ranked(state, query.asked, tiers, *model, rows, 0)

    def show(self, locality: Locality, query: Query, rows: Rows, ranks: Sequence[int]) -> None:
        """Learn that a reader had these articles in view."""
        rows, features, _ = self.ranked(locality, query, rows, 0)
        by_reads = leaning(self.ranker.scores(features[:IS_OWN]), features)
        self.clicks.show(query.history[-1] if query.history else None, rows, ranks, by_reads, features)

    def learn(self, locality: Locality, query: Query, row: int, weight: float) -> None:
        """Learn from a read, before it is counted, if it is of one of the place's stories."""
        rows, features, _ = self.ranked(locality, query, NO_ROWS, 0)
        if (chosen := position_among(rows, row)) >= 0:
            self.ranker.learn(features[:IS_OWN], chosen, weight)
