"""Which blocks of the traffic name each story. The leader adds a block once it is full, so no request waits for it."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import sqlalchemy as sa

from dateline.store.events import BoxUsed, Traffic, WasEngaged, WasRead, digest
from dateline.store.log import Log
from dateline.store.tables import traffic, traffic_index

BLOCK = 2_000
"""Positions. The first block is number 0, and begins at position 1."""
_AT_ONCE = 10
_DONE = -1
"""No digest is this. Every block that has been indexed has a row for it."""
_NAME, _BLOCK = traffic_index.c.name, traffic_index.c.block
_INDEXED = sa.select(sa.func.coalesce(sa.func.max(_BLOCK) + 1, 0)).where(_NAME == _DONE)


def extend(log: Log) -> bool:
    """Index the next few full blocks. Returns whether there were any."""
    head = log.head()
    with log.database.reading() as connection:
        first = connection.execute(_INDEXED).scalar_one()
        # Retention deletes from the start, and there is no need to go through what it has left empty.
        first = max(first, (connection.scalar(sa.select(sa.func.min(traffic.c.position) - 1)) or 0) // BLOCK)
    rows = []
    for block in range(first, min(first + _AT_ONCE, head.traffic // BLOCK)):
        entries = (entry for entry in log.traffic(block * BLOCK, BLOCK) if entry.position <= (block + 1) * BLOCK)
        names = {name for entry in entries for name in _stories_in(entry.event) if name}
        rows += [{"name": name, "block": block} for name in (_DONE, *map(digest, names))]
    if rows and log.head_after(head.stamp):
        with log.database.writing() as connection:
            connection.execute(log.database.upsert(traffic_index).on_conflict_do_nothing(), rows)
    return bool(rows)


def blocks_naming(log: Log, names: Collection[str]) -> list[tuple[int, Collection[str]]]:
    """Newest first, the blocks that may hold any of these names, each with those that it may hold."""
    by_digest, found = {digest(name): name for name in names}, defaultdict[int, list[str]](list)
    last = (log.head().traffic - 1) // BLOCK
    with log.database.reading() as connection:
        indexed = connection.execute(_INDEXED).scalar_one()
        for name, block in connection.execute(sa.select(_NAME, _BLOCK).where(_NAME.in_(by_digest), indexed > _BLOCK)):
            found[block].append(by_digest[name])
    return [*((block, names) for block in range(last, indexed - 1, -1)), *sorted(found.items(), reverse=True)]


def trim(connection: sa.Connection) -> None:
    """Drop the blocks that come before all the traffic that is left."""
    oldest = sa.select(sa.func.min(traffic.c.position)).scalar_subquery()
    connection.execute(sa.delete(traffic_index).where(oldest > (_BLOCK + 1) * BLOCK))


def _stories_in(event: Traffic) -> Iterable[str | None]:
    """Those that it counts for."""
    match event:
        case WasRead(read=read):
            return read.article, read.previous
        case BoxUsed():
            return event.items
        case WasEngaged():
            return (event.article,)
    return ()
