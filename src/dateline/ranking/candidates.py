"""From proposals to the eligible articles that get scored."""

import numpy as np

from dateline.arrays import Doubles, Flags, Floats, Rows, grown, kernel
from dateline.catalogue import Catalogue
from dateline.reading.query import Proposal, Query

_LEVELS, _LOWEST_LEVEL = 32 * 16, 96 * 16
"""Sixteen levels to an octave, for votes from 2^-31 to 2."""


class Shortlist:
    """The one place that decides what is eligible: published by now, not withdrawn, not in the history, and once.

    With no history the list is a front page, which also leaves out what the reader read on earlier visits.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._position: Rows = np.zeros(0, np.int32)
        """-1 for each row of the catalogue, between calls."""

    def eligible(self, query: Query, proposed: Rows | None = None) -> Rows:
        """The eligible ones of `proposed`, in that order, or of the whole catalogue, latest arrival first."""
        catalogue = self._catalogue
        self._position = grown(self._position, len(catalogue.articles), -1)
        if proposed is None:
            proposed = np.arange(len(catalogue) - 1, -1, -1, dtype=np.int32)
        read = query.history or query.past.read
        barred = query.path if len(read) == len(query.path) else np.array(read, np.int32)
        return _sift(proposed, barred, catalogue.published, catalogue.withdrawn, query.now, self._position)

    def strongest(self, rows: Rows, proposal: Proposal, count: int) -> Rows:
        """The `count` of some eligible `rows` whose votes add up to most, to within 7%, in the order given."""
        return rows if len(rows) <= count else _strongest(rows, *proposal, count, self._position)

    def mark(self, rows: Rows) -> Rows:
        """Until `unmark`, each catalogue row's position in `rows`, or -1. Its cost follows `rows` alone."""
        _mark(rows, True, self._position)
        return self._position

    def unmark(self, rows: Rows) -> None:
        """Undo `mark`."""
        _mark(rows, False, self._position)


def position_among(rows: Rows, row: int) -> int | None:
    """Where `row` stands in `rows`, if it is there and has a rival."""
    return at if len(rows) > 1 and rows[at := int((rows == row).argmax())] == row else None


@kernel
def _mark(rows: Rows, on: bool, marks: Rows) -> None:
    for n in range(len(rows)):
        marks[np.uint32(rows[n])] = n if on else -1


@kernel
def _sift(proposed: Rows, history: Rows, published: Doubles, withdrawn: Flags, now: float, marks: Rows) -> Rows:
    kept, size = np.empty(len(proposed), np.int32), 0
    _mark(history, True, marks)
    for n in range(len(proposed)):  # without branches, which would be guessed wrong half of the time
        row = np.uint32(proposed[n])
        new = (marks[row] < 0) & (published[row] <= now) & ~withdrawn[row]
        kept[np.uint32(size)] = row
        marks[row] += new
        size += new
    _mark(history, False, marks)
    _mark(kept[:size], False, marks)
    return kept[:size]


@kernel
def _strongest(rows: Rows, proposed: Rows, votes: Floats, count: int, marks: Rows) -> Rows:
    """A positive float's leading bits are its logarithm, so a histogram of them finds the bar with no sort."""
    sums, histogram = np.zeros(len(rows) + 1, np.float32), np.zeros(_LEVELS, np.int32)
    _mark(rows, True, marks)
    for n in range(len(proposed)):
        sums[np.uint32(marks[np.uint32(proposed[n])] + 1)] += votes[n]
    _mark(rows, False, marks)
    levels = np.empty(len(rows), np.uint32)
    for n in range(len(rows)):
        levels[n] = min(max(int(np.float32(sums[n + 1]).view(np.int32) >> 19) - _LOWEST_LEVEL, 0), _LEVELS - 1)
        histogram[levels[n]] += 1
    bar, spare = _LEVELS - 1, count
    while histogram[bar] < spare:
        bar, spare = bar - 1, spare - histogram[bar]
    kept, size = np.empty(count + 1, np.int32), 0
    for n in range(len(rows)):
        tied = (levels[n] == bar) & (spare > 0)
        kept[np.uint32(size)] = rows[n]
        size, spare = size + ((levels[n] > bar) | tied), spare - tied
    return kept[:size]
