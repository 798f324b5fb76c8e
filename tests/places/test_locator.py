import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dateline import InputError
from dateline.places import Locator, kilometres
from dateline.places.names import fold
from dateline.settings.places import Neighbourhood, PlaceSettings

WORLD = Locator()
OWN = [Neighbourhood("Hyde Park", 53.812, -1.567, ["Royal Park"]), Neighbourhood("Leeds 6", 53.82, -1.58)]


@pytest.mark.parametrize(
    ("label", "latitude", "longitude"),
    [
        ("Leeds", 53.8, -1.55),
        (" leeds ", 53.8, -1.55),
        ("Otley, West Yorkshire", 53.9, -1.69),
        ("Paris", 48.85, 2.35),
        ("Paris, Texas", 33.66, -95.56),
        ("paris tx", 33.66, -95.56),
        ("Paris, Texas, USA", 33.66, -95.56),
        ("Angleton, Tex.", 29.17, -95.43),
        ("St. Louis, Mo", 38.63, -90.2),
        ("Saint Louis", 38.63, -90.2),
        ("Charleston, W. Va.", 38.35, -81.63),
        ("London, Ont.", 42.98, -81.23),
        ("Perth, WA", -31.95, 115.86),
        ("Campinas - SP", -22.9, -47.06),
        ("Bonn, West Germany", 50.73, 7.1),
        ("Delft, The Netherlands", 52.0, 4.36),
        ("Sao Paulo", -23.55, -46.63),
        ("München", 48.14, 11.58),
        ("Bombay", 19.07, 72.88),
        ("東京", 35.69, 139.69),
        ("New York", 40.71, -74.0),
        ("Washington", 38.9, -77.04),
        ("Reading", 51.46, -0.97),
        ("Sacramneto, Calif.", 38.58, -121.49),
        ((53.905, -1.69), 53.905, -1.69),
    ],
)
def test_resolves_towns_as_newsrooms_type_them(label, latitude, longitude):
    place = WORLD.resolve(label)
    assert place.kind == "town"
    assert kilometres(place.latitude, place.longitude, latitude, longitude) < 8
    assert WORLD.resolve(place.id) == WORLD.get(place.id) == place


@pytest.mark.parametrize(
    "label",
    [
        "region-20",
        "20",
        "office",
        "home",
        "sport",
        "north",
        "?",
        "Paris, Narnia",
        "geonames:0",
        "geonames:\ud800",
        (0, -30),
    ],
)
def test_other_labels_are_no_place(label):
    assert WORLD.resolve(label) is None


def test_areas_contain_their_towns():
    otley, yorkshire, england, britain = map(WORLD.resolve, ["Otley", "Yorkshire", "England", "UK"])
    assert (yorkshire.kind, britain.kind) == ("region", "country")
    assert (otley.region, otley.country) == (yorkshire.id, britain.id)
    assert otley.within[-3:] == (yorkshire.id, england.id, britain.id)
    assert kilometres(yorkshire.latitude, yorkshire.longitude, otley.latitude, otley.longitude) < 50
    assert WORLD.get(WORLD.resolve("Dallas").region).name == "Texas"
    assert WORLD.resolve("Colombia").kind == "country"


def test_the_nearest_town_may_lie_across_the_date_line():
    assert WORLD.resolve((-16.8, -179.99)).longitude > 179


def test_labels_with_digits_leave_the_gazetteer_closed():
    script = """
import sys
from dateline.places import Locator
from dateline.settings import PlaceSettings
opened = []
sys.addaudithook(lambda event, _: event == "sqlite3.connect" and opened.append(event))
locator = Locator(PlaceSettings(home="Leeds"))
assert locator.resolve("region-20") is None and locator.find("\\n") == [] and not opened
assert locator.resolve("Otley") and opened
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_only_learning_moves_the_home_area():
    locator = Locator()
    abroad = locator.resolve("Halifax")
    locator.find("Floods in Leeds, Bradford and Halifax")
    assert locator.resolve("Halifax") == abroad == locator.namesakes("Halifax")[0]
    for town in ("Leeds", "Bradford", "Otley"):
        locator.learn([locator.resolve(town)])
    assert locator.resolve("Halifax").region == locator.resolve("Yorkshire").id
    assert locator.namesakes("Halifax")[:2] == [locator.resolve("Halifax"), abroad]
    assert locator.resolve("Paris") == WORLD.resolve("Paris")


def test_a_set_home_is_not_unlearned():
    locator = Locator(PlaceSettings(home="Halifax, Nova Scotia"))
    for _ in range(50):
        locator.learn([WORLD.resolve("Leeds")])
    assert locator.resolve("Halifax").longitude < -60


def test_unknown_homes_and_ids_are_errors():
    with pytest.raises(InputError, match="no known place"):
        Locator(PlaceSettings(home="Xyzzyville")).resolve("Leeds")
    with pytest.raises(InputError, match="no place has the id"):
        WORLD.get("geonames:0")


def test_a_site_has_its_own_neighbourhoods():
    locator = Locator(PlaceSettings(neighbourhoods=OWN))
    park = locator.resolve("hyde park")
    assert (park.kind, park.latitude, park.region) == ("neighbourhood", 53.812, WORLD.resolve("Yorkshire").id)
    for location in ("Royal Park", "Hyde Park, Leeds", park.id, (53.811, -1.566)):
        assert locator.resolve(location) == park
    assert [mention.place for mention in locator.find("Bins in Hyde Park and Royal Park")] == [park, park]
    assert locator.resolve("Leeds 6").kind == "neighbourhood"
    assert locator.resolve((53.905, -1.69)).name == "Otley"
    assert locator.resolve("Hyde Park, N.Y.").longitude < -70
    assert WORLD.resolve("Hyde Park") != park


@pytest.mark.parametrize(
    "wrong", [{"home": (91, 0)}, {"neighbourhoods": "places.csv"}, {"neighbourhoods": [("a", 1, 2)]}]
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(InputError):
        PlaceSettings(**wrong)


def test_kilometres_on_scalars_and_arrays():
    assert kilometres(0, 0, 0, 180) == pytest.approx(20_015, abs=1)
    assert kilometres(0, 179.5, np.zeros(2), np.array([179.5, -179.5])) == pytest.approx([0, 111.19], abs=0.01)


@settings(derandomize=True, deadline=None)
@given(st.text("aBé Øß.,-'(/İ", max_size=12))
def test_folding_settles_and_any_label_is_answered(label):
    assert fold(fold(label)) == fold(label)
    assert WORLD.resolve(label) in [None, *WORLD.namesakes(label)[:1]]
