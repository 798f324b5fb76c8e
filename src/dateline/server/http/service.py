"""What the routes of one worker share."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Annotated
from weakref import ref

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from dateline.errors import StoreError
from dateline.recommend.request import ListRequest
from dateline.records import Location, Recommendation
from dateline.server.http.clients import Client, Clients, verified
from dateline.server.http.shared import Shared
from dateline.server.http.takedowns import HeldTakedowns
from dateline.server.http.writer import TransactionStep, Writer
from dateline.settings.experiments import Arm
from dateline.settings.rules import Box
from dateline.settings.server import Config
from dateline.site.follower import Follower
from dateline.site.health import Check, examine_rules
from dateline.site.lookups import Lookups
from dateline.site.publication import Site
from dateline.site.results import ResultCache
from dateline.site.translation import Translator
from dateline.sources.feeds.polling.storage import CheckRequest
from dateline.store.corrections import Correction, Merger
from dateline.store.events import Editorial, Gone, Withdrawn
from dateline.store.log import Batch
from dateline.store.page_checks import PageChecks
from dateline.store.site_store import Store

_COUNT_SECONDS, _LIST_SECONDS, _RULE_FAULT_SECONDS = 2.0, 0.1, 60.0
_UNKNOWN_PAGE_SECONDS = _GONE_PAGE_SECONDS = 5.0
_EARLY = 0.9
"""A page falls due a little before `recheck_seconds` are up, since it may have to wait its turn."""


class Service:
    """Use it from the event loop, and reach `store` through `asyncio.to_thread`."""

    def __init__(self, store: Store, config: Config, shared: Shared) -> None:
        self.store, self.config, self.shared = store, config, shared
        self.follower, self.writer = Follower(store, config), Writer(store.log, store.reserve.note_full)
        self._held = HeldTakedowns(store, shared)
        self.clients = Clients(config.proxies, config.admin_key or "")
        self.translate, self.result_cache = Translator(config.reasons), ResultCache(store)
        self.counts: Counter[str] = Counter()
        """What is worth counting but not worth a write of its own, such as requests refused."""
        self.shown: defaultdict[str, int] = defaultdict(int)
        """The stories in lists since the last write. Their pages, and those `read_though_gone`, are looked at again."""
        self.read_though_gone: set[str] = set()
        self._storing_counts = asyncio.Lock()
        self._unknown_page_at = -float("inf")
        self._lists: dict[ListRequest, list[Recommendation]] = {}
        self._lists_as_of: tuple[object, ...] = ()
        """A site that replaces another may be at the same positions, so each cache's key names its site too."""
        self._lookups: Lookups | None = None
        self._rule_faults: tuple[tuple[object, ...], list[Check]] = (), []

    @property
    def site(self) -> Site:
        self._held.apply(site := self.follower.site)
        return site

    @property
    def usual_arms(self) -> dict[str, Arm]:
        """What fills each box outside any experiment."""
        return self.follower.site.usual_arms

    def lookups(self) -> Lookups:
        """For the site as it now stands."""
        site, lookups = self.site, self._lookups
        if not (lookups and lookups.site is site and lookups.editorial == site.editorial):
            lookups = self._lookups = Lookups(site)
        return lookups

    def current_lists(self) -> dict[ListRequest, list[Recommendation]]:
        """Lists by request. Any event empties it, and so does each tenth of a second, since pins and ages run out."""
        site = self.site
        as_of = ref(site), site.editorial, site.traffic, self._held.as_of, time.monotonic() // _LIST_SECONDS
        if as_of != self._lists_as_of:
            self._lists, self._lists_as_of = {}, as_of
        return self._lists

    async def rule_faults(self) -> list[Check]:
        """The sites that the rules leave no story. It takes a look at every story, so the answer is kept a while."""
        site = self.site
        if (as_of := (ref(site), site.editorial, time.monotonic() // _RULE_FAULT_SECONDS)) != self._rule_faults[0]:
            faults = examine_rules(site.stories(), site.engine.rules, datetime.now(UTC))
            self._rule_faults = as_of, await asyncio.to_thread(lambda: list(faults))
        return self._rule_faults[1]

    async def catch_up(self) -> None:
        """Take in the editorial events that a feed or another replica has only just stored, if the store answers."""
        if not self.follower.failure:
            with suppress(StoreError):
                head = await asyncio.to_thread(self.store.log.head_after, self.site.stamp)
                await self.follower.level(0 if head and head.editorial <= self.site.editorial else time.monotonic())

    async def edit(self, *events: Editorial, author: str) -> None:
        """Store editorial events, and return when they hold for the next request to any worker."""
        batch = Batch().edit(events, author)
        try:
            await self._held.store()  # they came first, and this may be what undoes one
            await self.writer.write(batch)
        except StoreError as failure:
            if not all(isinstance(event, Withdrawn | Gone) for event in events):
                raise
            if not await self._held.hold(batch, failure):
                return
        await self.take_effect()

    async def publish(self, corrections: Collection[Correction], author: str) -> None:
        """As `edit`, for corrections that were made from `site` as it now stands."""
        merger = Merger(self.store.log, self.site.editorial)
        step = TransactionStep(partial(merger.write, corrections, author), len(corrections))
        await self.writer.write(step)
        await self.take_effect()

    async def take_effect(self) -> None:
        """Return when the editorial events that were just stored hold for the next request to any worker."""
        self.follower.failure = None  # the database has just answered
        await self.follower.level(stored_at := time.monotonic())
        self.shared.edited_at.value = max(self.shared.edited_at.value, stored_at)
        if self.follower.complete_at < stored_at:
            raise StoreError("that was stored, but the database was lost before it could take effect; send it again")

    def reader(self, token: str | None, client: Client) -> str | None:
        """The reader that a request names, if it may."""
        if not token or client.objects:
            return None
        return verified(token, self.config.reader_secret) or (token if client.has_key else None)

    def arm(self, box: Box, session: str | None, serendipity: float | None = None, view: str | None = None) -> Arm:
        """How a visit's box is filled, or a page view's."""
        if (session or view) and (test := self.site.running.get(box)) and (unit := test.unit(session, view)):
            return test.arms[test.arm_of(unit)]
        usual = self.usual_arms[box]
        return usual if serendipity is None or box == "near" else Arm(usual.model, serendipity)

    def place(self, location: Location | None) -> str | None:
        """A name or a label as given. A position becomes its nearest town, so that it goes no further."""
        if location is None or isinstance(location, str):
            return location
        place = self.site.engine.place(location)
        return place.id if place else None

    def saw_unknown_page(self) -> None:
        """Ask for the feeds to be polled early."""

        def ask() -> None:
            with suppress(StoreError):
                self.store.notes.put("unknown page", True)

        if self.config.feeds.urls and time.monotonic() - self._unknown_page_at > _UNKNOWN_PAGE_SECONDS:
            self._unknown_page_at = time.monotonic()
            asyncio.get_running_loop().run_in_executor(None, ask)

    async def keep_counts(self) -> None:
        """Run until cancelled."""
        while True:
            await asyncio.sleep(_COUNT_SECONDS)
            await self.store_counts()
            if self._lookups and self._lookups.site is not self.site:
                self._lookups = None  # or a worker that gets no request would keep a site that has been replaced

    async def store_counts(self) -> None:
        """Returns once all counts so far are stored, with any that were already on their way."""
        async with self._storing_counts:
            if self.counts:
                counts, self.counts = self.counts, Counter()
                with suppress(StoreError):
                    await self.writer.write(Batch(counts=counts))
            within = _EARLY * self.config.feeds.recheck_seconds
            requests = {id: CheckRequest(id, within, count) for id, count in self.shown.items()}
            requests |= {id: CheckRequest(id, min(within, _GONE_PAGE_SECONDS), 1) for id in self.read_though_gone}
            self.shown, self.read_though_gone = defaultdict(int), set()
            if requests:
                write = partial(PageChecks(self.store.database).request_within, requests.values(), time.time())
                with suppress(StoreError):
                    await self.writer.write(TransactionStep(write, len(requests)))


def service_of(request: Request) -> Service:
    service: Service = request.scope["service"]
    return service


def client_of(request: Request) -> Client:
    client: Client = request.scope["caller"]
    return client


async def require_key(request: Request, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]) -> None:
    if not client_of(request).has_key:
        message = "the admin key is missing or wrong; send it as Authorization: Bearer KEY"
        raise HTTPException(401, message, {"www-authenticate": "Bearer"})
