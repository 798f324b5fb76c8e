import json
from datetime import UTC, datetime

import pytest

from dateline import Article, Engine, InputError, Settings, find_places
from dateline.places import Locator
from dateline.settings import PlaceSettings

WORLD = Locator()
SCATTERED = ("Boston", "Denver", "Miami", "Seattle", "Chicago", "Atlanta", "Phoenix", "Omaha", "Nashville", "Detroit")


def taught(stories, **settings):
    locator = Locator(PlaceSettings(**settings))
    for turn in range(max(stories.values(), default=0)):
        for names in (names for names, count in stories.items() if count > turn):
            locator.learn(map(WORLD.resolve, names.split("+")))
    return locator


def areas(locator):
    return [", ".join(label.split(", ")[:2]) for label in locator.labels([area.place for area in locator.home])]


@pytest.mark.parametrize(
    ("stories", "expected"),
    [
        ({}, []),
        ({"Leeds": 2}, []),
        ({"Leeds": 3}, ["Leeds, Yorkshire"]),
        ({"Paris": 8, "Otley": 6, "Leeds": 4, "Bradford": 4}, ["Otley, Yorkshire"]),
        ({"Leeds": 9, "Bradford": 3, "Exeter": 5, "Torquay": 4, "Rome": 1}, ["Leeds, Yorkshire", "Exeter, Devon"]),
        (dict.fromkeys(SCATTERED, 5), []),
        (dict.fromkeys(SCATTERED, 5) | {"Paris": 40}, []),
        ({"Paris": 30, "Blossom, Texas": 5, "Reno, Lamar County, Texas": 5, "Texas": 8}, ["Paris, Texas"]),
        ({"France": 9, "Lyon": 1}, []),
        ({"Yorkshire": 4}, ["Yorkshire, England"]),
        ({"Leeds": 4, "Exeter+Torquay+Plymouth+Paignton+Exmouth": 2}, ["Leeds, Yorkshire"]),
    ],
)
def test_a_site_has_areas_only_where_its_stories_gather(stories, expected):
    assert areas(taught(stories)) == expected


def test_a_paper_that_never_says_which_paris_it_means_is_not_in_france():
    engine, now = Engine(), datetime.now(UTC)
    titles = ["Bins go unemptied in Paris", "A fair opens in Paris", "Paris police hold two", "Fire in Blossom, Texas"]
    titles += ["Lamar County votes", "Roads shut in Sulphur Springs, Texas"]
    for n, title in enumerate(titles * 3):
        engine.publish([Article(str(n), title, published=now)])
    assert areas(engine.locator) == ["Paris, Texas"]
    assert engine.place(engine.location_of("0")).longitude < -90


def test_the_settings_can_give_several_areas_or_none():
    assert areas(taught({"Exeter": 9}, home=["Leeds", "Halifax", (51.75, -1.26)])) == [
        "Leeds, Yorkshire",
        "Halifax, Yorkshire",
        "Oxford, Oxfordshire",
    ]
    assert areas(taught({"Exeter": 9}, home=[])) == []
    assert areas(taught({}, home=[53.8, -1.55])) == ["Leeds, Yorkshire"]
    for wrong in (["Leeds", 3], [None], ["Leeds"] * 21):
        with pytest.raises(InputError):
            PlaceSettings(home=wrong)


def test_a_correction_places_the_stories_again_and_can_be_undone():
    engine = Engine(settings=Settings(places=PlaceSettings(home="Leeds")))
    engine.publish([Article("a", "Floods in Halifax"), Article("b", "A fair", places=["Halifax"])])

    def are_west():
        return [engine.place(engine.location_of(id)).longitude < -60 for id in "ab"]

    engine.set_home([WORLD.resolve("Dartmouth, Nova Scotia").id])
    assert (are_west(), len(engine.near("Dartmouth"))) == ([True, True], 2)
    engine.set_home(None)
    assert (are_west(), areas(engine.locator)) == ([False, False], ["Leeds, Yorkshire"])


def test_what_is_learned_and_what_is_chosen_are_both_saved():
    locator, loaded = taught({"Leeds": 4}), Locator()
    locator.set_home([])
    loaded.load(json.loads(json.dumps(locator.state())))
    assert areas(loaded) == []
    loaded.set_home(None)
    assert areas(loaded) == ["Leeds, Yorkshire"]


def test_a_suburb_that_the_gazetteer_lacks_is_not_its_namesake_abroad():
    def found(text, **options):
        return [mention.name for mention in find_places(text, **options)]

    assert found("A shop shut in Headingley in Leeds.") == found("A shop shut in Headingley, Leeds.") == ["Leeds"]
    assert found("A shop shut in Headingley.", home="Leeds") == []
    assert found("A shop shut in Headingley, Manitoba.", home="Leeds") == ["Headingley"]
    assert Locator(PlaceSettings(home="Leeds")).resolve("Headingley") is None
    assert Locator(PlaceSettings(home="Winnipeg")).resolve("Headingley").longitude < -90


def test_a_noun_whose_capital_says_nothing_is_not_a_city_abroad():
    def found(text, home="Tübingen", language="de"):
        return [mention.place.name for mention in find_places(text, home, language)]

    for noun in ("Kitas", "Kita", "Gold", "Kur", "Dramen", "Öfen"):
        assert found(f"Münsingen steckt viel Geld in {noun}.") == ["Münsingen"]
    assert found("Der Bürgermeister war in Quito, in Rom und in Mailand.") == ["Quito", "Rome", "Milan"]
    assert found("Ein Fest in Bordeaux in Frankreich.") == ["Bordeaux", "France"]
    assert found("Ein Fest in Thun.", home="Zürich") == ["Thun"]
    assert found("They spent a week in Nice.", "Leeds", "en") == ["Nice"]


def test_a_local_town_that_is_alone_in_a_storys_opening_is_its_setting():
    engine = Engine(settings=Settings(places=PlaceSettings(home="Leeds")))
    bodies = "A bridge is shut in Otley.", "A driver from Otley crashed in Ilkley."
    engine.publish([Article(str(n), "Delays expected", body) for n, body in enumerate(bodies)])
    assert [item.reason for item in engine.near("Otley")] == ["In Otley", "Mentions Otley"]
