"""`most-read`, `also-read` and `similar`. Each tunes itself to the site, so that beating it means something."""

from abc import ABC, abstractmethod
from itertools import product

import numpy as np

from dateline.core.arrays import Doubles, Floats, Rows, kernel
from dateline.recommend.grounds import in_order
from dateline.recommend.query import Query, last_read, unpack
from dateline.recommend.signals import relatedness, transitions, trends
from dateline.recommend.signals.all import Signals
from dateline.recommend.signals.state import State
from dateline.recommend.signals.trends import HALF_LIVES, SCALES
from dateline.text.keyword_index import cosines

_TRIALS_REMEMBERED = 5_000
_UNREAD, _LEAST_VOTE = -1e9, 2e-5


class Baseline(ABC):
    """Tries every one of its `settings` on past reads, and answers with the one that had the best MRR@20."""

    settings: Doubles
    """A row for each. The first serves until another does better."""
    is_tuned = True

    def __init__(self, signals: Signals) -> None:
        self._signals = signals
        self.gains = np.zeros(len(self.settings))
        self.gains[0] = 1

    @abstractmethod
    def _proposed(self, query: Query) -> list[Rows]:
        """Articles that may be worth scoring."""

    @abstractmethod
    def _scores(self, query: Query, rows: Rows, settings: Doubles) -> Doubles:
        """Settings by articles."""

    def scored(self, query: Query) -> tuple[Rows, Doubles]:
        """All that it proposes."""
        return (rows := self._signals.eligible(query, np.concatenate(self._proposed(query)))), self.scores(query, rows)

    def scores(self, query: Query, rows: Rows) -> Doubles:
        """By the best setting so far."""
        best = self.gains.argmax()
        scores: Doubles = self._scores(query, rows, self.settings[best : best + 1])[0]
        return scores

    def learn(self, query: Query, rows: Rows, chosen: int, weight: float) -> None:
        """Credit each setting with how high it put the article at position `chosen` of `rows`."""
        _credit(self.gains, self._scores(query, rows, self.settings), chosen, weight)


class MostRead(Baseline):
    """Decayed reads. The setting is the half-life. Articles that nobody has read come last, newest first."""

    grounds = in_order("trending", "popular", "read")
    settings = np.roll(np.arange(len(SCALES), dtype=float), -SCALES.index("3 h")).reshape(-1, 1)

    def _proposed(self, query: Query) -> list[Rows]:
        return [self._signals.trends.leading()]

    def _scores(self, query: Query, rows: Rows, settings: Doubles) -> Doubles:
        return _most_read(self._signals.state, query.time, rows, settings)


class AlsoRead(Baseline):
    """Equation 3 of Díez et al., counted: reads right after the last article, plus a prior of the most read.

    The settings are the half-life of each, and how many reads the prior is worth.
    """

    grounds = in_order("next", "trending", "popular", "read")
    settings = np.array(list(product((2, 1, 0), (3, 1, 2, 4), (5, 20, 80))), float)

    def _proposed(self, query: Query) -> list[Rows]:
        return [_successors(self._signals.state, query.asked[0]), self._signals.trends.leading()]

    def _scores(self, query: Query, rows: Rows, settings: Doubles) -> Doubles:
        state = self._signals.state
        return with_prior(state, query.time, rows, _followers(state, query.asked[0], rows, settings), settings)


class Similar(Baseline):
    """The cosine of keywords with the history's, plus a little for the same section, falling with age.

    The settings are what the section is worth, and the power of the age in days.
    """

    grounds = in_order("related", "section")
    settings = np.array(list(product((0.05, 0.02, 0.15), (0.25, 0.5, 1))))

    def _proposed(self, query: Query) -> list[Rows]:
        return [relatedness.propose(query.asked[1])[0], self._signals.freshness.newest(query.now, 2000)]

    def _scores(self, query: Query, rows: Rows, settings: Doubles) -> Doubles:
        return _similar(self._signals.state, query.asked[0], rows, settings)


@kernel
def _credit(gains: Doubles, scores: Doubles, chosen: int, weight: float) -> None:
    for setting in range(len(gains)):
        rank = 0
        for n in range(scores.shape[1]):
            rank += scores[setting, n] >= scores[setting, chosen]
        gains[setting] = gains[setting] * (1 - 1 / _TRIALS_REMEMBERED) + weight * (rank <= 20) / rank


@kernel
def _hours(born: float, time: float) -> float:
    return min(max(time - born, 0), 1e9) / 3600


@kernel
def _most_read(state: State, time: float, rows: Rows, settings: Doubles) -> Doubles:
    """log2 of the reads as of the latest one, which still orders counts that would underflow."""
    counts, stamps, born = state.trends.counts, state.trends.stamps, state.births.born
    scores = np.empty((len(settings), len(rows)))
    for setting in range(len(settings)):
        scale = int(settings[setting, 0])
        for n, row in enumerate(rows):
            count, halvings = counts[row + 1, scale], (stamps[0] - stamps[row + 1]) / HALF_LIVES[scale]
            scores[setting, n] = np.log2(count) - halvings if count > 0 else _UNREAD - _hours(born[row], time)
    return scores


@kernel
def _successors(state: State, packed: Doubles) -> Rows:
    return transitions.propose(state.transitions, unpack(packed), _LEAST_VOTE)[0]


@kernel
def _followers(state: State, packed: Doubles, rows: Rows, settings: Doubles) -> Doubles:
    """Articles by the three columns that `settings` can name."""
    counts, situation = np.zeros((len(rows), 3)), unpack(packed)
    for column in range(3):
        if len(settings) > 1 or settings[0, 0] == column:
            found: Floats = transitions.followers(state.transitions, situation, column, rows)
            for n in range(len(rows)):
                counts[n, column] = found[n]
    return counts


@kernel
def with_prior(state: State, time: float, rows: Rows, counts: Doubles, settings: Doubles) -> Doubles:
    """Counts plus the most read. Each setting is a column of `counts`, a time scale, and what that is worth."""
    shares, born = trends.shares(state.trends, rows, time), state.births.born
    scores, ties = np.empty((len(settings), len(rows))), np.empty(len(rows))
    for n, row in enumerate(rows):
        ties[n] = 1e-6 * shares[len(SCALES) - 1, n] + 1e-12 / (1 + _hours(born[row], time))
    for setting in range(len(settings)):
        column, scale, worth = int(settings[setting, 0]), int(settings[setting, 1]), settings[setting, 2]
        for n in range(len(rows)):
            scores[setting, n] = counts[n, column] + worth * shares[scale, n] + ties[n]
    return scores


@kernel
def _similar(state: State, packed: Doubles, rows: Rows, settings: Doubles) -> Doubles:
    situation, section_of, born = unpack(packed), state.section_of, state.births.born
    section = (last_read(situation) >= 0 and section_of[last_read(situation)]) or -1
    values = cosines(state.text, situation.history[-3:], 0.4, rows, state.text.terms.shape[1])
    scores = np.empty((len(settings), len(rows)))
    for n, row in enumerate(rows):
        days = 1 + _hours(born[row], situation.time) / 24
        same, root = section_of[row] == section, np.sqrt(days)
        for setting in range(len(settings)):
            power = settings[setting, 1]
            staleness = days if power == 1 else root if power == 0.5 else np.sqrt(root)
            scores[setting, n] = (values[n] + settings[setting, 0] * same + 1e-3) / staleness
    return scores
