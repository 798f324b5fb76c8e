"""The ranker's two passes. A row of weights for each hidden unit holds U, b and v, and the last row holds w."""

import numpy as np

from dateline.core.arrays import Floats, inlined, kernel
from dateline.core.logarithms import exponentials
from dateline.recommend.ranker.products import product
from dateline.recommend.ranker.replay_buffer import ReplayBuffer, draw

_AT_ONCE = 8
"""Examples in one matrix product: few enough that their features stay in the nearest cache."""


@inlined
def forward(weights: Floats, features: Floats) -> tuple[Floats, Floats]:
    """For each column of `features`, the hidden units' outputs with the linear part below them, and the score."""
    units = product(weights[:, :-2], features)
    return units, _activate(weights, units)


@inlined
def gradient(weights: Floats, features: Floats, units: Floats, errors: Floats) -> Floats:
    """Of the sum of the scores, each times its error."""
    total = np.zeros(weights.shape, np.float32)
    _add(total, product(_pass_back(weights, units, errors, total), features.T))
    return total


@kernel
def batch_gradient(weights: Floats, buffer: ReplayBuffer, latest: int, others: int) -> Floats:
    """Of the softmax losses of the buffer's `latest` examples, and of so many `others` at random."""
    total = np.zeros(weights.shape, np.float32)
    for done in range(0, latest + others, _AT_ONCE):
        features, stands_for, worth = draw(buffer, min(_AT_ONCE, latest + others - done), latest - done)
        units, scores = forward(weights, features.T)
        _add(total, gradient(weights, features.T, units, _softmax_errors(scores, stands_for, worth)))
    return total


@kernel
def _softmax_errors(scores: Floats, stands_for: Floats, weights: Floats) -> Floats:
    """Of examples from the replay buffer, one after another."""
    errors, size = np.empty(len(scores), np.float32), stands_for.shape[1]
    for example in range(len(weights)):
        odds, total = exponentials(scores[example * size : (example + 1) * size], 1.0), np.float32(0)
        for n in range(size):
            total += stands_for[example, n] * odds[n]
        for n in range(size):
            errors[example * size + n] = weights[example] * (stands_for[example, n] * odds[n] / total - (n == 0))
    return errors


@kernel
def _add(total: Floats, part: Floats) -> None:
    for unit in range(len(part)):
        for column in range(part.shape[1]):
            total[unit, column] += part[unit, column]


@kernel
def _activate(weights: Floats, units: Floats) -> Floats:
    scores, last = np.empty(units.shape[1], np.float32), len(units) - 1
    for n in range(len(scores)):
        scores[n] = units[last, n]
    for unit in range(last):
        bias, outer = weights[unit, -2], weights[unit, -1]
        for n in range(len(scores)):
            units[unit, n] = max(units[unit, n] + bias, np.float32(0))
            scores[n] += outer * units[unit, n]
    return scores


@kernel
def _pass_back(weights: Floats, units: Floats, errors: Floats, total: Floats) -> Floats:
    """The errors at each unit's input. It also writes the gradients of b and v."""
    passed, last = np.empty(units.shape, np.float32), len(units) - 1
    for unit in range(last):
        v, outer, bias = weights[unit, -1], np.float32(0), np.float32(0)
        for n in range(len(errors)):
            error = errors[n] * np.float32(units[unit, n] > 0)
            passed[unit, n] = error * v
            outer += error * units[unit, n]
            bias += error * v
        total[unit, -2], total[unit, -1] = bias, outer
    for n in range(len(errors)):
        passed[last, n] = errors[n]
    return passed
