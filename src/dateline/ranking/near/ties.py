"""How an article is tied to a place, in figures and in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dateline.arrays import Flags, Floats, Rows, kernel
from dateline.ranking.candidates import Shortlist
from dateline.ranking.near.belonging import Belonging
from dateline.ranking.near.geotags import SURE, Geotags
from dateline.ranking.near.register import FAR, Register, Site
from dateline.reading.activity import Activity
from dateline.settings import NearSettings

_NEIGHBOUR_WORTH, _REGION_WORTH, _READ_WORTH = 0.4, 0.04, 0.2
_MENTIONS_BESIDE_CHANCE = 0.1
_LIKELY = 0.5


class LocalReads(NamedTuple):
    """Decayed over two days."""

    counts: Floats
    expected: Floats
    """What the counts would be if the place read as the rest of the site does."""
    marked: Flags
    """Read there twice as much as expected, and by more than chance."""


class Ties:
    """An article is tied to a place by where it is set, by what it says, or by being read there."""

    def __init__(
        self,
        register: Register,
        geotags: Geotags,
        activity: Activity,
        shortlist: Shortlist,
        belonging: Belonging,
        settings: NearSettings,
    ) -> None:
        self._register, self._geotags, self._activity, self._shortlist = register, geotags, activity, shortlist
        self.belonging, self._settings = belonging, settings

    def setting(self, site: Site, rows: Rows) -> tuple[Floats, Rows]:
        """From 1 for a story of the place to 0 past the radius, and the place of each story that gives that."""
        if not self._geotags.used:
            return np.zeros(len(rows), np.float32), np.full(len(rows), -1, np.int32)
        bearings, settings = self._register.bearings(site), self._settings
        worth = np.maximum(_NEIGHBOUR_WORTH * np.exp2(-bearings.km / settings.halving_km), 1e-30)
        worth = np.where(bearings.km <= settings.radius_km, np.where(bearings.km == 0, 1, worth), 0).astype(np.float32)
        nearness, which = self._geotags.strongest(rows, worth)
        # A story of the region as a whole; one that also names a town is that town's.
        regional, area = self._geotags.strongest(rows, _REGION_WORTH * bearings.around)
        use = (regional > nearness) & ~self._in_a_town(rows)
        return np.where(use, regional, nearness), np.where(use, area, which)

    def _in_a_town(self, rows: Rows) -> Flags:
        return self._geotags.strongest(rows, self._register.towns, least=SURE)[0] > 0

    def unplaced(self, rows: Rows) -> Flags:
        """Which articles have text, but no tag and no town, so that only their words can place them."""
        return (self.belonging.neighbours.entry[rows] > 0) & ~self._geotags.has_tags(rows) & ~self._in_a_town(rows)

    def by_words(self, site: Site, rows: Rows) -> Rows:
        """Those of `rows` that are unplaced and likely to belong to the site."""
        rows = rows[self.unplaced(rows)]
        return rows[self.belonging.chances(site, rows) >= _LIKELY] if len(rows) else rows

    def closeness(self, site: Site, rows: Rows) -> Floats:
        """From 0 to about 1. A tag decides; otherwise it is the learned chance, and a little for any place named."""
        closeness = self.setting(site, rows)[0]
        guessed = ~self._geotags.has_tags(rows) & ((self.belonging.neighbours.entry[rows] > 0) | (closeness > 0))
        if guessed.any():
            closeness[guessed] = _MENTIONS_BESIDE_CHANCE * closeness[guessed] + self.belonging.chances(
                site, rows[guessed]
            )
        return closeness

    def reads(self, site: Site, rows: Rows, time: float) -> LocalReads:
        """The place's reads of each article."""
        there = self._activity.audiences.reads_in(site.key, rows, time)
        return LocalReads(there[:-1], *_compare(there, self._activity.trends.column("reads 2 d", rows, time)))

    def by_reads(self, site: Site, reads: LocalReads) -> Floats:
        """The closeness that reads give. A label has no geography, so all that is read there counts."""
        return np.float32(_READ_WORTH) * (reads.marked if site.place else np.minimum(reads.counts, 1))

    def reasons(self, site: Site, rows: Rows, time: float) -> Sequence[str | None]:
        """Each article's tie by its setting or its readers, or None."""
        reads = self.reads(site, rows, time)
        figures = zip(reads.marked.tolist(), reads.counts.tolist(), strict=True)
        reasons = [f"Popular in {site.name}" if marked and count >= 2.5 else None for marked, count in figures]
        if self._geotags.used:
            for n, number in enumerate(self.setting(site, rows)[1].tolist()):
                if number >= 0:
                    reasons[n] = self.where(site, int(rows[n]), number)
        return reasons

    def where(self, site: Site, row: int, number: int) -> str:
        """One of an article's places in words, such as "In Otley, 15 km away"."""
        km, name = float(self._register.bearings(site).km[number]), self._register.sites[number].name
        distance = f", {max(1, round(km)):,} km away" if 0 < km < FAR else ""
        return f"{'In' if self._geotags.is_set_in(row, number) else 'Mentions'} {name}{distance}"


@kernel
def _compare(there: Floats, everywhere: Floats) -> tuple[Floats, Flags]:
    """Both hold a count for each article, and then a total."""
    expected, marked = np.empty(len(there) - 1, np.float32), np.empty(len(there) - 1, np.bool_)
    for n in range(len(expected)):
        expected[n] = max(everywhere[n] - there[n], 0) * there[-1] / (max(everywhere[-1] - there[-1], 0) + 1)
        marked[n] = there[n] >= 2 * expected[n] + 2 * np.sqrt(expected[n]) + 0.5
    return expected, marked
