from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from dateline import InputError
from dateline.evaluation import questions
from dateline.evaluation.questions import choose_questions

NOON = datetime(2024, 3, 14, 12, tzinfo=UTC)


def log(*rows):
    """Rows of minutes after noon, session and article."""
    frame = pl.DataFrame(
        [(NOON + timedelta(minutes=minutes), *rest) for minutes, *rest in sorted(rows)],
        ["time", "session", "article"],
        orient="row",
    )
    return frame.with_columns(**dict.fromkeys(["section", "place", "latitude", "longitude", "reader"], pl.lit(None)))


def asked(reads, protocol, **options):
    return [
        (question.known, (question.now - NOON).seconds // 60, "".join(question.history), "".join(question.future))
        for question in choose_questions(reads, protocol, **options)
    ]


def pairs(count, minutes):
    return [(minutes + n, f"{minutes}-{session}", "ab"[n]) for session in range(count) for n in (0, 1)]


SMALL = log((50, "s", "a"), (61, "t", "x"), (62, "s", "b"), (63, "u", "z"), (70, "t", "y"), (130, "t", "w"))


def test_live_asks_at_each_read_that_has_a_next():
    assert asked(SMALL, "live", start=NOON) == [(1, 50, "a", "b"), (2, 61, "x", "yw"), (5, 70, "xy", "w")]


def test_hourly_asks_for_the_last_read_with_what_was_known_on_the_hour():
    assert asked(SMALL, "hourly", start=NOON) == [(1, 60, "xy", "w")]


def test_reads_without_consent_are_asked_about_with_only_the_story_before():
    rows = (0, "a", None, "x"), (61, "a", None, "x"), (62, "a", None, "y"), (63, "b", "a", "x"), (64, "c", "b", "x")
    rows += (65, "c", "c", "x"), (130, "d", "a", "x")
    reads = log(*((minutes, f"#read-{minutes}", article) for minutes, article, *_ in rows))
    reads = reads.with_columns(previous=pl.Series([row[2] for row in rows]), place=pl.Series([row[3] for row in rows]))
    assert asked(reads, "live", start=NOON) == [(2, 61, "a", "b"), (4, 63, "b", "c"), (6, 130, "a", "d")]
    assert asked(reads, "hourly", start=NOON) == [(1, 60, "b", "c"), (6, 120, "a", "d")]
    questions = choose_questions(reads, start=NOON)
    assert [question.viewing.article for question in questions] == ["a", "b", "a"]
    assert questions.asked["session"].to_list() == [1, 1, 6]


def test_the_first_quarter_only_teaches():
    assert choose_questions(SMALL).start == NOON + timedelta(minutes=61)
    assert [history for _, _, history, _ in asked(SMALL, "live")] == ["x", "xy"]


def test_busy_hours_weigh_the_same_and_quiet_ones_are_dropped():
    reads = log((0, "first", "a"), *pairs(100, 60), *pairs(99, 120), *pairs(300, 180))
    hours = choose_questions(reads, "hourly", start=NOON).asked.group_by("now", maintain_order=True)
    assert hours.agg(pl.len(), pl.col("weight").sum().round(6)).drop("now").rows() == [(100, 1), (300, 1)]


def test_a_large_log_is_sampled_by_the_seed(monkeypatch):
    monkeypatch.setattr(questions, "QUESTIONS", 200)
    first, again, other = (choose_questions(log(*pairs(2000, 0)), start=NOON, seed=seed) for seed in (1, 1, 2))
    assert first.sample == 0.1
    assert 150 < len(first) < 250
    assert first.asked.equals(again.asked)
    assert not first.asked.equals(other.asked)


@pytest.mark.parametrize(
    ("reads", "options", "message"),
    [
        (log((0, "s", "a"), (1, "t", "a")), {}, "no session in the log has two reads"),
        (SMALL, {"start": NOON + timedelta(days=1)}, "no question after 2024-03-15 12:00; the log runs from"),
        (log(*pairs(5, 0)), {"protocol": "hourly"}, "hourly protocol has no question"),
        (SMALL, {"sample": 1e-9}, "larger sample"),
        (SMALL, {"sample": 2}, "above 0 and at most 1"),
    ],
)
def test_a_log_with_nothing_to_ask_says_why(reads, options, message):
    with pytest.raises(InputError, match=message):
        choose_questions(reads, **options)
