"""The direct routes and their queue, through uvicorn on a real socket, in this process."""

import asyncio
import gc
import json
import re
import socket
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace
from urllib.parse import quote, quote_plus

import pytest
import uvicorn
from hypothesis import given
from hypothesis import strategies as st

from dateline import Article
from dateline.server.http import box_routes, direct, shared, stopwatch
from dateline.server.http.protocol import Protocol
from dateline.server.http.schemas import BoxQuery
from dateline.server.http.service import Service
from dateline.server.runtime.app import create_app
from dateline.settings import Rules
from dateline.settings.server import Config
from dateline.store.events import Published, Withdrawn
from dateline.store.log import Batch
from dateline.store.site_store import Store

BOX = "GET /v1/recommendations"
READ = "POST /v1/reads", [{"article": "cup"}]


def request(line, body=None, *headers):
    text = "" if body is None else json.dumps(body)
    return "\r\n".join([f"{line} HTTP/1.1", *headers, f"content-length: {len(text)}", "", text]).encode()


class Connection:
    def __init__(self, reader, writer):
        self.reader, self.send = reader, writer.write

    async def answer(self):
        head = (await asyncio.wait_for(self.reader.readuntil(b"\r\n\r\n"), 60)).decode()
        headers = {name: value for name, value in re.findall(r"\n(.+?): (.*)\r", head) if name != "date"}
        return int(head[9:12]), headers, json.loads(await self.reader.readexactly(int(headers["content-length"])))

    async def ask(self, *parts):
        self.send(request(*parts))
        return await self.answer()


@pytest.fixture
def running(tmp_path):
    @asynccontextmanager
    async def running():
        with Store(tmp_path) as store, socket.create_server(("127.0.0.1", 0)) as listener:
            articles = [Article(id, f"About the {id}", url=f"https://news.example/{id}") for id in ("cup", "flood")]
            store.log.append(Batch().edit(map(Published, articles), "API"))
            service = Service(store, Config(admin_key="key", rules=Rules(new_share=0)), shared.Shared(1))
            server = uvicorn.Server(uvicorn.Config(create_app(service), http=Protocol, ws="none", log_config=None))
            serving, address, writers = asyncio.create_task(server.serve([listener])), listener.getsockname(), []
            while not (server.started or serving.done()):
                await asyncio.sleep(0.01)

            async def connect():
                reader, writer = await asyncio.open_connection(*address)
                writers.append(writer)
                return Connection(reader, writer)

            try:
                yield SimpleNamespace(service=service, server=server, connect=connect)
            finally:
                for writer in writers:
                    writer.close()
                server.should_exit = True
                await serving

    def run(check):
        async def checked():
            async with running() as site:
                await check(site)

        asyncio.run(checked())

    yield run
    gc.unfreeze()


def hold(site, monkeypatch):
    """Keeps requests in the queue until the event is set, as a follower that is behind does."""
    free, follower = asyncio.Event(), site.service.follower
    monkeypatch.setattr(follower, "is_behind", lambda _: not free.is_set())
    monkeypatch.setattr(follower, "level", lambda *_, **__: free.wait())
    return free


async def queued(site, count):
    while len(site.server.config.app.state.queue._waiting) < count:
        await asyncio.sleep(0.01)


def test_both_ways_to_a_route_give_the_same_answer(running):
    """A request that asks for an upgrade goes through FastAPI."""

    async def check(site):
        connection = await site.connect()
        for line, body in [(f"{BOX}?history=cup&k=1", None), ("GET /v1/near?k=0", None), READ, ("POST /v1/boxes", [1])]:
            answers = [await connection.ask(line, body, *more) for more in ((), ["upgrade: h2c"])]
            for item in (item for _, headers, answer in answers for item in answer.get("items", ())):
                del item["score"]
            for _, headers, _ in answers:
                del headers["content-length"]
            assert answers[0] == answers[1]
            assert answers[0][1]["access-control-allow-origin"] == "*"

    running(check)


def test_pipelined_requests_are_answered_in_order_and_a_body_may_come_in_parts(running):
    async def check(site):
        connection, read = await site.connect(), request(*READ)
        connection.send(read[:-5])
        await asyncio.sleep(0.05)
        connection.send(read[-5:] + request(BOX) + request("GET /healthz") + request(BOX, None, "connection: close"))
        assert [next(iter((await connection.answer())[2])) for _ in range(4)] == ["stored", "items", "status", "items"]
        assert await connection.reader.read() == b""

    running(check)


def test_a_full_queue_refuses_at_once_and_stores_exactly_what_it_acknowledges(running, monkeypatch):
    monkeypatch.setattr(direct, "_LONGEST_QUEUE", 4)

    async def check(site):
        free, (other, *waiting) = hold(site, monkeypatch), [await site.connect() for _ in range(5)]
        for count, connection in enumerate(waiting, 1):
            connection.send(request(*READ))
            await queued(site, count)
            if count == 2:
                assert (await other.ask("POST /v1/engaged", []))[0] == 503
        for parts in (READ, (BOX,), (BOX, None, "authorization: Bearer key"), ("GET /v1/places",)):
            status, headers, answer = await other.ask(*parts)
            assert (status, headers["retry-after"], headers["access-control-allow-origin"]) == (503, "1", "*")
            assert "too busy" in answer["error"]["message"]
        assert (await other.ask("GET /healthz"))[0] == 200
        free.set()
        assert [(await connection.answer())[2]["stored"] for connection in waiting] == [1] * 4
        stats = (await other.ask("GET /v1/stats", None, "authorization: Bearer key"))[2]
        assert (stats["reads"], stats["last_day"]["refused: too busy"], (await other.ask(BOX))[0]) == (4, 5, 200)

    running(check)


def slow_lists(monkeypatch, seconds, processor_seconds):
    """Each list seems to take so long."""
    made, write = [], box_routes.as_plain_json
    times = SimpleNamespace(perf_counter=lambda: seconds * len(made), thread_time=lambda: processor_seconds * len(made))
    monkeypatch.setattr(box_routes, "as_plain_json", lambda answer: made.append(1) or write(answer))
    monkeypatch.setattr(direct, "time", times)
    monkeypatch.setattr(stopwatch, "time", times)
    monkeypatch.setattr(shared, "time", SimpleNamespace(monotonic=lambda: 1.0))


def test_time_for_which_the_worker_is_held_up_counts_against_no_client(running, monkeypatch):
    slow_lists(monkeypatch, 10, 0.001)

    async def check(site):
        connection = await site.connect()
        assert {(await connection.ask(BOX))[0] for _ in range(10)} == {200}

    running(check)


def test_each_request_of_a_batch_gets_its_own_answer_or_refusal(running, monkeypatch):
    queries = "?history=cup", "?k=0", "?history=flood", "?unknown=1"

    async def check(site):
        free, crowd = hold(site, monkeypatch), [await site.connect() for _ in queries]
        for each, query in zip(crowd, queries, strict=True):
            each.send(request(BOX + query))
        await queued(site, len(crowd))
        free.set()
        answers = [await each.answer() for each in crowd]
        assert [(status, [item["id"] for item in answer.get("items", ())]) for status, _, answer in answers] == [
            (200, ["flood"]),
            (422, []),
            (200, ["cup"]),
            (422, []),
        ]

    running(check)


def test_slow_lists_shorten_the_queue_and_count_against_their_client(running, monkeypatch):
    slow_lists(monkeypatch, 0.1, 0.1)

    async def check(site):
        connection = await site.connect()
        statuses = [(await connection.ask(BOX))[0] for _ in range(110)]
        assert (set(statuses[:99]), set(statuses[102:])) == ({200}, {429})
        free, crowd = hold(site, monkeypatch), [await site.connect() for _ in range(40)]
        for each in crowd:
            each.send(request(BOX, None, "x-forwarded-for: 192.0.2.1"))
        await queued(site, 32)
        await asyncio.sleep(0.1)
        free.set()
        assert sorted([(await each.answer())[0] for each in crowd]) == [200] * 32 + [503] * 8

    running(check)


def test_refusals_shorten_the_queue_for_as_long_as_they_go_on(running, monkeypatch):
    slow_lists(monkeypatch, 0.0005, 0.0005)

    async def check(site):
        connection, queue, rooms = await site.connect(), site.server.config.app.state.queue, []
        for refusals in (6, 0):
            for _ in range(300):
                assert all(queue.sheds(share=0) for _ in range(refusals))
                await connection.ask(BOX)
            rooms.append(queue._room)
        assert rooms == pytest.approx([50, 200], rel=0.1)

    running(check)


def test_a_request_waits_for_a_takedown_that_another_worker_has_stored(running):
    async def check(site):
        connection = await site.connect()
        assert len((await connection.ask(BOX))[2]["items"]) == 2
        site.service.store.log.append(Batch().edit([Withdrawn("cup")], "API"))
        site.service.shared.edited_at.value = time.monotonic()
        assert [item["id"] for item in (await connection.ask(BOX))[2]["items"]] == ["flood"]

    running(check)


def test_a_stop_waits_for_the_queue(running, monkeypatch):
    async def check(site):
        free, connection = hold(site, monkeypatch), await site.connect()
        connection.send(request(*READ))
        await queued(site, 1)
        site.server.should_exit = True
        await asyncio.sleep(0.4)
        free.set()
        _, headers, receipt = await connection.answer()
        assert (receipt["stored"], headers["connection"]) == (1, "close")

    running(check)


def test_a_fault_in_a_route_is_logged_and_the_queue_goes_on(running, monkeypatch, caplog):
    async def check(site):
        connection = await site.connect()
        with monkeypatch.context() as patch:
            patch.setattr(box_routes, "as_plain_json", None)
            assert (await connection.ask(BOX))[2]["error"]["status"] == 500
        assert ((await connection.ask(BOX))[0], "'/v1/recommendations' failed" in caplog.text) == (200, True)

    running(check)


@given(st.lists(st.text("a/:%2F3A+ &=é漢?#", max_size=12), max_size=4), st.sampled_from([quote, quote_plus]))
def test_a_query_gives_back_what_was_written_in_it(names, escape):
    text = "&".join(f"history={escape(name, safe='')}" for name in names)
    assert box_routes.parse_query(text.encode(), BoxQuery).history == names
