import sqlite3
from contextlib import closing

import pytest

from dateline.places import build, kilometres
from dateline.places.gazetteer import REACH, cache_path, gazetteer, open_gazetteer


@pytest.fixture
def builds(monkeypatch):
    """Compiling takes seconds, so these tests of the cache compile one town. The list counts how often."""
    calls = []

    def one_town(database):
        calls.append(1)
        database.executescript(build._SCHEMA)
        database.execute(build._ADD_PLACE, ("t", "Otley", 53.9, -1.7, "town", 1, None, None, ""))
        database.commit()

    monkeypatch.setattr(build, "build", one_town)
    return calls


def test_compiles_once_and_leaves_only_the_file_and_its_lock(tmp_path, builds):
    path = tmp_path / "a b#?" / "gazetteer.sqlite"
    assert open_gazetteer(path).get("t") == open_gazetteer(path).get("t") is not None
    assert (len(builds), set(path.parent.iterdir())) == (1, {path, path.with_suffix(".lock")})


@pytest.mark.parametrize("damage", [lambda _: b"", lambda whole: whole[:5_000], lambda whole: whole[::-1]])
def test_a_damaged_cache_is_compiled_again(tmp_path, builds, damage):
    path = tmp_path / "gazetteer.sqlite"
    open_gazetteer(path)
    path.write_bytes(damage(path.read_bytes()))
    assert open_gazetteer(path).get("t").name == "Otley"
    assert len(builds) == 2


def test_serves_from_memory_when_the_cache_cannot_be_written(tmp_path, builds, caplog):
    (tmp_path / "file").touch()
    assert open_gazetteer(tmp_path / "file" / "gazetteer.sqlite").nearest(54, -1.7).name == "Otley"
    assert "cannot be cached" in caplog.text


def test_nearest_agrees_with_a_search_of_every_town():
    world = gazetteer()
    with closing(sqlite3.connect(cache_path())) as database:
        towns = database.execute("SELECT latitude, longitude FROM places WHERE kind = 'town'").fetchall()
    latitudes, longitudes = zip(*towns, strict=True)
    for latitude, longitude in [*towns[::20_000], (89.5, 0), (78, 14), (-25, 130), (0, -140)]:
        point = latitude + 0.2, longitude - 0.3
        least, found = kilometres(*point, latitudes, longitudes).min(), world.nearest(*point)
        assert (found is None) == (least > REACH)
        assert found is None or kilometres(*point, found.latitude, found.longitude) == pytest.approx(least)
