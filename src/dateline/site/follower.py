"""Keeps a served site level with the log.

It shares the event loop with the requests, and gives way every millisecond. So one thread changes the engine, every
request sees it whole, and none waits long.
"""

import asyncio
import logging
import time
from contextlib import suppress

from dateline.core.checkpoint_folder import DamagedError, Manifest
from dateline.core.memory import settle
from dateline.errors import StoreError
from dateline.recommend.engine_parts import part_of_model
from dateline.settings.server import Config
from dateline.site import recovery
from dateline.site.publication import Site
from dateline.store.checkpoints import Checkpoints, Position
from dateline.store.log import PAGE, Head, LogEntry, LogWentBackError
from dateline.store.site_store import Store

POLL_SECONDS = 0.1
_SLICE_SECONDS = 0.001
_SURE_SECONDS, _READY_SECONDS = 0.8, 3.0
_CHECKPOINT_POLL_SECONDS = 2.0
_WORTH_A_CHECKPOINT = 5_000

_log = logging.getLogger("dateline")


class Follower:
    """`site` is replaced if it was partial, or if the log has lost something, so read it afresh for each request."""

    def __init__(self, store: Store, config: Config) -> None:
        self._store, self._config = store, config
        self.site = recovery.open_site(store, config, quickly=True)
        self.head = store.log.head()
        self.failure: str | None = None
        """Why the log cannot be read just now."""
        self.started = asyncio.Event()
        """Set once the traffic that was there at start-up has been learned."""
        self._level_at = -float("inf")
        """When every editorial event was last known to have been applied, but for a long run of publications."""
        self.complete_at = -float("inf")
        """Every editorial event that was stored before this has been applied. It is a `time.monotonic`."""
        self._wanted, self._stepped = asyncio.Event(), asyncio.Event()
        self._slice_began, self._is_starting_again = 0.0, False

    @property
    def is_ready(self) -> bool:
        """Whether start-up is over, and takedowns are known to be up to date."""
        return self.started.is_set() and time.monotonic() - self._level_at < _READY_SECONDS

    def is_behind(self, since: float) -> bool:
        """Whether a request should wait: for what was stored by a time, or because this process has been held up."""
        late = time.monotonic() - self._level_at > _SURE_SECONDS
        return (late or self.complete_at < since) and not self.failure

    async def level(self, since: float = 0, *, seconds: float | None = None) -> None:
        """Wait until no longer behind. After `seconds`, a silent database counts as lost, so others do not wait."""
        while self.is_behind(since):
            try:
                async with asyncio.timeout(seconds):
                    while self.is_behind(since):
                        self._wanted.set()
                        await self._stepped.wait()
            except TimeoutError:
                if not self._is_starting_again:
                    self.failure = "the database is slow to answer"

    async def follow(self) -> None:
        """Run until cancelled."""
        goal = self.head.traffic
        while True:
            self._wanted.clear()
            try:
                more = await self._advance()
                if self.failure:
                    _log.warning("The database answers again")
                self.failure = None
            except StoreError as error:
                if self.failure != str(error):
                    _log.error("Recommendations go on, but %s", error)
                self.failure, more = str(error), False
            if not self.started.is_set() and self.site.traffic >= min(goal, self.head.traffic) and self._level_at > 0:
                settle()
                self.started.set()
            self._stepped.set()
            self._stepped = asyncio.Event()
            if not more:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wanted.wait(), POLL_SECONDS)

    async def take_new_models(self) -> None:
        """Run until cancelled. A site that is partial, or was built from a story since purged, is replaced whole."""
        await self.started.wait()
        checkpoints, taken = Checkpoints(self._store), None
        while True:
            await asyncio.sleep(_CHECKPOINT_POLL_SECONDS)
            with suppress(StoreError):
                manifest = await asyncio.to_thread(checkpoints.fitting)
                if manifest and manifest != taken and await self._take(manifest):
                    taken = manifest

    async def _take(self, manifest: Manifest) -> bool:
        """Take what is of use in a checkpoint, and say whether that is the end of it."""
        site, position = self.site, Position.of(manifest)
        try:
            if site.is_partial or position.identity != site.identity:
                # What lies beyond the checkpoint would be learned here, while readers wait.
                is_recent = position.editorial >= site.opened[0] and position.traffic >= site.opened[1]
                if is_recent and recovery.is_whole(manifest, site):
                    await self._replace_site()
            elif position.editorial > site.editorial or position.traffic > site.traffic:
                return False
            else:
                await self._take_models(site, manifest)
        except StoreError:
            return False
        except DamagedError as error:  # or replaced just now
            _log.warning("The new models will come with the next checkpoint, since %s", error)
        except Exception:
            _log.exception("The trainer's checkpoint could not be used, so the models from before go on serving")
        return True

    def save(self) -> None:
        """Write a checkpoint if that spares the next start much work. It holds up the event loop."""
        try:
            site, manifest = self.site, Checkpoints(self._store).fitting()
            last = Position.of(manifest) if manifest and recovery.is_whole(manifest, site) else Position()
            unsaved = site.traffic + 10 * site.editorial - (last.traffic + 10 * last.editorial)
            if unsaved > _WORTH_A_CHECKPOINT and not _newer_models(last, site):
                recovery.save(self._store, self._config, site)
        except (StoreError, OSError) as error:
            _log.warning("No checkpoint was written (%s), so the next start will be slower", error)

    async def _advance(self) -> bool:
        """A step. If the log has gone back, requests wait for a new site, since the old one may lack a takedown."""
        try:
            return await self._step(self.site)
        except LogWentBackError as error:
            _log.error("The site is being learned again, since %s", error)
        self._level_at = self.complete_at = -float("inf")
        self._is_starting_again = True
        try:
            self.site = await asyncio.to_thread(recovery.open_site, self._store, self._config, quickly=True)
            return await self._step(self.site)
        finally:
            self._is_starting_again = False

    async def _replace_site(self) -> None:
        """The checkpoint's site is loaded and brought level on the side, and then takes over."""
        site = await asyncio.to_thread(recovery.open_site, self._store, self._config)
        while site.editorial < self.site.editorial or site.traffic < self.site.traffic:
            await self._step(site)
        self.site = site
        _log.info("Now serving from the whole log")
        await asyncio.sleep(_SURE_SECONDS)  # for the requests that still hold the old site
        settle()

    async def _take_models(self, site: Site, manifest: Manifest) -> None:
        position, models = Position.of(manifest), site.engine.parts.models()
        fitting = manifest.fitting(site.parts() | models, site.engine.parts.settings())
        for part in sorted({*map(part_of_model, newer := _newer_models(position, site))}.intersection(fitting)):
            models[part].load(await asyncio.to_thread(Checkpoints(self._store).folder.read, manifest, part))
            others = {name: time for name, time in site.trained.items() if part_of_model(name) != part}
            site.trained = others | {n: time for n, time in position.trained.items() if part_of_model(n) == part}
            _log.info("Now serving the newly trained %s", ", ".join(n for n in newer if part_of_model(n) == part))

    async def _step(self, site: Site) -> bool:
        """Apply a page or so, editorial events first, and say whether more is waiting."""
        asked = time.monotonic()
        head, editorial, traffic, decided = await asyncio.to_thread(self._fetch, site)
        site.approach(head)
        self._slice_began = time.monotonic()
        for entry in editorial:
            site.apply(entry, editorial=True)
            # With no takedown or rule still to come, requests need not wait for a long run of publications.
            if site is self.site and site.editorial >= decided and self.started.is_set():
                self._level_at = time.monotonic()
            await self._give_way()
        if len(editorial) == PAGE:
            return True
        if site is self.site:
            self.head, self._level_at, self.complete_at = head, max(asked, self._level_at), asked
        for entry in traffic:
            site.apply(entry, editorial=False)
            await self._give_way()
            if self._wanted.is_set() or time.monotonic() - asked > 2 * POLL_SECONDS:
                return True
        if len(traffic) < PAGE:  # the last rows may have been deleted
            site.traffic = max(site.traffic, head.traffic)
        return len(traffic) == PAGE

    def _fetch(self, site: Site) -> tuple[Head, list[LogEntry], list[LogEntry], int]:
        """The head, a page of each lane, and the position of the last editorial event that is not a publication.

        The pages stop at the head, so that its stamp vouches for them, and no read comes before its story.
        """
        log = self._store.log
        if not (head := log.head_after(site.stamp)):
            raise LogWentBackError
        reads = log.traffic(site.traffic) if head.traffic > site.traffic else []
        reads = [entry for entry in reads if entry.position <= head.traffic]
        edits = log.editorial(site.editorial, min(PAGE, left)) if (left := head.editorial - site.editorial) > 0 else []
        return head, edits, reads, log.last_urgent() if edits else 0

    async def _give_way(self) -> None:
        if time.monotonic() - self._slice_began > _SLICE_SECONDS:
            await asyncio.sleep(0)
            self._slice_began = time.monotonic()


def _newer_models(checkpoint: Position, site: Site) -> list[str]:
    return [name for name, time in checkpoint.trained.items() if time > site.trained.get(name, 0)]
