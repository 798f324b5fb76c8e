"""Trends among the readers who share a place, a context or a last section with this one, against the whole site's."""

from typing import NamedTuple

import numpy as np

from dateline.core.arrays import Flags, Floats, Longs, Rows, inlined, int64, kernel
from dateline.core.slots import NONE
from dateline.recommend.query import Candidates, Proposal, Situation
from dateline.recommend.signals.count_table import (
    ANY,
    Column,
    CountTable,
    Plan,
    Role,
    add,
    articles,
    column_under,
    lifts,
    votes_of,
)
from dateline.recommend.signals.trends import COLUMNS, Trends, column_of

FEWEST_READS = 4.5
"""Nothing shown tells of one visitor. Without consent one may read a story a few times, and pass for as many."""
_FIRST, _ONWARD = range(2)
_COLUMNS = (
    Column("onward 40 min", _ONWARD, "onward 40 min"),
    Column("onward 3 h", _ONWARD, "onward 3 h", 0.06),
    Column("onward 2 d", _ONWARD, "onward 2 d"),
    Column("first", _FIRST, "reads 11 h"),
    Column("all", ANY, "reads 2 d", 0.04),
)
_ALL, _ALL_OF_THE_SITE = len(_COLUMNS) - 1, COLUMNS.index("reads 2 d")
_GROUPS = ("place", "context", "section")
PLAN = Plan.of(_COLUMNS, [Role(n) for n in range(len(_GROUPS))], keep_by="3 h")
WIDTH = 255
PRIOR = {f"{group}: {name}": 0.0 for group in _GROUPS for name in (*(c.name for c in _COLUMNS), "evidence")} | {
    "place: onward 2 d": 0.5,
    "place: first": 0.5,
    "context: onward 2 d": 0.2,
    "context: first": 0.2,
    "section: onward 2 d": 0.4,
}


class LocalReads(NamedTuple):
    """A place's reads of some articles, decayed over two days."""

    counts: Floats
    expected: Floats
    """What the counts would be if the place read as the rest of the site does."""
    marked: Flags
    """Read there twice as much as expected, by more than chance, and by several."""


@kernel
def _keys(sections: Rows, situation: Situation) -> Longs:
    """The reader's audiences, by `_GROUPS`."""
    keys = np.empty(3, np.int64)
    section = sections[situation.history[-1]] if len(situation.history) else 0
    keys[0], keys[1], keys[2] = situation.place, situation.context, section or NONE
    return keys


@inlined
def learn(table: CountTable, sections: Rows, situation: Situation, row: int, time: float, weight: float) -> None:
    """Count a read of `row`."""
    for key in _keys(sections, situation):
        add(table, PLAN, key, row, _ONWARD if len(situation.history) else _FIRST, weight, time)
    if sections[row]:  # so that a section also proposes its own stories
        add(table, PLAN, int64(sections[row]), row, int64(_FIRST), weight / 4, time)


@inlined
def read_in(table: CountTable, trends: Trends, situation: Situation) -> tuple[Rows, LocalReads]:
    """The articles that several have read lately in the reader's place."""
    rows, there = articles(table, PLAN, situation.place, int64(_ALL), FEWEST_READS, situation.time)
    return rows, _compared(there, trends, rows, situation.time)


@inlined
def local_reads(table: CountTable, trends: Trends, situation: Situation, rows: Rows) -> LocalReads:
    """In the reader's place."""
    there = column_under(table, PLAN, situation.place, int64(_ALL), rows, situation.time)
    return _compared(there, trends, rows, situation.time)


@kernel
def _compared(there: Floats, trends: Trends, rows: Rows, time: float) -> LocalReads:
    everywhere = column_of(trends, int64(_ALL_OF_THE_SITE), rows, time)
    expected, marked = np.empty(len(rows), np.float32), np.empty(len(rows), np.bool_)
    for n in range(len(rows)):
        expected[n] = max(everywhere[n] - there[n], 0) * there[-1] / (max(everywhere[-1] - there[-1], 0) + 1)
        marked[n] = there[n] >= max(2 * expected[n] + 2 * np.sqrt(expected[n]) + 0.5, FEWEST_READS)
    return LocalReads(there[:-1], expected, marked)


@inlined
def propose(table: CountTable, sections: Rows, situation: Situation, least: float) -> Proposal:
    """The leaders in the reader's place, context and section."""
    return votes_of(table, PLAN, _keys(sections, situation), situation.time, least)


@inlined
def measure(table: CountTable, sections: Rows, situation: Situation, candidates: Candidates, out: Floats) -> None:
    """Lifts in each audience."""
    lifts(table, PLAN, _keys(sections, situation), candidates, situation.time, out)
