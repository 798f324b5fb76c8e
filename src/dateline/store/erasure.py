"""The only two ways in which traffic leaves the log: erasure and retention."""

import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from dateline.store import tables, traffic_index
from dateline.store.checkpoints import Checkpoints
from dateline.store.events import KINDS, Forgotten, WasRead, digest
from dateline.store.log import Batch, stamp_at
from dateline.store.site_store import Store
from dateline.store.tables import micros, outcomes, traffic

_AT_ONCE = 2_000
_COMMITS_KEPT = timedelta(days=30)
"""A checkpoint that is older than this is built again."""


def erase(store: Store, *, sessions: Iterable[str] = (), readers: Iterable[str] = ()) -> int:
    """Delete the rows of some sessions and readers, and of those readers' sessions. Returns how many there were."""
    visits, people, searched = set(map(digest, sessions)), set(map(digest, readers)), store.log.head().traffic
    # The whole table is searched before the write begins, and only what has come since is searched within it.
    with store.database.reading() as connection:
        positions = _rows_of(connection, visits, people, after=0)
    with store.database.writing() as connection:
        connection.execute(sa.select(tables.head).with_for_update())
        positions |= _rows_of(connection, visits, people, after=searched)
        _delete(connection, sorted(positions))
        _unlink(connection, outcomes.c.session.in_(_listed(visits)))
        head, _ = store.log.append_within(connection, Batch().add(Forgotten(tuple(visits), tuple(people), True)))
        connection.execute(sa.update(tables.head).values(erasure=head.traffic))
        connection.execute(sa.delete(tables.snapshot_parts))
    Checkpoints(store).sweep()
    store.database.scrub()
    return len(positions)


def expire(store: Store, before: datetime) -> int:
    """Delete the traffic from before a time, and have every follower drop it too. Returns how many rows there were."""
    old = traffic.c.time < micros(before)
    with store.database.reading() as connection:
        last = connection.scalar(sa.select(sa.func.max(traffic.c.position)).where(old))
    # Before the rows go, or a failure in between would leave nothing to say that followers hold expired reads.
    if last:
        store.log.append(Batch().add(Forgotten((), (), False, before)))
    old &= traffic.c.position <= (last or 0)
    deleted = after = 0
    while True:
        page = sa.select(traffic.c.position).where(old, traffic.c.position > after).order_by("position")
        with store.database.reading() as connection:
            positions = list(connection.scalars(page.limit(_AT_ONCE)))
        if not positions:
            break
        with store.database.writing() as connection:
            connection.execute(sa.select(tables.head).with_for_update())
            _delete(connection, positions)
        deleted, after = deleted + len(positions), positions[-1]
    with store.database.writing() as connection:
        connection.execute(sa.select(tables.head).with_for_update())
        _unlink(connection, outcomes.c.time < micros(before))
        if deleted:
            traffic_index.trim(connection)
        stamp, latest = tables.commits.c.stamp, sa.select(tables.head.c.stamp).scalar_subquery()
        long_ago = stamp_at(datetime.now(UTC) - _COMMITS_KEPT)
        connection.execute(sa.delete(tables.commits).where(stamp < long_ago, stamp != latest))
    store.database.scrub()
    return deleted


def erase_again(connection: sa.Connection, erasure: Forgotten) -> None:
    """Do to an earlier copy of the log what an erasure did to the original."""
    _delete(connection, sorted(_rows_of(connection, set(erasure.sessions), set(erasure.readers), after=0)))


def _listed(numbers: set[int]) -> sa.BindParameter[list[int]]:
    """Written into the statement, since a database takes only so many parameters."""
    return sa.bindparam(None, sorted(numbers), sa.BigInteger, expanding=True, literal_execute=True)  # type: ignore[arg-type]


def _rows_of(connection: sa.Connection, sessions: set[int], readers: set[int], after: int) -> set[int]:
    """Positions. The readers' sessions are added to `sessions`."""
    later, theirs = traffic.c.position > after, traffic.c.reader.in_(_listed(readers))
    if readers:
        sessions.update(filter(None, connection.scalars(sa.select(traffic.c.session).where(later, theirs))))
    query = sa.select(traffic.c.position).where(later, theirs | traffic.c.session.in_(_listed(sessions)))
    return set(connection.scalars(query))


def _delete(connection: sa.Connection, positions: Sequence[int]) -> None:
    for start in range(0, len(positions), _AT_ONCE):
        delete = sa.delete(traffic).where(traffic.c.position.in_(positions[start : start + _AT_ONCE]))
        reads = connection.execute(delete.where(traffic.c.kind == KINDS[WasRead])).rowcount
        connection.execute(delete)
        connection.execute(sa.update(tables.head).values(reads=tables.head.c.reads - reads))


def _unlink(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    """Keep these sessions' parts in an experiment's totals, with nothing to tell whose they were."""
    linked = connection.execute(
        sa.select(outcomes.c.experiment, outcomes.c.session).where(which, outcomes.c.session >= 0)
    )
    if rows := [{"of": experiment, "old": session, "new": -1 - secrets.randbits(62)} for experiment, session in linked]:
        each = (outcomes.c.experiment == sa.bindparam("of")) & (outcomes.c.session == sa.bindparam("old"))
        connection.execute(sa.update(outcomes).where(each).values(session=sa.bindparam("new")), rows)
