"""The small network that joins the features, trained one choice at a time."""

from collections.abc import Mapping

import numpy as np

from dateline.core.arrays import Floats, kernel
from dateline.core.checkpoint import State
from dateline.core.flat_state import restored, trimmed
from dateline.core.logarithms import exponentials
from dateline.recommend.ranker.layers import batch_gradient, forward, gradient
from dateline.recommend.ranker.replay_buffer import ReplayBuffer, keep
from dateline.recommend.ranker.soap import Soap

_HIDDEN = 32
_FIRST_RATE, _LAST_RATE, _EXAMPLES_TO_SETTLE = 0.003, 0.0008, 3_000
_EXAMPLES_AVERAGED = 1_000
_BATCH, _REPLAYED, _BATCH_RATE, _BATCHED_TO_SETTLE, _BATCHED_AVERAGED = 8, 48, 0.008, 10_000, 5_600
_EXAMPLES_TO_GROW, _LATER_BATCH, _LATER_REPLAYED = 4_000, 32, 96
"""A ranker that has seen this many examples takes fewer and longer steps."""
_ANCHORS_WORTH, _MODEST_WEIGHT = 1_500, 0.25
_WEIGHTS, _AVERAGE, _MOMENTUM, _SQUARES = range(4)


class _Network:
    """score = w·x + v·relu(Ux + b).

    It starts as the linear `prior`, so it is sensible before the first read, and the hidden layer earns its part as
    examples come. Scores come from a running average of the weights, which smooths out the noise of single steps.
    """

    def __init__(self, prior: Mapping[str, float], seed: int) -> None:
        self._names = list(prior)
        self._state: Floats = np.zeros((4, _HIDDEN + 1, len(prior) + 2), np.float32)
        hidden = np.random.default_rng(seed).normal(0, 0.7 / np.sqrt(len(prior)), (_HIDDEN, len(prior)))
        self._state[:_MOMENTUM, :_HIDDEN, :-2] = hidden
        self._state[:_MOMENTUM, _HIDDEN, :-2] = list(prior.values())
        self.examples = 0

    def state(self) -> State:
        """The weights, with their features' names."""
        return {"features": self._names, "weights": self._state, "examples": self.examples}

    def load(self, state: State) -> None:
        """Take the weights of the features that there still are. A new feature keeps its prior, in the linear part."""
        saved, self.examples = {name: n for n, name in enumerate(state["features"])}, state["examples"]
        self._state[:, :_HIDDEN], self._state[:, :, -2:] = 0, state["weights"][:, :, -2:]
        for n, name in enumerate(self._names):
            if name in saved:
                self._state[:, :, n] = state["weights"][:, :, saved[name]]

    @property
    def weights(self) -> Floats:
        """Those that score, for `forward`."""
        weights: Floats = self._state[_AVERAGE]
        return weights

    def scores(self, features: Floats) -> Floats:
        """A score for each column of `features`: the log of its chance of being read, plus a constant."""
        return forward(self.weights, np.ascontiguousarray(features))[1]

    def credit(self, features: Floats, usual: Floats) -> Floats:
        """How much each feature gave each column, over what a column of `usual` features scores.

        A hidden unit's change is shared among its inputs in proportion, so a column's parts add up exactly.
        """
        hidden, linear, gaps = self._state[_AVERAGE, :-1], self._state[_AVERAGE, -1], features - usual[:, None]
        before, change = (hidden[:, :-2] @ usual + hidden[:, -2])[:, None], hidden[:, :-2] @ gaps
        passed = (np.maximum(before + change, 0) - np.maximum(before, 0)) / np.where(change == 0, 1, change)
        parts: Floats = gaps * (linear[:-2, None] + hidden[:, :-2].T @ (hidden[:, -1:] * passed))
        return parts


class Ranker(_Network):
    """For a few features: a step of Adam for each example."""

    def learn(self, features: Floats, chosen: int, weight: float) -> None:
        """Learn that of the columns of `features`, the reader took `chosen`: a softmax loss."""
        units, scores = forward(self._state[_WEIGHTS], features)
        errors = exponentials(scores, 1.0)
        errors *= weight / errors.sum()
        errors[chosen] -= weight
        self._step(features, units, errors)

    def learn_odds(self, features: Floats, chosen: int, shift: float) -> None:
        """Learn that `chosen` is a yes and each other column a no, where score + `shift` is the log odds of a yes."""
        units, scores = forward(self._state[_WEIGHTS], features)
        errors = 1 / (1 + np.exp(np.clip(-scores - np.float32(shift), -30, 30)))
        errors[chosen] -= 1
        self._step(features, units, errors)

    def _step(self, features: Floats, units: Floats, errors: Floats) -> None:
        self.examples += 1
        rate = max(_FIRST_RATE / (1 + self.examples / _EXAMPLES_TO_SETTLE) ** 0.5, _LAST_RATE)
        pace = max(1 / _EXAMPLES_AVERAGED, 10 / (self.examples + 10))
        _adam(self._state, gradient(self._state[_WEIGHTS], features, units, errors), self.examples, rate, pace)


class BatchedRanker(_Network):
    """For many features that move together: a step of `Soap` for each few examples.

    Each step also goes over old examples, since a small site has few. Lest it learn those by heart, the weights are
    drawn to an anchor, or else to the prior, less and less as the examples add up. A heavy weight is a rough guess, and
    is drawn less.
    """

    def __init__(self, prior: Mapping[str, float], seed: int, anchor: Mapping[str, float] | None = None) -> None:
        super().__init__(prior, seed)
        self._anchor = np.zeros_like(self._state[_WEIGHTS])
        self._anchor[_HIDDEN, :-2] = list((anchor or prior).values())
        self._stiffness = 1 / np.maximum(np.abs(self._anchor) / _MODEST_WEIGHT, 1) ** 2
        self._soap, self._replay_buffer = Soap(*self._anchor.shape), ReplayBuffer.new(len(prior), seed)

    def state(self) -> State:
        """With the optimiser's memory and the old examples."""
        training = {"soap": self._soap.state(), "examples": trimmed(self._replay_buffer)}
        return {**super().state(), "training": training}

    def load(self, state: State) -> None:
        """The optimiser and the old examples are of use only if the features are the same."""
        super().load(state)
        if state["features"] == self._names:
            training = state["training"]
            self._replay_buffer = restored(self._replay_buffer, training["examples"])
            self._soap.load(training["soap"])

    def learn(self, features: Floats, chosen: int, weight: float) -> None:
        """Learn that of the columns of `features`, the reader took `chosen`: a softmax loss."""
        weights, buffer = self._state[_WEIGHTS], self._replay_buffer
        keep(buffer, features, forward(weights, features)[1], chosen, weight)
        self.examples += 1
        batch, replayed = (_BATCH, _REPLAYED) if self.examples <= _EXAMPLES_TO_GROW else (_LATER_BATCH, _LATER_REPLAYED)
        if self.examples % batch == 0:
            direction = self._soap.direction(batch_gradient(weights, buffer, batch, replayed))
            rate = _BATCH_RATE * min(self._soap.steps / 10, max((1 + self.examples / _BATCHED_TO_SETTLE) ** -0.5, 0.2))
            rate *= (batch / _BATCH) ** 0.5
            pull = _ANCHORS_WORTH / (self.examples + 50) * self._stiffness * (weights - self._anchor)
            weights -= rate * (direction + pull)
            pace = batch * max(1 / _BATCHED_AVERAGED, 15 / (self.examples + 15 * batch))
            self._state[_AVERAGE] += pace * (weights - self._state[_AVERAGE])


@kernel
def _adam(state: Floats, slopes: Floats, step: int, rate: float, pace: float) -> None:
    weights, average, momentum, squares = state[0].ravel(), state[1].ravel(), state[2].ravel(), state[3].ravel()
    g, tiny = slopes.ravel(), np.float32(1e-12)
    size, mean, pace32 = np.float32(rate * min(1.0, step / 20)), np.float32(max(1e-3, 1 / step)), np.float32(pace)
    for n in range(len(g)):
        # `tiny` keeps a signal that is always zero from sinking into slow subnormal numbers.
        momentum[n] = np.float32(0.9) * momentum[n] + np.float32(0.1) * g[n] + tiny
        squares[n] += mean * (g[n] * g[n] + tiny - squares[n])
        weights[n] -= size * momentum[n] / (np.sqrt(squares[n]) + np.float32(1e-3))
        average[n] += pace32 * (weights[n] - average[n])
