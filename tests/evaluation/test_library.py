"""`dateline.evaluate`, with each kind of input and with a caller's own model."""

from dataclasses import asdict, replace
from datetime import datetime

import pandas as pd
import polars as pl
import pytest

from dateline import Engine, InputError, evaluate
from dateline.demo import export
from dateline.demo.newspaper import generate
from dateline.evaluation import scoring
from dateline.evaluation.inputs import given_log
from dateline.sources.clicks import as_reads

PAPER = generate(days=1, sessions_per_day=80, seed=3)


class Listing:
    """Gives the same answer every time, and notes what it is told."""

    def __init__(self, answer):
        self.answer, self.reads, self.asked = answer, [], []

    def observe(self, reads):
        self.reads += reads
        reads.clear()

    def recommend(self, history, now, **_):
        self.asked.append((history[-1], now, self.reads[-1]))
        history.clear()
        return self.answer


@pytest.fixture(scope="module")
def report():
    return evaluate(PAPER.reads, articles=PAPER.articles)


def test_files_and_frames_give_the_figures_of_lists(report, tmp_path):
    clicks, articles = export.write(PAPER, tmp_path)
    assert evaluate(clicks, articles=[str(articles)]) == report
    assert evaluate(pd.read_csv(clicks), articles=pd.DataFrame(PAPER.articles)) == report
    frame = pd.DataFrame(PAPER.articles).rename(columns={"title": "Headline", "body": "text", "published": "date"})
    assert evaluate(clicks, articles=frame.assign(date=frame["date"].dt.tz_localize(None))) == report


@pytest.mark.parametrize("given", [lambda engine: {"engine": engine}, lambda engine: {"models": {"mine": engine}}])
def test_an_engine_that_has_been_through_the_log_is_refused(given):
    engine = Engine()
    assert evaluate(PAPER.reads, **given(engine)).questions
    with pytest.raises(InputError, match="may know the answers"):
        evaluate(PAPER.reads, **given(engine))


@pytest.mark.parametrize("kind", [iter, pd.DataFrame, lambda reads: pl.LazyFrame(map(asdict, reads))])
def test_every_field_of_a_read_reaches_the_replay(kind):
    context = {"device": "phone", "referrer": None, "plan": "free"}
    reads = [replace(read, place=(53.9, -1.7), context=context, via="next", previous="a") for read in PAPER.reads[:9]]
    assert as_reads(given_log(kind(reads), [], None, "UTC").frame) == reads


def test_a_frame_has_its_own_names_numbers_and_zone():
    times = pd.to_datetime(["2024-07-01 12:00", None, "2024-07-01 12:05"])
    log = given_log(pd.DataFrame({"at": times, "item": [1, 2, 3], "session": [7, 7, None]}), [], {"time": "at"}, "CET")
    found = [(read.session, read.article, f"{read.time:%H:%M}") for read in as_reads(log.frame)]
    assert (found, log.left_out) == ([("7", "1", "10:00"), (None, "3", "10:05")], {"no time": 1})


def test_an_engine_of_ones_own_scores_as_the_default_does(report):
    found = evaluate(PAPER.reads, articles=PAPER.articles, models=["session-knn", ("twin", Engine())])
    assert found.models["twin"] == found.models["default"] == report.models["default"]
    assert found.models["also-read"] == report.models["also-read"]
    assert found.lifts["twin"] == found.lifts["default"]


def test_a_model_hears_nothing_early_and_gains_nothing_by_what_cannot_be_shown():
    """It lists every story in the order of its first read, twice. Only those read so far are out."""
    ids = list(dict.fromkeys(read.article for read in PAPER.reads))
    model, other = Listing(iter(())), Listing([id for id in reversed(ids) for _ in range(2)])
    found = evaluate(PAPER.reads, models={"empty": model, "newest": other}, k=100, sample=1)
    assert model.reads == other.reads == [replace(read, reader=None) for read in PAPER.reads]
    assert all((last.article, last.time) == (story, now) for story, now, last in other.asked)

    hits = []
    for n, read in enumerate(PAPER.reads):
        later = [each.article for each in PAPER.reads[n + 1 :] if each.session == read.session]
        if later and read.time >= found.start:
            history = {each.article for each in PAPER.reads[: n + 1] if each.session == read.session}
            out = [id for id in dict.fromkeys(each.article for each in PAPER.reads[: n + 1]) if id not in history][::-1]
            hits.append(1 / (out.index(later[0]) + 1) if later[0] in out else 0)
    assert found.models["newest"]["MRR@100"] == pytest.approx(sum(hits) / len(hits))
    assert (found.models["empty"]["HR@100"], found.questions) == (0, len(hits))


def test_the_replay_without_consent_is_the_same_in_another_process(monkeypatch):
    monkeypatch.setattr(scoring, "_READS_WORTH_A_PROCESS", 0)
    here, apart = (evaluate(PAPER.reads, no_consent=True, parallel=each).as_json() for each in (False, True))
    assert here == apart


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": {"default": Listing([])}}, "there is a model 'default' already"),
        ({"models": [Listing([])]}, "has no name"),
        ({"models": {"mine": Listing}}, "is a class"),
        ({"models": {"mine": object()}}, "has no method observe"),
        ({"models": {"mine": Listing(None)}}, "'mine' answered None"),
        ({"models": {"mine": Listing([7])}}, "'mine' listed 7"),
        ({"models": {"mine": Listing(["zzz"])}}, "'zzz', which is in neither the log nor the articles"),
        ({"models": dict.fromkeys("ab", Listing([]))}, "given twice"),
        ({"settings": {"seed": 1}}, "give a dateline.Settings"),
        ({"reads": pd.DataFrame()}, "it is empty"),
        ({"models": "knn"}, "there is no model 'knn'"),
        ({"protocol": "windows"}, 'give "live" or "hourly"'),
        ({"start": datetime.fromisoformat("2024-01-01")}, "time zone"),
        ({"reads": []}, "holds no reads"),
        ({"reads": pl.DataFrame({"when": [1]})}, "the frame: found no time column; call it 'time'"),
        ({"reads": pd.DataFrame({"time": ["soon"], "article": [1], "session": [1]})}, "row 0 of the frame: 'soon'"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"reads": PAPER.reads} | arguments)
