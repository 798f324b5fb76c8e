"""kill -9 under write load: on SQLite, on PostgreSQL, and among three replicas whose database is restarted too.

    python benchmarks/server_kills.py --kills 20

The load is the generated newspaper. Quality is the MRR@20 of held-out reads, asked without teaching.
"""

import random
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from common import Server, eventually, parser, start_postgresql
from pydantic_core import to_jsonable_python

from dateline.demo.newspaper import generate
from dateline.store.site_store import Store

SETTINGS = "[rules]\nnew_share = 0\n"
PAPER = generate(days=2, sessions_per_day=1_000)
TAUGHT, HELD_OUT = PAPER.reads[:-400], sorted(PAPER.reads[-400:], key=lambda read: (read.session, read.time))


class Load:
    """Three writers, each of which notes what was acknowledged."""

    def __init__(self, servers):
        self.servers, self.articles, self.reads, self.takedowns = servers, set(), set(), set()
        self._numbers, self._done = count(), threading.Event()
        self._threads = [threading.Thread(target=self._write) for _ in range(3)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        for thread in self._threads:
            thread.join()

    def _write(self):
        while not self._done.wait(0.02):
            n, server = next(self._numbers), random.choice(self.servers)
            with suppress(httpx.HTTPError):
                # With no link, these never take a place in the lists that quality is measured on.
                server.publish({"id": (id := f"load-{n}"), "url": None, "published": "2001-01-01T00:00:00Z"})
                self.articles.add(id)
                if (
                    server.admin.post("/v1/reads", json=[{"article": id, "session": id}])
                    .raise_for_status()
                    .json()["stored"]
                ):
                    self.reads.add(id)
                server.admin.delete(f"/v1/articles/{id}").raise_for_status()
                self.takedowns.add(id)

    def losses(self, server, url):
        server.learned()
        with Store(server.data, url) as store:
            articles = {e.event.article.id for e in store.log.all_editorial() if e.kind == "publication"}
            reads = {entry.event.read.session for entry in store.log.all_traffic()}
        takedowns = server.admin.get("/v1/rules").json()["takedowns"]
        kinds = {"articles": articles, "reads": reads, "takedowns": takedowns}
        return ", ".join(
            f"{len(getattr(self, k) - set(kept))} of {len(getattr(self, k)):,} {k}" for k, kept in kinds.items()
        )


def teach(server):
    server.publish(*(to_jsonable_python(asdict(article)) for article in PAPER.articles))
    reads = [{"article": read.article, "session": read.session, "place": read.place} for read in TAUGHT]
    server.admin.post("/v1/reads", json=reads).raise_for_status()


def quality(server):
    server.learned()
    pairs = [(one, other) for one, other in pairwise(HELD_OUT) if one.session == other.session]
    lists = [(server.ids(history=one.article, place=one.place, k=20), other.article) for one, other in pairs]
    return round(sum(1 / (ids.index(wanted) + 1) for ids, wanted in lists if wanted in ids) / len(pairs), 4)


def alone(folder, url, kills):
    server = Server(folder, settings=SETTINGS, database_url=url).start()
    try:
        teach(server)
        with Load([server]) as load:
            for _ in range(kills):
                time.sleep(random.uniform(0.2, 1.2))
                server.kill()
                server.start()
        eventually(lambda: server.stats()["models"], 300)
        time.sleep(25)  # lets a training that is due end, so that both measures use the same models
        before = quality(server)
        server.kill()
        print(f"  lost: {load.losses(server.start(), url)}; quality {before} before a kill, {quality(server)} after")
    finally:
        server.kill()


def replicas(folder, postgresql, kills):
    url = postgresql.new_database()
    servers = [Server(folder / f"replica-{n}", settings=SETTINGS, database_url=url).start() for n in range(3)]
    try:
        teach(servers[0])
        with Load(servers) as load:
            for n in range(kills):  # in turn, so the leader too
                time.sleep(1)
                servers[n % 3].kill()
                if n % 3 == 2:
                    postgresql.stop()
                    postgresql.start()
                servers[n % 3].start()
        time.sleep(40)
        print(f"  lost: {load.losses(servers[0], url)}; quality {[quality(server) for server in servers]}")
        single = Server(folder / "single", settings=SETTINGS, database_url=url)
        servers.append(single.start())
        print(f"  a new server on the same log: {quality(single)}")
        delays = []
        for _ in range(20):
            servers[0].admin.delete(f"/v1/articles/{(id := servers[1].ids()[0])}").raise_for_status()
            began = time.perf_counter()
            while any(id in server.ids(k=100) for server in servers):
                pass
            delays.append(time.perf_counter() - began)
        print(f"  a takedown holds everywhere after {max(delays):.2f} s at worst, of 20")
    finally:
        for server in servers:
            server.kill()


def main():
    options = parser(__doc__)
    options.add_argument("--kills", type=int, default=20)
    kills = options.parse_args().kills
    with TemporaryDirectory() as scratch, contextmanager(start_postgresql)() as postgresql:
        for name, url in (("SQLite", None), ("PostgreSQL", postgresql.new_database())):
            print(f"{name}, {kills} kills", flush=True)
            alone(Path(scratch, name), url, kills)
        print("three replicas, 6 kills and 2 restarts of the database", flush=True)
        replicas(Path(scratch), postgresql, 6)


if __name__ == "__main__":
    main()
