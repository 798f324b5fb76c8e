from dataclasses import asdict, replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from dateline import Article, Engine, InputError, Read, Shown
from dateline.core.frames import articles_in, events_in

NOON = datetime(2024, 1, 31, 12, tzinfo=UTC)
KINDS = {
    "pandas": pd.DataFrame,
    "nullable pandas": lambda rows: pd.DataFrame(rows).convert_dtypes(),
    "polars": lambda rows: pl.DataFrame(rows, infer_schema_length=None),
    "lazy polars": lambda rows: pl.LazyFrame(rows, infer_schema_length=None),
}


@pytest.fixture(params=KINDS)
def frame(request):
    return KINDS[request.param]


def test_frames_teach_what_records_do(frame, newspaper, taught):
    engine, same, reads = Engine(), taught(300), newspaper.reads[:300]
    engine.publish(frame([asdict(article) for article in newspaper.articles]))
    engine.observe(frame([asdict(read) for read in reads]))
    for read in reads[::30]:
        query = {"history": [read.article], "place": read.place, "context": read.context, "now": reads[-1].time}
        assert engine.recommend(**query) == same.recommend(**query) != []


def test_blanks_take_defaults_and_numbers_become_text(frame):
    rows = [
        {"id": 1, "title": 1984, "section": 7, "published": NOON, "paywalled": 1, "tags": [3], "views": 9},
        {"id": 2, "places": [[53.0, -1.7]]},
    ]
    assert articles_in(frame(rows)) == [
        Article("1", "1984", section="7", published=NOON, paywalled=True, tags=["3"]),
        Article("2", places=[(53.0, -1.7)]),
    ]


def test_a_row_with_items_is_a_box(frame):
    time = NOON.isoformat()
    rows = [
        {"session": 5, "article": "a", "time": time, "place": [53.9, -1.7], "context": {"floor": 3}},
        {"session": 5, "article": "a", "time": time, "box": "next", "items": ["b", "c"]},
        {"article": "b", "time": time, "via": "next", "previous": "a"},
    ]
    assert events_in(frame(rows)) == [
        Read("5", "a", NOON, (53.9, -1.7), context={"floor": "3"}),
        Shown("next", ["b", "c"], NOON, "5", "a"),
        Read(None, "b", NOON, via="next", previous="a"),
    ]


def test_what_only_pandas_has():
    columns = {"id": ["a", "b"], "tags": [np.array(["x", "y"]), np.nan], "section": pd.Categorical(["News", None])}
    published = pd.to_datetime(["2024-01-31 13:00:00.000000001+01:00", None])
    found = articles_in(pd.DataFrame(columns | {"published": published, 0: [1, 2]}).set_index("id"))
    assert found == [Article("a", tags=["x", "y"], section="News", published=NOON), Article("b")]
    assert type(found[0].published) is datetime


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"article": None}, "row 1 of the frame: a read's article is None"),
        ({"time": "2024-01-31 12:00"}, "row 1 of the frame: a read's time is '2024-01-31 12:00'; .* time zone"),
        ({"time": None}, "row 1 of the frame: a read's time is None"),
    ],
)
def test_a_bad_row_is_named_and_nothing_changes(frame, second, message):
    engine, first = Engine(), {"session": "s", "article": "a", "time": NOON.isoformat()}
    with pytest.raises(InputError, match=message):
        engine.observe(frame([first, first | second]))
    assert engine.article("a") is None


def test_an_articles_columns_may_have_the_names_that_they_have_in_a_file(frame):
    engine, row = (
        Engine(),
        {"Story ID": 7, "Headline": "Floods", "Body": "Wrong", "body": "Right", "published_at": NOON},
    )
    engine.publish(frame([row]))
    assert replace(engine.article("7"), language=None) == Article("7", "Floods", "Right", published=NOON)
    with pytest.raises(InputError, match=r"published has no time zone; .* dt\.tz_localize"):
        engine.publish(frame([row | {"published_at": NOON.replace(tzinfo=None)}]))


def test_a_misnamed_column_is_an_error(frame):
    with pytest.raises(InputError, match=r"no column 'session'; .* 'session_id'"):
        Engine().observe(frame([{"session_id": "s", "article": "a", "time": NOON}]))
    with pytest.raises(InputError, match="paywalled is 'no'"):
        Engine().publish(frame([{"id": "a", "paywalled": "no"}]))
