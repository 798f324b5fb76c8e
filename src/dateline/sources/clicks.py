"""Click logs: who read which article when."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

import polars as pl

from dateline.errors import InputError
from dateline.progress import Progress, silent
from dateline.records import LONGEST_LABEL, MOST_CONTEXT_LABELS, Read
from dateline.sources.access_logs import BROWSER, CLIENT, LEFT_OUT, crawlers
from dateline.sources.formats import plain
from dateline.sources.identity import Directory
from dateline.sources.tables import FILE, Layout, Paths, Table, one_spelling, read_table
from dateline.sources.times import DateOrder, parse_times
from dateline.sources.trackers import FLATTENED
from dateline.sources.urls import host, one_name, other_pages, without_tracking
from dateline.sources.visits import FINGERPRINT, fingerprints, sessions, without_network_addresses
from dateline.workers import HERE, Workers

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
        "place": "place town city geo_city location region geo_region click_region",
        "latitude": "latitude lat geo_latitude",
        "longitude": "longitude lon lng geo_longitude",
        "device": "device device_type device_category device_group click_device_group dvce_type context_device",
        "referrer": "referrer referer referrer_type click_referrer_type refr_medium page_referrer context_referrer",
        "agent": "user_agent http_user_agent",
        "purpose": "sec_purpose http_sec_purpose http_purpose",
        "status": "status_code http_status response_status",
    },
    required=[["time"], ["article"], ["session", "reader"]],
    flag="--column",
    also=FLATTENED,
)

EARLIEST = datetime(1981, 1, 1, tzinfo=UTC)
"""A clock that was never set starts in 1970 or 1980."""

READ_COLUMNS = ("time", "session", "article", "section", "place", "latitude", "longitude", "reader")
_EVENTS = ({"pageview", "page", "screenview", "articleview"}, {"view", "read", "articleread"}, {"click"})


@dataclass(frozen=True, slots=True)
class ClickLog:
    """Reads in time order, and the count of rows left out for each reason.

    `frame` has `time` (UTC), `session` and `article`, which are never null; `section`, `place`, `latitude`,
    `longitude` and `reader`; and then the context labels, such as `device` and `referrer`. A log that was
    read as `lasting` has a number for each read in `fingerprints`.
    """

    frame: pl.DataFrame
    left_out: Mapping[str, int]
    fingerprints: pl.Series = field(default_factory=pl.Series)

    def __len__(self) -> int:
        return len(self.frame)

    def batches(self, size: int = 1_000, *, readers: bool = True) -> Iterator[list[Read]]:
        """The reads, `size` at a time. Without `readers` they are anonymous."""
        for part in self.frame.iter_slices(size):
            yield as_reads(part, readers=readers)


def as_reads(frame: pl.DataFrame, *, readers: bool = True, blanks: bool = True) -> list[Read]:
    """Rows of a `ClickLog`'s frame as reads. Without `blanks`, a context has only the labels that are given."""
    labels = [name for name in frame.columns if name not in READ_COLUMNS]
    # Polars would give each time a ZoneInfo, which is slower both to make and to use than the built-in UTC.
    rows = frame.select(pl.col("time").dt.epoch("us") / 1e6, *READ_COLUMNS[1:], *labels).iter_rows()
    return [
        Read(
            session,
            article,
            datetime.fromtimestamp(seconds, UTC),
            place if place or north is None else (north, east),
            reader if readers else None,
            dict(zip(labels, context, strict=True))
            if blanks
            else {n: v for n, v in zip(labels, context, strict=True) if v},
        )
        for seconds, session, article, _, place, north, east, reader, *context in rows
    ]


def read_clicks(
    paths: Paths,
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
    """Read a log from files or folders.

    `columns` maps a role of `LAYOUT` to the name of its column, where that is not a usual one. `context` names more
    columns to keep as labels. `event` names the event that is a read, where the log holds several kinds.
    An address in `known` is always a story, and gives way to its id. `lasting` suits reads that will be stored.
    """
    extra = {f"context:{name}": name for name in context}
    if len(extra) > MOST_CONTEXT_LABELS - 2:
        raise InputError(f"give at most {MOST_CONTEXT_LABELS - 2} context columns")
    layout = replace(LAYOUT, names={**LAYOUT.names, **extra})
    table = read_table(paths, layout, {**(columns or {}), **extra}, progress, workers)
    left_out: dict[str, int] = {}

    def leave_out(rows: pl.DataFrame, reason: str, unwanted: pl.Expr) -> pl.DataFrame:
        mask = rows.select(unwanted.fill_null(False)).to_series()
        if mask.any():
            left_out[reason] = left_out.get(reason, 0) + int(mask.sum())
            return rows.filter(~mask)
        return rows

    def leave_out_each(rows: pl.DataFrame, reasons: pl.Series) -> pl.DataFrame:
        for reason, count in reasons.drop_nulls().value_counts().sort(reasons.name).iter_rows():
            left_out[reason] = left_out.get(reason, 0) + count
        return rows.filter(reasons.is_null()) if reasons.count() else rows

    rows = table.rows.with_columns(pl.lit(None, pl.Categorical).alias(n) for n in (BROWSER,) if n not in table.rows)
    rows = rows.with_columns(pl.lit(None, pl.String).alias(n) for n in (CLIENT, LEFT_OUT) if n not in rows)
    table = replace(table, rows=leave_out_each(rows, rows[LEFT_OUT]))
    rows = leave_out(table.rows, "not a page view", _other_events(table, event))
    rows = leave_out(rows, "prefetch", pl.col("purpose").str.contains("(?i)prefetch|prerender"))
    rows = leave_out(rows, "crawler", pl.lit(crawlers(rows["agent"])))
    table = replace(table, rows=leave_out(rows, "error", pl.col("status").str.contains(r"^[45]\d\d$")))
    table.refuse_rounded("article", "session", "reader")
    rows = _typed(table, ["device", "referrer", *extra], zone, date_order)
    first_file = table.files[0]
    del table
    rows = leave_out(rows, "no article", pl.col("article").is_null())
    rows = leave_out(rows, "no time", pl.col("time").is_null())
    rows = leave_out(rows, "impossible time", _impossible(pl.col("time")))
    rows = leave_out(rows, "overlong label", pl.any_horizontal(pl.col(pl.String).str.len_chars() > LONGEST_LABEL))
    known = known or Directory()
    rows = leave_out_each(rows, other_pages(rows["article"], known))
    if not rows["time"].is_sorted():
        rows = rows.sort("time", maintain_order=True)
    rows = without_network_addresses(rows)
    if lasting or rows["session"].has_nulls():
        rows = rows.with_columns(fingerprints(rows, workers))
    rows = rows.with_columns(sessions(rows, workers, lasting=lasting), one_name(rows["article"], known)).drop(
        CLIENT, BROWSER, FILE
    )
    rows = leave_out(rows, "duplicate", ~pl.struct("time", "session", "article").is_first_distinct())
    rows = leave_out(rows, "reload", pl.col("article") == pl.col("article").shift().over("session"))
    if rows.is_empty():
        reasons = "".join(f"; {count:,} left out: {reason}" for reason, count in left_out.items())
        raise InputError(f"{first_file} holds no reads{reasons}; check the export and its columns")
    numbers = rows[FINGERPRINT] if lasting else pl.Series()
    return ClickLog(rows.drop(FINGERPRINT, strict=False).rechunk(), left_out, numbers)


def _other_events(table: Table, event: str | None) -> pl.Expr:
    """Where a log has page views, its clicks are on links and buttons, so only the best kind of event counts."""
    kinds = table.rows["event"].drop_nulls().unique(maintain_order=True).to_list()
    for wanted in [{plain(event)}] if event else _EVENTS:
        if reads := [kind for kind in kinds if plain(kind) in wanted]:
            return ~pl.col("event").is_in(reads)
    if event or (kinds and not table.rows["event"].has_nulls()):
        found = f"its events are {', '.join(map(repr, kinds)) or 'not named':.300}"
        raise InputError(f"{table.files[0]} has no {event or 'page view'!r} event; name one with --event; {found}")
    return pl.col("event").is_not_null()


def _typed(table: Table, labels: list[str], zone: str, date_order: DateOrder | None) -> pl.DataFrame:
    rows = table.rows
    if rows["date"].count():
        clock = pl.col("time").str.contains(r"^\d\d?:\d\d")
        rows = rows.with_columns(time=pl.when(clock).then(pl.col("date") + " " + pl.col("time")).otherwise("time"))
        table = replace(table, rows=rows)
    time = parse_times(table, "time", zone=zone, date_order=date_order)
    if (impossible := time.to_frame().select(_impossible(pl.col("time"))).to_series()).sum() > len(rows) / 2:
        table.refuse(impossible, "time", "is before 1981 or in the future, like most times here; check the time column")
    if len(rows) > 1 and time.count() and (time.dt.convert_time_zone(zone).dt.time().cast(int) == 0).all():
        table.refuse(time.is_not_null(), "time", "has no time of day to put reads in order; give full times")
    north, east = (
        pl.col(role).str.normalize("NFKC").str.replace_many({",": ".", "−": "-"}).cast(pl.Float64, strict=False)
        for role in ("latitude", "longitude")
    )
    # Trackers write 0, 0 for a reader whom they could not place.
    located = (north.abs() <= 90) & (east.abs() <= 180) & ((north != 0) | (east != 0))
    return rows.select(
        time,
        "session",
        without_tracking(rows["article"]),
        one_spelling(rows["section"]),
        one_spelling(rows["place"]),
        pl.when(located).then(north),
        pl.when(located).then(east),
        "reader",
        *(one_spelling(host(rows[name])) for name in labels),
        CLIENT,
        BROWSER,
        FILE,
    )


def _impossible(time: pl.Expr) -> pl.Expr:
    return ~time.is_between(EARLIEST, datetime.now(UTC) + timedelta(days=1))
