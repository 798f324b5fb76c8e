from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile

import numpy as np
import polars as pl
import pytest

from dateline import Article, Engine, InputError
from dateline.demo import export
from dateline.demo.newspaper import FIRST_DAY, generate
from dateline.evaluation.metrics import Lift
from dateline.evaluation.questions import choose_questions
from dateline.evaluation.replay import replay
from dateline.evaluation.scoring import LIVE_MODELS, evaluate
from dateline.settings import Settings
from dateline.sources.clicks.log import ClickLog
from dateline.sources.clicks.reader import read_clicks

NOON = FIRST_DAY + timedelta(hours=12)


@pytest.fixture(scope="module")
def paper():
    return generate(days=1, sessions_per_day=400, seed=2)


@pytest.fixture(scope="module")
def log(paper, tmp_path_factory):
    return read_clicks(export.write(paper, tmp_path_factory.mktemp("paper"))[0])


@pytest.fixture(scope="module")
def report(log):
    return evaluate(log)


class Witness(Engine):
    """A real engine that notes what it had been told when each question came."""

    def __init__(self):
        super().__init__()
        self.reads, self.released, self.asked = [], {}, []

    def publish(self, articles, now=None):
        for article in articles:
            self.released.setdefault(article.id, (article, len(self.reads)))
        super().publish(articles, now=now)

    def observe(self, reads):
        self.reads += reads
        super().observe(reads)

    def ranked(self, request, models):
        self.asked.append((request, len(self.reads), len(self.released)))
        return super().ranked(request, models)


def answers(log, articles, protocol):
    """Every model's lists from before noon, and from the hour after."""
    questions = choose_questions(log.frame, protocol, start=NOON - timedelta(hours=4), sample=1)
    found = replay(Engine(), log, questions, articles=articles, models=(*LIVE_MODELS, "whole-t"), readers=True)
    found = list(takewhile(lambda answer: answer[0].now < NOON + timedelta(hours=1), found))
    return [[lists for question, lists in found if (question.now < NOON) == early] for early in (True, False)]


@pytest.mark.parametrize("protocol", ["live", "hourly"])
def test_another_future_changes_no_answer(paper, log, protocol):
    """After noon every session reads other stories in other places, and every story has other text."""
    future = pl.col("time") >= NOON
    # An hourly question brings its own history from inside the frozen hour, so those sessions' reads must stay.
    rewritten = future if protocol == "live" else pl.col("time").min().over("session") >= NOON
    others = pl.col("article", "place", "reader", "section")
    altered = ClickLog(log.frame.with_columns(pl.when(rewritten).then(others.shuffle(1)).otherwise(others)), {})
    articles = [
        replace(article, title="Floods", body="Floods in Leeds", section="News")
        if article.published >= NOON
        else article
        for article in paper.articles
    ]
    before, after = answers(log, paper.articles, protocol)
    altered_before, altered_after = answers(altered, articles, protocol)
    assert len(before) > 30
    assert all(before[-1].values())
    assert before == altered_before
    assert after != altered_after


@pytest.mark.parametrize("protocol", ["live", "hourly"])
def test_the_engine_is_told_nothing_early(paper, log, protocol):
    """Times are cut to five minutes, so that many reads tie with a question."""
    tied = ClickLog(log.frame.head(300).with_columns(pl.col("time").dt.truncate("5m")), {})
    questions, engine = choose_questions(tied.frame, protocol, sample=1), Witness()
    undated = [replace(article, published=None) if n % 2 else article for n, article in enumerate(paper.articles)]
    list(replay(engine, tied, questions, articles=undated, models=["most-read"]))

    assert [read.article for read in engine.reads] == tied.frame["article"].to_list()
    assert not any(read.reader for read in engine.reads)
    dates, released = {article.id: article.published for article in undated}, list(engine.released)
    for question, (query, seen, out) in zip(questions, engine.asked, strict=True):
        last, read = engine.reads[seen - 1], {read.article for read in engine.reads[:seen]}
        assert last.time < query.now if protocol == "hourly" else last == replace(question.viewing, reader=None)
        assert set(released[:out]) == read | {id for id, date in dates.items() if date and date <= query.now}


def test_an_article_comes_out_at_its_date_or_its_first_read(log):
    first_reads = log.frame.with_row_index().unique("article", keep="first", maintain_order=True)
    rows, times, ids, sections = zip(
        *first_reads.select("index", "time", "article", "section")[5:9].rows(), strict=True
    )
    articles = [
        Article(ids[0], "Dated", published=FIRST_DAY),
        Article(ids[1], "Misdated", published=NOON),
        Article(ids[2], "Undated"),
        Article("unread", "Undated"),
    ]
    engine = Witness()
    list(replay(engine, ClickLog(log.frame.head(50), {}), [], articles=articles))
    assert [engine.released[id] for id in ids] == [
        (articles[0], 0),
        (Article(ids[1], "Misdated", published=times[1], section=sections[1]), rows[1]),
        (Article(ids[2], "Undated", published=times[2], section=sections[2]), rows[2]),
        (Article(ids[3], published=times[3], section=sections[3]), rows[3]),
    ]
    assert "unread" not in engine.released


def test_the_figures_are_those_of_the_answers(log, report):
    found = list(replay(Engine(), log, choose_questions(log.frame), models=["also-read"]))
    lists = [(question.future, answer["also-read"]) for question, answer in found]
    ranks = np.array([ids.index(future[0]) + 1 if future[0] in ids else np.inf for future, ids in lists])
    figures = report.models["also-read"]
    assert report.questions == len(lists)
    assert figures["HR@20"] == pytest.approx(np.mean(ranks <= 20))
    assert figures["MRR@20"] == pytest.approx(np.mean(1 / ranks))
    assert figures["P@5"] == pytest.approx(np.mean([len({*future} & {*ids[:5]}) / 5 for future, ids in lists]))
    assert report.lifts["also-read"]["MRR@20"].value == pytest.approx(
        figures["MRR@20"] / report.models["most-read"]["MRR@20"] - 1
    )


def test_the_default_finds_the_planted_tastes(report):
    assert report.lifts["default"]["MRR@20"].low > 0
    assert report.models["default"]["diversity"] > report.models["most-read"]["diversity"]


@pytest.mark.parametrize("protocol", ["live", "hourly"])
def test_no_model_beats_chance_on_noise(log, protocol):
    noise = pl.Series(np.random.default_rng(0).integers(200, size=len(log))).cast(pl.String)
    found = evaluate(ClickLog(log.frame.with_columns(article=noise), {}), protocol)
    assert max(figures["HR@20"] for figures in found.models.values()) < 1.7 * 20 / 200


def test_a_log_of_addresses_finds_its_articles(paper, log):
    urls = {article.id: article.url.removeprefix("https://news.example") for article in paper.articles}
    short = ClickLog(log.frame.head(60), {})
    by_address = ClickLog(short.frame.with_columns(pl.col("article").replace(urls)), {})
    assert evaluate(by_address, articles=paper.articles) == evaluate(short, articles=paper.articles)
    with pytest.raises(InputError, match="no article's id or address is in the log"):
        evaluate(short, articles=[Article("elsewhere")])


@pytest.mark.parametrize(
    ("lift", "words"),
    [
        (Lift(0.25, 0.2, 0.3), "25.0% more often (95% interval +20.0% to +30.0%)"),
        (Lift(-0.25, -0.3, -0.2), "25.0% less often"),
        (Lift(0.05, -0.1, 0.2), "could be chance (95% interval -10.0% to +20.0%, which includes zero)"),
        (None, "too small to say"),
    ],
)
def test_the_verdict_claims_only_what_the_interval_allows(report, lift, words):
    assert words in replace(report, lifts={"default": {"HR@5": lift}}).verdict()


def test_a_baseline_that_is_asked_is_tuned_as_on_a_live_site(log):
    replayed, live, now = Engine(), Engine(), log.frame["time"][-1]
    list(replay(replayed, log, [], models=["session-knn"]))
    live.training_only = lambda models, after_a_story: nullcontext()
    list(replay(live, log, []))
    for model, is_same in (("session-knn", True), ("most-read", False)):
        one, other = (each.recommend([log.frame["article"][-1]], now=now, model=model) for each in (replayed, live))
        assert (one == other) == is_same


def test_a_replay_that_trains_only_what_it_asks_gives_the_same_scores(log, paper):
    spared, whole = (evaluate(log, articles=paper.articles, engine=engine) for engine in (None, Engine()))
    assert spared.as_json() == whole.as_json()
    with pytest.raises(InputError, match="not both"):
        evaluate(log, engine=Engine(), settings=Settings())
