"""From proposals to the eligible articles that get scored."""

from typing import NamedTuple

import numpy as np

from dateline.core.arrays import Doubles, Flags, Floats, Rows, kernel
from dateline.core.top_k import strongest
from dateline.recommend.query import Proposal

NO_ROWS: Rows = np.zeros(0, np.int32)
_PASSED_OVER = 100


class Limits(NamedTuple):
    """What decides eligibility: out by now, within the query's scope, not barred, and once.

    The longer arrays go by catalogue row.
    """

    published: Doubles
    withdrawn: Flags
    scope: Doubles
    since: float
    now: float
    until: float
    """How long the scope must let an article be shown."""
    barred: Rows
    marks: Rows
    """-1 for each row, which a kernel may change and hands back so."""


@kernel
def passed_over(seen: Rows, rows: Rows, scores: Floats) -> Doubles:
    """`scores`, with what the visit has seen and passed over put last, where it only fills a short list."""
    lowered = np.empty(len(rows))
    for n in range(len(rows)):
        lowered[n] = scores[n]
    for row in seen:
        for n in range(len(rows)):
            lowered[n] -= _PASSED_OVER * (rows[n] == row)
    return lowered


@kernel
def position_among(rows: Rows, row: int) -> int:
    """Where `row` stands in `rows`, or -1 if it is not there or is alone."""
    for n in range(len(rows) if len(rows) > 1 else 0):
        if rows[n] == row:
            return n
    return -1


@kernel
def followed_by(rows: Rows, others: Rows) -> Rows:
    """`rows`, and then those of `others` that are not among them."""
    joined, size = np.empty(len(rows) + len(others), np.int32), len(rows)
    for n in range(len(rows)):
        joined[n] = rows[n]
    for other in others:
        joined[size], is_new = other, True
        for row in rows:
            is_new &= row != other
        size += is_new
    return joined[:size]


@kernel
def _is_eligible(published: float, withdrawn: bool, in_scope: bool, since: float, now: float) -> bool:
    return (since <= published) & (published <= now) & in_scope & (not withdrawn)


@kernel
def sift(limits: Limits, proposed: Rows, count: int) -> Rows:
    """The first `count` eligible articles of `proposed`."""
    published, withdrawn, scope, since, now, until, barred, marks = limits
    kept, size = np.empty(min(len(proposed), count), np.int32), 0
    for read in barred:
        marks[read] = 0
    for n in range(len(proposed)):
        if size == count:
            break
        row = np.uint32(proposed[n])
        in_scope = not len(scope) or until <= scope[row]
        if marks[row] < 0 and _is_eligible(published[row], withdrawn[row], in_scope, since, now):
            marks[row], kept[size] = 0, row
            size += 1
    for read in barred:
        marks[read] = -1
    for n in range(size):
        marks[kept[n]] = -1
    return kept[:size]


@kernel
def most_voted(limits: Limits, proposals: tuple[Proposal, ...], count: int) -> Rows:
    """The `count` eligible articles whose votes add up to most, to within 7%, in the order proposed."""
    published, withdrawn, scope, since, now, until, barred, marks = limits
    total = 0
    for proposed, _ in proposals:
        total += len(proposed)
    rows, sums, size = np.empty(total + 1, np.int32), np.zeros(total + 1, np.float32), 0
    for proposed, votes in proposals:
        for n in range(len(proposed)):
            row = np.uint32(proposed[n])
            new = marks[row] < 0
            at = np.uint32(size if new else marks[row])
            marks[row], rows[at] = at, row
            sums[at] += votes[n]
            size += new
    for read in barred:
        sums[marks[read]] = -1  # one that nobody proposed lands in the spare cell
    kept = 0
    for n in range(size):
        row, vote = np.uint32(rows[n]), sums[n]
        marks[row], rows[np.uint32(kept)], sums[np.uint32(kept)] = -1, row, vote
        in_scope = not len(scope) or until <= scope[row]
        kept += (vote >= 0) & _is_eligible(published[row], withdrawn[row], in_scope, since, now)
    return strongest(rows[:kept], sums, count)
