"""The highest of many scores."""

import numpy as np

from dateline.core.arrays import Doubles, Floats, Rows, Scores, int64, kernel

_MOST_INSERTED = 128
_LEVELS, _LOWEST_LEVEL = 32 * 16, 96 * 16
"""Sixteen levels to an octave, for values from 2^-31 to 2."""


def top(scores: Scores, k: int) -> Rows:
    """The positions of the `k` highest scores, best first. A tie goes to the earlier position.

    >>> top(np.array([1.0, 3.0, 2.0, 3.0]), 3).tolist()
    [1, 3, 2]
    """
    return few_best(scores, k) if k <= _MOST_INSERTED else (-scores).argsort(kind="stable")[:k].astype(np.int32)


@kernel
def few_best(scores: Scores, k: int) -> Rows:
    """`top`, by insertion."""
    best, size = np.empty(min(k, len(scores)), np.int32), 0
    for n in range(len(scores) if k > 0 else 0):
        if size < len(best):
            size += 1
        elif not scores[n] > scores[np.uint32(best[size - 1])]:
            continue
        at = size - 1
        while at and scores[np.uint32(best[np.uint32(at - 1)])] < scores[n]:
            best[np.uint32(at)] = best[np.uint32(at - 1)]
            at -= 1
        best[at] = n
    return best


@kernel
def tournament(scores: Doubles) -> Rows:
    """For `winner`, where it is not known how many are wanted: a tree whose nodes hold their best leaf's position."""
    size = len(scores)
    tree = np.empty(2 * size, np.int32)
    for n in range(size):
        tree[size + n] = n
    for node in range(size - 1, 0, -1):
        one, other = np.uint32(tree[np.uint32(2 * node)]), np.uint32(tree[np.uint32(2 * node + 1)])
        tree[np.uint32(node)] = one if _beats(scores[one], scores[other], one < other) else other
    return tree


@kernel
def winner(tree: Rows, scores: Doubles) -> int:
    """Take the position of the highest score that is left. A tie goes to the earlier position."""
    best, left = int64(tree[1]), -1
    node = len(scores) + best
    while node > 1:
        tree[node], other = left, tree[node ^ 1]
        if left < 0 or (other >= 0 and _beats(scores[other], scores[left], other < left)):
            left = other
        node >>= 1
    tree[1] = left
    return best


@kernel
def _beats(score: float, other: float, is_earlier: bool | np.bool_) -> bool | np.bool_:
    return (score > other) | ((score == other) & is_earlier)


@kernel
def strongest(rows: Rows, values: Floats, count: int) -> Rows:
    """The `count` rows with the greatest values, to within 7%, in their order. Values run from 0 to 2.

    A positive float's leading bits are its logarithm, so a histogram of them finds the bar with no sort.
    """
    if len(rows) <= count:
        return rows
    histogram = np.zeros(_LEVELS, np.int32)
    levels = np.empty(len(rows), np.uint32)
    for n in range(len(rows)):
        levels[n] = min(max(int(np.float32(values[n]).view(np.int32) >> 19) - _LOWEST_LEVEL, 0), _LEVELS - 1)
        histogram[levels[n]] += 1
    bar, spare = _LEVELS - 1, count
    while histogram[bar] < spare:
        bar, spare = bar - 1, spare - histogram[bar]
    kept, size = np.empty(count + 1, np.int32), 0
    for n in range(len(rows)):
        matched = (levels[n] == bar) & (spare > 0)
        kept[np.uint32(size)] = rows[n]
        size, spare = size + ((levels[n] > bar) | matched), spare - matched
    return kept[:size]
