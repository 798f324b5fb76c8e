from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from real_parts import eventually
from typer.testing import CliRunner

from dateline import Article, Engine, InputError
from dateline.cli import app
from dateline.server.runtime.scheduler import Scheduler, note_stop
from dateline.settings.feeds import FeedSettings
from dateline.settings.server import Config
from dateline.site.health import examine
from dateline.store.events import ExperimentEnded, Published
from dateline.store.log import Batch
from dateline.store.site_store import Store


@pytest.fixture
def store(tmp_path):
    now = datetime.now(UTC).isoformat()
    feed = {"checked": now, "succeeded": now, "changed": now, "entries": 20, "error": None, "advice": None}
    with Store(tmp_path) as store:
        store.log.append(Batch(counts=Counter(beacon=5)).edit([Published(Article("a"))], "feed"))
        store.notes.put("leader", "a server")
        store.notes.put("feeds", {"https://news.example/rss": feed})
        store.notes.put("training", {"editorial": 0, "traffic": 0, "seconds": 1, "models": [], "failures": {}})
        yield store


def faults(store, later=timedelta(0)):
    checks = examine(store, Config(), datetime.now(UTC) + later)
    return " ".join(
        f"{subject}: {message}" for subject, is_well, message in checks if not is_well and subject != "Disk"
    )


def test_a_day_of_silence_names_the_feed_the_beacon_and_the_model(store):
    assert faults(store) == ""
    found = faults(store, timedelta(days=1, minutes=1))
    for words in ("Server: Not running", "rss is stale, last read 24 hours ago", "Beacon: Silent", "Models: Old"):
        assert words in found


@pytest.mark.parametrize(
    ("count", "remedy"),
    [
        ("surplus reads", "`proxies`"),
        ("left out: unknown page", "links"),
        ("experiment e left out", "consent"),
        ("refused: too busy", "--workers"),
    ],
)
def test_reads_that_go_to_waste_are_explained(store, count, remedy):
    store.log.append(Batch(counts=Counter({count: 500})))
    assert remedy in faults(store)


def test_an_experiment_that_has_ended_is_not_stalled(store):
    store.log.append(Batch(counts=Counter({"experiment e left out": 500})).edit([ExperimentEnded("e")], "API"))
    assert faults(store) == ""


def test_a_feed_that_was_given_up_is_not_stale_for_ever(store):
    scheduler = Scheduler(store, Config(), None)
    store.notes.put("leader", scheduler._name)
    scheduler.lead()
    scheduler.poll()
    assert "none is polled now" in faults(store)
    store.log.append(Batch().edit([Published(Article("b"))] * 50, "API"))
    assert "Feed" not in faults(store, timedelta(days=3))


def test_a_replica_with_no_feeds_gives_up_the_lead_to_one_that_has_some(tmp_path, postgresql):
    with Store(tmp_path, postgresql.new_database()) as store:
        bare = Scheduler(store, Config(port=1), None)
        fed = Scheduler(store, Config(port=2, feeds=FeedSettings(urls=["https://news.example/rss"])), None)

        def leaders():
            bare.lead()
            fed.lead()
            return [scheduler for scheduler in (bare, fed) if scheduler._leads]

        assert leaders() == [bare]
        eventually(lambda: leaders() == [fed])


def test_a_clean_stop_shows_at_once(serve):
    server = serve()
    with Store(server.data) as store:
        eventually(lambda: "Server" not in faults(store))
        assert server.stop() == 0
        assert "Server: Not running" in faults(store)


def test_only_the_leaders_stop_counts_and_only_until_the_lease_is_renewed(store):
    scheduler = Scheduler(store, Config(), None)
    note_stop(store, Config())
    assert faults(store) == ""
    store.notes.put("leader", scheduler._name)
    note_stop(store, Config())
    assert "Server: Not running" in faults(store)
    scheduler.lead()
    assert faults(store) == ""


def test_the_command_fails_on_a_fault_and_makes_no_site(tmp_path):
    with pytest.raises(InputError, match="holds no site"):
        CliRunner().invoke(app, ["doctor", "--data", str(tmp_path)], catch_exceptions=False)
    Store(tmp_path).close()
    result = CliRunner().invoke(app, ["doctor", "--data", str(tmp_path)])
    assert (result.exit_code, "WRONG Articles There are none" in result.stdout) == (1, True)


def test_the_command_names_a_damaged_checkpoint_and_a_setting_that_would_stop_the_server(store):
    def found():
        return CliRunner().invoke(app, ["doctor", "--data", str(store.folder)]).stdout

    assert "There is no checkpoint" in found()
    Engine().save(store.folder / "checkpoint")
    assert ("checkpoint" in found().replace(store.folder.name, ""), "Settings" in found()) == (False, False)
    next(store.folder.glob("checkpoint/ranker-*")).write_bytes(b"")
    (store.folder / "dateline.toml").write_text('near_model = "nearest"')
    assert "WRONG Models   Part of the checkpoint is lost: ranker-" in found()
    assert "WRONG Settings A server cannot start with them: near_model names 'nearest'" in found()


def test_a_feed_that_has_only_just_failed_is_not_called_stale(store):
    ((url, state),) = store.notes.get("feeds").value.items()
    store.notes.put("feeds", {url: state | {"error": "it answered 503"}})
    assert faults(store) == f"Feed: {url} failed at its latest poll: it answered 503."
    assert "is stale, last read 60 minutes ago: it answered 503" in faults(store, timedelta(hours=1))
