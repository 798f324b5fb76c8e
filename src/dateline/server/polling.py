"""Keeping a store up to date with a site's feeds, a small step at a time."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from math import inf

from dateline.errors import DatelineError, StoreError
from dateline.server.polling_backlog import Backlog, Job
from dateline.server.polling_feeds import Feed, Seen, load_feeds, save_feeds
from dateline.server.polling_pages import discovered, enriched
from dateline.server.polling_sitemaps import newest_children, newest_pages
from dateline.settings.feeds import FeedSettings
from dateline.sources.entries import Entry, Listing, link
from dateline.sources.feeds import LARGEST_SITEMAP, parse_listing
from dateline.sources.fetching import Fetched, Fetcher, FetchError, add_host, origin
from dateline.sources.pages import LARGEST_PAGE, parse_page
from dateline.store.events import Published
from dateline.store.site_store import Store
from dateline.store.stories import Stories, from_sitemap

_MOST_NEWS = 1_000
_LONGEST_PAUSE = 300
_MOST_SITEMAPS = 30
_IDLE = 60.0
_STORE_PAUSE = 2

logger = logging.getLogger(__name__)


class Poller:
    """Publishes feeds' entries at once, then fetches their pages, and then backfills from the sitemap.

    All progress is in the store's notes, so another process can take over at any step.
    """

    def __init__(self, store: Store, settings: FeedSettings, *, clock: Callable[[], float] = time.time) -> None:
        self._notes, self._settings, self._clock = store.notes, settings, clock
        self._stories = Stories(store.log)
        self._fetcher = Fetcher(settings.urls, settings.hosts, settings.timeout_seconds)
        self._feeds: dict[str, Feed] = {}
        self._backlog: Backlog
        self._paused_until = self._pages_after = -inf
        self._failures, self._has_just_polled = 0, False

    def step(self) -> float:
        """Do one poll or one fetch, if any is due, and return the seconds until the next is."""
        if not self._settings.urls:
            return _IDLE
        if (pause := self._paused_until - self._clock()) > 0:
            return pause
        try:
            return self._step()
        except StoreError:
            # What was not stored is not done, so start again from the notes.
            self._feeds, self._paused_until = {}, self._clock() + _STORE_PAUSE
            raise

    def _step(self) -> float:
        if not self._feeds:
            self._backlog = Backlog(self._notes, self._settings.backfill)
            self._feeds = load_feeds(self._notes, self._settings)
        now, note = self._clock(), self._notes.get("unknown page")
        prompt = note.time.timestamp() if note else None
        feed = min(self._feeds.values(), key=lambda feed: feed.due(prompt))
        job = self._backlog.due(now) if now >= self._pages_after else None
        # Polls come first, but take turns with pages, which many slow feeds would otherwise starve.
        if feed.due(prompt) <= now and not (job and self._has_just_polled and feed.began > -inf):
            self._poll(feed, prompt)
            self._has_just_polled = True
        elif job:
            self._work(job)
            self._has_just_polled = False
        polls = (feed.due(prompt) for feed in self._feeds.values())
        return max(0.0, min(*polls, max(self._pages_after, self._backlog.next_time())) - self._clock())

    def _poll(self, feed: Feed, prompt: float | None) -> None:
        feed.begin(self._clock(), prompt)
        try:
            seen = Seen(self._notes, feed.name, self._settings)
            fetched = self._fetcher.get(feed.url, LARGEST_SITEMAP, seen.validators)
            has_changed = False
            if (listing := seen.changed_listing(fetched)) is not None:
                has_changed = self._take(feed, listing, seen)
                feed.entries = len(listing.entries) + len(listing.children)
            # An index need not change when its children do.
            self._backlog.add([Job("watch", Entry(url), feed.name) for url in seen.watched])
            feed.succeed(self._clock(), has_changed)
        except StoreError:
            raise
        except Exception as error:
            failure = _failure(error)
            if failure.cause != feed.error:
                logger.warning("The feed %s failed: %s", feed.name, failure)
            feed.fail(self._clock(), failure)
            self._pages_after = max(self._pages_after, self._clock() + failure.wait)
        save_feeds(self._notes, self._feeds)

    def _take(self, feed: Feed, listing: Listing, seen: Seen) -> bool:
        """Store what is new in a polled feed or sitemap, and return whether anything was."""
        self._stories.catch_up()
        fresh = seen.unseen([*listing.entries, *listing.children])
        if listing.children:
            children = newest_children(listing.children)
            feed.hosts_advice = self._advice(children)
            children = [child for child in children if child.url in self._fetcher.own]
            self._backlog.add([Job("watch", child, feed.name) for child in children if child in fresh])
            seen.watched = [child.url for n, child in enumerate(children) if n == 0 or (n < 3 and not child.modified)]
        elif listing.is_sitemap:
            feed.hosts_advice = self._advice(listing.entries)
            self._take_sitemap(feed, fresh, is_first=seen.is_first)
        else:
            feed.hosts_advice = self._advice(listing.entries) if self._settings.fetch_pages else None
            if held := self._take_feed(feed, listing.entries, fresh):
                seen.forget(held)
        seen.save()
        return bool(fresh)

    def _take_feed(self, feed: Feed, entries: Sequence[Entry], fresh: list[Entry]) -> list[Entry]:
        """Publish the fresh entries, and return those that are held back until the next poll."""
        listed = self._stories.listed(entries)
        held = [entry for entry in fresh if self._may_have_moved(feed, entry, listed)]
        fresh = [entry for entry in fresh if entry not in held]
        self._stories.publish(self._stories.from_feed(fresh, feed.name, listed), "feed")
        feed.latest = {story.published: story.id for e in entries if (story := self._stories.find(e.url))}
        own = [entry for entry in fresh if entry.url in self._fetcher.own and self._settings.fetch_pages]
        jobs = [Job("story", Entry(entry.url, published=entry.published), feed.name) for entry in own]
        self._backlog.add(jobs)
        if self._settings.fetch_pages and self._settings.backfill:
            self._begin_backfill(feed, entries)
        return held

    def _begin_backfill(self, feed: Feed, entries: Sequence[Entry]) -> None:
        """Once for the site that holds most of a feed's stories."""
        links = [entry.url for entry in entries] or [feed.url]
        for site, _ in Counter(origin(url) for url in links if url in self._fetcher.own).most_common(1):
            if not any(site in other.backfilled for other in self._feeds.values()):
                self._backlog.add([Job("site", Entry(site), feed.name)])
                dates = (entry.published for entry in entries if entry.published)
                feed.oldest = min(dates, default=datetime.now(UTC)).timestamp()
                feed.backfilled.append(site)
                save_feeds(self._notes, self._feeds)

    def _may_have_moved(self, feed: Feed, entry: Entry, listed: set[str]) -> bool:
        """A new address, dated like a story that has just left the feed, may be its new slug. The old page tells."""
        twin = self._stories.articles.get(feed.latest.get(entry.published, ""))
        if not (twin and twin.url and twin.url in self._fetcher.own and self._settings.fetch_pages):
            return False
        if twin.id in listed or self._stories.match(entry, feed.name, listed):
            return False
        self._backlog.add([Job("story", Entry(twin.url, published=datetime.now(UTC)), feed.name)])
        feed.hurry()
        return True

    def _take_sitemap(self, feed: Feed, fresh: list[Entry], *, is_first: bool) -> None:
        titled = newest_pages([entry for entry in fresh if entry.title], _MOST_NEWS)
        titled = [replace(entry, published=from_sitemap(self._stories, entry).article.published) for entry in titled]
        self._stories.publish(self._stories.from_feed(titled, feed.name, ()), "feed")
        if self._settings.fetch_pages:
            untitled = [entry for entry in fresh if not entry.title and entry.url in self._fetcher.own]
            pages = newest_pages(untitled, self._settings.backfill if is_first else _MOST_NEWS)
            jobs = [Job("archive" if is_first else "news", entry, feed.name) for entry in pages]
            self._backlog.add(jobs + [Job("story", e, feed.name) for e in titled if e.url in self._fetcher.own])

    def _advice(self, entries: Sequence[Entry]) -> str | None:
        foreign = Counter(
            entry.url.split("/")[2].lower() for entry in entries[:_MOST_NEWS] if entry.url not in self._fetcher.own
        )
        if not foreign:
            return None
        host, count = foreign.most_common(1)[0]
        return f"{count} of its links lead to {host}, and are not fetched; {add_host(host.partition('?')[0])}"

    def _work(self, job: Job) -> None:
        feed, pause = self._feeds.get(job.feed), self._settings.gap_seconds
        if feed is None or not self._is_needed(job):
            self._backlog.finish(job, self._clock())
            return
        before = feed.pages_advice, feed.changed
        try:
            self._fetch(job, feed)
        except StoreError:
            raise
        except Exception as error:
            failure = _failure(error)
            if job.kind in ("story", "news") or failure.status not in (404, 410):
                feed.pages_advice = f"{job.entry.url} could not be read: {failure}"
            if failure.passing:
                self._failures = min(self._failures + 1, 20)
                pause = max(failure.wait, min(pause * 2**self._failures, _LONGEST_PAUSE))
                self._backlog.postpone(job, self._clock(), failure.wait)
            else:
                self._backlog.finish(job, self._clock())
        else:
            self._failures = 0
            feed.pages_advice = None if job.kind in ("story", "news", "archive") else feed.pages_advice
            self._backlog.finish(job, self._clock())
        self._pages_after = self._clock() + max(pause, min(self._fetcher.crawl_delay(job.entry.url), _LONGEST_PAUSE))
        if (feed.pages_advice, feed.changed) != before:
            save_feeds(self._notes, self._feeds)

    def _is_needed(self, job: Job) -> bool:
        self._stories.catch_up()
        if job.entry.url not in self._fetcher.own or not (self._settings.fetch_pages or job.kind == "watch"):
            return False
        if job.kind == "sitemap":
            return self._backlog.has_room_for(job.entry)
        return job.kind != "archive" or not self._has_title(job.entry)

    def _has_title(self, entry: Entry) -> bool:
        """A story imported from a sitemap has none until its page is read."""
        return bool((story := self._stories.find(entry.url)) and story.title)

    def _fetch(self, job: Job, feed: Feed) -> None:
        url = job.entry.url
        if job.kind == "site":
            named = filter(None, (link(name, url) for name in self._fetcher.robots(url).sitemaps))
            own = [Entry(name) for name in named if name in self._fetcher.own] or [Entry(f"{url}/sitemap.xml")]
            self._backlog.add([Job("sitemap", sitemap, feed.name) for sitemap in newest_children(own)])
        elif job.kind == "sitemap":
            fetched = self._fetcher.crawl(url, LARGEST_SITEMAP)
            self._backfill(feed, parse_listing(fetched.content or b"", fetched.url, charset=fetched.charset))
        elif job.kind == "watch":
            seen = Seen(self._notes, url, self._settings)
            if (
                listing := seen.changed_listing(self._fetcher.crawl(url, LARGEST_SITEMAP, seen.validators))
            ) is not None:
                fresh = seen.unseen(listing.entries)
                self._take_sitemap(feed, fresh, is_first=seen.is_first)
                feed.changed = self._clock() if fresh else feed.changed
                seen.save()
        else:
            self._take_page(job, self._fetcher.crawl(url, LARGEST_PAGE))

    def _backfill(self, feed: Feed, listing: Listing) -> None:
        own = self._fetcher.own
        # Indexes may list each other, so each sitemap is read once, and only so many are.
        children = [c for c in newest_children(listing.children) if c.url in own and c.url not in feed.sitemaps]
        children = children[: max(0, _MOST_SITEMAPS - len(feed.sitemaps))]
        pages = [entry for entry in listing.entries if entry.url in own and not self._has_title(entry)]
        pages = newest_pages(pages, self._settings.backfill, datetime.fromtimestamp(feed.oldest, UTC))
        jobs = [Job("sitemap", child, feed.name) for child in children]
        self._backlog.add(jobs + [Job("archive", page, feed.name) for page in pages])
        feed.sitemaps += [child.url for child in children]

    def _take_page(self, job: Job, fetched: Fetched) -> None:
        page = parse_page(fetched.content or b"", link(fetched.url) or job.entry.url, charset=fetched.charset)
        self._stories.catch_up()
        event: Published | None
        if story := self._stories.find(job.entry.url):
            event = enriched(self._stories, story, page, self._fetcher.own)
        else:
            event = discovered(self._stories, job.entry, page, self._fetcher.own)
        self._stories.publish([event] if event else [], "page")


def _failure(error: Exception) -> FetchError:
    if isinstance(error, FetchError):
        return error
    if isinstance(error, DatelineError):
        cause, _, advice = str(error).rpartition("; ")
        return FetchError(cause, advice)
    # No feed or page may stop the others, even through a fault in a parser.
    logger.error("a feed or a page could not be read", exc_info=error)
    return FetchError(f"reading it failed with {type(error).__name__}", "see the server's log, and report this")
