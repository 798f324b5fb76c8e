"""The gazetteer: a read-only SQLite file, compiled on first use into the user's cache."""

import logging
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cache, cached_property, lru_cache, partial
from importlib.metadata import version
from itertools import chain, product
from math import degrees
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from dateline.core import geonames
from dateline.core.arrays import Doubles
from dateline.places.distance import EARTH_RADIUS, kilometres, square, unit_vectors
from dateline.places.geonames_files import digest
from dateline.places.names import LAST_LETTER, fold, slot
from dateline.places.place import MOST_BEGUN, NameEntry, Place, Sense, Word

FORMAT = 7
"""Raise this with any change to what `build` writes, or to `fold`."""

REACH = 150
"""A point with no town within this many kilometres is nowhere."""

_WAIT_SECONDS = 300
_log = logging.getLogger(__name__)
_opening = threading.Lock()


class Gazetteer:
    """Places by name, id or position. Every `key` is a folded name. Threads may share one."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._lock = threading.Lock()
        remember = lru_cache(50_000)
        self.senses = remember(self._senses)
        self.continues = remember(self._continues)
        self.abbreviated = remember(self._abbreviated)
        self.word = remember(self._word)
        self.nearest = remember(self._nearest)
        self.get = remember(self._get)

    def _senses(self, key: str) -> tuple[Sense, ...]:
        """What a name can mean, weightiest first."""
        query = "SELECT weight, places.* FROM names JOIN places ON id = place WHERE key = ? ORDER BY weight DESC, id"
        return tuple(Sense(_place(*row), weight) for weight, *row in self._rows(query, key))

    def entries(self, key: str) -> list[NameEntry]:
        """The places filed under a name, for a language to weigh in its own way."""
        query = "SELECT place, weight, full, spellings FROM names WHERE key = ?"
        rows = self._rows(query, key) if self.may_have(key) else []
        return [NameEntry(place, *rest) for identity, *rest in rows if (place := self.get(identity))]

    def keys(self, first: str, last: str) -> list[str]:
        """Every name whose first letter is from `first` to `last`."""
        query = "SELECT DISTINCT key FROM names WHERE key >= ? AND key < ?"
        return [key for (key,) in self._rows(query, first, last + LAST_LETTER)]

    def best_known(self, weight: float, zipf: float) -> list[str]:
        """The main names of one Latin word that weigh at least so much, and are at least so common in English."""
        known = "zipf >= ? AND weight >= ? AND weight = full AND key < '{'"
        query = f"SELECT DISTINCT key FROM words CROSS JOIN names USING (key) WHERE {known}"
        return [key for (key,) in self._rows(query, zipf, weight)]

    def phrases(self, skeleton: str) -> list[str]:
        """The names of several words that have this `skeleton`."""
        query = "SELECT key FROM phrases WHERE skeleton = ?"
        return [key for (key,) in self._rows(query, skeleton)] if self.may_have(skeleton) else []

    def endonyms(self, language: str) -> dict[str, str]:
        """By id, what the larger towns where a language is official are called in it, largest first."""
        query = "SELECT place, name FROM endonyms WHERE language = ? ORDER BY weight DESC"
        return dict(self._rows(query, language))

    def _continues(self, key: str) -> bool:
        """Whether a longer name starts with these words."""
        query = "SELECT 1 FROM names WHERE key > ? AND key < ? LIMIT 1"
        return self.may_have(f"{key} ") and bool(self._rows(query, f"{key} ", f"{key}!"))

    def may_have(self, key: str) -> bool:
        """Whether the Bloom filter has a key. It is never wrongly false."""
        at = slot(key)
        return bool(self._filter[at >> 3] >> (at & 7) & 1)

    @cached_property
    def _filter(self) -> bytes:
        return bytes(self._rows("SELECT bits FROM filter")[0][0])

    def starting(self, start: str, centres: Iterable[tuple[float, float]] = ()) -> list[Sense]:
        """The weightiest places with a name that begins so: of the world, and within a degree or two of `centres`."""
        squares = _squares_around(centres)
        best = f"key >= ? AND key < ? ORDER BY weight DESC LIMIT {MOST_BEGUN}"
        span = start, start + LAST_LETTER
        rows = self._rows("SELECT place, weight FROM starts WHERE start = ?", start)
        rows = rows or self._rows(f"SELECT place, weight FROM names WHERE {best}", *span)
        around = ", ".join("?" * len(squares))
        rows += self._rows(f"SELECT place, weight FROM squares WHERE square IN ({around}) AND {best}", *squares, *span)
        return [Sense(place, weight) for identity, weight in rows if (place := self.get(identity))]

    def keys_around(self, centres: Iterable[tuple[float, float]], letter: str) -> list[str]:
        """The main names that begin with a letter, of the towns within a degree or two of `centres`."""
        squares = _squares_around(centres)
        query = f"SELECT key FROM squares WHERE square IN ({', '.join('?' * len(squares))}) AND key >= ? AND key < ?"
        return [key for (key,) in self._rows(query, *squares, letter, letter + LAST_LETTER)]

    def _abbreviated(self, key: str) -> tuple[Place, ...]:
        """The regions and countries that "tex" or "ca" can stand for."""
        rows = self._rows("SELECT places.* FROM codes JOIN places ON id = place WHERE key = ?", key)
        return tuple(_place(*row) for row in rows)

    def territory(self, code: str) -> Place | None:
        """The country that has an ISO 3166 code, or the continent that has a UN M49 code."""
        return next((place for place in self.abbreviated(code.lower()) if not place.within), None)

    def is_endonym(self, key: str, place: Place) -> bool:
        """Whether this is a town's name in a language of its own country."""
        return any(fold(name) == key for (name,) in self._rows("SELECT name FROM endonyms WHERE place = ?", place.id))

    def _word(self, key: str) -> Word:
        rows = self._rows("SELECT zipf, ordinary FROM words WHERE key = ?", key)
        return Word(*rows[0]) if rows else Word()

    def _get(self, identity: str) -> Place | None:
        rows = self._rows("SELECT * FROM places WHERE id = ?", identity) if identity.isascii() else []
        return _place(*rows[0]) if rows else None

    def _nearest(self, latitude: float, longitude: float) -> Place | None:
        """The nearest town within `REACH`."""
        latitudes, longitudes, vectors = self._towns
        reach = degrees(REACH / EARTH_RADIUS)
        first, last = latitudes.searchsorted((latitude - reach, latitude + reach))
        if first == last:
            return None
        n = first + (unit_vectors([latitude], [longitude])[0] @ vectors[:, first:last]).argmax()
        if kilometres(latitude, longitude, *(closest := (latitudes.item(n), longitudes.item(n)))) > REACH:
            return None
        query = "SELECT * FROM places WHERE kind = 'town' AND latitude = ? AND longitude = ? ORDER BY population DESC"
        return _place(*self._rows(query, *closest)[0])

    def towns(self, south: float, west: float, north: float, east: float, most: int) -> list[Place]:
        """The largest towns between two corners, largest first."""
        inside = "kind = 'town' AND latitude BETWEEN ? AND ? AND longitude BETWEEN ? AND ?"
        query = f"SELECT * FROM places WHERE {inside} ORDER BY population DESC, id LIMIT ?"
        return [_place(*row) for row in self._rows(query, south, north, west, east, most)]

    def towns_of(self, country: str) -> list[Place]:
        """Every town of the country that has this id."""
        return [_place(*row) for row in self._rows("SELECT * FROM places WHERE kind = 'town' AND country = ?", country)]

    @cached_property
    def _towns(self) -> tuple[Doubles, Doubles, Doubles]:
        """From south to north: their latitudes, their longitudes, and a column for each one's unit vector."""
        with self._lock:
            rows = self._database.execute("SELECT latitude, longitude FROM places NOT INDEXED WHERE kind = 'town'")
            points = np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, 2)
        latitudes, longitudes = points[points[:, 0].argsort()].T.copy()
        return latitudes, longitudes, unit_vectors(latitudes, longitudes).T.copy()

    def _rows(self, query: str, *values: str | float) -> list[Any]:
        with self._lock:
            return self._database.execute(query, values).fetchall()


def _squares_around(centres: Iterable[tuple[float, float]]) -> set[int]:
    steps = list(product((-1, 0, 1), repeat=2))
    return {square(latitude + north, longitude + east) for latitude, longitude in centres for north, east in steps}


def _place(*row: Any) -> Place:
    return Place(*row[:-1], within=tuple(filter(None, row[-1].split(","))))  # type: ignore[misc]


def gazetteer() -> Gazetteer:
    """The gazetteer that the whole process shares."""
    with _opening:
        return _shared()


@cache
def _shared() -> Gazetteer:
    return open_gazetteer(cache_path())


def added_gazetteer(paths: Sequence[Path]) -> Gazetteer:
    """The places and postcodes of GeoNames' files that the gazetteer lacks. It is compiled into the cache likewise."""
    world = gazetteer()
    with _opening:
        return _added(tuple(paths), digest(paths), world)


@lru_cache(4)
def _added(paths: tuple[Path, ...], content: str, world: Gazetteer) -> Gazetteer:
    from dateline.places.build import build_added

    path = cache_path()
    return open_gazetteer(path.with_stem(f"{path.stem}-{content}"), partial(build_added, paths=paths, world=world))


def cache_path() -> Path:
    """Where the compiled gazetteer is kept. The name changes with the format and with the data's releases."""
    releases = f"{geonames.release()}-{version('wordfreq')}-{version('babel')}"
    return platformdirs.user_cache_path("dateline") / f"gazetteer-{FORMAT}-{releases}.sqlite"


def open_gazetteer(path: Path, fill: Callable[[sqlite3.Connection], None] | None = None) -> Gazetteer:
    """Open `path`, compiling it first if it is missing or damaged. If it cannot be written, serve from memory."""
    with suppress(sqlite3.DatabaseError):
        return _read(path)
    with ExitStack() as held:
        # A server's processes start together. One compiles, and the others wait on this lock and then find the file.
        with suppress(OSError, sqlite3.DatabaseError):
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = held.enter_context(closing(sqlite3.connect(path.with_name("gazetteer.lock"), _WAIT_SECONDS)))
            lock.execute("BEGIN EXCLUSIVE")
            return _read(path)
        return _compile(path, fill)


def _compile(path: Path, fill: Callable[[sqlite3.Connection], None] | None) -> Gazetteer:
    from dateline.places.build import build

    _log.warning("Compiling the gazetteer into %s; this happens once", path)
    database = sqlite3.connect(":memory:", check_same_thread=False)
    (fill or build)(database)
    try:
        _write(database.serialize(), path)
    except OSError as error:
        _log.warning("The gazetteer cannot be cached (%s), so it is compiled at every start", error)
        return Gazetteer(database)
    database.close()
    return _read(path)


def _read(path: Path) -> Gazetteer:
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)
    # SQLite notices a foreign or truncated file only when asked something.
    database.execute("SELECT 1 FROM places LIMIT 1").fetchall()
    return Gazetteer(database)


def _write(content: bytes, path: Path) -> None:
    """Other processes see the whole file or none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        draft.replace(path)
