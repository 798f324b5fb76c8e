import re
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
import sqlalchemy as sa
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from dateline import Article, Engine, Read
from dateline.demo.newspaper import FIRST_DAY
from dateline.evaluation.readership import FEWEST_READERS, Readership
from dateline.evaluation.story_map import lay_out
from dateline.server.newsroom import survey
from dateline.store import tables
from dateline.store.site_store import Store

DESKS = {"Sport": ("cricket", "Leeds"), "Courts": ("burglar", "Otley"), "Farming": ("harvest", "Halifax")}


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as store:
        yield store


def day_of(engine, day, *, sections=True, readers=130):
    """New stories, and three tribes that each keep to a desk, a town and an hour. No story is set in Otley."""
    rng, midnight, reads = np.random.default_rng(day), FIRST_DAY + timedelta(days=day), []
    for hour, (desk, (word, town)) in enumerate(DESKS.items()):
        ids, tag = [f"{word}-{day}-{n}" for n in range(12)], "Leeds" if town == "Otley" else town
        section = desk if sections else None
        engine.publish(
            [Article(id, f"The {word} report", published=midnight, section=section, places=[tag]) for id in ids]
        )
        for n in range(readers):
            when = midnight + timedelta(hours=hour, minutes=n % 60)
            reads += [Read(f"secret-{desk}-{day}-{n}", str(id), when, town) for id in rng.choice(ids, 3, replace=False)]
    engine.observe([reads[n + step] for n in 3 * rng.permutation(len(reads) // 3) for step in range(3)])
    return sorted(reads, key=lambda read: read.time)


def test_planted_audiences_are_found_and_described(store):
    survey.survey(engine := Engine(), day_of(engine, 0), store.notes)
    audiences, layout = survey.AUDIENCES.get(store.notes), survey.MAP.get(store.notes)
    by_desk = {audience.portrait.sections[0].name: audience for audience in audiences}
    for hour, (desk, (word, town)) in enumerate(DESKS.items()):
        audience = by_desk[desk]
        assert (audience.readers, audience.places[0].name) == (pytest.approx(130, abs=10), town)
        assert audience.name.startswith(desk)
        assert [found for found, _ in audience.portrait.words] == [word]
        assert all(id.startswith(word) for id in audience.portrait.stories[:5])
        assert sum(audience.quarters[4 * hour : 4 * hour + 4]) > 0.9 * audience.reads
        assert min(layout, key=lambda id: np.hypot(*np.subtract(layout[id][:2], audience.position))).startswith(word)


@pytest.mark.parametrize("sections", [True, False])
def test_names_outlast_the_stories_and_the_engine(store, sections):
    names, first = [], Engine()
    for day, engine in enumerate([first, first, Engine()]):
        survey.survey(engine, day_of(engine, day, sections=sections), store.notes)
        names.append({audience.places[0].name: audience.name for audience in survey.AUDIENCES.get(store.notes)})
    assert len(set(names[0].values())) == 3
    assert names[0] == names[1] == names[2]


def test_an_audience_that_reads_two_sections_alike_is_named_for_both(store):
    reads = day_of(engine := Engine(), 0)
    engine.publish([replace(engine.article(f"burglar-0-{n}"), section="Police") for n in range(6)])
    survey.survey(engine, reads, store.notes)
    names = {audience.name for audience in survey.AUDIENCES.get(store.notes)}
    assert any("Courts" in name and "Police" in name for name in names), names


def test_hours_outside_the_surveyed_reads_are_remembered(store):
    reads = day_of(engine := Engine(), 0)
    for hours in (0, 12):
        survey.survey(engine, [replace(read, time=read.time + timedelta(hours=hours)) for read in reads], store.notes)
    farming = next(audience for audience in survey.AUDIENCES.get(store.notes) if audience.name.startswith("Farming"))
    by_hour = np.reshape(farming.quarters, (24, 4)).sum(axis=1)
    assert np.flatnonzero(by_hour > 100).tolist() == [2, 14]


def test_places_with_readers_and_no_stories_stand_out(store):
    survey.survey(engine := Engine(), day_of(engine, 0), store.notes)
    places = {place.name: place for place in survey.PLACES.get(store.notes)}
    found = {name: (place.readers, place.stories, place.neglected) for name, place in places.items()}
    assert found == {"Leeds": (130, 24, False), "Otley": (130, 0, True), "Halifax": (130, 12, False)}
    assert places["Otley"].position == pytest.approx((53.9, -1.7), abs=0.1)
    assert "Bradford" in [name for _, _, name in survey.TOWNS.get(store.notes)]


def test_notes_name_no_reader_and_no_small_group(store):
    reads = day_of(engine := Engine(), 0)
    few = [replace(reads[-1], session=f"secret-{n}", place="The Priory") for n in range(FEWEST_READERS - 1)]
    keen = [replace(reads[-1], session=f"secret-k{n}", reader="secret", place="The Lodge") for n in range(50)]
    enough = [replace(reads[-1], session=None, place="The Office") for _ in range(FEWEST_READERS)]
    survey.survey(engine, [*reads, *few, *keen, *enough], store.notes)
    with store.database.reading() as connection:
        stored = " ".join(connection.scalars(sa.select(tables.notes.c.body)))
    assert "The Office" in stored
    assert not re.search("secret|Priory|Lodge", stored)


@pytest.mark.parametrize(("count", "stories"), [(0, 1), (1, 1), (300, 1), (30, 30), (300, 30)])
def test_new_sites_with_bare_articles(store, count, stories):
    reads = [Read(f"s{n // 2}", f"a{n % stories}", FIRST_DAY + timedelta(seconds=n)) for n in range(count)]
    (engine := Engine()).observe(reads)
    for _ in range(2):
        survey.survey(engine, reads, store.notes)
        assert (
            len({point[:2] for point in survey.MAP.get(store.notes).values()}) >= len(survey.MAP.get(store.notes)) / 2
        )
    assert all(audience.readers >= FEWEST_READERS for audience in survey.AUDIENCES.get(store.notes))
    assert np.isfinite(list(survey.MAP.get(store.notes).values())).all()
    assert bool(survey.MAP.get(store.notes)) == (stories > 1)


def test_a_note_in_another_form_is_replaced(store):
    store.notes.put("newsroom map", ["from", "another", "release"])
    survey.survey(engine := Engine(), day_of(engine, 0, readers=20), store.notes)
    assert len(survey.MAP.get(store.notes)) == 36


def test_rising_is_against_the_whole_site():
    counts = {"steady": (100, 200), "breaking": (1, 60), "fading": (80, 20)}
    reads = [
        Read(None, id, FIRST_DAY + timedelta(minutes=90 * hour))
        for id, by_hour in counts.items()
        for hour, count in enumerate(by_hour)
        for _ in range(count)
    ]
    (engine := Engine()).observe(reads)
    assert Readership.of(engine, reads).rising() == [("breaking", 60, 1), ("steady", 200, 100)]


def test_the_map_keeps_neighbours_and_stays_still():
    def neighbours(points):
        return NearestNeighbors(n_neighbors=10).fit(points).kneighbors_graph()

    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(25, 30)).repeat(12, axis=0) + rng.normal(0, 0.7, (300, 30))
    vectors, ids = rng.permutation(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)), list(map(str, range(300)))
    first = lay_out(ids[:270], vectors[:270])
    later = lay_out(ids[30:], vectors[30:] + rng.normal(0, 0.01, (270, 30)), first)
    truth, points = neighbours(vectors[30:]), np.array(list(later.values()))
    ours, flat = (truth.multiply(neighbours(p)).sum() for p in (points, PCA(2).fit_transform(vectors[30:])))
    assert ours > 1.3 * flat
    moves = [np.hypot(*np.subtract(first[id], later[id])) for id in ids[30:270]]
    assert np.quantile(moves, 0.9) < 0.06 * np.ptp(points, axis=0).max()
