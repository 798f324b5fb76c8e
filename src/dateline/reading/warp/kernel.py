"""The loop of Algorithm 1, compiled. tests/reading/test_warp_kernel.py has the same loop in plain NumPy."""

from typing import Any

import numpy as np

from dateline.arrays import Floats, Rows, kernel


@kernel
def descend(
    W: Floats,
    A: Floats,
    W_pace: Floats,
    A_pace: Floats,
    reads: Rows,
    alive: Rows,
    spans: Rows,
    rates: Floats,
    harmonic: Floats,
    memory: int,
    stride: int,
    regularisation: float,
    max_norm: float,
    max_draws: int,
    state: np.uint64,
) -> None:
    """Take one step for each of `spans`, changing W and A in place. The last row of W is the origin."""
    origin, k = len(W) - 1, A.shape[1]
    reader, toward = np.empty((1, k), np.float32), np.empty((1, k), np.float32)
    decay, bound = np.float32(2 * regularisation), np.float32(max_norm)
    for step in range(len(spans)):
        start, cut, stop = spans[step, 0], spans[step, 1], spans[step, 2]
        state, ahead = _draw(state, stop - cut)
        positive, articles = reads[cut + ahead], alive[cut + ahead]
        past = min(memory, cut - start)
        for j in range(k):
            reader[0, j] = W[origin, j]
        for age in range(past):
            column = age * stride + reads[cut - 1 - age]
            for j in range(k):
                reader[0, j] += W[column, j]
        margin = _dot(reader, 0, A, positive) - np.float32(1)
        negatives = max(articles - (stop - start), 1)
        draws, violated, negative = 0, False, 0
        while not violated and draws < min(max_draws, negatives):
            state, negative = _draw(state, articles)
            draws += 1
            violated = _dot(reader, 0, A, negative) > margin and not _holds(reads, start, stop, negative)
        if not violated:
            continue
        loss, rate = harmonic[negatives // draws], rates[step]
        for j in range(k):
            toward[0, j] = A[positive, j] - A[negative, j]
        _move(W, W_pace, origin, toward, loss, rate, decay, bound)
        for age in range(past):
            _move(W, W_pace, age * stride + reads[cut - 1 - age], toward, loss, rate, decay, bound)
        _move(A, A_pace, positive, reader, loss, rate, decay, bound)
        _move(A, A_pace, negative, reader, -loss, rate, decay, bound)


@kernel
def _move(
    M: Floats, pace: Floats, column: int, direction: Floats, loss: Any, rate: Any, decay: Any, bound: Any
) -> None:
    pace[column] += loss * loss
    rate /= np.sqrt(pace[column])
    square = np.float32(0)
    for j in range(M.shape[1]):
        M[column, j] += rate * (loss * direction[0, j] - decay * M[column, j])
        square += M[column, j] * M[column, j]
    if square > bound * bound:
        shrink = bound / np.sqrt(square)
        for j in range(M.shape[1]):
            M[column, j] *= shrink


@kernel
def _dot(X: Floats, x: int, Y: Floats, y: int) -> np.float32:
    total = np.float32(0)
    for j in range(X.shape[1]):
        total += X[x, j] * Y[y, j]
    return total


@kernel
def _holds(reads: Rows, start: int, stop: int, column: int) -> bool:
    for read in range(start, stop):  # noqa: SIM110
        if reads[read] == column:
            return True
    return False


@kernel
def _draw(state: np.uint64, count: int) -> tuple[np.uint64, int]:
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, int(np.int64((state >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)))
