"""What is wrong with a site, for `dateline doctor` and the newsroom. It reads only the store."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import NamedTuple

from dateline.core.checkpoint_folder import DamagedError
from dateline.core.labels import grouped, labels_of
from dateline.core.sites import site_of_url
from dateline.evaluation.experiments import NO_CONSENT, lacks_consent
from dateline.records import Article
from dateline.settings import Rules
from dateline.settings.filters import ANY
from dateline.settings.server import Config
from dateline.site import disk
from dateline.sources.feeds.entries import line
from dateline.store.checkpoints import Checkpoints
from dateline.store.events import KINDS, ExperimentEnded, RulesChanged
from dateline.store.notes import LEASE
from dateline.store.outcomes import left_out_of
from dateline.store.site_store import Store
from dateline.store.stories import Stories

_QUIET_FEED = timedelta(days=2)
_SILENT_BEACON = timedelta(hours=6)
MOST_NAMED = 20


class Check(NamedTuple):
    """`subject` is one word, such as "Feed" or "Disk". A fault's message has its remedy."""

    subject: str
    is_well: bool
    message: str


def examine(store: Store, config: Config, now: datetime | None = None) -> list[Check]:
    now = now or datetime.now(UTC)
    return [
        _server(store, now),
        *_feeds(store, config, now),
        *_pages(store, config),
        *_beacon(store, now),
        *_models(store, config, now),
        *(Check("Disk", *finding) for finding in disk.forecast(store, config, now)),
    ]


class Notable(NamedTuple):
    """The stories that an editor may miss in the boxes: the latest to go, and the next to come out, first."""

    gone: list[tuple[Article, datetime, str]]
    held: list[Article]
    undated: list[Article]

    @classmethod
    def of(cls, articles: Iterable[Article], gone: Mapping[str, tuple[datetime, str]], now: datetime) -> "Notable":
        found = cls([], [], [])
        for story in (story for story in articles if story.title):
            if story.id in gone:
                found.gone.append((story, *gone[story.id]))
            elif story.published is None:
                found.undated.append(story)
            elif story.published > now:
                found.held.append(story)
        found.gone.sort(key=lambda each: each[1], reverse=True)
        found.held.sort(key=lambda story: story.published or now)
        found.undated.sort(key=lambda story: story.id)
        return found


def rules_in_force(store: Store, rules: Rules) -> Rules:
    """The rules of the settings, with the changes that editors have stored."""
    for entry in reversed(store.log.decisions(most=2**31)):
        if isinstance(event := entry.event, RulesChanged):
            rules = replace(rules, **{name: getattr(event.rules, name) for name in event.fields})
    return rules


def examine_rules(articles: Iterable[Article], rules: Rules, now: datetime) -> Iterator[Check]:
    """A fault for each site that the rules leave no story. One that `never` names is left out on purpose."""
    barred, sites = set(chain(*grouped(rules.never))), defaultdict[str, list[Article]](list)
    sections, evergreen = {section.casefold() for section in rules.evergreen_sections}, set(rules.evergreen_articles)

    def cause(story: Article) -> str | None:
        if labels := barred.intersection([*labels_of(story), ("site", ANY), ("language", ANY)]):
            remedy = "Take that out of `never`, on the newsroom's Rules page or under [rules] in the settings"
            return "`never` leaves out the {} “{}”. {}.".format(*min(labels), remedy)
        if story.id in evergreen or (story.section or "").casefold() in sections or not rules.max_age_days:
            return None
        remedy = "Raise it under [rules] in the settings, or change “Oldest story” on the newsroom's Rules page"
        is_old = (now - (story.published or now)) / timedelta(days=1) > rules.max_age_days
        return f"`max_age_days` leaves out those over {rules.max_age_days:g} days old. {remedy}." if is_old else None

    for story in articles:
        if story.title and (story.published or now) <= now and (host := site_of_url(story.url or "")):
            sites[host].append(story)
    for host in sorted({host for host in sites if ("site", host) not in barred} or sites):
        if all(map(cause, reversed(sites[host]))):
            causes = " ".join(str(text) for text, _ in Counter(map(cause, sites[host])).most_common(3))
            yield Check("Rules", False, f"The rules leave no story of {host} for the boxes. {causes}")


def examine_stories(store: Store, config: Config) -> Iterator[Check]:
    """It reads every story in the log. The newsroom has them in memory, and so does without it."""
    stories, now = Stories(store.log), datetime.now(UTC)
    stories.catch_up()
    rules = rules_in_force(store, config.rules)
    evergreen = [stories.directory.find(name, loosely=True) or name for name in rules.evergreen_articles]
    present = (story for id, story in stories.articles.items() if id not in stories.gone)
    yield from examine_rules(present, replace(rules, evergreen_articles=evergreen), now)
    gone, held, undated = Notable.of(stories.articles.values(), {id: a[:2] for id, a in stories.gone.items()}, now)
    for subject, state, facts in (
        ("Gone", "gone from the site", [(story, f"went {ago(now, since)}: {cause}") for story, since, cause in gone]),
        ("Held", "held for a future date", [(s, f"comes out on {s.published:%Y-%m-%d at %H:%M %z}") for s in held]),
        ("Undated", "without a date", [(story, "has no date in its feed or on its page") for story in undated]),
    ):
        if facts:
            yield Check(subject, True, f"{len(facts):,} {'story is' if len(facts) == 1 else 'stories are'} {state}.")
        for story, fact in facts[:MOST_NAMED]:
            yield Check(subject, True, f"“{line(story.title, 100)}” ({line(story.url or story.id)}) {fact}.")


def examine_checkpoint(store: Store) -> Iterator[Check]:
    """It reads the whole checkpoint."""
    folder, slower = Checkpoints(store).folder, "The next start learns that from the store, and is slower."
    if not (manifest := folder.manifest()):
        if store.notes.get("training") and not store.database.is_shared:
            yield Check("Models", True, f"There is no checkpoint of what has been learned. {slower}")
        return
    for file in sorted(manifest.files):
        try:
            folder.content(file)
        except DamagedError as error:
            if folder.manifest() == manifest:  # or else a new one has just replaced it
                yield Check("Models", False, f"Part of the checkpoint is lost: {error}. {slower} Check the disk.")


def _server(store: Store, now: datetime) -> Check:
    lease, stopped = store.notes.get("leader"), store.notes.get("stopped")
    is_recent = lease is not None and now - lease.time < 2 * LEASE
    if lease and is_recent and not (stopped and stopped.value == lease.time.isoformat()):
        some = "At least one replica is running. Each one's /healthz tells of that one."
        return Check("Server", True, some if store.database.is_shared else "Running.")
    if disk.is_found_full(store, now) and not (stopped and now - stopped.time < 2 * LEASE):
        return Check("Server", True, "Running.")  # it has no room to renew its lease
    handover = " If other replicas run, one takes over in about ten seconds." * (is_recent and store.database.is_shared)
    feeds = " and your feeds" * bool((note := store.notes.get("feeds")) and note.value)
    return Check("Server", False, f"Not running. Start `dateline serve` with this data folder{feeds}.{handover}")


def _feeds(store: Store, config: Config, now: datetime) -> Iterator[Check]:
    if not store.log.head().editorial:
        yield Check("Articles", False, "There are none. Give a feed with --feed, or use `dateline import` or the API.")
    feeds = note.value if (note := store.notes.get("feeds")) else {}
    if config.feeds.urls and not feeds:
        yield Check("Feed", False, "It has never been polled. Start the server.")
    elif not feeds and any(e.author in ("feed", "page") for e in store.log.editorial(store.log.head().editorial - 50)):
        yield Check("Feed", False, "The latest stories came from a feed, and none is polled now. Give it with --feed.")
    stale = max(timedelta(minutes=30), timedelta(seconds=5 * config.feeds.poll_seconds))
    for url, state in feeds.items():
        succeeded, changed = (state[name] and datetime.fromisoformat(state[name]) for name in ("succeeded", "changed"))
        cause = "; ".join(filter(None, (state["error"], state["advice"]))) or "check that the server is up"
        if not succeeded or now - succeeded > stale:
            last = f"last read {ago(now, succeeded)}" if succeeded else "never read"
            yield Check("Feed", False, f"{url} is stale, {last}: {cause}.")
        elif state["error"]:
            yield Check("Feed", False, f"{url} failed at its latest poll: {cause}.")
        elif changed and now - changed > _QUIET_FEED:
            yield Check(
                "Feed", False, f"{url} is stale: its last new story came {ago(now, changed)}. Check the address."
            )
        else:
            message = f"{url} has {state['entries']:,} entries, read {ago(now, succeeded)}. {state['advice'] or ''}"
            yield Check("Feed", True, message.strip())


def _pages(store: Store, config: Config) -> Iterator[Check]:
    state, feeds = note.value if (note := store.notes.get("pages")) else {}, config.feeds
    for host, failure in state.get("failing", {}).items():
        remedy = (
            "No story leaves the boxes or is corrected until one answers. Check the site, its firewall and its cache."
        )
        yield Check("Pages", False, f"The story pages of {host} are all failing, such as {failure}. {remedy}")
    if late := state.get("late"):
        remedy = "Lower `gap_seconds` or the Crawl-delay in robots.txt, or raise `recheck_seconds`."
        cause = f"{late:,} shown stories have not been looked at within {feeds.recheck_seconds:g} seconds"
        yield Check("Pages", False, f"The fetches cannot keep up: {cause}. {remedy}")


def _beacon(store: Store, now: datetime) -> Iterator[Check]:
    counts, day = store.log.counts(now - timedelta(days=30)), Counter[str]()
    for hour, name, value in counts:
        day[name] += value * (now - hour < timedelta(days=1))
    last = max((hour for hour, name, value in counts if name == "beacon" and value), default=None)
    if last is None or now - last > _SILENT_BEACON:
        since = f"since {last:%Y-%m-%d %H:00} UTC" if last else "yet"
        yield Check("Beacon", False, f"Silent: no read has come from a page {since}. Check that pages load /widget.js.")
    else:
        yield Check(
            "Beacon", True, f"{day['beacon']:,} read{'s' * (day['beacon'] != 1)} came from pages in the last day."
        )
    ended = {left_out_of(entry.event.id) for entry in store.log.decisions() if entry.kind == KINDS[ExperimentEnded]}
    left_out = sum(count for name, count in day.items() if name.startswith("experiment ") and name not in ended)
    if lacks_consent(left_out, day["seen with consent"] + day["seen by page view"]):
        yield Check("Beacon", False, f"An experiment is stalled. {NO_CONSENT}")
    if (unknown := day["left out: unknown page"]) > max(20, day["beacon"]):
        remedy = "Check that the feed's links are the addresses that readers see."
        yield Check("Beacon", False, f"{unknown:,} reads in the last day were of pages that are not known. {remedy}")
    if (limited := day["surplus reads"] + day["refused: too many requests"]) > max(100, day["beacon"] / 3):
        remedy = "If a proxy or a CDN stands in front, list it under `proxies` and have it send X-Forwarded-For."
        yield Check("Beacon", False, f"{limited:,} reads and requests went past one client's limits. {remedy}")
    if (shed := day["refused: too busy"]) > max(100, day["beacon"] / 100):
        remedy = "Give it more `--workers`, or add a replica."
        yield Check("Server", False, f"It was too busy for {shed:,} requests in the last day. {remedy}")


def _models(store: Store, config: Config, now: datetime) -> Iterator[Check]:
    note, head = store.notes.get("training"), store.log.head()
    remedy = "Check that the server is running, and read its log."
    if note is None:
        first = store.log.editorial(most=1)
        is_late = bool(first) and now - first[0].time > timedelta(hours=1)
        yield Check(
            "Models", not is_late, "Learning from each read; not yet trained in a batch." + f" {remedy}" * is_late
        )
        return
    has_news = (head.editorial, head.traffic) != (note.value["editorial"], note.value["traffic"])
    patience = timedelta(minutes=max(60, 4 * config.train_minutes), seconds=2 * note.value["seconds"])
    if has_news and now - note.time > patience:
        yield Check("Models", False, f"Old: last trained {ago(now, note.time)}. {remedy}")
    else:
        yield Check("Models", True, f"Last trained {ago(now, note.time)}.")
    for name, cause in note.value["failures"].items():
        yield Check("Models", False, f"The default stands in for {name}: {cause}.")


def ago(now: datetime, then: datetime) -> str:
    """How long ago, roughly.

    >>> ago(datetime(2024, 3, 4, 12, tzinfo=UTC), datetime(2024, 3, 4, 9, tzinfo=UTC))
    '3 hours ago'
    """
    for unit in ("days", "hours", "minutes"):
        if (count := (now - then) // timedelta(**{unit: 1})) > 1:
            return f"{count:,} {unit} ago"
    return "just now"
