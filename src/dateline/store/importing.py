"""Articles, feeds and logs from files into a store, which may be serving."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import polars as pl

from dateline.errors import InputError
from dateline.places import Locator
from dateline.progress import Progress, silent
from dateline.records import Article
from dateline.sources.articles import read_articles
from dateline.sources.clicks import READ_COLUMNS, ClickLog, as_reads, read_clicks
from dateline.sources.entries import Listing, link
from dateline.sources.feeds import LARGEST_SITEMAP, parse_listing
from dateline.sources.identity import is_address, site_of, tidy
from dateline.sources.kinds import Kind, kind_of
from dateline.sources.tables import Paths, find_files
from dateline.sources.times import DateOrder, check_zone
from dateline.sources.urls import ADDRESS, NETWORK_ADDRESS
from dateline.store.events import Published, WasRead
from dateline.store.log import Batch
from dateline.store.site_store import Store
from dateline.store.stories import Stories, from_sitemap
from dateline.workers import HERE, Workers

AUTHOR = "import"

_AT_ONCE = 1_000
_FEED_SUFFIXES = {".xml", ".rss", ".atom", ".rdf"}
_DEGREES = r"-?\d{1,3}\.\d{2,}"
_POSITION = rf"({_DEGREES})[^\d-]+({_DEGREES})"


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportOptions:
    """How to read the files, as `read_clicks` and `read_articles` take it. `kind` overrules what their content says."""

    columns: Mapping[str, str] = field(default_factory=dict)
    article_columns: Mapping[str, str] = field(default_factory=dict)
    context: Sequence[str] = ()
    event: str | None = None
    zone: str = "UTC"
    date_order: DateOrder | None = None
    kind: Kind | None = None
    workers: Workers = HERE


@dataclass(slots=True)
class Imported:
    """What the files held, and how much of it the store did not have."""

    files: dict[str, Kind] = field(default_factory=dict)
    articles: int = 0
    new_articles: int = 0
    """New or changed."""
    reads: int = 0
    new_reads: int = 0
    left_out: Counter[str] = field(default_factory=Counter)


def import_files(
    store: Store,
    paths: Paths,
    options: ImportOptions | None = None,
    *,
    locator: Locator | None = None,
    progress: Progress = silent,
) -> Imported:
    """Read and check every file, and only then write. An import that is cut short is finished by running it again."""
    options, result = options or ImportOptions(), Imported()
    files: dict[Kind, list[Path]] = {"articles": [], "feed": [], "log": []}
    for path in find_files(paths, _FEED_SUFFIXES):
        result.files[str(path)] = kind = options.kind or kind_of(path, options.columns, options.article_columns)
        files[kind].append(path)

    stories = Stories(store.log)
    stories.catch_up()
    if files["articles"]:
        names, zone, order = options.article_columns, options.zone, options.date_order
        articles = read_articles(files["articles"], columns=names, zone=zone, date_order=order, progress=progress)
        result.articles += len(articles)
        stories.stage(_from_file(stories, article) for article in articles)
    for path in files["feed"]:
        _stage_listing(stories, _read_listing(path, options.zone), result)
    log = _read_log(files["log"], options, stories, progress) if files["log"] else None
    frame = None if log is None else _fit_to_store(log.frame, locator or Locator(), stories)

    result.new_articles = stories.commit(AUTHOR)
    if log is not None and frame is not None:
        result.left_out.update(log.left_out)
        for batch in _batches(frame, log.fingerprints):
            began = time.monotonic()
            result.new_reads += store.log.append(batch)[1]
            result.reads += len(batch.traffic)
            progress("Storing reads", result.reads, len(frame))
            # SQLite's writers do not queue. A server that waits for the lock needs gaps in which to find it free.
            time.sleep((time.monotonic() - began) / 2)
    return result


def _from_file(stories: Stories, article: Article) -> Published:
    """What a file of articles has no column for stays as the API, a feed or a page gave it."""
    if article.url and not is_address(article.url):
        raise InputError(f'the address of article "{article.id}" is {article.url!r:.60}; give an http or https address')
    before = stories.find(article.id)
    if before is None and (same := stories.find(article.url)) and is_address(same.id):
        before = same
    if article.url is None and link(article.id):
        article = replace(article, url=(before and before.url) or article.id)
    if before is None:
        return Published(article)
    given = {each.name: getattr(article, each.name) for each in fields(article) if each.name != "id"}
    id = before.id if is_address(article.id) else article.id
    return Published(replace(before, id=id, **{name: value for name, value in given.items() if value}))


def _read_listing(path: Path, zone: str) -> Listing:
    local = check_zone(zone)
    with path.open("rb") as file:
        content = file.read(LARGEST_SITEMAP + 1)
    try:
        listing = parse_listing(content, zone=local)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if listing.children:
        raise InputError(f"{path} is an index of sitemaps; import those, or give its address to `serve --feed`")
    if not listing.entries:
        raise InputError(f"{path} lists no story with a whole http or https link; check the file, or leave it out")
    return listing


def _stage_listing(stories: Stories, listing: Listing, result: Imported) -> None:
    result.left_out.update(listing.left_out)
    if listing.is_sitemap:
        # With no title a story is not recommended, but its reads are known to be of a story, and its age is known.
        stories.stage(from_sitemap(stories, entry) for entry in listing.entries)
        result.articles += len(listing.entries)
    else:
        titled = [entry for entry in listing.entries if entry.title or entry.summary]
        if untitled := len(listing.entries) - len(titled):
            result.left_out["no title"] += untitled
        site = site_of(re.split("[/?#]", listing.entries[0].url)[2])
        stories.stage(stories.from_feed(titled, site, stories.listed(titled)))
        result.articles += len(titled)


def _read_log(paths: list[Path], options: ImportOptions, stories: Stories, progress: Progress) -> ClickLog:
    return read_clicks(
        paths,
        columns=options.columns,
        context=options.context,
        event=options.event,
        zone=options.zone,
        date_order=options.date_order,
        known=stories.directory,
        lasting=True,
        workers=options.workers,
        progress=progress,
    )


def _fit_to_store(frame: pl.DataFrame, locator: Locator, stories: Stories) -> pl.DataFrame:
    """Without secrets, network addresses or exact positions."""
    addresses = frame["article"].filter(frame["article"].str.contains(ADDRESS)).unique()
    clean = {name: tidy(name, secrets=True) for name in addresses if name not in stories.articles}
    if clean:
        frame = frame.with_columns(pl.col("article").replace(clean))
    frame = frame.with_columns(place=_towns(frame, locator), latitude=None, longitude=None)
    labels = ["place", *(name for name in frame.columns if name not in READ_COLUMNS)]
    for name in labels:
        values = frame[name].drop_nulls().unique()
        private = values.filter(values.str.contains(rf"{NETWORK_ADDRESS}|{_POSITION}|^-?\d{{1,3}}[.,]\d{{3,}}$"))
        if len(private):
            frame = frame.with_columns(frame[name].set(frame[name].is_in(private.implode()).fill_null(False), None))
    return frame.drop(name for name in labels[1:] if not frame[name].count())


def _towns(frame: pl.DataFrame, locator: Locator) -> pl.Series:
    written = pl.col("place").str.extract_groups(_POSITION).struct
    north, east = (written[n].cast(pl.Float64, strict=False) for n in range(2))
    is_named = pl.col("place").is_not_null() & north.is_null()
    # A tenth of a kilometre is near enough to choose a town or a neighbourhood, and far fewer points are looked up.
    points = frame.select(
        north=pl.when(~is_named).then(north.fill_null(pl.col("latitude"))).round(3),
        east=pl.when(~is_named).then(east.fill_null(pl.col("longitude"))).round(3),
    )
    distinct = points.drop_nulls().unique().filter(pl.col("north").abs() <= 90, pl.col("east").abs() <= 180)
    if distinct.is_empty():
        return frame["place"]
    towns = pl.Series("town", [(town := locator.resolve(at)) and town.id for at in distinct.iter_rows()], pl.String)
    found = points.join(distinct.with_columns(towns), ["north", "east"], "left", maintain_order="left")["town"]
    return frame.select(pl.when(is_named).then("place").otherwise(found)).to_series()


def _batches(frame: pl.DataFrame, fingerprints: pl.Series) -> Iterator[Batch]:
    for start in range(0, len(frame), _AT_ONCE):
        batch, numbers = Batch(), fingerprints.slice(start, _AT_ONCE).to_list()
        for read, number in zip(as_reads(frame.slice(start, _AT_ONCE), blanks=False), numbers, strict=True):
            batch.add(WasRead(read, imported=True), number)
        yield batch
