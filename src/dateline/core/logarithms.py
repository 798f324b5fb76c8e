"""Logarithms and exponentials of many figures at once."""

import numpy as np

from dateline.core.arrays import Floats, kernel

LOG2_E = 1 / np.log(2)
_HALF_ROOT_TWO = 0x3F3504F3
"""The bits of √2 / 2 as a float32."""


@kernel
def take_logs(figures: Floats) -> None:
    """Replace positive numbers by their natural logs, to five places, at a fraction of the cost of `np.log`.

    With x = m · 2^e and s = (m - 1) / (m + 1), log x = e log 2 + 2 (s + s³/3 + s⁵/5 + ...).
    """
    flat = figures.reshape(-1)
    for n in range(len(flat)):
        bits = np.float32(flat[n]).view(np.int32)
        exponent = np.int32(bits - _HALF_ROOT_TWO) >> 23
        mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
        s = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
        series = np.float32(2) + s * s * (np.float32(2 / 3) + s * s * np.float32(2 / 5))
        flat[n] = np.float32(np.int32(exponent)) * np.float32(np.log(2)) + s * series


@kernel
def power_of_two(exponent: np.float32) -> np.float32:
    """To six places, and 0 below 2^-64, where a product could be a slow subnormal number. A loop of these vectorises.

    With exponent = n + f for a whole n, it is 2^n, which is a float's leading bits, times the series of exp(f log 2).
    """
    whole = np.rint(min(max(exponent, np.float32(-64)), np.float32(64)))
    x, value = (exponent - whole) * np.float32(np.log(2)), np.float32(1)
    for term in range(6, 0, -1):
        value = np.float32(1) + value * x * np.float32(1 / term)
    return value * np.int32((np.int32(whole) + 127) << 23).view(np.float32) if exponent > -64 else np.float32(0)


@kernel
def exponentials(scores: Floats, power: float) -> Floats:
    """The numerators of a softmax, to a `power` of 1 or less: exp(score - the highest), but never below exp(-30)."""
    odds, highest = np.empty(len(scores), np.float32), scores[0]
    for score in scores:
        highest = max(highest, score)
    for n in range(len(scores)):
        odds[n] = power_of_two(max(scores[n] - highest, np.float32(-30)) * np.float32(power * LOG2_E))
    return odds
