"""Settings of the gazetteer."""

from collections.abc import Sequence
from dataclasses import dataclass

from dateline.errors import InputError
from dateline.records import Location, check_label, checked_location

MOST_NEIGHBOURHOODS = 50_000


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    """A place that a site knows and the gazetteer does not. `aliases` are its other names."""

    name: str
    latitude: float
    longitude: float
    aliases: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_label(self.name, "a neighbourhood's name")
        checked_location((self.latitude, self.longitude))
        if isinstance(self.aliases, str):
            raise InputError(f'give the aliases of "{self.name}" as a list')
        object.__setattr__(self, "aliases", tuple(self.aliases))
        for alias in self.aliases:
            check_label(alias, f'an alias of "{self.name}"')


@dataclass(frozen=True, slots=True, kw_only=True)
class PlaceSettings:
    """`home` is the middle of the area that a site covers; left out, it is learned from the site's articles.

    `dateline.sources.neighbourhoods.read_neighbourhoods` reads `neighbourhoods` from a CSV file.
    """

    home: Location | None = None
    neighbourhoods: Sequence[Neighbourhood] = ()

    def __post_init__(self) -> None:
        if self.home is not None:
            object.__setattr__(self, "home", checked_location(self.home))
        given = self.neighbourhoods
        if not isinstance(given, list | tuple) or not all(isinstance(item, Neighbourhood) for item in given):
            raise InputError(
                f"PlaceSettings.neighbourhoods is {given!r:.60}; give a list of Neighbourhood values, "
                "such as dateline.sources.neighbourhoods.read_neighbourhoods(path) returns"
            )
        if len(given) > MOST_NEIGHBOURHOODS:
            raise InputError(f"PlaceSettings has {len(given):,} neighbourhoods; give at most {MOST_NEIGHBOURHOODS:,}")
        object.__setattr__(self, "neighbourhoods", tuple(given))
