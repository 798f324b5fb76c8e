"""The data set of equation 2, and the first line of Algorithm 1's loop: pick a sample and a positive."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dateline.arrays import Doubles, Rows
from dateline.reading.warp.encoders import LONGEST_TRAJECTORY
from dateline.reading.warp.trajectories import Trajectories

_MOST_POSITIVES = 5
"""P@5 counts no more, and without a cap a crawler's weight would grow as the square of its reads."""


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
        seen = np.concatenate((known, trajectories.rows))
        first_seen = np.full(seen.max(initial=0) + 1, len(seen))
        np.minimum.at(first_seen, seen, np.arange(len(seen)))
        is_first = first_seen[seen] == np.arange(len(seen))
        alive = np.cumsum(is_first, dtype=np.int32)

        order, bounds = trajectories.by_session()
        lengths = np.diff(bounds)
        stops = np.repeat(bounds[1:], lengths)
        starts = np.maximum(np.repeat(bounds[:-1], lengths), stops - LONGEST_TRAJECTORY)
        cuts = np.flatnonzero(starts < np.arange(len(order)))
        return cls(
            rows=seen[is_first],
            reads=alive[first_seen[trajectories.rows[order]]] - 1,
            alive=alive[len(known) + order],
            spans=np.stack((starts[cuts], cuts, stops[cuts]), axis=1, dtype=np.int32),
            ages=1 - (order[cuts] + 1) / len(order),
        )

    def __len__(self) -> int:
        return len(self.spans)

    def since(self, column: int) -> "Samples":
        """The samples whose sessions ended after the first read of `column`."""
        kept = self.alive[self.spans[:, 2] - 1] > column
        return replace(self, spans=self.spans[kept], ages=self.ages[kept])

    def chances(self, recency: float) -> Doubles:
        """The probability of picking each sample: more for a recent one, and for one with more positives."""
        positives = np.minimum(self.spans[:, 2] - self.spans[:, 1], _MOST_POSITIVES)
        weights = positives / (1 + recency * self.ages) ** 2
        chances: Doubles = weights / weights.sum()
        return chances


def pick(chances: Doubles, count: int, random: np.random.Generator) -> Rows:
    """`count` samples in random order. Each comes as often as its chance says, to within one."""
    ends = np.minimum(np.cumsum(chances) * count + random.random(), count).astype(np.intp)
    return random.permutation(np.repeat(np.arange(len(chances)), np.diff(ends, prepend=0))).astype(np.int32)
