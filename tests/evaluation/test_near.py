from dataclasses import replace

import numpy as np
import pytest

from dateline import Article, Engine, InputError, Settings, TrainingError
from dateline.demo.newspaper import generate
from dateline.evaluation import near
from dateline.evaluation.near_split import split

PAPER = generate(days=2, sessions_per_day=100)


def planted(signal):
    """Twenty labelled desks, filed in order. With `signal`, each has words of its own."""
    rng = np.random.default_rng(0)

    def text(desk):
        words = [f"w{n}" for n in rng.integers(300, size=12)] + [
            f"d{desk}x{n}" for n in rng.integers(4, size=3 * signal)
        ]
        return " ".join(words)

    return [Article(f"{n:04}", text(n // 30), text(n // 30), places=[f"desk-{n // 30}"]) for n in range(600)]


@pytest.mark.parametrize(("signal", "low", "high"), [(True, 0.9, 1), (False, 0, 0.16)])
def test_finds_planted_signal_and_nothing_in_noise(signal, low, high):
    report = near.evaluate_near(planted(signal), models=["default", "bow"])
    assert report.samples == {"all": 90, "old": 90, "new": 0}
    for found in report.figures.values():
        assert low <= found["all"].map <= high
        assert list(found) == ["all", "old"]


def test_nothing_but_the_text_of_a_held_out_article_reaches_the_engine(monkeypatch):
    told = []

    class Listening(Engine):
        def publish(self, articles):
            told.append(list(articles))
            return super().publish(articles)

        def observe(self, reads):
            told.append(list(reads))
            return super().observe(reads)

        def refresh(self, **options):
            told.append("refresh")
            return super().refresh(**options)

    def run(articles, reads):
        told.clear()
        near.evaluate_near(articles, reads, models=["bow"])
        return list(told)

    monkeypatch.setattr(near, "Engine", Listening)
    kept = {article.id for article in split(PAPER.articles, PAPER.reads, Settings()).training}
    held = {article.id for article in PAPER.articles if article.places} | {r.article for r in PAPER.reads if r.place}
    held -= kept
    changes = {"places": ["Paris"], "section": "Paris", "url": "https://paris.example", "published": None}
    articles = [replace(article, **changes) if article.id in held else article for article in PAPER.articles]
    reads = [replace(read, place="Paris") if read.article in held else read for read in PAPER.reads]
    assert articles != PAPER.articles
    assert reads != PAPER.reads
    *_, last_but_one, last = first = run(PAPER.articles, PAPER.reads)
    assert run(articles, reads) == first
    assert last_but_one == "refresh"
    assert len(last) == len(held)


def test_a_place_is_new_only_if_no_spelling_of_it_is_old():
    articles = planted(True)[:100]
    kept = {article.id for article in split(articles, (), Settings()).training}
    held = iter(["Otley", "St Louis, Mo", "DESK-1"] + ["saint louis"] * 100)
    articles = [replace(a, places=["St. Louis", "desk-1"] if a.id in kept else [next(held)]) for a in articles]
    report = near.evaluate_near(articles, models=["bow"])
    assert report.places == {"all": 3, "old": 2, "new": 1}
    assert report.samples == {"all": 15, "old": 14, "new": 1}


def test_a_model_that_cannot_be_trained_costs_no_other():
    wordless = [Article(str(n), f"{n}!", places=["Leeds"]) for n in range(40)]
    report = near.evaluate_near(wordless, models=["bow", "distance"])
    assert (list(report.figures), list(report.untrained)) == (["distance"], ["bow"])
    with pytest.raises(TrainingError, match="no model could be trained: bow"):
        near.evaluate_near(wordless, models=["bow"])


@pytest.mark.parametrize("source", ["tags", "reads", "text"])
def test_held_out_articles_describe_no_place(source):
    """If they did, publishing the others would move the first one's scores."""
    articles = PAPER.articles if source == "tags" else [replace(article, places=[]) for article in PAPER.articles]
    data = split(articles, PAPER.reads if source == "reads" else (), Settings())
    engine, (first, *others) = Engine(), data.held_out
    engine.publish(data.training)
    engine.observe(data.reads)
    engine.refresh(models=["bow"])
    scores = []
    for batch in ([first], others):
        engine.publish(batch)
        answers = (engine.near(place, among=[first.id], now=data.now, model="bow") for place in data.answers)
        scores.append([item.score for (item,) in answers])
    assert scores[0] == scores[1]
    assert any(scores[0])


def test_an_unknown_model_is_refused():
    with pytest.raises(InputError, match="'dsla' is not a model"):
        near.evaluate_near(PAPER.articles, models=["bow", "dsla"])
