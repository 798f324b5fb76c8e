"""From a checkpoint and the log to a `Site`, and back to a checkpoint.

A part that cannot be loaded is made again from the catalogue, or from a window of the latest traffic.
"""

import logging
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import pairwise
from typing import Any

from dateline.core.checkpoint import RANKER, VISITS, Part
from dateline.core.checkpoint_folder import Manifest
from dateline.core.checkpoint_loading import ReplacedError, load
from dateline.recommend.engine_parts import FROM_ARTICLES, FROM_READS, part_of_model
from dateline.settings.server import Config
from dateline.site.fingerprint import fingerprint
from dateline.site.publication import Site
from dateline.store.checkpoints import Checkpoints, Position
from dateline.store.events import KINDS, WasRead
from dateline.store.log import Head, LogWentBackError
from dateline.store.site_store import Store

WINDOW, QUICK_WINDOW = 2_000_000, 20_000
"""How many of the latest events teach a part that is made again: for good, and until the trainer has done that."""
RANKERS_QUICK_WINDOW = 2_500
"""An event that trains the ranker costs ten times as much as another."""
LONGEST_GAP = 150_000
"""A quick start learns all the traffic since the checkpoint, unless there is more than this."""
QUICK_STORIES, FIRST_STORIES = 200, 800
"""How many of the newest stories a quick start indexes, and as many of the most read: with a catalogue, and without."""
_SAMPLE = 5_000

_log = logging.getLogger("dateline")


def open_site(store: Store, config: Config, *, quickly: bool = False, traffic: bool = True) -> Site:
    """A site with every editorial event, and ready for the traffic that it has yet to learn.

    Opened `quickly`, it may leave old stories unindexed and old reads unlearned, and then `is_partial`.
    """
    while True:
        with suppress(ReplacedError, LogWentBackError):
            site, loaded, position = _load(store, config)
            head = _head_for(store, site)
            _take_articles(store, site, loaded, head, quickly=quickly)
            if traffic:
                _take_reads(store, site, loaded, position.traffic, head, quickly=quickly)
            site.opened = site.editorial, site.traffic
            return site


def _load(store: Store, config: Config) -> tuple[Site, list[str], Position]:
    def make() -> tuple[Site, dict[str, Part], dict[str, Any]]:
        site = Site(config)
        return site, site.parts(), site.engine.parts.settings()

    checkpoints = Checkpoints(store)
    with suppress(OSError):  # a full disk
        checkpoints.sweep()
        checkpoints.fetch(fingerprint(config))
    if not (manifest := checkpoints.fitting()):
        return Site(config), [], Position()
    wanted = loadable(manifest, Site(config))
    site, loaded, damage = load(checkpoints.folder, manifest, make, without=manifest.parts.keys() - wanted)
    if "catalogue" in loaded and "site" not in loaded:  # it is damaged
        site, loaded, _ = load(checkpoints.folder, manifest, make, without={"catalogue"})
    for each in damage:
        _log.warning("The checkpoint is damaged (%s), and that part will be built again from the log", each)
    if missing := [name for name in site.parts() if name not in loaded]:
        _log.info("These parts of the checkpoint are being built again: %s", ", ".join(missing))
    position = Position.of(manifest)
    if "site" in loaded:
        site.identity, site.stamp, site.editorial = position.identity, position.stamp, position.editorial
        site.trained = {name: time for name, time in position.trained.items() if part_of_model(name) in loaded}
    return site, loaded, position


def _take_articles(store: Store, site: Site, loaded: list[str], head: Head, *, quickly: bool) -> None:
    parts, most, wanted = site.engine.parts, None, list[str]()
    if quickly:
        most = QUICK_STORIES if "catalogue" in loaded else FIRST_STORIES
    is_behind = most is not None and head.editorial - site.editorial > 2 * most
    if most and (is_behind or FROM_ARTICLES.difference(loaded)):
        latest = store.log.traffic(max(0, head.traffic - _SAMPLE), _SAMPLE)
        reads = Counter(entry.event.read.article for entry in latest if entry.kind == KINDS[WasRead])
        wanted = [name for name, _ in reads.most_common(most)]
    parts.restore(loaded, most, map(site.id_of_stored, wanted))
    parts.publisher.defers = is_behind
    for entry in store.log.all_editorial(site.editorial, until=head.editorial):
        site.apply(entry, editorial=True)
    if is_behind:
        parts.publisher.catch_up(most, map(site.id_of_stored, wanted))


def _take_reads(store: Store, site: Site, loaded: Collection[str], saved: int, head: Head, *, quickly: bool) -> None:
    """Bring every part to one position. Those that were loaded stand at the position `saved`."""
    start = max(0, head.traffic - (QUICK_WINDOW if quickly else WINDOW))
    resumed = saved if quickly and head.traffic - saved <= LONGEST_GAP else max(saved, start)
    begins = {name: resumed if name in loaded else start for name in FROM_READS}
    if quickly and RANKER not in loaded:
        begins[RANKER] = max(start, head.traffic - RANKERS_QUICK_WINDOW)
    for entry in store.log.forgettings(saved, resumed) if VISITS in loaded else ():
        site.engine.forget(**entry.event.arguments)
    for after, until in pairwise(sorted(set(begins.values()))):
        for page in store.log.pages_of_traffic(after, until):
            site.replay(page, [name for name, begin in begins.items() if begin <= after])
    site.traffic = max(begins.values())
    if quickly:
        expired = next((entry.position - 1 for entry in store.log.traffic(0, 1)), head.traffic)
        site.skipped = max(0, *(begin - (saved if name in loaded else expired) for name, begin in begins.items()))


def _head_for(store: Store, site: Site) -> Head:
    if not (head := store.log.head_after(site.stamp)):
        raise LogWentBackError
    site.approach(head)
    return head


def catch_up(store: Store, site: Site) -> Site:
    """Apply the log as it now stands."""
    head = _head_for(store, site)
    for entry in store.log.all_editorial(site.editorial, until=head.editorial):
        site.apply(entry, editorial=True)
    for entry in store.log.all_traffic(site.traffic, until=head.traffic):
        site.apply(entry, editorial=False)
    site.traffic = max(site.traffic, head.traffic)
    return site


def loadable(manifest: Manifest, site: Site) -> list[str]:
    """The parts that fit a site like this one. Without "site", the log must make the catalogue again too."""
    parts, settings = site.parts(), site.engine.parts.settings()
    names = manifest.fitting(parts, settings)
    return names if "site" in names else manifest.only(set(names) - {"catalogue"}).fitting(parts, settings)


def is_whole(manifest: Manifest | None, site: Site) -> bool:
    """Whether a site like this one could load every part of a checkpoint."""
    parts = site.parts() | site.engine.parts.models()
    return manifest is not None and manifest.fitting(parts, site.engine.parts.settings()) == list(parts)


def save(store: Store, config: Config, site: Site) -> None:
    """Write a checkpoint, unless the site is partial."""
    if not site.is_partial:
        where = site.identity, site.editorial, site.traffic, site.stamp, site.traffic
        position = Position(*where, site.trained, fingerprint(config))
        Checkpoints(store).save(site.parts(), site.engine.parts.settings(), position)
