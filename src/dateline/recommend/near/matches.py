"""How an article is matched to a place: by where it is set, by what it says, or by being read there."""

import numpy as np

from dateline.core.arrays import Rows
from dateline.places.geotags import SURE
from dateline.places.links import most_voted_places
from dateline.places.localities import Locality
from dateline.recommend.candidates import NO_ROWS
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
        self._unplaced: tuple[PlaceClassifier | None, int, Rows, Rows] = None, 0, NO_ROWS, NO_ROWS
        """The same for `_likeliest` of the newest stories, which all places share."""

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
            if self._unplaced[0] is not self.classifier or self._unplaced[1] != born:
                newest = oldest_first[: -_NEWEST_UNPLACED - 1 : -1]
                self._unplaced = self.classifier, born, *self._likeliest(newest)
            rows = np.concatenate([rows, self._by_words(locality, *self._unplaced[2:])])
            tiers = Tiers(rows, np.append(ends, np.int32(len(rows))), chances, locality.place is None)
            self._tiers[locality.key] = tiers, born
        return tiers

    def clear(self) -> None:
        """Call this when anything is published."""
        self._unplaced = None, 0, NO_ROWS, NO_ROWS

    def _likeliest(self, rows: Rows) -> tuple[Rows, Rows]:
        """Those of `rows` that have no tag and no town, and the place that the closest stories to each are set in."""
        geotags, neighbours = self.geotags, self.classifier.neighbours
        rows = rows[(neighbours.entry.take(rows) > 0) & ~(geotags.has_tags.take(rows) | geotags.in_a_town.take(rows))]
        entries, known = neighbours.entry.take(rows), len(self._signals.localities.known)
        votes = neighbours.cosines[entries] ** 3
        return rows, most_voted_places(geotags.links(), SURE, neighbours.rows[entries], votes, known)

    def _by_words(self, locality: Locality, rows: Rows, likeliest: Rows) -> Rows:
        """Those of `rows` whose words make the place likeliest, and likely."""
        own: Rows = rows[likeliest == self._signals.localities.number.get(locality.key, -2)]
        return own[self.classifier.chances(locality, own) >= _LIKELY]

    def reasons(self, locality: Locality, query: Query, items: list[Item]) -> list[Reason]:
        """Each article's match to the place."""
        surroundings = self._signals.surroundings
        around, loose = surroundings.of(locality.key), [item[0] for item in items if item[3] != LOCAL]
        codes = self._loose(locality, query, np.array(loose, np.int32)) if loose else {}
        return [
            surroundings.where(around, link) if link >= 0 else Reason(codes.get(row, "popular-in"), place=locality.name)
            for row, _, _, _, link in items
        ]

    def _loose(self, locality: Locality, query: Query, rows: Rows) -> dict[int, str]:
        """The reasons for articles that are neither set near the place nor popular there."""
        signals = self._signals
        is_read = local_reads(signals.audiences, signals.trends, unpack(query.asked[0]), rows).counts >= FEWEST_READS
        codes = dict.fromkeys(rows.tolist(), "no-clear-link") | dict.fromkeys(rows[is_read].tolist(), "read-in")
        return codes | dict.fromkeys(self._by_words(locality, *self._likeliest(rows)).tolist(), "words-point-to")
