"""The loop of Algorithm 1, compiled. A test holds it equal to the same loop in NumPy.

The paper's columns of W and A are stored as rows. The loops index them in place, since a slice costs more than the
sum over it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numba.extending import register_jitable

from dateline.core.arrays import Floats, Longs, Rows, kernel
from dateline.core.draws import uniform
from dateline.papers.warp.samples import MOST_POSITIVES

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _inlined(function: _Function) -> _Function:
    """Compile into the calling kernel, without counting references to the arrays, which took a third of a step."""
    return cast(_Function, register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function))


class Step(NamedTuple):
    """What is the same at every step."""

    memory: int
    """How many past reads r holds."""
    stride: int
    """How far apart the blocks of W are; zero when all positions share one."""
    max_draws: int
    regularisation: np.float32
    max_norm: np.float32
    exact: bool = False
    """Algorithm 1 as printed: no origin, any later read a positive, equation 13 whole, and plain descent."""


@kernel
def descend(
    W: Floats,
    A: Floats,
    W_squares: Floats,
    A_squares: Floats,
    reads: Rows,
    alive: Rows,
    spans: Rows,
    rates: Floats,
    harmonic: Floats,
    step: Step,
    random: Longs,
) -> None:
    """Take a step on each sample of `spans`, at its rate, changing W, A and their sums of squares in place.

    The last row of W is the origin. `reads`, `alive` and `spans` are as in `Samples`.
    """
    origin, k = len(W) - 1, A.shape[1]
    reader, gap = np.empty(k, np.float32), np.empty(k, np.float32)
    for sample in range(len(spans)):
        start, cut, stop = spans[sample, 0], spans[sample, 1], spans[sample, 2]
        ahead = _draw(random, stop - cut if step.exact else min(stop - cut, MOST_POSITIVES))
        positive, articles = reads[cut + ahead], len(A) if step.exact else alive[cut + ahead]
        negatives = articles - 1 - (stop - start) if step.exact else articles

        past = min(step.memory, cut - start)
        for j in range(k):
            reader[j] = W[origin, j]
        for age in range(past):
            column = age * step.stride + reads[cut - 1 - age]
            for j in range(k):
                reader[j] += W[column, j]

        margin = _utility(reader, A, positive) - np.float32(1)  # equation 9
        negative, draws, most = -1, 0, negatives if step.exact else min(step.max_draws, articles)
        while negative < 0 and draws < most:
            # A block's products do not wait for one another. The first that violates is the one that a loop would find.
            one, two = _draw(random, articles), _draw(random, articles)
            three, four = _draw(random, articles), _draw(random, articles)
            block, scores = (one, two, three, four), _utilities(reader, A, one, two, three, four)
            if not step.exact and max(max(scores[0], scores[1]), max(scores[2], scores[3])) <= margin:
                draws += len(block)
                continue
            for n in range(len(block)):
                if negative < 0 and draws < most:
                    is_read = (step.exact or scores[n] > margin) and _holds(reads, start, stop, block[n])
                    draws += not (step.exact and is_read)
                    negative = block[n] if scores[n] > margin and not is_read else -1
        if negative < 0:
            continue

        L, rate = harmonic[negatives // draws], rates[sample]  # equations 12 and 13
        for j in range(k):
            gap[j] = A[positive, j] - A[negative, j]
        _move(W, W_squares, origin, gap, L, rate, step)
        for age in range(past):
            _move(W, W_squares, age * step.stride + reads[cut - 1 - age], gap, L, rate, step)
        _move(A, A_squares, positive, reader, L, rate, step)
        _move(A, A_squares, negative, reader, -L, rate, step)


@_inlined
def _move(M: Floats, squares: Floats, column: int, toward: Floats, L: np.float32, rate: np.float32, step: Step) -> None:
    """Equation 15 for one column, then the projection.

    As in Adagrad, a column slows as its sum of squares grows, so a story read once learns as much from it as it can
    while one read all day holds still. An infinite sum freezes it.
    """
    if squares[column] == np.inf:
        return
    squares[column] += L * L
    rate /= np.float32(1) if step.exact else np.sqrt(squares[column])
    decay, square = np.float32(2) * step.regularisation, np.float32(0)
    for j in range(len(toward)):
        M[column, j] += rate * (L * toward[j] - decay * M[column, j])
        square += M[column, j] * M[column, j]
    if square > step.max_norm * step.max_norm:
        # A square that overflowed would shrink the column to zero. Adding zero times it leaves NaN instead.
        shrink = step.max_norm / np.sqrt(square) + np.float32(0) * square
        for j in range(len(toward)):
            M[column, j] *= shrink


@_inlined
def _utility(reader: Floats, A: Floats, article: int) -> np.float32:
    """Equation 6."""
    total = np.float32(0)
    for j in range(len(reader)):
        total += reader[j] * A[article, j]
    return total


@_inlined
def _utilities(reader: Floats, A: Floats, one: int, two: int, three: int, four: int) -> tuple[np.float32, ...]:
    """Equation 6 for four articles in one pass."""
    a = b = c = d = np.float32(0)
    for j in range(len(reader)):
        a += reader[j] * A[np.uint32(one), j]
        b += reader[j] * A[np.uint32(two), j]
        c += reader[j] * A[np.uint32(three), j]
        d += reader[j] * A[np.uint32(four), j]
    return a, b, c, d


@_inlined
def _holds(reads: Rows, start: int, stop: int, article: int) -> bool:
    found = False
    for read in range(start, stop):
        found |= reads[read] == article
    return found


@_inlined
def _draw(random: Longs, count: int) -> int:
    return int(uniform(random) * count)
