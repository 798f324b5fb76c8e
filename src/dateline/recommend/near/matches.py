"""How an article is matched to a place: by where it is set, by what it says, or by being read there."""

import numpy as np

from dateline.core.arrays import Rows
from dateline.places.localities import Locality
from dateline.recommend.grounds import LOCAL
from dateline.recommend.listing import Item
from dateline.recommend.near.classifier import PlaceClassifier
from dateline.recommend.near.scoring import Tiers, in_tiers
from dateline.recommend.query import Query, unpack
from dateline.recommend.signals.all import Signals
from dateline.recommend.signals.audiences import FEWEST_READS, local_reads
from dateline.records import Reason

_LIKELY = 0.5
_NEWEST_UNPLACED, _BIRTHS_AHEAD = 2_000, 64


class PlaceMatches:
    """Remembers each place's stories until anything is published."""

    def __init__(self, signals: Signals, classifier: PlaceClassifier) -> None:
        self.geotags, self._signals, self.classifier = signals.geotags, signals, classifier
        self._tiers: dict[str, tuple[Tiers, int]] = {}
        """With how many of the oldest articles were looked at."""

    def tiers(self, locality: Locality, now: float) -> Tiers:
        """Of the articles born by `now`, and a few more, so that a scheduled story does not make them stale."""
        signals, chances = self._signals, self.classifier.known(locality)
        tiers, looked_at = self._tiers.get(locality.key, (None, 0))
        born = (signals.freshness.born_by(now) // _BIRTHS_AHEAD + 1) * _BIRTHS_AHEAD
        if tiers is None or tiers.chances is not chances or looked_at != born:
            if len(self._tiers) > len(self.classifier.remembered):
                self._tiers.clear()
            oldest_first = signals.freshness.births().order[:born]
            rows, ends = in_tiers(signals.state, signals.surroundings.of(locality.key).worths, oldest_first)
            rows = np.concatenate([rows, self.by_words(locality, oldest_first[: -_NEWEST_UNPLACED - 1 : -1])])
            tiers = Tiers(rows, np.append(ends, np.int32(len(rows))), chances, locality.place is None)
            self._tiers[locality.key] = tiers, born
        return tiers

    def by_words(self, locality: Locality, rows: Rows) -> Rows:
        """Those of `rows` that have no tag and no town, and whose words make the place likely, and likeliest."""
        placed = self.geotags.has_tags.take(rows) | self.geotags.in_a_town.take(rows)
        rows = rows[(self.classifier.neighbours.entry.take(rows) > 0) & ~placed]
        if len(rows):
            rows = rows[self.classifier.chances(locality, rows) >= _LIKELY]
        return rows[[self.classifier.likeliest(self.geotags, row) == locality.key for row in rows.tolist()]]

    def reasons(self, locality: Locality, query: Query, items: list[Item]) -> list[Reason]:
        """Each article's match to the place."""
        surroundings = self._signals.surroundings
        around = surroundings.of(locality.key)
        return [
            surroundings.where(around, link)
            if link >= 0
            else Reason("popular-in" if ground == LOCAL else self._loose(locality, query, row), place=locality.name)
            for row, _, _, ground, link in items
        ]

    def _loose(self, locality: Locality, query: Query, row: int) -> str:
        """The reason for an article that is neither set near the place nor popular there."""
        signals, rows = self._signals, np.array([row], np.int32)
        if len(self.by_words(locality, rows)):
            return "words-point-to"
        (reads,) = local_reads(signals.audiences, signals.trends, unpack(query.asked[0]), rows).counts
        return "read-in" if reads >= FEWEST_READS else "no-clear-link"
