"""The places that a site's stories have named, and how each stands to a place that is asked for."""

from typing import NamedTuple

import numpy as np

from dateline.arrays import Doubles, Floats, Rows, grown
from dateline.places import Locator, Place, kilometres
from dateline.records import Location

_DEPTH = 5
_MOST_CACHED = 64
FAR = 1e5


class Site(NamedTuple):
    """A reader's place or a tag. `key` is the same for every spelling; a label has no `place`."""

    key: str
    name: str
    place: Place | None = None


class Bearings(NamedTuple):
    """For each place of the register, how it stands to one site."""

    km: Floats
    """0 for the site and all that lies in it; very far where there is no distance to speak of."""
    around: Floats
    """1 for the county or the region that holds the site."""
    region: Floats
    """1 for the site's region and every place in it."""
    country: Floats


class Register:
    """Numbers the places from 0."""

    def __init__(self, locator: Locator) -> None:
        self.locator = locator
        self.sites: list[Site] = []
        self.number: dict[str, int] = {}
        self.tags: dict[Location, Site] = {}
        """What each of the publisher's tags was taken to mean, so that a reader who types the same gets the same."""
        self._points: Doubles = np.zeros((0, 2))
        self._within: Rows = np.zeros((0, _DEPTH), np.int32)
        """The place itself and the areas that hold it."""
        self.towns: Floats = np.zeros(0, np.float32)
        """1 for a town or a neighbourhood."""
        self._bearings: dict[str, Bearings] = {}

    def site(self, location: Location) -> Site:
        """What a name, a label or a pair of coordinates stands for."""
        if known := self.tags.get(location):
            return known
        if place := self.locator.resolve(location):
            return Site(place.id, place.name, place)
        name = " ".join(location.split()) if isinstance(location, str) else "{:.1f}, {:.1f}".format(*location)
        return Site(f"label:{name.casefold()}", name)

    def find(self, key: str) -> Site:
        """The site that has this key, even if no story has named it."""
        if key in self.number:
            return self.sites[self.number[key]]
        return self.site(key.removeprefix("label:"))._replace(key=key)

    def add(self, site: Site) -> int:
        """A place's number, given now if it has none."""
        if site.key not in self.number:
            place = site.place
            areas = [self.add(self.site(area)) for area in (place.within if place else ())][: _DEPTH - 1]
            self.number[site.key] = number = len(self.sites)
            self.sites.append(site)
            self._points, self._within = grown(self._points, number + 1, np.nan), grown(self._within, number + 1, -1)
            self._within[number, : 1 + len(areas)] = number, *areas
            self.towns = grown(self.towns, number + 1)
            if place and not place.is_area:
                self._points[number], self.towns[number] = (place.latitude, place.longitude), 1
            self._bearings = {}
        return self.number[site.key]

    def bearings(self, site: Site) -> Bearings:
        """How every place stands to `site`."""
        if (bearings := self._bearings.get(site.key)) is None:
            if len(self._bearings) >= _MOST_CACHED:
                self._bearings = {}
            bearings = self._bearings[site.key] = self._survey(site)
        return bearings

    def _survey(self, site: Site) -> Bearings:
        size, place = len(self.sites), site.place
        km, around = np.full(size, FAR, np.float32), np.zeros(size, np.float32)
        if place and not place.is_area:
            km[:] = np.nan_to_num(kilometres(place.latitude, place.longitude, *self._points[:size].T), nan=FAR) + 1e-3
        km[self._inside(site.key) > 0] = 0
        if place and place.region in place.within:
            areas = place.within[: place.within.index(place.region) + 1]
            around[[self.number[area] for area in areas if area in self.number]] = 1
        region, country = (place.region, place.country) if place else (None, None)
        return Bearings(km, around, self._inside(region), self._inside(country))

    def _inside(self, key: str | None) -> Floats:
        inside: Floats = (self._within[: len(self.sites)] == self.number.get(key or "", -2)).any(axis=1)
        return inside.astype(np.float32)
