"""Past examples, cut small enough to keep and to go over again."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dateline.core.arrays import Floats, Longs, int64, kernel
from dateline.core.draws import seeded, uniform
from dateline.core.logarithms import exponentials
from dateline.core.top_k import few_best

_EXAMPLES = 32_000
"""Two days of a busy site. With only a few hours, the ranker is worse than with none."""
_CANDIDATES = 12
_STEP, _MOST_STEPS = np.float32(1 / 12), np.float32(127)
"""A feature is kept in one byte, as a number of these steps."""
_FLATTENING = 0.7
"""Negatives are drawn by this power of their chances, since the ranker will come to rate them otherwise."""


class ReplayBuffer(NamedTuple):
    """The latest examples, each as the features of the article read and of a few of its negatives, with no ids.

    Negatives are drawn by priority sampling (Duffield, Lund and Thorup 2007). Each stands for 1 / its chance of being
    drawn, so a sum over those kept is an unbiased estimate of the softmax's sum over all.
    """

    features: NDArray[np.int8]
    """By example, candidate and feature. An example's first candidate is the one that was read."""
    stands_for: Floats
    weights: Floats
    examples: Longs
    random: Longs

    @classmethod
    def new(cls, features: int, seed: int) -> Self:
        """Empty. The system gives it memory as it fills."""
        shape = _EXAMPLES, _CANDIDATES
        kept = np.zeros((*shape, features), np.int8), np.zeros(shape, np.float32), np.zeros(_EXAMPLES, np.float32)
        return cls(*kept, np.zeros(1, np.int64), seeded(seed))


@kernel
def keep(buffer: ReplayBuffer, features: Floats, scores: Floats, chosen: int, weight: float) -> None:
    """Keep an example in place of the oldest. `scores` are the ranker's, for the columns of `features`."""
    kept, stands_for, weights, examples, random = buffer
    at = examples[0] % len(weights)
    examples[0], weights[at] = examples[0] + 1, weight
    sizes, priorities = exponentials(scores, _FLATTENING), np.empty(len(scores), np.float32)
    for n in range(len(scores)):
        priorities[n] = np.inf if n == chosen else sizes[n] / np.float32(1 - uniform(random))
    order = few_best(priorities, int64(_CANDIDATES + 1))
    bar = priorities[order[-1]] if len(order) > _CANDIDATES else 0
    for n in range(_CANDIDATES):
        column = np.uint32(order[n] if n < len(order) else chosen)
        stands_for[at, n] = 1 if n == 0 else max(bar / sizes[column], 1) if n < len(order) else 0
        for feature in range(len(features)):
            kept[at, n, feature] = min(max(np.rint(features[feature, column] / _STEP), -_MOST_STEPS), _MOST_STEPS)


@kernel
def draw(buffer: ReplayBuffer, count: int, back: int) -> tuple[Floats, Floats, Floats]:
    """Examples in order from so many `back` to the latest, and then at random.

    It returns all their candidates by features, what each example's stand for, and the examples' weights.
    """
    total, room = buffer.examples[0], len(buffer.weights)
    features = np.empty((count * _CANDIDATES, buffer.features.shape[2]), np.float32)
    stands_for, weights = np.empty((count, _CANDIDATES), np.float32), np.empty(count, np.float32)
    for example in range(count):
        is_next = 0 < back - example <= total
        at = np.uint32((total - back + example) % room if is_next else uniform(buffer.random) * min(total, room))
        weights[example] = buffer.weights[at]
        for n in range(_CANDIDATES):
            stands_for[example, n] = buffer.stands_for[at, n]
            for feature in range(features.shape[1]):
                features[np.uint32(example * _CANDIDATES + n), feature] = buffer.features[at, n, feature] * _STEP
    return features, stands_for, weights
