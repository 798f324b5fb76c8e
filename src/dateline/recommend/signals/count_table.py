"""Decayed counts of the articles that go with a key, in bounded memory."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from dateline.core.arrays import Doubles, Floats, Longs, Rows, inlined, int64, kernel
from dateline.core.slots import Slots, claim, find
from dateline.recommend.query import Candidates, Proposal
from dateline.recommend.signals.trends import COLUMNS, HALF_LIVES, SCALES

ANY = -1
"""The kind of a column that counts every event."""
LATE_SECONDS = 3_600
"""A read is late if one that is this much later has been counted."""
_SMOOTHING = 1.0
_DOUBT = 5.0
"""Added to a total before it divides, so that a key with few events has few votes."""
_LARGEST_EXPONENT = 40
_RATE, _KIND, _LIKE, _VOTE = range(4)
_GROUP, _WEIGHT, _ROLE_VOTE = range(3)


class Column(NamedTuple):
    """A count of one kind of event. `like` names the `Trends` column that gives its half-life and its expectation."""

    name: str
    kind: int
    like: str
    vote: float = 0.0
    """What an article's share of this column is worth in a proposal."""


class Role(NamedTuple):
    """What a key does when it stands at some position among those of a query."""

    group: int
    """The group of features that its counts add to."""
    weight: float = 1.0
    vote: float = 1.0


class Plan(NamedTuple):
    """A table's columns and roles, as constants for kernels."""

    columns: Doubles
    roles: Doubles

    @classmethod
    def of(cls, columns: Sequence[Column], roles: Sequence[Role], keep_by: str) -> Self:
        """One more column, of every kind of event at the scale `keep_by`, decides which articles stay."""
        plan = [(c.kind, COLUMNS.index(c.like), c.vote) for c in (*columns, Column("", ANY, f"reads {keep_by}"))]
        rated = [(1 / HALF_LIVES[entry[1] % len(SCALES)], *entry) for entry in plan]
        made = cls(np.array(rated), np.array(roles, np.float64))
        made.columns.flags.writeable = made.roles.flags.writeable = False  # as Numba takes a constant to be
        return made


class CountTable(NamedTuple):
    """For each of the keys used last, the articles that count most.

    A full key drops its weakest article, so a count is never more than the truth. Counts are stored as of a key's
    origin time, with later events weighing more, so that an event touches one cell and not the whole row.
    """

    rows: Rows
    """By slot and cell. The last cell holds how many are in use."""
    counts: Floats
    """By slot, cell and column. The last cell holds the totals."""
    origins: Doubles
    slots: Slots

    @classmethod
    def new(cls, plan: Plan, keys: int, width: int) -> Self:
        """With room for `width` articles under each of `keys` keys."""
        counts = np.zeros((keys, width + 1, len(plan.columns)), np.float32)
        return cls(np.zeros((keys, width + 1), np.int32), counts, np.zeros(keys), Slots.new(keys))

    def merge(self, old: int, new: int) -> None:
        """Under every key, count one article as another."""
        for slot, cell in np.argwhere(self.rows[:, :-1] == old).tolist():
            if cell < self.rows[slot, -1]:
                if (twin := _cell(self.rows, slot, np.int32(new))) < 0:
                    self.rows[slot, cell] = new
                else:
                    self.counts[slot, twin] += self.counts[slot, cell]
                    self.counts[slot, cell] = 0

    def merge_keys(self, plan: Plan, old: int, new: int) -> None:
        """Add what one key holds to another."""
        if (source := find(self.slots, old)) < 0:
            return
        rows, counts = self.rows[source, : self.rows[source, -1]].copy(), self.counts[source].copy()
        origin = self.origins.item(source)
        for row in rows.tolist():
            add(self, plan, new, row, ANY, 0.0, self.slots.used.item(source))
        if (slot := find(self.slots, new)) < 0:
            return
        counts *= np.exp2((origin - self.origins[slot]) * plan.columns[:, _RATE])
        for row, own in zip(rows, counts, strict=False):
            if (cell := _cell(self.rows, slot, row)) >= 0:
                self.counts[slot, cell] += own
        self.counts[slot, -1] += counts[-1]


@kernel
def _cell(rows: Rows, slot: int, row: np.int32) -> int:
    """Where a key holds an article, or -1. With no early exit, the loop vectorises."""
    found = np.int32(0)
    for cell in range(rows[slot, -1]):
        found = np.int32(found + (np.int32(cell + 1) if rows[slot, cell] == row else np.int32(0)))
    return int(found) - 1


@kernel
def add(table: CountTable, design: Plan, key: int, row: int, kind: int, weight: float, time: float) -> None:
    """Count an event."""
    rows, counts, origins, slots = table
    slot, former = claim(slots, key, time)
    if slot < 0:
        return
    plan, width, fastest = design.columns, rows.shape[1] - 1, 0.0
    keep, used = len(plan) - 1, rows[slot, width] * (former == key)
    for column in range(len(plan)):
        fastest = max(fastest, plan[column, _RATE])
    if used == 0 or (time - origins[slot]) * fastest > _LARGEST_EXPONENT:
        for column in range(len(plan)):
            decay = np.exp2((origins[slot] - time) * plan[column, _RATE]) if used else 0.0
            for n in range(used + 1):
                cell = n if n < used else width
                value = counts[slot, cell, column] * decay
                counts[slot, cell, column] = value if value > 1e-20 else 0.0
        origins[slot], rows[slot, width] = time, used

    cell, since = _cell(rows, slot, np.int32(row)), time - origins[slot]
    if cell < 0:
        cell = used
        if used == width:
            cell, least = 0, counts[slot, 0, keep]
            for other in range(width):
                if counts[slot, other, keep] < least:
                    cell, least = other, counts[slot, other, keep]
            # A late event takes the place only of an article that it outweighs.
            if time < slots.used[slot] - LATE_SECONDS and weight * np.exp2(since * plan[keep, _RATE]) < least:
                cell = -1
        if cell >= 0:
            rows[slot, cell], rows[slot, width] = row, min(used + 1, width)
            for column in range(len(plan)):
                counts[slot, cell, column] = 0
    for column in range(len(plan)):
        if plan[column, _KIND] == kind or plan[column, _KIND] == ANY:
            amount = weight * np.exp2(since * plan[column, _RATE])
            if cell >= 0:
                counts[slot, cell, column] += amount
            counts[slot, width, column] += amount


@kernel
def articles(table: CountTable, design: Plan, key: int, column: int, least: float, time: float) -> tuple[Rows, Floats]:
    """Those that a key holds with a count of `least` or more in a column; their counts, and then the total."""
    rows, counts, origins, slots = table
    found, values, size = np.empty(rows.shape[1], np.int32), np.zeros(rows.shape[1], np.float32), 0
    slot = find(slots, key)
    if slot >= 0:
        decay = np.exp2(min(origins[slot] - time, 0.0) * design.columns[column, _RATE])
        for cell in range(rows[slot, -1]):
            found[np.uint32(size)], values[np.uint32(size)] = rows[slot, cell], counts[slot, cell, column] * decay
            size += counts[slot, cell, column] * decay >= least
        values[size] = counts[slot, -1, column] * decay
    return found[:size], values[: size + 1]


@inlined
def votes_of(table: CountTable, design: Plan, keys: Longs, time: float, least: float) -> Proposal:
    """The articles of `keys`, one key for each role, with votes of `least` or more for their shares of the columns."""
    (rows, counts, origins, slots), (plan, roles) = table, design
    width, size = rows.shape[1] - 1, 0
    proposed, votes = np.empty(len(keys) * width, np.int32), np.empty(len(keys) * width, np.float32)
    worths = np.empty(len(plan), np.float32)
    for role in range(len(keys)):
        slot = find(slots, keys[role])
        if slot < 0 or not roles[role, _ROLE_VOTE]:
            continue
        for column in range(len(plan)):
            if plan[column, _VOTE]:
                decay = np.exp2(min(origins[slot] - time, 0.0) * plan[column, _RATE])
                worth = roles[role, _ROLE_VOTE] * plan[column, _VOTE] * decay
                worths[column] = worth / (counts[slot, width, column] * decay + _DOUBT)
        for cell in range(rows[slot, width]):
            vote = np.float32(0)
            for column in range(len(plan)):
                if plan[column, _VOTE]:
                    vote += worths[column] * counts[slot, cell, column]
            proposed[np.uint32(size)], votes[np.uint32(size)] = rows[slot, cell], vote
            size += int64(vote >= np.float32(least))
    return proposed[:size], votes[:size]


@kernel
def column_under(table: CountTable, design: Plan, key: int, column: int, wanted: Rows, time: float) -> Floats:
    """One column of a key: each article's count, and then the total."""
    rows, counts, origins, slots = table
    out = np.zeros(len(wanted) + 1, np.float32)
    slot = find(slots, key)
    if slot >= 0:
        decay = np.exp2(min(origins[slot] - time, 0.0) * design.columns[column, _RATE])
        for n in range(len(wanted)):
            cell = _cell(rows, slot, wanted[n])
            out[n] = counts[slot, cell, column] * decay if cell >= 0 else 0.0
        out[-1] = counts[slot, -1, column] * decay
    return out


@inlined
def lifts(table: CountTable, design: Plan, keys: Longs, candidates: Candidates, time: float, out: Floats) -> None:
    """For each group, write (count + s) / (expected count + s) by column, then how much evidence there is."""
    (rows, counts, origins, slots), (plan, roles), (_, position, shares) = table, design, candidates
    width, features, smoothing = rows.shape[1] - 1, len(plan), np.float32(_SMOOTHING)
    totals, hits = np.zeros(len(out), np.float32), np.empty((width + 1, 2), np.uint32)
    for role in range(len(keys)):
        slot, first, size = find(slots, keys[role]), int(roles[role, _GROUP]) * features, 0
        if slot < 0:
            continue
        for cell in range(rows[slot, width]):
            n = position[np.uint32(rows[slot, cell])]
            hits[np.uint32(size), 0], hits[np.uint32(size), 1] = cell, n
            size += n >= 0
        for column in range(features - 1):
            factor = np.float32(roles[role, _WEIGHT] * np.exp2(min(origins[slot] - time, 0.0) * plan[column, _RATE]))
            totals[first + column] += factor * counts[slot, width, column]
            for hit in range(size):
                out[first + column, hits[hit, 1]] += factor * counts[slot, hits[hit, 0], column]
    for first in range(0, len(out), features):
        for column in range(features - 1):
            total, like = totals[first + column], int(plan[column, _LIKE])
            for n in range(out.shape[1]):
                out[first + column, n] = (out[first + column, n] + smoothing) / (total * shares[like, n] + smoothing)
        evidence = np.sqrt(np.sqrt(1 + totals[first + 1]))
        for n in range(out.shape[1]):
            out[first + features - 1, n] = evidence
