from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from dateline import Article, Engine, InputError, Pin, Read, Rules
from dateline.recommend.read_next.default import Default

NOON = datetime(2024, 3, 4, 12, tzinfo=UTC)
DAY = timedelta(days=1)
PATHS = [("recommend", model) for model in ("default", "most-read", "also-read", "similar", "whole-t")]
PATHS += [("near", model) for model in ("default", "distance", "bow")]
WIRE = " ".join(f"word{n}" for n in range(60))


@pytest.fixture
def engine():
    """Twelve stories, each a day older and less read than the one before. The first eight are paywalled sport."""
    engine = Engine()
    engine.publish(
        Article(
            f"a{n}",
            f"Report on topic{n} in Leeds",
            url=f"https://news.example/{n}",
            published=NOON - n * DAY,
            section="Sport" if n < 8 else f"Desk {n}",
            paywalled=n < 8,
        )
        for n in range(12)
    )
    engine.observe(Read(f"s{s}", f"a{n}", NOON) for s in range(12) for n in range(s + 1))
    return engine


@pytest.fixture(params=PATHS, ids=" ".join)
def ask(request, engine):
    box, model = request.param
    engine.refresh([model])

    def ask(**query):
        return [
            item.article for item in getattr(engine, box)(**{"place": "Leeds", "now": NOON, "model": model} | query)
        ]

    ask.box = {"recommend": "next", "near": "near"}[box]
    return ask


def ids(articles):
    return [article.id for article in articles]


def test_an_age_limit_spares_evergreens(engine, ask):
    engine.rules = Rules(max_age_days=1.5, evergreen_sections=["desk 9"], evergreen_articles=["a5"])
    assert set(ids(ask(k=12))) == {"a0", "a1", "a5", "a9"}


def test_caps_hold_and_the_list_still_fills(engine, ask):
    engine.rules = Rules(most_per_section=2)
    assert Counter(article.section for article in ask(k=6))["Sport"] == 2
    engine.rules = Rules(most_paywalled=0)
    assert set(ids(ask(k=6))) == {"a8", "a9", "a10", "a11"}


def test_a_sections_own_cap_stands_in_for_the_general_one(engine, ask):
    engine.rules = Rules(section_caps={" SPORT": 1})
    assert Counter(article.section for article in ask(k=12))["Sport"] == 1
    engine.rules = Rules(most_per_section=1, section_caps={"Sport": 2})
    assert Counter(article.section for article in ask(k=12))["Sport"] == 2


def test_a_pin_leads_until_it_expires_and_yields_to_a_takedown(engine, ask):
    rules = Rules(max_age_days=6.5, pins=[Pin("a11", NOON + timedelta(hours=1), ask.box), Pin("gone", NOON + DAY)])
    engine.rules = rules
    assert (ids(ask())[0], len(ask()), ids(ask(k=1))) == ("a11", 5, ["a11"])
    assert "a11" not in ids(ask(now=NOON + timedelta(hours=1)) + ask(among=["a1"]))
    engine.withdraw("a11")
    assert "a11" not in ids(ask())


def test_an_embargo_outlasts_a_new_publication(engine, ask):
    engine.embargo("a3", NOON + DAY)
    engine.publish([replace(engine.article("a3"), title="Corrected report in Leeds")])
    assert "a3" not in ids(ask(k=12))
    assert "a3" in ids(ask(k=12, now=NOON + DAY))
    engine.embargo("a3", None)
    assert "a3" in ids(ask(k=12))


def test_only_articles_with_a_link_are_shown(engine, ask):
    engine.publish([replace(engine.article("a0"), url=None)])
    engine.rules = Rules(linked_only=True, pins=[Pin("a0", NOON + DAY, ask.box)])
    assert set(ids(ask(k=12))) == {f"a{n}" for n in range(1, 12)}


def test_the_dial_keeps_to_the_caps(engine):
    engine.rules = Rules(most_per_section=1)
    assert len({item.article.section for item in engine.recommend(["a0"], serendipity=0.5, now=NOON)}) == 5


def test_one_copy_of_a_wire_story_and_none_after_reading_it(engine):
    notice = " ".join(f"subscribe{n}" for n in range(60))
    engine.publish([Article("wire", "Rates rise again", WIRE), Article("cut", "Bank lifts rates", WIRE[:300])])
    engine.publish([Article("locked", "Mayor resigns", notice), Article("also locked", "Bridge reopens", notice)])
    engine.rules = Rules(one_copy=True)
    shown = {item.article.id for item in engine.recommend(k=20)}
    assert len(shown & {"wire", "cut"}) == 1
    assert shown > {"locked", "also locked"}
    assert "cut" not in [item.article.id for item in engine.recommend(["wire"], k=20)]
    engine.publish([Article("cut", "Bank holds rates", "A wholly new report")])
    assert "cut" in [item.article.id for item in engine.recommend(["wire"], k=20)]


def test_a_small_share_of_slots_goes_to_unread_new_stories(engine):
    engine.observe(Read(f"more{s}", "a0", NOON) for s in range(5))
    engine.publish([Article("new", "Just in", published=NOON)])
    engine.rules = Rules(new_share=0.05)
    lists = [engine.recommend(place=f"zone-{n}", now=NOON, model="most-read") for n in range(400)]
    assert sum(items[-1].article.id == "new" for items in lists) / (5 * 400) == pytest.approx(0.05, abs=0.015)
    assert lists == [engine.recommend(place=f"zone-{n}", now=NOON, model="most-read") for n in range(400)]


def test_a_new_story_that_earns_its_place_keeps_it(engine):
    engine.publish([Article("new", "More on topic3 in Leeds", published=NOON, section="Sport")])
    engine.observe(Read(f"more{s}", "a0", NOON) for s in range(5))
    earned = engine.recommend(["a3"], k=20, now=NOON, model="similar")
    engine.rules = Rules(new_share=0.05)
    assert earned[0].article.id == "new"
    assert engine.recommend(["a3"], k=20, now=NOON, model="similar") == earned


def test_a_renamed_article_keeps_its_reads_and_its_takedown(engine):
    engine.withdraw("a1")
    engine.rename("a0", "first")
    engine.rename("a1", "second")
    assert [item.article.id for item in engine.recommend(k=2, model="most-read")] == ["first", "a2"]
    with pytest.raises(InputError, match="already"):
        engine.rename("a2", "first")


def test_an_excluded_story_uses_up_no_cap_and_keeps_its_copies_out(engine, ask):
    assert set(ids(ask(k=12, exclude=["a0", "unknown"]))) == {f"a{n}" for n in range(1, 12)}
    copy = replace(engine.article("a9"), id="copy", url=None)
    engine.publish([copy])
    engine.rules = Rules(most_paywalled=1, one_copy=True, pins=[Pin("a0", NOON + DAY, ask.box)])
    shown = ids(ask(k=12, exclude=[*(f"a{n}" for n in range(7)), "a9"]))
    assert set(shown) == {"a7", "a8", "a10", "a11"}


def test_a_story_published_while_the_rules_are_set_aside_keeps_to_them_afterwards(engine):
    engine.rules = Rules(max_age_days=30, most_per_section=1)
    with engine.without_rules():
        engine.publish(Article(f"old{n}", f"Archive w{n}", published=NOON - 99 * DAY) for n in range(50))
        assert len(engine.recommend(k=99, now=NOON)) == 62
    assert len(engine.recommend(k=99, now=NOON)) == 5


def test_a_length_past_any_integer_gives_every_story(engine):
    assert len(engine.recommend(k=10**30, now=NOON)) == len(engine.near("Leeds", k=10**30, now=NOON)) == 12


@pytest.mark.parametrize("rules", [Rules(), Rules(one_copy=True, most_per_section=1), Rules(max_age_days=0.2)])
def test_the_usual_list_is_the_same_in_one_call_of_a_kernel_as_step_by_step(taught, newspaper, rules, monkeypatch):
    def lists():
        reads = enumerate(newspaper.reads[900:1_000])
        return [engine.recommend([read.article], read.place, k=n % 25, now=read.time) for n, read in reads]

    engine = taught(900)
    engine.rules = rules
    usual = lists()
    monkeypatch.setattr(Default, "listed", lambda *_: [])
    assert lists() == usual
