"""Decayed counts of the articles that go with a key, in bounded memory."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dateline.arrays import Doubles, Floats, Rows, kernel
from dateline.reading.query import Candidates
from dateline.reading.slots import Slots
from dateline.reading.trends import COLUMNS, HALF_LIVES, SCALES

ANY = -1
"""The kind of a column that counts every event."""
_SMOOTHING = 0.3
_LARGEST_EXPONENT = 40


class Column(NamedTuple):
    """A count of one kind of event. `like` names the `Trends` column that gives its half-life and its expectation."""

    name: str
    kind: int
    like: str


class Tally:
    """For each of the `keys` keys used last, the `width` articles that count most.

    A full key drops its weakest article, so a count is never more than the truth. Counts are stored as of a key's
    origin time, with later events weighing more, so that an event touches one cell and not the whole row.
    """

    def __init__(self, columns: Sequence[Column], *, keys: int, width: int, keep_by: str) -> None:
        self.names = [column.name for column in columns]
        self._like = np.array([COLUMNS.index(column.like) for column in columns])
        # One more column, of every kind of event, decides which articles stay and which are proposed.
        half_lives = HALF_LIVES[[*self._like % len(SCALES), SCALES.index(keep_by)]]
        self._plan: Doubles = np.array([1 / half_lives, [*(column.kind for column in columns), ANY]])
        self._rows: Rows = np.zeros((keys, width + 1), np.int32)  # the last cell holds how many are in use
        self._counts: Floats = np.zeros((keys, len(columns) + 1, width + 1), np.float32)  # the last, the total
        self._origins: Doubles = np.zeros(keys)
        self._slots: Slots[Hashable] = Slots(keys, self._reset)

    def _reset(self, slot: int, key: Hashable, former: Hashable | None) -> None:
        self._rows[slot], self._counts[slot] = 0, 0

    def add(self, key: Hashable, row: int, kind: int, time: float, weight: float) -> None:
        """Count one event of an article under a key."""
        _add(self._rows, self._counts, self._origins, self._plan, self._slots.claim(key), row, kind, time, weight)

    def leaders(self, key: Hashable, share: float) -> Rows:
        """The articles that hold at least `share` of a key's events."""
        slot = self._slots.find(key)
        return _leaders(self._rows, self._counts, -1 if slot is None else slot, share)

    def counts(self, keys: Iterable[tuple[Hashable, float]], position: Rows, time: float, out: Floats) -> Doubles:
        """Add weighted keys' counts to `out`, columns by candidates, and return the columns' totals."""
        totals = np.zeros(len(self.names))
        for key, weight in keys:
            if (slot := self._slots.find(key)) is not None:
                _gather(self._rows, self._counts, self._origins, self._plan, slot, weight, position, time, out, totals)
        return totals

    def lifts(self, keys: Iterable[tuple[Hashable, float]], candidates: Candidates, time: float, out: Floats) -> None:
        """Write (count + s) / (expected count + s) for each column, then one row for how much evidence there is."""
        totals = self.counts(keys, candidates.position, time, out)
        _divide(out, totals, candidates.shares, self._like)


@kernel
def _add(
    all_rows: Rows,
    all_counts: Floats,
    origins: Doubles,
    plan: Doubles,
    slot: int,
    row: int,
    kind: int,
    time: float,
    weight: float,
) -> None:
    rows, counts = all_rows[slot], all_counts[slot]
    width, used = len(rows) - 1, rows[-1]
    if used == 0:
        origins[slot] = time
    elif (time - origins[slot]) * plan[0].max() > _LARGEST_EXPONENT:
        for column in range(len(counts)):
            decay = np.exp2((origins[slot] - time) * plan[0, column])
            for cell in range(width + 1):
                value = counts[column, cell] * decay
                counts[column, cell] = value if value > 1e-20 else 0.0
        origins[slot] = time

    found = 0
    for cell in range(used):  # no early exit, so that it vectorises
        found += (cell + 1) * (rows[cell] == row)
    cell = found - 1
    if not found:
        cell = used if used < width else int(np.argmin(counts[-1, :width]))
        rows[cell], rows[-1] = row, min(used + 1, width)
        counts[:, cell] = 0
    for column in range(len(counts)):
        if plan[1, column] == kind or plan[1, column] == ANY:
            amount = weight * np.exp2((time - origins[slot]) * plan[0, column])
            counts[column, cell] += amount
            counts[column, width] += amount


@kernel
def _leaders(rows: Rows, counts: Floats, slot: int, share: float) -> Rows:
    used = rows[slot, -1] if slot >= 0 else 0
    chosen: Rows = rows[slot, :used][counts[slot, -1, :used] >= share * counts[slot, -1, -1]]
    return chosen


@kernel
def _gather(
    rows: Rows,
    counts: Floats,
    origins: Doubles,
    plan: Doubles,
    slot: int,
    weight: float,
    position: Rows,
    time: float,
    out: Floats,
    totals: Doubles,
) -> None:
    factors = np.empty(len(totals))
    for column in range(len(totals)):
        factors[column] = weight * np.exp2(min(origins[slot] - time, 0.0) * plan[0, column])
        totals[column] += factors[column] * counts[slot, column, -1]
    for cell in range(rows[slot, -1]):
        n = position[rows[slot, cell]]
        if n >= 0:
            for column in range(len(totals)):
                out[column, n] += factors[column] * counts[slot, column, cell]


@kernel
def _divide(out: Floats, totals: Doubles, shares: Floats, like: Rows) -> None:
    smoothing = np.float32(_SMOOTHING)
    for column in range(len(totals)):
        total, expected, counts = np.float32(totals[column]), shares[like[column]], out[column]
        for n in range(len(counts)):
            counts[n] = (counts[n] + smoothing) / (total * expected[n] + smoothing)
    out[len(totals)] = (1 + totals[1]) ** 0.25
