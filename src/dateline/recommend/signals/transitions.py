"""Which articles are read after, before and alongside which: equation 3 of Díez et al., counted, and its relatives."""

import numpy as np

from dateline.core.arrays import Floats, Longs, Rows, inlined, int64, kernel
from dateline.core.slots import NONE
from dateline.recommend.query import Candidates, Proposal, Situation, last_read
from dateline.recommend.signals.count_table import Column, CountTable, Plan, Role, add, column_under, lifts, votes_of

_NEXT, _BEFORE, _ALONGSIDE = range(3)
_COLUMNS = (
    Column("next 40 min", _NEXT, "onward 40 min", 0.1),
    Column("next 3 h", _NEXT, "onward 3 h"),
    Column("next 2 d", _NEXT, "onward 2 d", 0.3),
    Column("before", _BEFORE, "reads 11 h", 0.05),
    Column("alongside", _ALONGSIDE, "reads 11 h", 0.05),
)
NEXT_2_DAYS = 2
_REACH = 5
_FADE = 0.7
_ROLES = (Role(0), *(Role(1, _FADE**n, vote) for n, vote in enumerate((0.35, 0.2, 0.0, 0.0, 0.0))))
"""The last article, then those before it."""
PLAN = Plan.of(_COLUMNS, _ROLES, keep_by="3 h")
WIDTH = 159

_WEIGHTS = {
    "last, next 3 h": 0.2,
    "last, next 2 d": 0.5,
    "last, before": 0.1,
    "last, alongside": 0.1,
    "older, next 2 d": 0.2,
}
_NAMES = [f"{part}, {name}" for part in ("last", "older") for name in (*(c.name for c in _COLUMNS), "evidence")]
PRIOR = {f"what others read next: {name}": _WEIGHTS.get(name, 0.0) for name in _NAMES}


@kernel
def _sources(situation: Situation) -> Longs:
    """The reader's articles, by `_ROLES`. At the start of a visit there is no last one."""
    history, anchors = situation.history, situation.anchors
    visit = max(len(history), 1)
    keys = np.full(min(visit + len(anchors), _REACH + 1), NONE, np.int64)
    for back in range(0 if len(history) else 1, len(keys)):
        keys[back] = history[-1 - back] if back < visit else anchors[visit - 1 - back]
    return keys


@inlined
def learn(table: CountTable, situation: Situation, row: int, time: float, weight: float) -> None:
    """Count a read of `row`."""
    for back in range(min(len(situation.history), _REACH)):
        source = int64(situation.history[-1 - back])
        add(table, PLAN, source, row, _ALONGSIDE if back else _NEXT, weight, time)
        add(table, PLAN, row, source, _ALONGSIDE if back else _BEFORE, weight, time)
        weight *= _FADE


@inlined
def followers(table: CountTable, situation: Situation, column: int, rows: Rows) -> Floats:
    """How often each of `rows`, and then any article, came right after the reader's last, by one of three columns."""
    return column_under(table, PLAN, last_read(situation), column, rows, situation.time)


@inlined
def propose(table: CountTable, situation: Situation, least: float) -> Proposal:
    """What goes with the last few articles, more of it for the very last."""
    return votes_of(table, PLAN, _sources(situation), situation.time, least)


@inlined
def measure(table: CountTable, situation: Situation, candidates: Candidates, out: Floats) -> None:
    """Lifts given the last article, then given those before it."""
    lifts(table, PLAN, _sources(situation), candidates, situation.time, out)
