"""A log that loses its last commits, as when a standby that lagged is promoted, and a store that has moved."""

import asyncio
import gc
import sqlite3
import time
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime

import httpx
import pytest
from real_parts import eventually, start_postgresql

from dateline import Article, InputError, Read
from dateline.errors import StoreError
from dateline.server.http import limits, service
from dateline.server.http.service import Service
from dateline.server.http.shared import Shared
from dateline.server.runtime.app import create_app
from dateline.settings.server import Config
from dateline.site import recovery
from dateline.store import archive
from dateline.store.checkpoints import Checkpoints
from dateline.store.events import Published, WasRead, Withdrawn
from dateline.store.log import Batch
from dateline.store.site_store import FILE, Store
from dateline.store.stories import Stories

CONFIG = Config(admin_key="key", next_model="most-read")


def publish(*ids):
    return Batch().edit([Published(Article(id, f"About {id}", url=f"https://news.example/{id}")) for id in ids], "API")


def reads(id, count=3):
    batch = Batch()
    for _ in range(count):
        batch.add(WasRead(Read(None, id, datetime.now(UTC))))
    return batch


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "site") as store:
        store.log.append(publish("a", "b", "c"))
        yield store
    gc.unfreeze()


@contextmanager
def lost(store, then):
    """What is written within this is lost, and the log has grown again by `then` before anyone looks."""
    with Store(store.folder.with_name("standby")) as standby:
        copy_over(store, standby)
        yield
        standby.log.append(then)
        copy_over(standby, store)


def copy_over(source, target):
    with closing(sqlite3.connect(source.folder / FILE)) as one, closing(sqlite3.connect(target.folder / FILE)) as other:
        one.backup(other)


def with_workers(store, check, count=1):
    async def run(shared, clients):
        if len(clients) == count:
            return await check(*clients)
        app = create_app(Service(store, CONFIG, shared), len(clients))
        options = {"base_url": "http://site", "headers": {"authorization": "Bearer key"}}
        async with app.router.lifespan_context(app):
            return await run(shared, [*clients, httpx.AsyncClient(transport=httpx.ASGITransport(app), **options)])

    return asyncio.run(asyncio.wait_for(run(Shared(count), []), 240))


async def most_read(client):
    return [item["id"] for item in (await client.get("/v1/recommendations")).json()["items"]]


async def learned(client):
    while (await client.get("/v1/stats")).json()["behind"] or not (await client.get("/healthz")).is_success:
        await asyncio.sleep(0.02)


@pytest.mark.parametrize("since", [["new"], ["new", "newer"], ["new", "newer", "newest"]])
def test_a_takedown_holds_on_every_worker_however_far_the_log_has_grown_again(store, since):
    async def check(one, other):
        with lost(store, then=publish(*since)):
            await one.post(
                "/v1/articles", json=[{"id": id, "title": id, "url": f"https://x.example/{id}"} for id in "xy"]
            )
            assert len(await most_read(other)) == 5
        assert (await one.delete("/v1/articles/a")).is_success
        return set(await most_read(other)), set(await most_read(one))

    assert with_workers(store, check, 2) == ({"b", "c", *since},) * 2


def test_a_follower_notices_that_only_the_traffic_has_gone_back(store):
    async def check(client):
        with lost(store, then=reads("c", 3)):
            store.log.append(reads("b", 3))
            await learned(client)
            assert (await most_read(client))[0] == "b"
        await learned(client)
        return (await most_read(client))[0]

    assert with_workers(store, check) == "c"


@pytest.mark.parametrize(("before", "after"), [(publish("x"), publish("y", "z")), (reads("a"), reads("b", 4))])
def test_a_checkpoint_of_lost_commits_is_not_used(store, before, after):
    with lost(store, then=after):
        store.log.append(before)
        recovery.save(store, CONFIG, recovery.catch_up(store, recovery.open_site(store, CONFIG)))
        assert Checkpoints(store).fitting()
    assert Checkpoints(store).fitting() is None


def test_a_checkpoint_from_before_the_loss_is_still_used(store):
    recovery.save(store, CONFIG, recovery.catch_up(store, recovery.open_site(store, CONFIG)))
    with lost(store, then=publish("y")):
        store.log.append(publish("x"))
    assert Checkpoints(store).fitting()


def test_the_poller_forgets_the_stories_that_were_lost(store):
    stories = Stories(store.log)
    with lost(store, then=publish("y", "z")):
        store.log.append(publish("x"))
        stories.catch_up()
    stories.catch_up()
    assert list(stories.articles) == ["a", "b", "c", "y", "z"]


def test_a_server_follows_a_promoted_standby_that_lagged(serve, tmp_path):
    with contextmanager(start_postgresql)() as primary, contextmanager(start_postgresql)(primary) as standby:
        url = primary.new_database()
        server = serve(database_url=url.replace("@", f"@127.0.0.1:{standby.port},"))
        server.publish("kept", "libel")

        def has_both():
            with suppress(StoreError), Store(tmp_path, url.replace(primary.url, standby.url), create=False) as copy:
                return copy.log.head().editorial == 2

        eventually(has_both)
        standby.stop()
        server.publish("lost", "lost-too")
        primary.stop()
        standby.start()
        standby.promote()
        eventually(lambda: server.admin.delete("/v1/articles/libel").is_success)
        assert (server.ids(), server.is_ready()) == (["kept"], True)
        assert "gone back" in server.log


def test_the_old_server_of_a_move_stops_taking_writes_and_leaves_none_behind(store, postgresql, tmp_path):
    url = postgresql.new_database()

    async def check(client):
        archive.backup(store, tmp_path / "move")
        (tmp_path / "typo").write_text("not a backup")
        with Store(store.folder, url) as new, pytest.raises(InputError):
            archive.restore(new, tmp_path / "typo")
        assert (await client.delete("/v1/articles/a")).is_success
        with Store(store.folder, url) as new:
            archive.restore(new, tmp_path / "move")
            assert [entry.event for entry in new.log.decisions()] == [Withdrawn("a")]
        takedown, read = await client.delete("/v1/articles/b"), await client.post("/v1/reads", json=[{"article": "b"}])
        assert (takedown.status_code, read.status_code, "moved to PostgreSQL" in takedown.text) == (503, 503, True)
        while (await client.get("/healthz")).is_success:
            await asyncio.sleep(0.1)
        return set(await most_read(client))

    assert with_workers(store, check) == {"c"}
    assert [row["kind"] for row in store.reserve.held().values()] == ["takedown"]


def test_no_list_comes_from_the_old_site_however_long_the_new_one_takes(store, monkeypatch):
    async def check(client):
        open_site = recovery.open_site
        monkeypatch.setattr(limits, "LONGEST_WAIT_FOR_EDITS", 0.3)
        monkeypatch.setattr(recovery, "open_site", lambda *given, **how: time.sleep(1) or open_site(*given, **how))
        with lost(store, then=Batch().edit([Withdrawn("a")], "API")):
            await client.post("/v1/articles", json=[{"id": "x", "title": "x", "url": "https://x.example/x"}])
            assert len(await most_read(client)) == 4
        while (await client.get("/healthz")).is_success:
            await asyncio.sleep(0.02)
        return set(await most_read(client))

    assert with_workers(store, check) == {"b", "c"}


def test_nothing_cached_from_the_old_site_is_served_by_a_new_one_at_the_same_position(store, monkeypatch):
    monkeypatch.setattr(service, "_LIST_SECONDS", 1e12)
    monkeypatch.setattr(service, "_RULE_FAULT_SECONDS", 1e12)

    async def has_fault(client):
        return "The rules leave no story" in (await client.get("/try")).text

    async def lists(client):
        with lost(store, then=Batch().edit([Withdrawn("a")], "API")):
            await client.delete("/v1/articles/b")
            assert set(await most_read(client)) == {"a", "c"}
        await learned(client)
        return set(await most_read(client))

    async def faults(client):
        with lost(store, then=publish("d")):
            await client.patch("/v1/rules", json={"never": {"language": ["*"]}})
            assert await has_fault(client)
        await learned(client)
        return await has_fault(client)

    assert (with_workers(store, lists), with_workers(store, faults)) == ({"b", "c"}, False)
