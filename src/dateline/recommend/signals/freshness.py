"""How new each article is."""

from typing import NamedTuple

import numpy as np

from dateline.core.arrays import Doubles, Floats, Rows, grown, kernel
from dateline.core.checkpoint import State
from dateline.core.logarithms import LOG2_E, power_of_two
from dateline.recommend.query import Proposal, Situation

_VOTES = (0.01 / np.arange(30, 0, -1)).astype(np.float32)
"""For the newest articles, oldest first."""
_AGE, _GAP, _LAST_AGE, _DAYS, _RECENT = range(5)
_RECENT_SECONDS = 3 * 86_400
_OLDEST = 3650 * 86_400.0
_NEVER = np.inf, -np.inf, 0

PRIOR = {
    "freshness: age": 0.0,
    "freshness: gap": 0.0,
    "freshness: last age": 0.0,
    "freshness: days": -0.05,
    "freshness: recent": 0.8,
}


class Births(NamedTuple):
    """`Freshness`, for kernels."""

    born: Doubles
    """By catalogue row."""
    order: Rows
    """Oldest first."""
    times: Doubles
    """Of `order`."""


class Freshness:
    """Articles in order of birth: their publication, or for an undated one, the site's time when it arrived."""

    def __init__(self) -> None:
        self.born: Doubles = np.zeros(0)
        self.size = 0
        self._order: Rows = np.zeros(0, np.int32)
        self._times: Doubles = np.zeros(0)
        self._sorted, self._last_around = True, _NEVER

    def fit(self, published: Doubles) -> None:
        """Add the articles that are new, at their dates."""
        if (size := len(published)) > (before := self.size):
            self.born, self._times = grown(self.born, size), grown(self._times, size)
            self._order = grown(self._order, size)
            self.born[before:size] = self._times[before:size] = published[before:]
            self._order[before:size], self.size = np.arange(before, size), size
            times = self._times[max(before - 1, 0) : size]
            self._last_around = _NEVER
            self._sorted &= bool((times[1:] >= times[:-1]).all())

    def publish(self, row: int, published: float, site_time: float) -> None:
        """Set an article's time."""
        born = published if published > -np.inf else self.born[row] if self.born[row] > -np.inf else site_time
        self._sorted &= bool(born == self.born[row])
        self.born[row], self._last_around = born, _NEVER

    def state(self) -> State:
        """When each article was born."""
        return {"born": self.born[: self.size]}

    def load(self, state: State) -> None:
        """Undo `state`."""
        self.size = 0
        self.fit(state["born"])

    def births(self) -> Births:
        """Until the next `publish`."""
        size = self.size
        if not self._sorted:
            self._order[:size] = np.argsort(self.born[:size], kind="stable")
            self._times[:size], self._sorted = self.born[self._order[:size]], True
        return Births(self.born, self._order[:size], self._times[:size])

    def born_by(self, now: float) -> int:
        """How many articles are."""
        return self._around(now)[2]

    def _around(self, now: float) -> tuple[float, float, int]:
        """The times of the births before and after `now`, and how many there have been."""
        if not self._last_around[0] <= now < self._last_around[1]:
            times = self.births().times
            end = int(times.searchsorted(now, "right"))
            before, after = times.item(end - 1) if end else -np.inf, times.item(end) if end < len(times) else np.inf
            self._last_around = before, after, end
        return self._last_around

    def newest(self, now: float, count: int | None) -> Rows:
        """The last `count` articles born by `now`, or all of them, oldest first."""
        end = self.born_by(now)
        return self._order[0 if count is None else max(0, end - count) : end]

    def latest(self, now: float) -> float:
        """The time of the last birth by `now`."""
        return self._around(now)[0]


@kernel
def born_by(births: Births, now: float) -> Rows:
    """The articles that are, oldest first."""
    low, high = 0, len(births.times)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if births.times[middle] <= now else (low, middle)
    return births.order[:low]


@kernel
def propose(born: Rows) -> Proposal:
    """The newest of the articles born by now."""
    rows = born[-len(_VOTES) :]
    return rows, _VOTES[len(_VOTES) - len(rows) :].copy()


@kernel
def _span(earlier: float, later: float) -> float:
    return (min(abs(later - earlier), _OLDEST) + 600) * (1 / 36_000)


@kernel
def measure(born: Doubles, situation: Situation, rows: Rows, out: Floats) -> None:
    """The age, how far it is from the reader's last article's, that article's, and the age without its minutes."""
    time = situation.time
    last = born[situation.history[-1]] if len(situation.history) else time
    ages, last_age = np.empty(len(rows), np.float32), np.sqrt(_span(last, time))
    for n in range(len(rows)):
        own = born[np.uint32(rows[n])]
        ages[n], out[_AGE, n] = abs(time - own), _span(own, time)
        out[_GAP, n] = _span(own, last) if last > -np.inf else 1.0
    for n in range(len(rows)):
        out[_LAST_AGE, n], out[_DAYS, n] = last_age, out[_AGE, n] + 1
        recency = power_of_two(ages[n] * np.float32(-LOG2_E / _RECENT_SECONDS))
        out[_RECENT, n] = power_of_two(np.float32(LOG2_E) * recency)
