"""What is read next after the reader's last two articles together, and after the last in the reader's context."""

import numpy as np

from dateline.core.arrays import Floats, Longs, inlined, int64, kernel
from dateline.core.slots import NONE
from dateline.recommend.query import Candidates, Proposal, Situation
from dateline.recommend.signals.count_table import ANY, Column, CountTable, Plan, Role, add, lifts, votes_of

_COLUMNS = (Column("3 h", ANY, "onward 3 h"), Column("2 d", ANY, "onward 2 d", 0.1))
_GROUPS = ("what others read next: after the last two", "context: after the last")
PLAN = Plan.of(_COLUMNS, [Role(0), Role(1)], keep_by="11 h")
WIDTH = 31
PRIOR = {f"{group}, {name}": 0.2 * (name == "2 d") for group in _GROUPS for name in ("3 h", "2 d", "evidence")}


@kernel
def _keys(situation: Situation) -> Longs:
    keys, history = np.full(2, NONE, np.int64), situation.history
    if len(history) > 1:
        keys[0] = int64(history[-2]) << 31 | history[-1]
    if len(history) and situation.context != NONE:
        keys[1] = 1 << 62 | (situation.context >> 17) << 31 | history[-1]
    return keys


@inlined
def learn(table: CountTable, situation: Situation, row: int, time: float, weight: float) -> None:
    """Count a read of `row`."""
    for key in _keys(situation):
        add(table, PLAN, key, row, int64(ANY), weight, time)


@inlined
def propose(table: CountTable, situation: Situation, least: float) -> Proposal:
    """The articles that have followed."""
    return votes_of(table, PLAN, _keys(situation), situation.time, least)


@inlined
def measure(table: CountTable, situation: Situation, candidates: Candidates, out: Floats) -> None:
    """Lifts given each."""
    lifts(table, PLAN, _keys(situation), candidates, situation.time, out)
