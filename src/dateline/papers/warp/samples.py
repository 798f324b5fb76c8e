"""The data set of equation 2, and the first line of Algorithm 1's loop: pick a sample and a positive.

The paper draws each sample independently and with the same chance. In the tuned recipe a sample's chance grows with the
square of its number of positives, up to five, and with `recency`, and a round deals the samples out in proportion to
those chances. There a step sees only the last three reads of the past and the first five of the future, and a negative
comes only from the articles that had been read by the time of the positive.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dateline.core.arrays import Doubles, Longs, Rows, kernel
from dateline.core.draws import seeded, uniform
from dateline.papers.warp.encoders import LONGEST_TRAJECTORY
from dateline.papers.warp.trajectories import Trajectories

_BLUR, _LEVELS, _MOST_LEVELS = 2.0, 4, 128
MOST_POSITIVES = 5
"""P@5 counts no more, and without a cap a crawler would outweigh all other readers."""
LONGEST_PAST = 3
"""Older reads say little of what comes next, and a step would teach them as much as the last."""


@dataclass(frozen=True, slots=True, eq=False)
class Samples:
    """Every way to cut a trajectory into a past and a future: d = (reads[start:cut], reads[cut:stop])."""

    rows: Rows
    """The catalogue row of each column. Columns are numbered in the order of their first read."""
    reads: Rows
    """The trajectories end to end, as columns."""
    alive: Rows
    """For each of `reads`, how many columns had been read by then. These are its |N|."""
    spans: Rows
    """The start, cut and stop of each sample."""
    ages: Doubles
    """The share of all reads that came after each sample's first positive."""

    @classmethod
    def of(cls, trajectories: Trajectories, known: Rows) -> Self:
        """Cut the trajectories. The rows in `known` take the first columns, and count as alive from the start."""
        rows, columns, alive = _number(np.concatenate((known, trajectories.rows)))
        order, bounds = trajectories.by_session()
        spans, ages = _cut(order, bounds, LONGEST_TRAJECTORY)
        return cls(rows, columns[len(known) :].take(order), alive[len(known) :].take(order), spans, ages)

    def __len__(self) -> int:
        return len(self.spans)

    def since(self, column: int) -> "Samples":
        """The samples whose sessions ended after the first read of `column`."""
        kept = self.alive[self.spans[:, 2] - 1] > column
        return replace(self, spans=self.spans[kept], ages=self.ages[kept])

    def chances(self, recency: float) -> Doubles:
        """The probability of picking each sample: more for a recent one, and for one with more positives."""
        return _chances(self.spans, self.ages, float(recency))


def pick(chances: Doubles, count: int, random: np.random.Generator) -> Rows:
    """`count` samples. Each comes as often as its chance says, to within one.

    The likelier ones tend to come later, so that descent ends on the latest news and the keenest readers.
    """
    return _deal(chances, count, seeded(random.integers(2**63).item()))


@kernel
def _chances(spans: Rows, ages: Doubles, recency: float) -> Doubles:
    chances, total = np.empty(len(ages)), 0.0
    for n in range(len(ages)):
        chances[n] = (min(spans[n, 2] - spans[n, 1], MOST_POSITIVES) / (1 + recency * ages[n])) ** 2
        total += chances[n]
    for n in range(len(ages)):
        chances[n] /= total
    return chances


@kernel
def _deal(chances: Doubles, count: int, random: Longs) -> Rows:
    """A pick's level is the log of its chance, blurred. Levels come in order, and each is shuffled as it fills."""
    picks, levels, size, due = np.empty(count, np.int32), np.empty(count, np.int32), 0, uniform(random)
    starts = np.zeros(_MOST_LEVELS + 1, np.int32)
    for sample in range(len(chances)):
        due += chances[sample] * count
        while size < count and (size + 1 <= due or sample == len(chances) - 1):
            level = _LEVELS * (np.log(np.float32(chances[sample] * len(chances))) + _BLUR * uniform(random))
            picks[size], levels[size] = sample, min(max(level + _MOST_LEVELS / 2, 0), _MOST_LEVELS - 1)
            starts[levels[size] + 1] += 1
            size += 1
    for level in range(_MOST_LEVELS):
        starts[level + 1] += starts[level]
    dealt, filled = np.empty(count, np.int32), np.zeros(_MOST_LEVELS, np.int32)
    for n in range(count):
        first, held = starts[levels[n]], filled[levels[n]]
        other = first + int(uniform(random) * (held + 1))
        dealt[first + held], filled[levels[n]] = dealt[other], held + 1
        dealt[other] = picks[n]
    return dealt


@kernel
def _number(read_rows: Rows) -> tuple[Rows, Rows, Rows]:
    """The distinct rows in order of first read; each read's place among them; and how many there were by then."""
    column_of = np.full(read_rows.max() + 1 if len(read_rows) else 0, -1, np.int32)
    rows, columns, alive = np.empty_like(read_rows), np.empty_like(read_rows), np.empty_like(read_rows)
    count = 0
    for read, row in enumerate(read_rows):
        if column_of[row] < 0:
            column_of[row], rows[count] = count, row
            count += 1
        columns[read], alive[read] = column_of[row], count
    return rows[:count].copy(), columns, alive


@kernel
def _cut(order: NDArray[np.intp], bounds: NDArray[np.intp], longest: int) -> tuple[Rows, Doubles]:
    spans, ages, count = np.empty((len(order), 3), np.int32), np.empty(len(order)), 0
    for session in range(len(bounds) - 1):
        stop = bounds[session + 1]
        start = max(bounds[session], stop - longest)
        for cut in range(start + 1, stop):
            spans[count, 0], spans[count, 1], spans[count, 2] = start, cut, stop
            ages[count] = 1 - (order[cut] + 1) / len(order)
            count += 1
    return spans[:count], ages[:count]
