from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from dateline import Read
from dateline.server.newsroom import today
from dateline.server.newsroom.story_figures import Figures
from dateline.store import recent, traffic_index
from dateline.store.erasure import expire
from dateline.store.events import BoxUsed, WasEngaged, WasRead
from dateline.store.log import Batch
from dateline.store.site_store import Store

NOW = datetime(2030, 6, 5, 12, 30, tzinfo=UTC)
ID = 'é_%"1'


def read(article, session=None, minutes_ago=0, surplus=False, **more):
    return WasRead(Read(session, article, NOW - timedelta(minutes=minutes_ago), **more), surplus=surplus)


@pytest.fixture
def store(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr(traffic_index, "BLOCK", 2)
    with Store(tmp_path, database_url) as store:
        yield store


@pytest.fixture
def log_of(store):
    def filled(*events):
        batch = Batch()
        for event in events:
            batch.add(event)
        store.log.append(batch)
        while traffic_index.extend(store.log):
            pass
        return store.log

    return filled


def figures(log, *names):
    return Figures.of((entry.event for entry in recent.Naming(log, names)), names)


def test_what_led_to_a_story_and_came_next_is_counted_once_with_or_without_sessions(log_of):
    log = log_of(
        *(read(id, "imported") for id in ("far", "a", ID, "b", "far")),
        read("a", "both"),
        read("former", "both", previous="a"),
        read("searched", "both", context={"referrer": "google.com"}),
        read("c", previous=ID),
        read(ID, previous="former"),
        read(ID, previous="a", surplus=True),
        read('éx%"1', previous="a"),
    )
    found = figures(log, ID, "former")
    assert (len(found.reads), found.before, found.after) == (3, {"a": 2}, {"b": 1, "c": 1})


def test_a_box_counts_a_story_only_where_it_came_into_view(log_of):
    log = log_of(
        BoxUsed("next", "seen", ("a", ID), NOW),
        BoxUsed("next", "seen", ("a",), NOW, listed=("a", ID)),
        BoxUsed("near", "seen", ("a",), NOW, article=ID),
        BoxUsed("next", "clicked", (ID,), NOW),
        *(WasEngaged(ID, seconds, NOW, via=via) for seconds, via in ((90, "next"), (10, None), (20, None))),
        WasEngaged("a", 500, NOW, via="next", previous=ID),
    )
    found = figures(log, ID)
    assert (found.shown, found.clicked) == ({"next": 1}, {"next": 1})
    assert [found.engaged(box) for box in (None, "next", "near")] == ["20 s", "1 min 30 s", None]


def test_a_town_with_few_readers_is_not_named():
    events = [read(ID, place="Leeds", context={"referrer": "google.com"})] * 20
    events += [read(ID, "one", place="Otley", via="near", context={"referrer": "internal"})] * 30 + [read(ID)]
    found = Figures.of(events, {ID})
    assert found.by_town(str) == [("Leeds", 20), ("Others", 30), ("Not known", 1)]
    assert found.by_referrer() == [("Near you", 30), ("google.com", 20), ("Not known", 1)]


@pytest.mark.parametrize(
    ("hours", "step", "column"), [(2, "an hour", "16:00"), (30, "three hours", "Tue 12:00"), (96, "a day", "1 Jun")]
)
def test_the_timeline_reaches_the_first_read_by_the_editors_clock(hours, step, column):
    found = Figures.of([read(ID, minutes_ago=60 * hours), read(ID)], {ID}).timeline(NOW, ZoneInfo("Asia/Kolkata"))
    assert (found.step, dict(found.columns)[column], found.columns[-1][1]) == (step, 1, 1)


def test_a_search_of_the_traffic_stops_at_so_many_reads_however_many_boxes_there_are_and_says_so(log_of, monkeypatch):
    log = log_of(*[read(ID)] * 25, *[BoxUsed("next", "seen", (ID,), NOW)] * 40)
    monkeypatch.setattr(recent, "MOST_READS", 26)
    assert [len(list(found := recent.Naming(log, [ID]))), found.is_whole] == [65, True]
    monkeypatch.setattr(recent, "MOST_READS", 15)
    assert [len(list(found := recent.Naming(log, [ID]))), found.is_whole] == [55, False]


def test_an_old_story_keeps_its_figures_however_much_traffic_follows(log_of, store, monkeypatch):
    monkeypatch.setattr(recent, "MOST_SEARCHED", 6)
    log = log_of(read(ID, minutes_ago=9), read("a", minutes_ago=9), read(ID), *[read("a")] * 41, read(ID))
    found = recent.Naming(log, [ID])
    assert ([entry.position for entry in found], found.is_whole) == ([1, 3, 45], True)
    expire(store, NOW - timedelta(minutes=5))
    assert [block for block, _ in traffic_index.blocks_naming(log, [ID])] == [22, 1]


def test_today_has_the_last_hours_most_read_and_yesterdays_reads(log_of):
    earlier = [read("old", minutes_ago=minutes) for minutes in (61, 24 * 60, 24 * 60, 25 * 60)]
    log = log_of(*earlier, read("a"), read("b", minutes_ago=10), read("a"), read("b", surplus=True))
    assert today.most_read(log, NOW) == ({"a": 2, "b": 1}, None)
    # Half of this hour has gone, so it stands beside half of yesterday's.
    assert [counts for _, *counts in today.recent_traffic(log, NOW).hours[-2:]] == [[1, 1], [4, 1]]
