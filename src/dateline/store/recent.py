"""The latest traffic, for the newsroom. The table is ordered only by position, so positions bound each search."""

import json
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from dateline.store import traffic_index
from dateline.store.events import KINDS, WasRead
from dateline.store.log import Log, LogEntry
from dateline.store.tables import micros, traffic

MOST_SEARCHED, MOST_FOUND = 1_000_000, 20_000
_AROUND = 5_000
"""How many positions to either side of a block a session's other reads are looked for."""
_ENTRIES = sa.select(traffic.c.position, traffic.c.kind, traffic.c.time, traffic.c.body)
_IS_READ = traffic.c.kind == KINDS[WasRead]


class Found(NamedTuple):
    """Entries in the log's order. Unless `is_whole`, the log may have earlier ones too."""

    entries: list[LogEntry]
    is_whole: bool


def naming(log: Log, names: Collection[str]) -> Found:
    """The events that hold any of these names, and the other reads of the sessions that read them.

    A name may stand in any field, so the caller must look at which.
    """
    blocks, size, found = traffic_index.blocks_naming(log, names), traffic_index.BLOCK, dict[int, LogEntry]()
    is_whole = True
    for done, (block, held) in enumerate(blocks):
        if done * size >= MOST_SEARCHED or len(found) >= MOST_FOUND:
            is_whole = False
            break
        first, last = block * size + 1, (block + 1) * size
        holds = sa.or_(*(traffic.c.body.contains(json.dumps(n, ensure_ascii=False), autoescape=True) for n in held))
        with log.database.reading() as connection:
            query = _ENTRIES.add_columns(traffic.c.session).where(traffic.c.position.between(first, last), holds)
            rows = [*connection.execute(query)]
            if sessions := {row.session for row in rows if row.kind == KINDS[WasRead]} - {None}:
                around = traffic.c.position.between(first - _AROUND, last + _AROUND)
                rows += connection.execute(_ENTRIES.where(around, traffic.c.session.in_(sessions), _IS_READ))
        found |= {row.position: LogEntry(*row[:4]) for row in rows}
    return Found(sorted(found.values()), is_whole)


def reads_since(log: Log, time: datetime, most: int) -> Found:
    """At most so many of the latest reads."""
    recent = traffic.c.position > log.head().traffic - MOST_SEARCHED // 10
    query = _ENTRIES.where(recent, _IS_READ, traffic.c.time >= micros(time)).order_by(traffic.c.position.desc())
    with log.database.reading() as connection:
        entries = [LogEntry(*row) for row in connection.execute(query.limit(most))]
    return Found(entries[::-1], len(entries) < most)
