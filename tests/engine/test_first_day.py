"""A site with no reads, or with few."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from dateline import Article, Engine, Read, Shown

NOW = datetime(2024, 3, 4, 12, tzinfo=UTC)
MILL = "The Wharfe mill's owners were fined after inspectors traced dye in the river to a cracked vat at the mill."


def story(id, title="", body="", days=0.1, **fields):
    random = np.random.default_rng(list(id.encode()))
    title, filler = title or f"Heading{id} word{id}", " ".join(f"w{n}" for n in random.integers(3_000, size=40))
    published = NOW - timedelta(days=days)
    return Article(id, title, f"{body} {filler}", f"https://news.example/{id}", published, "News", **fields)


def site(*stories):
    engine = Engine()
    engine.publish([*(story(str(n), days=n / 10) for n in range(60)), *stories])
    return engine


def ids(engine, page, k=5, now=NOW):
    return [item.article.id for item in engine.recommend([page], k=k, now=now)]


def test_an_old_follow_up_comes_first_and_fresh_stories_fill_the_rest():
    engine = site(story("page", "Mill fined over dye", MILL), story("old", "Dye traced to mill", MILL, days=200))
    first, *rest = ids(engine, "page")
    assert first == "old"
    assert max(map(int, rest)) < 20


@pytest.mark.parametrize(
    "titles",
    [
        ["Lost Otley, part 1: The tannery", "Lost Otley, part 2: A railway", "Lost Otley, part 3: Seven inns"],
        ["The tannery (Lost Otley I)", "A railway (Lost Otley II)", "Seven inns (Lost Otley III)"],
        ["Verlorenes Lemgo, Teil 1: Gerber", "Verlorenes Lemgo, Teil 2: Bahn", "Verlorenes Lemgo, Teil 3: Krüge"],
    ],
)
def test_part_three_offers_parts_one_and_two(titles):
    engine = site(*(story(f"part{n}", title, days=90 - 40 * n) for n, title in enumerate(titles)))
    assert set(ids(engine, "part2", k=2)) == {"part0", "part1"}


@pytest.mark.parametrize(
    ("page", "other"),
    [
        ({"links": ["http://www.news.example/other/"]}, {}),
        ({"body": "As we told (https://news.example/other)."}, {}),
        ({}, {"links": ["page"]}),
        ({"tags": ["Bypass"], "authors": ["A. Writer"]}, {"tags": ["bypass"], "authors": ["A. Writer"]}),
    ],
)
def test_links_tags_and_authors_relate_stories_that_share_no_word(page, other):
    assert ids(site(story("page", **page), story("other", days=1, **other)), "page")[0] == "other"


def test_what_is_merely_popular_does_not_crowd_out_a_close_follow_up():
    engine = site(story("page", "Mill fined over dye", MILL), story("old", "Dye traced to mill", MILL, days=200))
    random = np.random.default_rng(0)
    for n in range(1_200):
        path = "page" if n % 4 == 0 else str(random.integers(8, 60)), str(random.integers(8))
        engine.observe([Read(f"s{n}", id, NOW + timedelta(seconds=20 * n)) for id in path])
    box = ids(engine, "page", now=NOW + timedelta(hours=7))
    assert box[3] == "old"
    assert all(int(id) < 8 for id in box if id != "old")


def test_a_follow_up_that_readers_take_spares_the_box_an_older_one():
    pages = story("page", "Mill fined over dye", MILL), story("new", "Mill appeals", f"{MILL} It will appeal today.")
    engine, random = site(*pages, story("old", "Mill fined over dye again", MILL, days=200)), np.random.default_rng(0)
    for n in range(1_200):
        path = "page" if n % 4 == 0 else str(random.integers(8, 60)), "new" if n % 12 == 0 else str(random.integers(8))
        engine.observe([Read(f"s{n}", id, NOW + timedelta(seconds=20 * n)) for id in path])
    box = ids(engine, "page", now=NOW + timedelta(hours=7))
    assert "new" in box
    assert "old" not in box


def test_three_reads_do_not_steer_a_small_site():
    engine, random, pages = site(), np.random.default_rng(0), list(map(str, range(60)))
    for n in range(900):
        first, second = map(str, np.minimum(random.zipf(1.3, 2), random.integers(1, 60, 2)) - 1)
        time = NOW + timedelta(seconds=96 * n)
        engine.observe([Read(None, first, time, previous=second if n % 4 == 0 else None)])
    engine.observe([Read(None, "45", time, previous=page) for page in pages[:3]])
    assert np.mean(["45" in ids(engine, page, now=time) for page in pages]) < 0.15


def test_exploring_keeps_the_follow_ups_that_readers_click():
    pages = [story(f"page{n}", links=[f"more{n}"]) for n in range(8)]
    engine = site(*pages, *(story(f"more{n}", days=1) for n in range(8)))
    random, kept = np.random.default_rng(0), []
    for visit in range(500):
        page, follow_up, now = f"page{visit % 8}", f"more{visit % 8}", NOW + timedelta(seconds=visit)
        kept.append(follow_up in (box := ids(engine, page, now=now)))
        engine.observe([Read(None, page, now), Shown("next", box, now, article=page)])
        clicked = [id for id in box if random.random() < (0.3 if id == follow_up else 0.03)]
        engine.observe([Read(None, id, now, via="next", previous=page) for id in clicked])
    assert np.mean(kept) > 0.99
