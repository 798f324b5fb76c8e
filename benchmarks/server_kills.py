"""kill -9 at random moments, on SQLite and on PostgreSQL, and then a failover under load.

    python benchmarks/server_kills.py --kills 300

A fifth of the kills fall on the migration of a store of the first format. The rest fall on a site that is taking
articles, reads, takedowns and erasures: at any time from its start, while it writes a checkpoint, or while it erases.
To save the seconds that imports take, its worker and its trainer are forked from a process that has made them. With
--whole, each start is a `dateline serve`. The failover always has two of those, and a synchronous standby.
"""

import gc
import multiprocessing
import os
import random
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil
import psycopg
import sqlalchemy as sa
from common import Server, eventually, parser, start_postgresql
from pydantic_core import to_jsonable_python
from real_parts import written, written_to_postgresql

import dateline.server.newsroom.survey  # noqa: F401
from dateline import Article, Engine
from dateline.demo.newspaper import generate
from dateline.server.http.shared import Shared
from dateline.server.runtime import app, launch, processes, trainer, warming  # noqa: F401
from dateline.site import follower
from dateline.site.config import load_config
from dateline.site.publication import alias
from dateline.store.checkpoints import Checkpoints
from dateline.store.site_store import FILE, Store

SETTINGS = "train_minutes = 0.01\n"
READERS = 12
FORKS = multiprocessing.get_context("forkserver")


class Load:
    """Readers, an editor and an asker. They note what was acknowledged, and any list that holds a takedown."""

    def __init__(self, servers, pause=0.0):
        self.servers, self.articles, self.reads, self.takedowns = servers, set(), set(), set()
        self.asked_to_erase, self.erased, self.lists, self.served, self.listed = set(), set(), 0, [], set()
        self.erasing, self.erasure_seconds, self.up = threading.Event(), 0.1, threading.Event()
        self.erasure_wanted = threading.Event()
        self._done, self._numbers, self._story, self._pause = threading.Event(), count(), None, pause
        jobs = *[self._read] * READERS, self._edit, self._erase, self._ask
        self._threads = [threading.Thread(target=self._repeat, args=[job]) for job in jobs]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        for thread in self._threads:
            thread.join()

    def _repeat(self, job):
        """Only the asker tries a server that is down, so it is the first to be answered after each start."""
        while not self._done.wait(0.03 if job == self._ask else self._pause):
            if job == self._ask or self.up.wait(0.5):
                try:
                    job(random.choice(self.servers))
                except httpx.HTTPError:
                    self.up.clear()

    def _read(self, server):
        """The story that will be taken down next gets every read, and so would lead the lists."""
        if not self._story:
            return time.sleep(0.05)
        who = f"reader-{next(self._numbers)}"
        answer = server.admin.post("/v1/reads", json=[{"article": self._story, "session": who, "reader": who}])
        return answer.raise_for_status().json()["stored"] and self.reads.add(who)

    def _edit(self, server):
        server.publish(id := f"load-{next(self._numbers)}")
        self.articles.add(id)
        before, self._story = self._story, id
        if before:
            server.admin.delete(f"/v1/articles/{before}").raise_for_status()
            self.takedowns.add(before)
        time.sleep(0.03)

    def _erase(self, server):
        if self.erasure_wanted.wait(0.5) and (people := sorted(self.reads - self.erased)):
            self.erasure_wanted.clear()
            self.asked_to_erase.add(who := random.choice(people))
            began = time.monotonic()
            self.erasing.set()
            try:
                server.admin.post("/v1/erasures", json={"readers": [who]}).raise_for_status()
            finally:
                self.erasing.clear()
            self.erased.add(who)
            self.erasure_seconds = time.monotonic() - began

    def _ask(self, server):
        taken_down = set(self.takedowns)
        if len(self.servers) > 1:
            time.sleep(1)  # the time that the docs allow another replica
            self.up.set()
            if not server.is_ready():
                return
        for query in ({}, {"history": self._story or ""}):
            self.served += taken_down.intersection(ids := server.ids(k=100, **query))
            self.listed.update(ids)
            self.lists += 1
        self.up.set()

    def report(self, server, url):
        server.learned()
        with Store(server.data, url) as store:
            articles = {e.event.article.id for e in store.log.all_editorial() if e.kind == "publication"}
            reads = {entry.event.read.session for entry in store.log.all_traffic() if entry.kind == "read"}
            with (folder := Checkpoints(store).folder).locked():
                saved = b"".join(file.read_bytes() for file in folder.path.iterdir())
        known = {id for id in self.articles & articles if server.admin.get(f"/v1/articles/{id}").is_success}
        takedowns = server.admin.get("/v1/rules").json()["takedowns"]
        kinds = {
            "articles": (self.articles, known),
            "reads": (self.reads - self.asked_to_erase, reads),
            "takedowns": (self.takedowns, takedowns),
            "erasures": (self.erased, {who for who in self.erased - reads if alias(who).encode() not in saved}),
        }
        print(
            "  lost:", ", ".join(f"{len(sent - set(kept))} of {len(sent):,} {k}" for k, (sent, kept) in kinds.items())
        )
        listed = f"{len(self.listed & self.takedowns):,} of them had been in a list before"
        print(f"  takedowns served: {len(self.served)} in {self.lists:,} lists; {listed}")
        print(
            f"  in the log: {server.log.count('is damaged')} damaged parts, {server.log.count('Traceback')} tracebacks"
        )


class Whole(Server):
    """Its processes are all killed at once."""

    trains = True

    def kill(self):
        children = psutil.Process(self.process.pid).children(recursive=True)
        super().kill()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()


class Forked(Whole):
    """The same worker, and the trainer if it `trains`, with no scheduler between them."""

    def start(self, wait=True):
        self._log.touch()
        arguments = self.data, self.env, self.port, self._log
        self.children = [FORKS.Process(target=job, args=arguments) for job in (_work, _train)[: 1 + self.trains]]
        for child in self.children:
            child.start()
        if wait:
            eventually(self.is_ready, 240)
        return self

    def is_ready(self):
        assert self.children[0].is_alive(), self.log
        with suppress(httpx.TransportError):
            return self.public.get("/healthz").is_success

    def kill(self):
        for child in self.children:
            child.kill()
        for child in self.children:
            child.join()


def _config(data, env, port, log):
    sys.stderr = log.open("a", buffering=1)
    processes.log_to_terminal()
    return replace(
        load_config(data),
        port=port,
        admin_key=env["DATELINE_ADMIN_KEY"],
        database_url=env["DATELINE_DATABASE_URL"] or None,
    )


def _work(data, *more):
    config = _config(data, *more)
    warming.warm_up = follower.settle = lambda: None
    launch._work(data, config, Shared(1), launch._bind(config.host, config.port), 0)


def _train(data, *more):
    config = _config(data, *more)
    trainer._survey = lambda *_: None
    with Store(data, config.database_url) as store:
        while True:
            trainer.train(store, config)
            time.sleep(0.5)


def teach(server):
    paper = generate(days=1, sessions_per_day=300, stories_per_day=15)
    server.publish(*(to_jsonable_python(asdict(article)) for article in paper.articles))
    reads = [{"article": read.article, "session": read.session, "place": read.place} for read in paper.reads]
    server.admin.post("/v1/reads", json=reads).raise_for_status()


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.002)


def while_serving(server, url, kills, minutes):
    def serve_a_while():
        wanted = len(load.reads) + random.randint(1, 200)
        eventually(lambda: len(load.reads) >= wanted, 240)

    moments, deadline, start_up = Counter(), time.monotonic() + 60 * minutes, 1
    try:
        teach(server.start())
        with Store(server.data, url) as store, Load([server]) as load:
            folder = Checkpoints(store).folder
            while moments.total() < kills and time.monotonic() < deadline:
                aim = ("start", "writes", "checkpoint", "erasure")[moments.total() % 4]
                left, began = set(folder.strays()), time.monotonic()
                if aim == "start":
                    time.sleep(random.uniform(0, start_up))
                elif aim == "checkpoint":
                    until(lambda left=left: set(folder.strays()) - left, 120)
                    time.sleep(random.uniform(0, 0.05))
                else:
                    eventually(server.is_ready, 240)
                    start_up = time.monotonic() - began
                    serve_a_while()
                    if aim == "erasure" or random.random() < 0.5:
                        load.erasure_wanted.set()
                        load.erasing.wait(30)
                        time.sleep(random.uniform(0, load.erasure_seconds))
                    if aim == "writes":
                        until(lambda: not load.erasing.is_set())
                        serve_a_while()
                    time.sleep(random.uniform(0, 0.02))
                moment = "during an erasure" if load.erasing.is_set() else "among writes" if load.up.is_set() else ""
                server.kill()
                load.up.clear()
                is_writing = aim == "checkpoint" and set(folder.strays()) - left
                moments["while a checkpoint was written" if is_writing else moment or "while starting"] += 1
                server.trains = aim == "writes" or random.random() < 0.2
                server.start(wait=False)
            eventually(server.is_ready, 240)
        print(f"  {moments.total()} kills while serving: {', '.join(f'{n} {when}' for when, n in moments.items())}")
        load.report(server, url)
    finally:
        server.kill()


def _open(folder, url, pipe):
    pipe.send("begun")
    Store(folder, url).close()
    pipe.send("done")


def while_migrating(folder, new_url, kills):
    def rows(store):
        return store.log.editorial(), store.log.traffic(), store.log.head()[:5]

    unfinished = changed = seconds = 0
    for n in range(kills + 1):
        (site := folder / str(n)).mkdir(parents=True)
        file, url, (ours, theirs) = written("format_1", site / FILE), new_url(), FORKS.Pipe()
        if url:
            written_to_postgresql("format_1", file, url)
        (child := FORKS.Process(target=_open, args=(site, url, theirs))).start()
        ours.recv()
        start = time.monotonic()
        if ours.poll(random.uniform(0.2, 1.1) * seconds if n else None):
            seconds = time.monotonic() - start
        child.kill(), child.join()
        engine = sa.create_engine(url.replace("postgresql", "postgresql+psycopg") if url else f"sqlite:///{file}")
        with engine.connect() as connection:
            unfinished += connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == "format_1"
        engine.dispose()
        with Store(site, url) as store:
            whole = rows(store) if n == 0 else whole  # noqa: F821
            changed += rows(store) != whole
    print(f"  {kills} kills while migrating, of which {unfinished} before it was over; stores that differ: {changed}")


def failover(folder):
    with contextmanager(start_postgresql)() as primary, contextmanager(start_postgresql)(primary) as standby:
        with psycopg.connect(f"{primary.url}/postgres", autocommit=True) as connection:
            connection.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
            connection.execute("SELECT pg_reload_conf()")
        url = primary.new_database().replace("@", f"@127.0.0.1:{standby.port},")
        servers = [Server(folder / f"replica-{n}", database_url=url) for n in range(2)]
        try:
            servers[1].start()
            teach(servers[0].start())
            with Load(servers, pause=0.05) as load:
                time.sleep(10)
                load.erasure_wanted.set()
                time.sleep(5)
                primary.stop()
                began, before = time.monotonic(), len(load.takedowns)
                standby.promote()
                eventually(lambda: len(load.takedowns) > before + 1)
                print(f"  writes went on after {time.monotonic() - began:.1f} s")
                load.erasure_wanted.set()
                time.sleep(15)
            load.report(servers[0], url)
        finally:
            for server in servers:
                with suppress(AttributeError):  # it was never started
                    server.kill()


def main():
    options = parser(__doc__)
    options.add_argument("--kills", type=int, default=300, help="on each database")
    options.add_argument("--minutes", type=float, default=600, help="stop sooner, after so long on a database")
    options.add_argument("--whole", action="store_true")
    options.add_argument("--only", choices=["SQLite", "PostgreSQL", "failover"])
    arguments = options.parse_args()
    FORKS.set_forkserver_preload(["server_kills"])
    with TemporaryDirectory() as scratch, contextmanager(start_postgresql)() as postgresql:
        for name, new_url in (("SQLite", lambda: None), ("PostgreSQL", postgresql.new_database)):
            if arguments.only in (None, name):
                print(name, flush=True)
                while_migrating(Path(scratch, f"old {name}"), new_url, arguments.kills // 5)
                kind, url = Whole if arguments.whole else Forked, new_url()
                server = kind(Path(scratch, name), settings=SETTINGS, database_url=url)
                while_serving(server, url, arguments.kills - arguments.kills // 5, arguments.minutes)
        if arguments.only in (None, "failover"):
            print("A failover", flush=True)
            failover(Path(scratch))


if __name__ == "__main__":
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)  # for the process that is forked from
    main()
elif __name__ == "server_kills":
    import alembic.command  # noqa: F401

    warming.warm_up()
    Engine().publish([Article("a", "So that the detector is loaded, a headline")])
    gc.freeze()
