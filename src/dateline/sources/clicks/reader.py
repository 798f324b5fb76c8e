"""Reading a click log.

Workers read the files and do all that a row needs by itself. What depends on the whole log is done where it is joined.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from dateline.core.columns import plain
from dateline.core.progress import Progress, silent
from dateline.core.workers import HERE, Workers
from dateline.errors import InputError
from dateline.records import LONGEST_LABEL, MOST_CONTEXT_LABELS
from dateline.sources.clicks.log import TRAIL, ClickLog
from dateline.sources.clicks.referrers import referrer_labels, shortened
from dateline.sources.clicks.towns import qualified_places
from dateline.sources.clicks.visits import (
    FINGERPRINT,
    PLACEHOLDERS,
    fingerprints,
    repeats,
    visit_starts,
    with_sessions,
    without_network_addresses,
    without_zero_ids,
)
from dateline.sources.identity import Directory
from dateline.sources.tables.access_logs import BROWSER, CLIENT, FIELDS, HOST, LEFT_OUT, crawlers
from dateline.sources.tables.formats import LINE
from dateline.sources.tables.reader import (
    FILE,
    FRAME,
    Layout,
    Paths,
    Table,
    check_rows,
    find_files,
    one_spelling,
    read_table,
)
from dateline.sources.tables.times import DateOrder, parse_times
from dateline.sources.tables.trackers import FLATTENED
from dateline.sources.urls import host, one_name, other_pages, without_tracking

LAYOUT = Layout(
    names={
        "time": "timestamp click_timestamp event_timestamp derived_tstamp collector_tstamp datetime time event_time "
        "click_time read_time view_time server_time time_utc timestamp_utc timestamp_ms ts tstamp read_at viewed_at "
        "clicked_at created_at date",
        "date": "date event_date day",
        "article": "article article_id click_article_id item_id item story_id story content_id news_id post_id page_id "
        "canonical_url page_url page_location url page_path page_urlpath path page",
        "session": "session session_id domain_sessionid ga_session_id visit_id id_visit visit session_key sid",
        "reader": "reader reader_id visitor_id visitor id_visitor user_pseudo_id domain_userid anonymous_id client_id "
        "cookie_id user_id user uid contexts_dev_amp_snowplow_amp_id_1 network_userid",
        "event": "event_name event event_type",
        "section": "section section_name section_id category category_name category_id",
        "place": "place town city geo_city client_city location region geo_region_name geo_region click_region",
        "region": "region geo_region_name geo_region region_name state province client_region_code region_code",
        "country": "country geo_country country_code country_name client_country",
        "previous": "previous previous_article",
        "via": "via",
        "latitude": "latitude lat geo_latitude",
        "longitude": "longitude lon lng geo_longitude",
        "device": "device device_type device_category device_group click_device_group dvce_type context_device",
        "referrer": "referrer referer referrer_type click_referrer_type page_referrer refr_urlhost refr_medium "
        "context_referrer",
        "agent": "user_agent http_user_agent",
        "purpose": "sec_purpose http_sec_purpose http_purpose",
        "status": "status_code http_status response_status status",
        "method": "http_method request_method method",
    },
    required=[["time"], ["article"], ["session", "reader"]],
    flag="--column",
    also=FLATTENED | FIELDS,
    blanks={"session": PLACEHOLDERS, "reader": PLACEHOLDERS},
)

EARLIEST = datetime(1981, 1, 1, tzinfo=UTC)
"""A clock that was never set starts in 1970 or 1980."""

_EVENTS = ({"pageview", "page", "screenview", "articleview"}, {"view", "read", "articleread"}, {"click"})
_CLOCK_ERROR = timedelta(minutes=10)
_BYTES_AT_ONCE = 2**21
_WRITTEN_TIME = "#time"


def read_clicks(
    paths: Paths | pl.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    context: Sequence[str] = (),
    event: str | None = None,
    zone: str = "UTC",
    date_order: DateOrder | None = None,
    known: Directory | None = None,
    lasting: bool = False,
    progress: Progress = silent,
    workers: Workers = HERE,
) -> ClickLog:
    """Read a log from files, folders or a frame.

    `columns` maps a role of `LAYOUT` to the name of its column, where that is not a usual one. `context` names more
    columns to keep as labels. `event` names the event that is a read, where the log holds several kinds.
    An address in `known` is always a story, and gives way to its id. `lasting` suits reads that will be stored.
    """
    extra = {f"context:{name}": name for name in context}
    if len(extra) > MOST_CONTEXT_LABELS - 2:
        raise InputError(f"give at most {MOST_CONTEXT_LABELS - 2} context columns")
    layout = replace(LAYOUT, names={**LAYOUT.names, **extra})
    labels = ["device", "referrer", *extra]
    reading = _Reading(layout, {**(columns or {}), **extra}, labels, event, zone, date_order, lasting)
    if isinstance(paths, pl.DataFrame):
        files, parts = [FRAME], iter([_read(reading, (0, paths))])
    else:
        files = find_files(paths)
        # A worker has its own current folder.
        parts = workers.map(partial(_read, reading), _batches(files if workers is HERE else map(Path.absolute, files)))
    rows, left_out = _joined(parts, files, event, progress)
    rows = rows.with_columns(_times(Table(rows, files), zone, date_order)).drop("event", _WRITTEN_TIME, LINE)
    known = known or Directory()
    rows = without_zero_ids(rows.with_columns(referrer_labels(rows, known)).drop(HOST))
    rows = rows.with_columns(one_spelling(rows[name]) for name in ("section", "place", *labels))
    rows = left_out.where(rows, "no article", pl.col("article").is_null())
    rows = left_out.where(rows, "no time", pl.col("time").is_null())
    if lasting:
        is_ahead = pl.col("time") > datetime.now(UTC) + _CLOCK_ERROR
        rows = left_out.where(rows, "dated in the future (check --zone)", is_ahead)
    rows = left_out.where(rows, "impossible time", _impossible(pl.col("time")))
    rows = left_out.each(rows, other_pages(rows["article"], known))
    if not rows["time"].is_sorted():
        rows = rows.sort("time", maintain_order=True)
    rows = with_sessions(rows, workers, lasting=lasting).drop(CLIENT, BROWSER, FILE)
    rows = rows.with_columns(one_name([rows[name] for name in ("article", "previous") if name in rows], known))
    rows = left_out.each(rows, repeats(rows))
    if rows.is_empty():
        reasons = "".join(f"; {count:,} left out: {reason}" for reason, count in left_out.items())
        raise InputError(f"{files[0]} holds no reads{reasons}; check the export and its columns")
    return ClickLog(rows.drop(FINGERPRINT).rechunk(), dict(left_out), rows[FINGERPRINT] if lasting else pl.Series())


class _Reading(NamedTuple):
    """How a log is to be read."""

    layout: Layout
    columns: Mapping[str, str]
    labels: list[str]
    event: str | None
    zone: str
    date_order: DateOrder | None
    lasting: bool


class _LeftOut(Counter[str]):
    """Drops rows, and counts them by reason. It uses up the frame that it is given, so that no log is held twice."""

    def where(self, rows: pl.DataFrame, reason: str, unwanted: pl.Expr) -> pl.DataFrame:
        mask = rows.select(unwanted.fill_null(False)).to_series()
        return self._without(rows, mask, {reason: int(mask.sum())})

    def each(self, rows: pl.DataFrame, reasons: pl.Series) -> pl.DataFrame:
        counts = reasons.drop_nulls().value_counts().sort(reasons.name)
        return self._without(rows, reasons.is_not_null(), dict(counts.iter_rows()))

    def _without(self, rows: pl.DataFrame, mask: pl.Series, counts: Mapping[str, int]) -> pl.DataFrame:
        if not mask.any():
            return rows
        self.update(counts)
        return pl.DataFrame([rows.drop_in_place(name).filter(~mask).rechunk() for name in rows.columns])


class _Part(NamedTuple):
    """Some files of a log, and the kinds of event that they held."""

    rows: pl.DataFrame
    files: int
    events: list[str | None]
    left_out: _LeftOut

    def __reduce__(self) -> tuple[Any, ...]:
        """Polars would send 16 bytes or more for each cell of text, even a blank. Most cells repeat others."""
        rows = self.rows.with_columns(pl.lit(None).alias(column.name) for column in self.rows if not column.count())
        texts = {text.name: text.drop_nulls().unique() for text in rows.select(pl.col(pl.String))}
        numbers = (rows[name].cast(pl.Enum(each)).to_physical() for name, each in texts.items())
        return _received, (rows.with_columns(numbers), texts, self.rows.schema, *self[1:])


def _received(rows: pl.DataFrame, texts: Mapping[str, pl.Series], schema: pl.Schema, *rest: Any) -> _Part:
    return _Part(rows.with_columns(each.gather(rows[name]) for name, each in texts.items()).cast(schema), *rest)


def _batches(files: Iterable[Path]) -> Iterator[tuple[int, list[Path]]]:
    """Small files go together. Each batch comes after the number of its first file."""
    first, batch, size = 0, list[Path](), 0
    for number, path in enumerate(files):
        if size > _BYTES_AT_ONCE:
            yield first, batch
            first, batch, size = number, [], 0
        batch.append(path)
        size += path.stat().st_size
    yield first, batch


def _read(reading: _Reading, batch: tuple[int, list[Path] | pl.DataFrame]) -> _Part:
    first, source = batch
    table = read_table(source, reading.layout, reading.columns)
    rows, files, left_out = table.rows, table.files, _LeftOut()
    del table  # so that each column is freed as it is filtered
    of_access_logs = {BROWSER: pl.Categorical(), HOST: pl.Categorical(), CLIENT: pl.String(), LEFT_OUT: pl.String()}
    rows = rows.with_columns(pl.lit(None, kind).alias(n) for n, kind in of_access_logs.items() if n not in rows)
    rows = left_out.each(rows, rows[LEFT_OUT])
    events = rows["event"].unique(maintain_order=True).to_list()
    rows = _without_other_events(rows, _read_events(events, reading.event), left_out)
    rows = left_out.where(rows, "prefetch", pl.col("purpose").str.contains("(?i)prefetch|prerender"))
    rows = left_out.where(rows, "crawler", pl.lit(crawlers(rows["agent"])))
    rows = left_out.where(rows, "error", pl.col("status").str.contains(r"^[45]\d\d$"))
    rows = left_out.where(rows, "redirect", pl.col("status").str.contains(r"^30[1-378]$"))
    rows = left_out.where(rows, "not a page view", pl.col("method").is_in(["HEAD", "OPTIONS"]))
    rows = without_network_addresses(_typed(Table(rows, files), reading))
    lengths = pl.col(pl.String).exclude("event", _WRITTEN_TIME).str.len_chars()
    rows = left_out.where(rows, "overlong label", pl.any_horizontal(lengths > LONGEST_LABEL))
    rows = rows.with_columns(pl.col(FILE) + first, pl.lit(None, pl.Int64).alias(FINGERPRINT))
    # The fingerprints that the rest of the log cannot change. Unless they are to last, only those that name a visit.
    wanted = rows["time"].is_not_null() & (rows["session"].is_not_null() | rows["reader"].is_not_null())
    if not reading.lasting:
        wanted &= rows["session"].is_null()
        if wanted.any():
            wanted &= visit_starts(rows) == pl.int_range(len(rows), eager=True)
    return _Part(rows.with_columns(fingerprints(rows, wanted, HERE)), len(files), events, left_out)


def _joined(
    parts: Iterable[_Part], files: list[Path], event: str | None, progress: Progress
) -> tuple[pl.DataFrame, _LeftOut]:
    frames, events, left_out, done, count = list[pl.DataFrame](), dict[str | None, None](), _LeftOut(), 0, 0
    progress("Reading files", 0, len(files))
    for part in parts:
        frames.append(part.rows)
        events |= dict.fromkeys(part.events)
        left_out.update(part.left_out)
        done, count = done + part.files, count + len(part.rows)
        check_rows(count + left_out.total(), files[done - 1])
        progress("Reading files", done, len(files))
    reads = _read_events(events, event)
    if not reads and (event or (events and None not in events)):
        found = f"its events are {', '.join(repr(kind) for kind in events if kind) or 'not named':.300}"
        raise InputError(f"{files[0]} has no {event or 'page view'!r} event; name one with --event; {found}")
    return _without_other_events(pl.concat(frames, how="diagonal"), reads, left_out), left_out


def _read_events(events: Collection[str | None], event: str | None) -> list[str]:
    """Where a log has page views, its clicks are on links and buttons, so only the best kind of event counts."""
    for wanted in [{plain(event)}] if event else _EVENTS:
        if reads := [kind for kind in events if kind and plain(kind) in wanted]:
            return reads
    return []


def _without_other_events(rows: pl.DataFrame, reads: list[str], left_out: _LeftOut) -> pl.DataFrame:
    return left_out.where(rows, "not a page view", pl.col("event").is_not_null() & ~pl.col("event").is_in(reads))


def _typed(table: Table, reading: _Reading) -> pl.DataFrame:
    """A time stays as it is written if the rest of the log must show how to read it, or if an error may quote it."""
    table.refuse_rounded("article", "session", "reader")
    rows, text = table.rows, pl.col("time")
    if rows["date"].count():
        clock = text.str.contains(r"^\d\d?:\d\d")
        rows = rows.with_columns(
            time=pl.when(clock).then(pl.col("date").str.strip_suffix(" 00:00:00") + " " + text).otherwise(text)
        )
    clear = rows if reading.date_order else rows.with_columns(pl.when(text.str.contains(r"^\d{4}")).then(text))
    time = pl.lit(parse_times(replace(table, rows=clear), "time", zone=reading.zone, date_order=reading.date_order))
    is_settled = ~_impossible(time) & ~_midnight(time, reading.zone)
    north, east = (
        pl.col(role).str.normalize("NFKC").str.replace_many({",": ".", "−": "-"}).cast(pl.Float64, strict=False)
        for role in ("latitude", "longitude")
    )
    # Trackers write 0, 0 for a reader whom they could not place.
    located = (north.abs() <= 90) & (east.abs() <= 180) & ((north != 0) | (east != 0))
    return rows.select(
        pl.when(is_settled).then(time),
        "session",
        without_tracking(rows["article"]),
        "section",
        qualified_places(rows),
        pl.when(located).then(north),
        pl.when(located).then(east),
        "reader",
        *(shortened(rows) if name == "referrer" else host(rows[name]) for name in reading.labels),
        *(without_tracking(rows[name]) for name in TRAIL if rows[name].count()),
        pl.when(is_settled).then(None).otherwise(text).alias(_WRITTEN_TIME),
        "event",
        CLIENT,
        BROWSER,
        HOST,
        FILE,
        LINE,
    )


def _times(log: Table, zone: str, date_order: DateOrder | None) -> pl.Series:
    """The whole log's times, with those that were left as written."""
    settled, is_written = log.rows["time"], log.rows[_WRITTEN_TIME].is_not_null()
    if not is_written.any():
        return settled
    table = replace(log, rows=log.rows.select(FILE, LINE, time=_WRITTEN_TIME).filter(is_written))
    time = parse_times(table, "time", zone=zone, date_order=date_order)
    if (impossible := pl.select(_impossible(pl.lit(time))).to_series()).sum() > len(settled) / 2:
        table.refuse(impossible, "time", "is before 1981 or in the future, like most times here; check the time column")
    if len(settled) > 1 and not settled.count() and pl.select(_midnight(pl.lit(time), zone).all()).item():
        table.refuse(time.is_not_null(), "time", "has no time of day to put reads in order; give full times")
    return settled.scatter(is_written.arg_true(), time)


def _midnight(time: pl.Expr, zone: str) -> pl.Expr:
    return time.dt.convert_time_zone(zone).dt.time().cast(int) == 0


def _impossible(time: pl.Expr) -> pl.Expr:
    return ~time.is_between(EARLIEST, datetime.now(UTC) + timedelta(days=1))
