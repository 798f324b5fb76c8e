"""From proposals to the eligible articles that get scored."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from dateline.arrays import Doubles, Flags, Rows, grown, kernel
from dateline.catalogue import Catalogue
from dateline.reading.query import Query


class Shortlist:
    """The one place that decides what is eligible: published by now, not withdrawn, not in the history, and once."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._position: Rows = np.zeros(0, np.int32)

    def eligible(self, query: Query, proposed: Rows | None = None) -> Rows:
        """The eligible ones of `proposed`, in that order, or of the whole catalogue, latest arrival first."""
        catalogue = self._catalogue
        self._position = grown(self._position, len(catalogue), -1)
        if proposed is None:
            proposed = np.arange(len(catalogue) - 1, -1, -1, dtype=np.int32)
        history = np.array(query.history, np.int32)
        return _sift(proposed, history, catalogue.published, catalogue.withdrawn, query.now, self._position)

    @contextmanager
    def positions(self, rows: Rows) -> Iterator[Rows]:
        """For a while, each catalogue row's position in `rows`, or -1. Its cost follows `rows`, not the catalogue."""
        self._position[rows] = np.arange(len(rows), dtype=np.int32)
        try:
            yield self._position
        finally:
            self._position[rows] = -1


@kernel
def _sift(proposed: Rows, history: Rows, published: Doubles, withdrawn: Flags, now: float, marks: Rows) -> Rows:
    kept, size = np.empty_like(proposed), 0
    for row in history:
        marks[row] = 0
    for row in proposed:
        if marks[row] < 0 and published[row] <= now and not withdrawn[row]:
            marks[row], kept[size] = 0, row
            size += 1
    for row in history:
        marks[row] = -1
    for n in range(size):
        marks[kept[n]] = -1
    return kept[:size]
