"""Appending to the log, and following it."""

import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple

import sqlalchemy as sa

from dateline.errors import StoreError
from dateline.store import tables
from dateline.store.database import Database
from dateline.store.events import (
    KINDS,
    BoxUsed,
    Editorial,
    Forgotten,
    Traffic,
    WasEngaged,
    WasRead,
    decode,
    digest,
    encode,
)
from dateline.store.purged import without_purged
from dateline.store.tables import micros, moment

HOUR = 3_600_000_000
PAGE = 500
_RANDOM_BITS = 10


class LogWentBackError(StoreError):
    """The log has lost commits that a follower had taken in."""

    def __str__(self) -> str:
        return "the database has gone back to an earlier state; send again any takedowns and erasures that it has lost"


class Head(NamedTuple):
    """How far the log has got."""

    identity: str
    """Differs between stores, and after a restore or a purge. No checkpoint of another fits."""
    editorial: int
    traffic: int
    erasure: int
    """The position in the traffic of the last erasure."""
    reads: int
    """How many are stored now."""
    stamp: int
    """Names the last commit. Positions cannot, since a log that has gone back uses them again."""


class LogEntry(NamedTuple):
    """A stored event."""

    position: int
    kind: str
    microseconds: int
    body: str
    author: str = ""

    @property
    def time(self) -> datetime:
        return moment(self.microseconds)

    @property
    def event(self) -> Any:
        return decode(self.kind, self.body)


class Outcome(NamedTuple):
    """What to add to a session's part in an experiment, or to a page view's if it `is_view`."""

    experiment: str
    session: int
    arm: int
    seen: int = 0
    clicks: int = 0
    reads: int = 0
    seconds: int = 0
    goals: int = 0
    is_view: int = 0


TrafficRow = tuple[str, int, int | None, int | None, int | None, str]
"""The columns of the table `traffic`, after the position."""


@dataclass(slots=True)
class Batch:
    """What one transaction stores. Events are encoded as they are added, so that the transaction stays short."""

    editorial: list[dict[str, Any]] = field(default_factory=list)
    traffic: list[TrafficRow] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    """What to add to this hour's counts. Stored reads are counted without being named here."""
    outcomes: list[Outcome] = field(default_factory=list)

    def edit(self, events: Iterable[Editorial], author: str) -> "Batch":
        """Add editorial events. `author` is their source: "API", "feed", "page", "import" or "newsroom"."""
        now = micros(datetime.now(UTC))
        self.editorial += [{"kind": KINDS[type(e)], "time": now, "author": author, "body": encode(e)} for e in events]
        return self

    def add(self, event: Traffic) -> "Batch":
        """Add traffic."""
        match event:
            case WasRead(read=read):
                time, session, reader = read.time, read.session, read.reader
            case BoxUsed() | WasEngaged():
                time, session, reader = event.time, event.session, None
            case Forgotten():
                time, session, reader = datetime.now(UTC), None, None
        visit, person = digest(session) if session else None, digest(reader) if reader else None
        self.traffic.append((KINDS[type(event)], micros(time), visit, person, None, encode(event)))
        return self

    def extend(self, other: "Batch") -> None:
        """Take on another batch, so that one commit serves both."""
        self.editorial += other.editorial
        self.traffic += other.traffic
        for name, count in other.counts.items():
            if count:
                self.counts[name] += count
        self.outcomes += other.outcomes


class Log:
    """Two lanes, each in the order of its commits. A follower takes editorial events first, so that a takedown never
    waits behind a large import."""

    def __init__(self, database: Database) -> None:
        self.database = database
        count, outcome = database.upsert(tables.counts), database.upsert(tables.outcomes)
        self._count = count.on_conflict_do_update(
            index_elements=["hour", "name"], set_={"value": tables.counts.c.value + count.excluded.value}
        )
        added = "seen", "clicks", "reads", "seconds", "goals"
        sums = {name: tables.outcomes.c[name] + outcome.excluded[name] for name in added}
        self._outcome = outcome.on_conflict_do_update(index_elements=["experiment", "session"], set_=sums)

    def head(self) -> Head:
        with self.database.reading() as connection:
            return Head(*connection.execute(_HEAD).one())

    def head_after(self, stamp: int) -> Head | None:
        """The head, or None if the log has lost a commit, as when a standby that lagged is promoted. 0 is no commit."""
        with self.database.reading() as connection:
            row = connection.execute(_HEAD_AFTER if stamp else _HEAD, {"seen": stamp}).first()
        return Head(*row) if row else None

    def append(self, batch: Batch) -> tuple[Head, int]:
        """Commit a batch. Returns the new head, and how many rows of traffic it had."""
        with self.database.writing() as connection:
            return self.append_within(connection, batch)

    def append_within(self, connection: sa.Connection, batch: Batch) -> tuple[Head, int]:
        """`append`, as part of a transaction."""
        head, now = self.lock(connection), micros(datetime.now(UTC))
        editorial, fresh, read = without_purged(connection, batch.editorial), batch.traffic, KINDS[WasRead]
        hours = Counter([row[1] // HOUR for row in fresh if row[0] == read])
        counts = Counter({(hour, "reads"): count for hour, count in hours.items()})
        new = head._replace(
            editorial=head.editorial + len(batch.editorial),
            traffic=head.traffic + len(fresh),
            reads=head.reads + counts.total(),
            stamp=_new_stamp(head.stamp) if batch.editorial or fresh else head.stamp,
        )
        counts.update({(now // HOUR, name): value for name, value in batch.counts.items()})
        for statement, rows in (
            (_EDIT, [row | {"position": n} for n, row in enumerate(editorial, head.editorial + 1)]),
            (self._count, [{"hour": hour, "name": name, "value": value} for (hour, name), value in counts.items()]),
            (self._outcome, [outcome._asdict() | {"time": now} for outcome in batch.outcomes]),
            (_COMMIT, [{"stamp": new.stamp}] * (new.stamp != head.stamp)),
            (_MOVE_HEAD, [new._asdict()]),
        ):
            if rows:
                connection.execute(statement, rows)
        if fresh:
            self._insert(connection, [(n, *row) for n, row in enumerate(fresh, head.traffic + 1)])
        return new, len(fresh)

    def _insert(self, connection: sa.Connection, rows: list[tuple[Any, ...]]) -> None:
        """Straight to the driver, since SQLAlchemy would take longer over a row than the database does."""
        if self.database.is_shared:
            connection.exec_driver_sql(_ADD_ARRAYS, tuple(map(list, zip(*rows, strict=True))))
        else:
            connection.exec_driver_sql(_ADD_ROWS, rows)

    def lock(self, connection: sa.Connection) -> Head:
        """The head, which no one else can move until the transaction ends."""
        return Head(*connection.execute(_LOCKED_HEAD).one())

    def last_publications(self, connection: sa.Connection, after: int) -> Iterator[LogEntry]:
        """Those past a position. None can follow them until the transaction ends."""
        connection.execute(_LOCKED_HEAD)
        return (LogEntry(*row) for row in connection.execute(_PUBLICATIONS, {"after": after, "most": 2**62}))

    def last_edits(self, connection: sa.Connection, after: int) -> Iterator[LogEntry]:
        """As `last_publications`, for every kind of editorial event."""
        connection.execute(_LOCKED_HEAD)
        return (LogEntry(*row) for row in connection.execute(_EDITORIAL, {"after": after, "most": 2**62}))

    def editorial(self, after: int = 0, most: int = PAGE) -> list[LogEntry]:
        """The next editorial entries."""
        return self._entries(_EDITORIAL, after=after, most=most)

    def traffic(self, after: int = 0, most: int = PAGE) -> list[LogEntry]:
        """The next entries of traffic."""
        return self._entries(_TRAFFIC, after=after, most=most)

    def all_editorial(self, after: int = 0, until: float = float("inf")) -> Iterator[LogEntry]:
        """Up to the position `until`, a page at a time."""
        while after < until and (page := self.editorial(after)):
            yield from (entry for entry in page if entry.position <= until)
            after = page[-1].position

    def all_traffic(self, after: int = 0, until: float = float("inf")) -> Iterator[LogEntry]:
        """Up to the position `until`, a page at a time."""
        return chain.from_iterable(self.pages_of_traffic(after, until))

    def pages_of_traffic(self, after: int = 0, until: float = float("inf")) -> Iterator[list[LogEntry]]:
        """Up to the position `until`."""
        while after < until and (page := self.traffic(after, 10 * PAGE)):
            yield [entry for entry in page if entry.position <= until]
            after = page[-1].position

    def forgettings(self, after: int, until: int) -> list[LogEntry]:
        """The erasures and expiries between two positions in the traffic."""
        return self._entries(_FORGETTINGS, after=after, until=until, most=2**62)

    def decisions(self, most: int = 100, before: int = 2**62) -> list[LogEntry]:
        """What editors decided, newest first. That a story was published, is gone or has returned is no decision."""
        return self._entries(_DECISIONS, before=before, most=most)

    def changes_of_rules(self, most: int, before: int) -> list[LogEntry]:
        """Newest first."""
        return self._entries(_CHANGES_OF_RULES, before=before, most=most)

    def last_urgent(self) -> int:
        """The position of the last editorial entry that is not a publication, or 0."""
        return next((entry.position for entry in self._entries(_URGENT, before=2**62, most=1)), 0)

    def counts(self, since: datetime) -> list[tuple[datetime, str, int]]:
        """Each hour's counts by name, from the hour that holds `since`."""
        query = sa.select(tables.counts).where(tables.counts.c.hour >= micros(since) // HOUR).order_by("hour")
        with self.database.reading() as connection:
            return [(moment(hour * HOUR), name, value) for hour, name, value in connection.execute(query)]

    def _entries(self, query: sa.Select[*tuple[Any, ...]], **values: int) -> list[LogEntry]:
        with self.database.reading() as connection:
            return [LogEntry(*row) for row in connection.execute(query, values).all()]


def stamp_at(time: datetime) -> int:
    """The least stamp of a commit at this time."""
    return micros(time) << _RANDOM_BITS


def _new_stamp(last: int) -> int:
    return max(stamp_at(datetime.now(UTC)), last + 1) + secrets.randbits(_RANDOM_BITS)


def _page(table: sa.Table) -> sa.Select[*tuple[Any, ...]]:
    columns = (table.c[name] for name in ("position", "kind", "time", "body", "author") if name in table.c)
    return sa.select(*columns).limit(sa.bindparam("most"))


_HEAD = sa.select(tables.head)
_LOCKED_HEAD = _HEAD.with_for_update()
_HEAD_AFTER = _HEAD.where(sa.exists().where(tables.commits.c.stamp == sa.bindparam("seen")))
_COMMIT = sa.insert(tables.commits)
_EDIT, _MOVE_HEAD = sa.insert(tables.editorial), sa.update(tables.head)
_ADD = f"INSERT INTO traffic ({', '.join(tables.traffic.c.keys())})"
_ADD_ROWS = f"{_ADD} VALUES ({', '.join('?' for _ in tables.traffic.c)})"
_ADD_ARRAYS = f"{_ADD} SELECT * FROM unnest({', '.join(f'%s::{column.type}[]' for column in tables.traffic.c)})"
_EDITORIAL, _TRAFFIC = (
    _page(table).where(table.c.position > sa.bindparam("after")).order_by(table.c.position)
    for table in (tables.editorial, tables.traffic)
)
_FORGETTINGS = _TRAFFIC.where(
    tables.traffic.c.kind == KINDS[Forgotten], tables.traffic.c.position <= sa.bindparam("until")
)
_PUBLICATIONS = _EDITORIAL.where(tables.editorial.c.kind == "publication")
_URGENT, _DECISIONS = (
    _page(tables.editorial)
    .where(tables.editorial.c.kind.in_([kind for kind in KINDS.values() if kind not in left_out]))
    .where(tables.editorial.c.position < sa.bindparam("before"))
    .order_by(tables.editorial.c.position.desc())
    for left_out in (["publication"], ["publication", "gone", "return"])
)
_CHANGES_OF_RULES = _DECISIONS.where(tables.editorial.c.kind == "rules")
