"""What the whole site is reading, at every time scale from minutes to a week."""

import numpy as np
from numpy.typing import NDArray

from dateline.arrays import Doubles, Floats, Rows, grown, kernel
from dateline.reading.query import Candidates, Query

SCALES = ("2 min", "10 min", "40 min", "3 h", "11 h", "2 d", "7 d")
HALF_LIVES = 150.0 * 4 ** np.arange(len(SCALES))
"""Each is four times the last, so one exponential gives every decay."""
COLUMNS = tuple(f"{kind} {scale}" for kind in ("reads", "onward") for scale in SCALES)
"""An onward read is one that follows another in its session."""

_S = len(SCALES)
_SITE = np.full(1, -1, np.int32)
_SLOWEST = float(HALF_LIVES[-1])
_LEADERS = np.array([40, 70, 140, 140, 120, 70, 50, 0, 70, 140, 140, 120, 60, 30])
"""How many articles each column proposes."""
_READS_BETWEEN_ELECTIONS = 48
_SMOOTHING = 0.3
_TYPICAL_SHARE = 1 / 300


class Trends:
    """Exponentially decayed counts of each article's reads: Σ weight · 2^(-age / half-life)."""

    prior = dict.fromkeys((*COLUMNS, "traffic", "last popularity", "last onward"), 0.0) | {
        "reads 40 min": 0.2,
        "reads 3 h": 0.2,
        "reads 11 h": 0.2,
        "onward 40 min": 0.4,
        "onward 3 h": 0.3,
    }

    def __init__(self) -> None:
        # Row 0 holds the site's totals, so an article is at its catalogue row plus 1.
        self._counts: Floats = np.zeros((1, len(COLUMNS)), np.float32)
        self._stamps: Doubles = np.full(1, -np.inf)
        self._leaders: Rows = np.zeros(0, np.int32)
        self._lately: list[int] = []

    def publish(self, row: int) -> None:
        """Make room for an article."""
        self._counts, self._stamps = grown(self._counts, row + 2), grown(self._stamps, row + 2, -np.inf)

    def learn(self, row: int, time: float, weight: float, onward: bool) -> None:
        """Count a read."""
        _count(self._counts, self._stamps, row + 1, time, weight, onward)
        self._lately.append(row)
        if len(self._lately) == _READS_BETWEEN_ELECTIONS:
            # Decay keeps the order of the articles that nobody read, so only these can have become leaders.
            rows = np.unique(np.concatenate([self._leaders, np.array(self._lately, np.int32)]))
            counts = self.counts(rows, self._stamps[0])
            order = np.argsort(-counts)
            leading = (np.arange(len(rows)) < _LEADERS[:, None]) & (np.take_along_axis(counts, order, 1) > 1e-6)
            self._leaders = rows[np.bincount(order[leading], minlength=len(rows)) > 0]
            self._lately.clear()

    def counts(self, rows: Rows, time: float) -> Floats:
        """`COLUMNS` by articles."""
        return _decayed(self._counts, self._stamps, rows, time)

    def totals(self, time: float) -> Floats:
        """The whole site's counts, by `COLUMNS`."""
        return self.counts(_SITE, time)[:, 0]

    def shares(self, rows: Rows, time: float) -> Floats:
        """Each article's part of the site's totals, `COLUMNS` by articles."""
        return _shares(self._counts, self._stamps, rows, time)

    def log_counts(self, rows: Rows, scales: NDArray[np.intp]) -> Doubles:
        """log2 of the reads, scales by articles, as of the latest read. It still orders counts that would underflow."""
        counts, stamps = self._counts[rows + 1, scales[:, None]], self._stamps[rows + 1]
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(
                counts > 0, np.log2(counts) + (stamps - self._stamps[0]) / HALF_LIVES[scales, None], -np.inf
            )

    def propose(self, query: Query) -> Rows:
        """The leaders at each scale, and whatever was read since they were chosen."""
        return np.concatenate([self._leaders, np.array(self._lately, np.int32)])

    def measure(self, query: Query, candidates: Candidates, out: Floats) -> None:
        """Log counts against a typical candidate's, then how busy the site and the reader's last article are."""
        last = query.history[-1] if query.history else -1
        _ratios(self._counts, self._stamps, candidates.shares, last, query.time, out)
        np.log(out, out=out)


@kernel
def _decays(age: float, out: Doubles) -> None:
    decay = np.exp2(-max(age, 0.0) / _SLOWEST)
    for scale in range(_S - 1, -1, -1):
        out[scale] = decay if decay > 1e-20 else 0.0  # subnormal numbers are slow
        decay = out[scale] ** 4


@kernel
def _count(counts: Floats, stamps: Doubles, index: int, time: float, weight: float, onward: bool) -> None:
    old, new = np.empty(_S), np.empty(_S)
    for at in (0, index):
        _decays(time - stamps[at], old)
        _decays(stamps[at] - time, new)  # below 1 for a read that arrives late
        stamps[at] = max(stamps[at], time)
        for scale in range(_S):
            counts[at, scale] = counts[at, scale] * old[scale] + weight * new[scale]
            counts[at, _S + scale] = counts[at, _S + scale] * old[scale] + weight * new[scale] * onward


@kernel
def _decayed(counts: Floats, stamps: Doubles, rows: Rows, time: float) -> Floats:
    out, decays = np.empty((2 * _S, len(rows)), np.float32), np.empty(_S)
    for n in range(len(rows)):
        at = rows[n] + 1
        _decays(time - stamps[at], decays)
        for scale in range(_S):
            out[scale, n] = counts[at, scale] * decays[scale]
            out[_S + scale, n] = counts[at, _S + scale] * decays[scale]
    return out


@kernel
def _shares(counts: Floats, stamps: Doubles, rows: Rows, time: float) -> Floats:
    out, totals = _decayed(counts, stamps, rows, time), _decayed(counts, stamps, np.full(1, -1, np.int32), time)
    for column in range(2 * _S):
        inverse = np.float32(1 / (totals[column, 0] + 1e-6))
        for n in range(len(rows)):
            out[column, n] *= inverse
    return out


@kernel
def _ratios(counts: Floats, stamps: Doubles, shares: Floats, last: int, time: float, out: Floats) -> None:
    both = _decayed(counts, stamps, np.array([-1, last], np.int32), time)
    for column in range(2 * _S):
        total = both[column, 0]
        inverse = np.float32(1 / (total * _TYPICAL_SHARE + _SMOOTHING))
        for n in range(shares.shape[1]):
            out[column, n] = (shares[column, n] * total + np.float32(_SMOOTHING)) * inverse
    site, reads, onward = both[3, 0], both[3, 1], both[_S + 3, 1]
    out[2 * _S] = (both[2, 0] + 1) / (both[5, 0] / 64 + 1)
    out[2 * _S + 1] = np.sqrt((reads + 1) / (site / 100 + 1)) if last >= 0 else 1.0
    out[2 * _S + 2] = (onward + 1) / (reads / 2 + 1) if last >= 0 else 1.0
