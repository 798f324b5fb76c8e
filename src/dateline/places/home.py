"""The areas that a site covers: given, or learned from the places of its stories."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dateline.core.arrays import Doubles
from dateline.core.checkpoint import State
from dateline.places.atlas import Atlas
from dateline.places.distance import kilometres
from dateline.places.geography import SIZE, Points, lift
from dateline.places.names import fold
from dateline.places.place import Place

_COMMONEST, _CENTRES, _DOUBT = 32, 3, 3
_AREA_KM, _NEAR_KM = 100, 150
_FEWEST_STORIES, _OF_ONE_AREA, _OF_ALL_AREAS, _OF_A_REGION = 3, 0.12, 0.4, 2 / 3
_OF_A_COUNTRY = 0.1
_SMALL_TOWN = 20_000


class HomeArea(NamedTuple):
    """The surroundings of a town, or a region. `share` is of the stories that have a town, or None if it was given."""

    place: Place
    share: float | None = None

    def holds(self, place: Place, km: float = _AREA_KM) -> bool:
        """Whether a place lies in this area."""
        centre = self.place
        if centre.is_area or place.is_area:
            return (
                centre == place or centre.id in place.within or (place.kind == "region" and place.id in centre.within)
            )
        return kilometres(centre.latitude, centre.longitude, place.latitude, place.longitude) <= km


class Home:
    """Where a site's stories are set. It goes on counting them while areas are `given`, in case those are withdrawn.

    The commonest places make their surroundings likelier in the next story, whether or not they make up an area.
    """

    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
        self.given: list[Place] | None = None
        self._counts: Counter[Place] = Counter()
        """The stories that name each place."""
        self._votes: Counter[Place] = Counter()
        """Each story has one vote, which its towns share, so that a list of results is not a week of news."""
        self._seen = self._seen_at_summary = 0
        self._learned: list[HomeArea] = []
        self._commonest: dict[Place, float] = {}
        self.give(None)

    def give(self, places: Sequence[Place] | None) -> None:
        """Set the areas. With an empty list the site has none, and with None they are learned."""
        self.given = None if places is None else list(dict.fromkeys(places))
        self.areas = self._learned if self.given is None else list(map(HomeArea, self.given))
        shares = dict.fromkeys(self.given, 1.0) if self.given else self._commonest
        self._points, self._shares = Points.of(list(shares)), np.array(list(shares.values()))
        self.is_known = bool(shares)
        middles = [area.place for area in self.areas] or [place for place in shares if not place.is_area][:_CENTRES]
        self.centres = [(place.latitude, place.longitude) for place in middles if place.kind != "country"]

    def learn(self, places: Iterable[Place]) -> bool:
        """Count one article's places, and say whether the areas may have moved."""
        distinct = list(dict.fromkeys(places))
        towns = [place for place in distinct if not place.is_area]
        self._counts.update(distinct)
        self._votes.update({town: 1 / len(towns) for town in towns})
        self._seen += len(distinct)
        # Summing up again only after 5% more news keeps the cost per article flat.
        if self._seen <= 1.05 * self._seen_at_summary:
            return False
        self._seen_at_summary, meant = self._seen, self._meant()
        counts, votes = Counter[Place](), Counter[Place]()
        for place, count in self._counts.most_common(_COMMONEST):
            counts[meant.get(place, place)] += count
        for place, vote in self._votes.items():
            votes[meant.get(place, place)] += vote
        self._commonest = {place: count / (self._seen + _DOUBT) for place, count in counts.most_common()}
        self._learned = _areas(votes) or self._region(votes)
        self.give(self.given)
        return not self.given

    def _meant(self) -> dict[Place, Place]:
        """For the commonest towns, any namesake that the site's other places make likelier.

        A paper in Paris, Texas seldom says which Paris it means. However often it names one, that is no evidence.
        """
        commonest = dict(self._counts.most_common(_COMMONEST))
        anchors, meant = Points.of(list(commonest)), {}
        for town in commonest:
            senses = [sense for sense in self._atlas.senses(fold(town.name)) if not sense.place.is_area]
            places = [sense.place for sense in senses]
            if len(places) > 1 and town in places:
                others = np.array([count * (place != town) for place, count in commonest.items()])
                lifts = 1 + lift(Points.of(places), anchors) @ others / (others.sum() + _DOUBT)
                best = int(np.argmax(np.array([sense.weight for sense in senses]) ** SIZE * lifts))
                # A smaller namesake was chosen for a reason that its own stories gave.
                if best > places.index(town):
                    meant[town] = places[best]
        return meant

    def _region(self, votes: Counter[Place]) -> list[HomeArea]:
        """A state that has most of the stories, although no one part of it has."""
        regions = Counter({place.id: count for place, count in self._counts.items() if place.kind == "region"})
        regions = regions if votes.total() < _FEWEST_STORIES else Counter()
        for town, vote in votes.items():
            regions[town.region or ""] += vote
        for identity, count in regions.most_common(1):
            is_enough = count >= _FEWEST_STORIES and count > _OF_A_REGION * regions.total()
            if is_enough and (region := self._atlas.get(identity)):
                return [HomeArea(region, count / regions.total())]
        return []

    def lift(self, places: Points) -> Doubles:
        """How many times likelier each place is for being on this site, less one."""
        return lift(places, self._points) @ self._shares if self.is_known else np.zeros(len(places.vectors))

    def is_near(self, place: Place) -> bool:
        """Whether a place is in or beside an area. On a site with none, whether it is in a country that it covers."""
        if self.areas:
            return any(area.holds(place, _NEAR_KM) or place.region == (area.place.region or "") for area in self.areas)
        there = sum(share for each, share in self._commonest.items() if (each.country or each.id) == place.country)
        return self._seen < _FEWEST_STORIES or there >= _OF_A_COUNTRY * sum(self._commonest.values())

    def is_implausible(self, place: Place, *, may_be_a_word: bool = False) -> bool:
        """Whether a local paper would not name a town abroad without saying where it is.

        That holds of a small one, and of any whose name reads as an ordinary word: "in Kitas" is not in Quito.
        """
        if not self.areas or place.kind != "town" or (place.population >= _SMALL_TOWN and not may_be_a_word):
            return False
        is_abroad = all(place.country != (area.place.country or area.place.id) for area in self.areas)
        return is_abroad and not self.is_near(place)

    def state(self) -> State:
        """All but the areas that are given."""
        tables: dict[str, Mapping[Place, float]] = {
            "counts": self._counts,
            "votes": self._votes,
            "commonest": self._commonest,
        }
        return {name: [(place.id, value) for place, value in table.items()] for name, table in tables.items()} | {
            "learned": [(place.id, share) for place, share in self._learned],
            "seen": [self._seen, self._seen_at_summary],
        }

    def load(self, state: State) -> None:
        counts, votes, self._commonest, learned = (
            {place: value for identity, value in state[name] if (place := self._atlas.get(identity))}
            for name in ("counts", "votes", "commonest", "learned")
        )
        self._counts, self._votes = Counter(counts), Counter(votes)
        self._learned, (self._seen, self._seen_at_summary) = list(map(HomeArea._make, learned.items())), state["seen"]
        self.give(self.given)


def _areas(votes: Counter[Place]) -> list[HomeArea]:
    """Circles around the commonest town of each cluster, if they hold enough of the stories, alone and together."""
    towns = [town for town, _ in votes.most_common()]
    if not towns:
        return []
    latitudes, longitudes = np.array([(town.latitude, town.longitude) for town in towns]).T
    inside = kilometres(latitudes[:_COMMONEST, None], longitudes[:_COMMONEST, None], latitudes, longitudes) <= _AREA_KM
    left, total, areas = np.array([votes[town] for town in towns]), votes.total(), []
    while (around := (inside @ left) * (left[:_COMMONEST] > 0)).max() >= (
        least := max(_FEWEST_STORIES, _OF_ONE_AREA * total)
    ):
        best = int(np.argmax(inside[around.argmax(), :_COMMONEST] & (around >= least)))
        centre, held = towns[best], around[best].item()
        # One name may be a namesake's, so it makes no area in a country that the other stories have little to do with.
        compatriots = sum(vote for town, vote in votes.items() if town.country == centre.country)
        if np.count_nonzero(left * inside[best]) > 1 or 2 * compatriots > total:
            areas.append(HomeArea(centre, held / total))
        left[inside[best]] = 0
    areas.sort(key=lambda area: -(area.share or 0))
    return areas if sum(area.share or 0 for area in areas) >= _OF_ALL_AREAS else []
