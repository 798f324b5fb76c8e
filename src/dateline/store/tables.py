"""The tables, as of the latest migration. Times are microseconds since 1970, since SQLite drops time zones."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# SQLite orders its rows by a key only if that is called INTEGER.
_POSITION = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

head = Table(
    "head",
    metadata,
    Column("identity", Text, primary_key=True),
    Column("editorial", BigInteger, nullable=False),
    Column("traffic", BigInteger, nullable=False),
    Column("erasure", BigInteger, nullable=False),
    Column("reads", BigInteger, nullable=False),
    Column("stamp", BigInteger, nullable=False, server_default="0"),
)
"""One row. Every write locks it first and takes its positions from it, so positions follow the order of commits."""

commits = Table("commits", metadata, Column("stamp", _POSITION, primary_key=True, autoincrement=False))
"""The stamps that the head has had. A follower that misses its own here knows that the log has gone back."""

purged = Table("purged", metadata, Column("name", _POSITION, primary_key=True, autoincrement=False))
"""Digests of the ids, addresses and texts of purged stories."""

editorial = Table(
    "editorial",
    metadata,
    Column("position", _POSITION, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("author", Text, nullable=False),
    Column("body", Text, nullable=False),
    Index("editorial_by_kind", "kind", "position"),
)

traffic = Table(
    "traffic",
    metadata,
    Column("position", _POSITION, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("session", BigInteger),
    Column("reader", BigInteger),
    Column("fingerprint", BigInteger),
    Column("body", Text, nullable=False),
)

traffic_index = Table(
    "traffic_index",
    metadata,
    Column("name", BigInteger, primary_key=True),
    Column("block", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)
"""The digest of each story's id that a block of the traffic holds."""

counts = Table(
    "counts",
    metadata,
    Column("hour", BigInteger, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
)

outcomes = Table(
    "outcomes",
    metadata,
    Column("experiment", Text, primary_key=True),
    Column("session", BigInteger, primary_key=True),
    Column("arm", Integer, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("seen", Integer, nullable=False),
    Column("clicks", Integer, nullable=False),
    Column("reads", Integer, nullable=False),
    Column("seconds", Integer, nullable=False, server_default="0"),
    Column("goals", Integer, nullable=False, server_default="0"),
    Column("is_view", Integer, nullable=False, server_default="0"),
)
"""A session's or a page view's part in an experiment.

Erasure and retention put a random negative number in place of the session.
"""

notes = Table(
    "notes",
    metadata,
    Column("name", Text, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("body", Text, nullable=False),
)

page_checks = Table(
    "page_checks",
    metadata,
    Column("key", _POSITION, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("checked", Double, nullable=False),
    Column("due", Double),
    Column("shown", BigInteger, nullable=False),
    Column("last_look", Text, nullable=False),
    Index("page_checks_by_due", "due"),
)
"""A row for each story whose page is wanted or has been looked at. `key` is the id's digest. Times are seconds."""

editors = Table(
    "editors",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text),
    Column("stamp", Text, nullable=False),
)

snapshot_parts = Table(
    "snapshot_parts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)


def micros(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1)


def moment(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=microseconds)
