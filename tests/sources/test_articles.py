import json
from datetime import UTC, datetime

import polars as pl
import pytest

from dateline import Article, InputError
from dateline.sources.articles import parse_places, read_articles

WHEN = datetime(2024, 3, 14, 9, tzinfo=UTC)
STORY = Article("007", "Floods", "Rain.\nMore rain.", "https://news.example/7", WHEN, "News", ["Paris, Texas", "Otley"])
FIELDS = {"id": "007", "title": STORY.title, "body": STORY.body, "url": STORY.url, "section": "News"}


def test_each_format_gives_the_same_article(tmp_path):
    record = FIELDS | {"places": list(STORY.places)}
    (tmp_path / "a.jsonl").write_text(json.dumps(record | {"published": "2024-03-14T09:00:00Z"}))
    pl.DataFrame([record | {"published": WHEN}]).write_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.csv").write_text(
        "Story ID;Headline;Text;Link;Pub Date;Category;Locations\n"
        '007;Floods;"Rain.\nMore rain.";https://news.example/7;14.03.2024 09:00;News;"Paris, Texas; Otley"\n'
    )
    assert [read_articles(path) for path in tmp_path.iterdir()] == [[STORY]] * 3


def test_only_an_id_is_needed_and_a_zero_date_is_none(tmp_path):
    (tmp_path / "a.csv").write_text("id,date\na,\nb,0\nc,0000-00-00 00:00:00\nd,0001-01-01T00:00:00Z\n")
    assert read_articles(tmp_path / "a.csv") == [Article(id) for id in "abcd"]


def test_the_paywall_flag_is_read_as_a_feed_s_is(tmp_path):
    flags = {"TRUE": True, "y": True, "metered": True, "0": False, "Public": False, "f": False, "": False}
    (tmp_path / "a.csv").write_text("id,paywall\n" + "".join(f"a{flag},{flag}\n" for flag in flags))
    assert [article.paywalled for article in read_articles(tmp_path / "a.csv")] == list(flags.values())


def test_a_packed_date_may_stop_at_the_minute(tmp_path):
    (tmp_path / "a.csv").write_text("id,date\na,202403140900\n")
    assert read_articles(tmp_path / "a.csv")[0].published == WHEN


def test_a_repeated_id_is_an_update(tmp_path):
    (tmp_path / "a.csv").write_text("id,title\na,Old\nb,Other\na,New\n")
    assert read_articles(tmp_path / "a.csv") == [Article("a", "New"), Article("b", "Other")]


@pytest.mark.parametrize(
    ("cell", "places"),
    [
        ("Paris, Texas", ["Paris, Texas"]),
        ("Leeds|Otley;", ["Leeds", "Otley"]),
        ("[]", []),
        ('["53.9", "-1.7"]', [(53.9, -1.7)]),
        ("[20, 21]", ["20", "21"]),
        ('[{"name": "Leeds"}, {"lat": 53.9, "lon": -1.7}, null]', ["Leeds", (53.9, -1.7)]),
        ("['Leeds', \"King's Lynn\"]", ["Leeds", "King's Lynn"]),
        ("[\"King's Lynn\", 'Leeds']", ["King's Lynn", "Leeds"]),
        ("['Leeds' 'Otley']", ["Leeds", "Otley"]),
        ("[Leeds]", None),
        ('[["a", "b"]]', None),
    ],
)
def test_places_come_as_a_list_or_a_cell(cell, places):
    if places is None:
        with pytest.raises(InputError, match="place"):
            parse_places(cell)
    else:
        assert parse_places(cell) == places


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,title\n", "holds no articles"),
        ("id,title\na,x\n,y\n", "a.csv line 3: the article has no id"),
        ('id,places\na,"95.0, 1.0"\n', "a.csv line 2: the place .* is not a name"),
        ("id,date\na,yesterday\n", "a.csv line 2: 'yesterday' is not a date"),
        ("id,date\na,9e99\n", "a.csv line 2: .* is not a date"),
        ("id,premium\na,FALSCH\n", "a.csv line 2: 'FALSCH' is not true or false"),
        ("ref,title\na,x\n", "--article-column id=NAME"),
    ],
)
def test_a_bad_article_names_its_line(tmp_path, content, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_articles(tmp_path / "a.csv")
