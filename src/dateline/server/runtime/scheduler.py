"""The child process that does a server's jobs. Of a site's servers, one leads: it polls, trains and expires."""

import hashlib
import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from multiprocessing.process import BaseProcess
from pathlib import Path

from dateline.errors import DiskFullError, StoreError
from dateline.server.http.shared import Shared
from dateline.server.http.takedowns import store_held
from dateline.server.runtime import processes
from dateline.settings.server import Config
from dateline.site.fingerprint import fingerprint
from dateline.store import traffic_index
from dateline.store.checkpoints import Checkpoints, Position
from dateline.store.erasure import expire
from dateline.store.notes import LEASE
from dateline.store.page_checks import PollerProgress
from dateline.store.site_store import Store
from dateline.store.stories import Stories

_TICK_SECONDS = 2.0
_HOUR, _RESERVE_SECONDS = 3_600, 300
_SHORTEST_REST_SECONDS = 20
_MUCH_TRAFFIC, _MUCH_NEWS = 100_000, 1.25

_log = logging.getLogger("dateline")


def schedule(folder: Path, config: Config, shared: Shared) -> None:
    """Run until stopped."""
    from dateline.places.gazetteer import gazetteer

    with Store(folder, config.database_url) as store:
        scheduler = Scheduler(store, config, shared)
        with suppress(StoreError):
            scheduler.lead()
        for job in (scheduler.poll, scheduler.expire, scheduler.index, scheduler.keep_reserve):
            threading.Thread(target=_repeat, args=(job,), daemon=True).start()
        # At first start this compiles the gazetteer, on another core, while the server compiles its kernels.
        threading.Thread(target=gazetteer, daemon=True).start()
        _repeat(scheduler.tick)


def note_stop(store: Store, config: Config) -> None:
    """If this server holds the lease, say that its latest renewal is no sign of life."""
    if (lease := store.notes.get("leader")) and lease.value == _name(store, config):
        store.notes.put("stopped", lease.time.isoformat())


def _name(store: Store, config: Config) -> str:
    """A server that restarts has the same name, and so leads again at once."""
    where = f"{socket.gethostname()} {store.folder.resolve()} {config.port * store.database.is_shared}"
    return hashlib.sha256(os.fsencode(where)).hexdigest()[:12]


class Scheduler:
    """Each job does what is due, and returns the seconds until it should be called again."""

    def __init__(self, store: Store, config: Config, shared: Shared) -> None:
        self._store, self._config, self._shared, self._name = store, config, shared, _name(store, config)
        self._led_at = self._trained_at = self._set_aside_at = -float("inf")
        self._expired_at = 0
        """A checkpoint from before this position in the traffic holds reads that have expired."""
        self._trainer: BaseProcess | None = None
        self._poll: Callable[[], float] | None = None

    @property
    def _leads(self) -> bool:
        return time.monotonic() - self._led_at < LEASE.total_seconds()

    @property
    def _has_site(self) -> bool:
        """Whether there is anything to fetch."""
        return bool(self._config.feeds.urls or self._config.feeds.hosts)

    def lead(self) -> None:
        """Take or renew the lease. A replica with no feeds leaves it to one that has some, or none would be polled."""
        asked, notes, has_feeds = time.monotonic(), self._store.notes, self._has_site
        if not has_feeds and (other := notes.get("ready to poll")) and datetime.now(UTC) - other.time < LEASE:
            return
        if notes.claim("leader", self._name, LEASE):
            if not self._leads and self._store.database.is_shared:
                _log.info("This replica now leads: it trains, and polls %d feeds", len(self._config.feeds.urls))
            self._led_at = asked
        elif has_feeds:
            notes.put("ready to poll", self._name)

    def tick(self) -> float:
        checkpoints, made_by = Checkpoints(self._store), fingerprint(self._config)
        checkpoints.sweep(waits=False)  # or the lease could lapse while the trainer writes
        try:
            self.lead()
        except DiskFullError:
            self._store.reserve.note_full()
            raise
        if self._trainer and self._trainer.is_alive():
            self._trained_at = time.monotonic()
        elif not (self._leads or checkpoints.leader_differs(made_by)):
            checkpoints.fetch(made_by)
        elif self._shared.started.value and self._training_is_due(made_by):
            self._trainer = processes.spawn(_train, self._store.folder, self._config, self._leads)
            self._trained_at = time.monotonic()
            processes.give_way(self._trainer)
        return _TICK_SECONDS

    def _training_is_due(self, made_by: str) -> bool:
        """A replica that can make no use of the leader's checkpoint trains for itself."""
        head, note = self._store.log.head(), self._store.notes.get("training")
        saved = Position.of(manifest) if (manifest := Checkpoints(self._store).folder.manifest()) else Position()
        interval = 60 * self._config.train_minutes
        failed = self._trainer is not None and self._trainer.exitcode != 0
        rest = interval if failed else min(interval, _SHORTEST_REST_SECONDS)
        if not (head.editorial or head.traffic) or time.monotonic() - self._trained_at < rest:
            return False
        if not (self._trainer and note and saved.made_by == made_by) or saved.traffic < self._expired_at:
            return True
        if not self._leads:
            return time.monotonic() - self._trained_at > interval
        if self._store.database.is_shared and saved.traffic < head.erasure:  # which took the shared checkpoint
            return True
        editorial, traffic = note.value["editorial"], note.value["traffic"]
        if head.editorial > _MUCH_NEWS * editorial or head.traffic > min(2 * traffic + 100, traffic + _MUCH_TRAFFIC):
            return True
        is_old = (datetime.now(UTC) - note.time).total_seconds() > interval
        return is_old and (head.editorial, head.traffic) != (editorial, traffic)

    def poll(self) -> float:
        if not self._leads:
            self._poll = None  # another leader will have moved on by the time this one leads again
            return 1
        if not (self._config.feeds.urls or self._poll):
            for name in ("feeds", "pages"):  # or one that was given up would be called stale for ever
                self._store.notes.put(name, {})
        if not self._has_site:
            return _HOUR
        from dateline.sources.feeds.polling.poller import Poller

        if not self._poll:
            self._poll = Poller(Stories(self._store.log), PollerProgress(self._store.database), self._config.feeds).step
        return min(self._poll(), 1)

    def keep_reserve(self) -> float:
        store_held(self._store, self._shared)
        if time.monotonic() - self._set_aside_at > _RESERVE_SECONDS:
            self._set_aside_at = time.monotonic()
            self._store.reserve.set_aside()
            self._store.reserve.set_aside_in_database()
        return _TICK_SECONDS

    def index(self) -> float:
        """A backlog, as after an import, is taken a little at a time."""
        return 1 if self._leads and traffic_index.extend(self._store.log) else 5 * _TICK_SECONDS

    def expire(self) -> float:
        if not (self._leads and self._config.retention_days):
            return _TICK_SECONDS
        if count := expire(self._store, datetime.now(UTC) - timedelta(days=self._config.retention_days)):
            self._expired_at = self._store.log.head().traffic
            _log.info("Deleted %s rows of traffic that were past the retention period", f"{count:,}")
        return _HOUR


def _train(folder: Path, config: Config, leads: bool) -> None:
    from threadpoolctl import threadpool_limits

    from dateline.server.runtime.trainer import train

    with Store(folder, config.database_url) as store, threadpool_limits(max(1, (os.cpu_count() or 1) - config.workers)):
        train(store, config, leads=leads)


def _repeat(job: Callable[[], float]) -> None:
    while True:
        try:
            time.sleep(max(job(), 0))
        except StoreError:  # the workers report it
            time.sleep(_TICK_SECONDS)
        except Exception:
            _log.exception("A background job failed, and will be tried again")
            time.sleep(10 * _TICK_SECONDS)
