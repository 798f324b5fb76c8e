"""The latest traffic, for the newsroom. The table is ordered only by position, so positions bound each search."""

import json
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from dateline.store import traffic_index
from dateline.store.events import KINDS, WasRead
from dateline.store.log import Log, LogEntry
from dateline.store.tables import micros, traffic

MOST_SEARCHED, MOST_READS, _LATEST = 5_000_000, 100_000, 100_000
_AROUND = 5_000
"""How many positions to either side of a block a session's other reads are looked for."""
_ENTRIES = sa.select(traffic.c.position, traffic.c.kind, traffic.c.time, traffic.c.body)
_IS_READ = traffic.c.kind == KINDS[WasRead]


class Found(NamedTuple):
    """Entries in the log's order. Unless `is_whole`, the log may have earlier ones too."""

    entries: list[LogEntry]
    is_whole: bool


class Naming:
    """The events that hold any of these names, and the other reads of the sessions that read them.

    A name may stand in any field, so the caller must look at which. Reads come last, and only they are in order.
    """

    def __init__(self, log: Log, names: Collection[str]) -> None:
        self._log, self._names = log, names
        self.is_whole = True
        """Once it has been gone through. If not, the log may have earlier ones too."""

    def __iter__(self) -> Iterator[LogEntry]:
        reads = dict[int, LogEntry]()
        for done, (block, held) in enumerate(traffic_index.blocks_naming(self._log, self._names)):
            if done * traffic_index.BLOCK >= MOST_SEARCHED or len(reads) >= MOST_READS:
                self.is_whole = False
                break
            for entry in self._in_block(block, held):
                if entry.kind == KINDS[WasRead]:
                    reads[entry.position] = entry
                else:
                    yield entry
        yield from sorted(reads.values())

    def _in_block(self, block: int, names: Collection[str]) -> list[LogEntry]:
        first, last = block * traffic_index.BLOCK + 1, (block + 1) * traffic_index.BLOCK
        holds = sa.or_(*(traffic.c.body.contains(json.dumps(n, ensure_ascii=False), autoescape=True) for n in names))
        with self._log.database.reading() as connection:
            query = _ENTRIES.add_columns(traffic.c.session).where(traffic.c.position.between(first, last), holds)
            rows = [*connection.execute(query).all()]
            if sessions := {session for _, kind, _, _, session in rows if kind == KINDS[WasRead]} - {None}:
                around = traffic.c.position.between(first - _AROUND, last + _AROUND)
                rows += connection.execute(_ENTRIES.where(around, traffic.c.session.in_(sessions), _IS_READ)).all()
        return [LogEntry(*row[:4]) for row in rows]


def reads_since(log: Log, time: datetime, most: int) -> Found:
    """At most so many of the latest reads."""
    recent = traffic.c.position > log.head().traffic - _LATEST
    query = _ENTRIES.where(recent, _IS_READ, traffic.c.time >= micros(time)).order_by(traffic.c.position.desc())
    with log.database.reading() as connection:
        entries = [LogEntry(*row) for row in connection.execute(query.limit(most))]
    return Found(entries[::-1], len(entries) < most)
