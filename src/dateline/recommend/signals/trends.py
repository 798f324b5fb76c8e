"""What the whole site is reading, at every time scale from minutes to a week."""

from typing import NamedTuple, Self

import numpy as np

from dateline.core.arrays import Doubles, Floats, Rows, grown, inlined, int64, kernel
from dateline.core.logarithms import power_of_two
from dateline.core.top_k import strongest
from dateline.recommend.query import Candidates, Proposal, Situation, last_read

SCALES = ("2 min", "10 min", "40 min", "3 h", "11 h", "2 d", "7 d")
HALF_LIVES = 150.0 * 4 ** np.arange(len(SCALES))
"""Each is four times the last, so one exponential gives every decay."""
COLUMNS = tuple(f"{kind} {scale}" for kind in ("reads", "onward") for scale in SCALES)
"""An onward read is one that follows another in its session."""

_S = len(SCALES)
_SLOWEST = float(HALF_LIVES[-1])
_LEADERS = np.array([40, 70, 140, 140, 120, 70, 50, 0, 70, 140, 140, 120, 60, 30])
"""How many articles each column proposes."""
_VOTES = np.array([0, 0.01, 0.02, 0.02, 0.02, 0.01, 0.005, 0, 0.05, 0.1, 0.05, 0.02, 0.01, 0.005])
"""What an article's share of each column is worth in a proposal."""
_DOUBT = 5.0
_READS_BETWEEN_CHOICES, _SECONDS_BETWEEN_CHOICES = 200, 300
_SMOOTHING, _FEW_READS = 0.3, 6.0
_TYPICAL_SHARE = 1 / 300
_CAUTIOUS = {"reads 40 min": 0.2, "reads 3 h": 0.2, "reads 11 h": 0.2, "onward 40 min": 0.4, "onward 3 h": 0.3}
"""Columns that also enter as log √(count² + few²), which is flat at first, and their prior weights.

The plain logs start with no weight, so a few reads steer a site only as far as a few reads have proved telling there.
"""
_CAUTIOUS_COLUMNS = tuple(map(COLUMNS.index, _CAUTIOUS))
_FEATURES = (*COLUMNS, "traffic", "last read", "last onward", "onward share")
_TRAFFIC, _LAST_READ, _LAST_ONWARD, _ONWARD_SHARE, _FIRST_CAUTIOUS = range(len(COLUMNS), len(COLUMNS) + 5)
_40_MIN, _3_H, _2_D, _7_D = map(SCALES.index, ("40 min", "3 h", "2 d", "7 d"))
_SIZE, _VOTE_OF_A_READ, _READS_TO_CHOICE, _TIME_OF_CHOICE = range(4)

PRIOR = {f"trends: {name}": 0.0 for name in _FEATURES} | {f"trends: many {n}": w for n, w in _CAUTIOUS.items()}


class Trends(NamedTuple):
    """Exponentially decayed counts of each article's reads: Σ weight · 2^(-age / half-life)."""

    counts: Floats
    """Row 0 holds the site's totals, so an article is at its catalogue row plus 1."""
    stamps: Doubles
    """The time to which each row of `counts` has decayed."""
    leaders: Rows
    """The leaders at each scale, and whatever was read since they were chosen."""
    votes: Floats
    positions: Rows
    """By catalogue row, the position among the leaders plus 1."""
    choice: Doubles

    @classmethod
    def new(cls) -> Self:
        """With no reads and no articles."""
        room, counts = _LEADERS.sum() + _READS_BETWEEN_CHOICES + 1, np.zeros((1, len(COLUMNS)), np.float32)
        leaders, votes, choice = np.zeros(room, np.int32), np.zeros(room, np.float32), np.array([0, 0, 0, -np.inf])
        return cls(counts, np.full(1, -np.inf), leaders, votes, np.zeros(0, np.int32), choice)

    def fitted(self, size: int) -> Self:
        """With room for this many articles."""
        counts, stamps = grown(self.counts, size + 1), grown(self.stamps, size + 1, -np.inf)
        return self._replace(counts=counts, stamps=stamps, positions=grown(self.positions, size))

    def leading(self) -> Rows:
        """The leaders."""
        return self.leaders[: int(self.choice.item(_SIZE))]

    def merge(self, old: int, new: int) -> None:
        """Count one article's reads as another's."""
        if (time := float(self.stamps[[old + 1, new + 1]].max())) > -np.inf:
            self.counts[new + 1] = decayed(self, np.array([old, new], np.int32), time).sum(axis=1)
            self.stamps[new + 1], self.counts[old + 1], self.choice[_READS_TO_CHOICE] = time, 0, 0
            learn(self, new, time, 0.0, False)  # which makes it a leader if it deserves to be


@kernel
def _slowest_decay(age: float) -> float:
    return float(np.exp2(-max(age, 0.0) / _SLOWEST))


@kernel
def _faster(decay: float) -> float:
    """The decay at the next shorter half-life."""
    return (decay * decay) * (decay * decay) if decay > 1e-5 else 0.0  # subnormal numbers are slow


@kernel
def learn(trends: Trends, row: int, time: float, weight: float, onward: bool) -> None:
    """Count a read."""
    counts, stamps, leaders, votes, positions, choice = trends
    for at in (0, row + 1):
        old, new = _slowest_decay(time - stamps[at]), _slowest_decay(stamps[at] - time)  # a read may arrive late
        stamps[at] = max(stamps[at], time)
        for scale in range(_S - 1, -1, -1):
            counts[at, scale] = counts[at, scale] * old + weight * new
            counts[at, _S + scale] = counts[at, _S + scale] * old + weight * new * onward
            old, new = _faster(old), _faster(new)
    if not positions[row]:
        size = int(choice[_SIZE])
        leaders[size], votes[size], positions[row], choice[_SIZE] = row, 0, size + 1, size + 1
    votes[positions[row] - 1] += weight * choice[_VOTE_OF_A_READ]
    choice[_READS_TO_CHOICE] -= 1
    if choice[_READS_TO_CHOICE] <= 0 or time >= choice[_TIME_OF_CHOICE]:
        _choose_leaders(trends, stamps[0])


@kernel
def _choose_leaders(trends: Trends, time: float) -> None:
    """Decay keeps the order of the articles that nobody read, so only those read since can have become leaders."""
    _, _, leaders, votes, positions, choice = trends
    rows = leaders[: int(choice[_SIZE])]
    parts, site = shares(trends, rows, time), _of_one(trends, int64(-1), time)
    choice[_VOTE_OF_A_READ], size = 0, 0
    for n in range(len(rows)):
        positions[rows[n]], votes[n] = 0, 0
    for column in range(2 * _S):
        total = site[column, 0]
        worth = _VOTES[column] / (total + _DOUBT)
        choice[_VOTE_OF_A_READ] += worth
        for row in strongest(rows, parts[column], _LEADERS[column]):
            positions[row] = -1 - column if positions[row] <= 0 else 1
        for n in range(len(rows)):
            votes[n] += worth * total * parts[column, n]
            if positions[rows[n]] == -1 - column and total * parts[column, n] > 1e-6:
                positions[rows[n]] = 1
    for n in range(len(rows)):
        row = rows[n]
        leading = positions[row] > 0
        leaders[size], votes[size], positions[row] = row, votes[n], (size + 1) * leading
        size += leading
    choice[_SIZE], choice[_READS_TO_CHOICE] = size, _READS_BETWEEN_CHOICES
    choice[_TIME_OF_CHOICE] = time + _SECONDS_BETWEEN_CHOICES


@kernel
def decayed(trends: Trends, rows: Rows, time: float) -> Floats:
    """Counts, `COLUMNS` by articles. The row -1 is the whole site."""
    counts, stamps, out = trends.counts, trends.stamps, np.empty((2 * _S, len(rows)), np.float32)
    ages = np.empty(len(rows), np.float32)
    for n in range(len(rows)):
        at = np.uint32(rows[n] + 1)
        ages[n] = max(time - stamps[at], 0.0)
        for column in range(2 * _S):
            out[column, n] = counts[at, column]
    for scale in range(_S):
        rate = np.float32(-1 / HALF_LIVES[scale])
        for n in range(len(rows)):
            decay = power_of_two(rate * ages[n])
            out[scale, n] *= decay
            out[_S + scale, n] *= decay
    return out


@inlined
def _of_one(trends: Trends, row: int, time: float) -> Floats:
    return decayed(trends, np.full(1, row, np.int32), time)


@kernel
def column_of(trends: Trends, column: int, rows: Rows, time: float) -> Floats:
    """One of `COLUMNS`: each article's count, and then the whole site's."""
    counts, stamps, out = trends.counts, trends.stamps, np.empty(len(rows) + 1, np.float32)
    rate = -1 / HALF_LIVES[column % _S]
    for n in range(len(out)):
        at = rows[n] + 1 if n < len(rows) else 0
        out[n] = counts[at, column] * power_of_two(np.float32(max(time - stamps[at], 0.0) * rate))
    return out


@kernel
def shares(trends: Trends, rows: Rows, time: float) -> Floats:
    """Each article's part of the site's totals, `COLUMNS` by articles."""
    out, totals = decayed(trends, rows, time), _of_one(trends, int64(-1), time)
    for column in range(2 * _S):
        inverse = np.float32(1 / (totals[column, 0] + 1e-6))
        for n in range(len(rows)):
            out[column, n] *= inverse
    return out


@inlined
def propose(trends: Trends) -> Proposal:
    """The leaders."""
    return trends.leaders[: int(trends.choice[_SIZE])], trends.votes[: int(trends.choice[_SIZE])]


@kernel
def measure(trends: Trends, situation: Situation, candidates: Candidates, out: Floats) -> None:
    """Counts against a typical candidate's, how busy the site and the last article are; the onward share."""
    last, shares = last_read(situation), candidates.shares
    site, own = _of_one(trends, int64(-1), situation.time), _of_one(trends, last, situation.time)
    for column in range(2 * _S):
        total = site[column, 0]
        inverse = np.float32(1 / (total * _TYPICAL_SHARE + _SMOOTHING))
        for n in range(shares.shape[1]):
            out[column, n] = (shares[column, n] * total + np.float32(_SMOOTHING)) * inverse
    for at, column in enumerate(_CAUTIOUS_COLUMNS):
        total = site[column, 0]
        inverse = np.float32(1 / np.hypot(total * _TYPICAL_SHARE, _FEW_READS))
        for n in range(shares.shape[1]):
            count = shares[column, n] * total
            out[_FIRST_CAUTIOUS + at, n] = np.sqrt(count * count + np.float32(_FEW_READS**2)) * inverse
    traffic = (site[_40_MIN, 0] + 1) / (site[_2_D, 0] / 64 + 1)
    popularity = np.sqrt((own[_3_H, 0] + 1) / (site[_3_H, 0] / 100 + 1)) if last >= 0 else 1.0
    onward = (own[_S + _3_H, 0] + 1) / (own[_3_H, 0] / 2 + 1) if last >= 0 else 1.0
    for n in range(shares.shape[1]):
        out[_TRAFFIC, n], out[_LAST_READ, n], out[_LAST_ONWARD, n] = traffic, popularity, onward
    onwards = site[_S + _7_D, 0]
    for n in range(shares.shape[1]):
        ratio = (shares[_S + _7_D, n] * onwards + 2) / (shares[_7_D, n] * onwards + 2)
        out[_ONWARD_SHARE, n] = ratio * ratio * ratio  # its log is then as large as the others'
