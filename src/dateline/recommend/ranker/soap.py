"""The optimiser of Read next's ranker."""

from functools import cache
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

from dateline.core.arrays import Floats
from dateline.core.checkpoint import State

_MOMENTUM = 0.9
_STEPS_REMEMBERED = 200
_FIRST_TURN, _MOST_STEPS_BETWEEN_TURNS = 10, 100
_TURNING, _libraries = Lock(), cache(ThreadpoolController)


class Soap:
    """Adam on a matrix, in the eigenvectors of its gradients' covariances (SOAP; Vyas et al. 2024).

    Counts at neighbouring time scales rise and fall together, and what matters is their difference. Plain Adam,
    which scales each weight alone, is slow to find that.
    """

    def __init__(self, rows: int, columns: int) -> None:
        self._momentum: Floats = np.zeros((rows, columns), np.float32)
        self._squares: Floats = np.zeros((rows, columns), np.float32)
        self._left_spread, self._right_spread = (np.zeros((size, size), np.float32) for size in (rows, columns))
        self._left: Floats = np.eye(rows, dtype=np.float32)
        self._right: Floats = np.eye(columns, dtype=np.float32)
        self.steps, self._next_turn = 0, _FIRST_TURN

    def state(self) -> State:
        """All that it remembers."""
        return {
            "moments": [self._momentum, self._squares],
            "spreads": [self._left_spread, self._right_spread],
            "eigenvectors": [self._left, self._right],
            "steps": [self.steps, self._next_turn],
        }

    def load(self, state: State) -> None:
        """Undo `state`."""
        (self._momentum, self._squares), (self.steps, self._next_turn) = state["moments"], state["steps"]
        (self._left_spread, self._right_spread), (self._left, self._right) = state["spreads"], state["eigenvectors"]

    def direction(self, gradient: Floats) -> Floats:
        """Take in a gradient, and return the way uphill, in steps of about 1."""
        self.steps += 1
        pace = max(1 / _STEPS_REMEMBERED, 1 / self.steps)
        # Without the floor, the memory of a signal that has gone quiet sinks into slow subnormal numbers.
        gradient = gradient + np.float32(1e-9)
        self._left_spread += pace * (gradient @ gradient.T - self._left_spread)
        self._right_spread += pace * (gradient.T @ gradient - self._right_spread)
        if self.steps == self._next_turn:
            self._next_turn += min(self.steps // 2, _MOST_STEPS_BETWEEN_TURNS)
            with _TURNING, _libraries().limit(limits=1):  # or OpenBLAS would leave its other threads spinning
                self._turn()
        left, right = self._left, self._right
        turned = left.T @ gradient @ right
        self._momentum += (1 - _MOMENTUM) * (turned - self._momentum)
        self._squares += pace * (turned * turned + np.float32(1e-12) - self._squares)
        return (left @ (self._momentum / (np.sqrt(self._squares) + 1e-3)) @ right.T).astype(np.float32)

    def _turn(self) -> None:
        left, right = np.linalg.eigh(self._left_spread)[1], np.linalg.eigh(self._right_spread)[1]
        rows, columns = left.T @ self._left, self._right.T @ right
        self._momentum[:], self._squares[:] = rows @ self._momentum @ columns, rows**2 @ self._squares @ columns**2
        self._left[:], self._right[:] = left, right
