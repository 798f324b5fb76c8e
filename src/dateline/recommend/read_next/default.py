"""The default model of Read next: a ranker over every signal, and what the box's own clicks add to it."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from dateline.core.arrays import Doubles, Floats, Rows, int64, kernel
from dateline.core.references import borrowed, keep_alive
from dateline.core.top_k import few_best
from dateline.recommend.candidates import NO_ROWS, followed_by, passed_over, position_among
from dateline.recommend.grounds import in_order
from dateline.recommend.listing import Caps, Item, items
from dateline.recommend.query import Asked, Query, unpack
from dateline.recommend.ranker.clicks import LATEST, ClickModel, Clicks, with_clicks
from dateline.recommend.ranker.layers import forward
from dateline.recommend.ranker.network import BatchedRanker
from dateline.recommend.signals.all import Signals
from dateline.recommend.signals.state import PRIOR, State, candidates, measure

POOL = 128
"""How many articles are scored for a list of 20, and for an example."""
PER_ITEM = 4
"""The fewest candidates for each item of a list."""
_SMALLEST_POOL, _SHORT = 64, 8
ANCHOR = PRIOR | {"freshness: age": -0.2, "freshness: days": -0.25}
"""Where reads usually take the weights. With no reads, so steep a fall with age would hide a story's background."""
_OF_CLICKS = {
    "words: last": 0.5,
    "words: links": 0.5,
    "section: last": 0,
    "freshness: days": 0,
    "freshness: recent": 0.5,
}
"""The features whose worth in the box may differ from their worth for a read by any route, and their priors."""
_WORDS, _LINKS = map(list(PRIOR).index, ("words: last", "words: links"))
_CLOSE = 1.4
"""A follow-up has this much of `words: last`, which is a cosine of about 0.3, or of `words: links`."""
_AS_CLOSE = 0.7
"""And it has at least half the cosine of the closest."""
_RANK_OF_A_FOLLOW_UP = 4
_ALL_PROPOSED = 10_000
_CHOOSE, _MEASURE, _SCORE = range(3)


class Example(NamedTuple):
    """Candidates as they stood when a list could have been asked for."""

    onward: bool
    rows: Rows
    features: Floats


class Default:
    """A visit's first read and its later ones are chosen differently, so each has a ranker of its own."""

    grounds = in_order("followed", "related", "local", "trending", "section", "popular", "taste")

    def __init__(self, signals: Signals, seed: int) -> None:
        self._signals = signals
        self.rankers = [BatchedRanker(PRIOR, seed, ANCHOR) for _ in ("first", "onward")]
        self.clicks = ClickModel(_OF_CLICKS, list(PRIOR), seed)

    def on(self, signals: Signals) -> Self:
        """The same rankers over other counts."""
        other = copy(self)
        other._signals = signals
        return other

    def _ranked(self, query: Query, rows: Rows, count: int, last_step: int) -> tuple[Rows, Floats, Doubles]:
        weights = self.rankers[bool(query.history)].weights
        return _ranked(self._signals.state, query.asked, weights, self.clicks.arrays, rows, count, last_step)

    def proposed(self, query: Query) -> Rows:
        """Every eligible article that has a vote."""
        return self._ranked(query, NO_ROWS, _ALL_PROPOSED, _CHOOSE)[0]

    def scored(self, query: Query) -> tuple[Rows, Doubles]:
        """The eligible articles that have the most votes."""
        rows, _, scores = self._ranked(query, NO_ROWS, _pool(query), _SCORE)
        return rows, scores

    def listed(self, query: Query, caps: Caps, grounds: Rows) -> list[Item]:
        """`items` of what is `scored`, in one call of a kernel, or none if too few articles have a vote."""
        model = self.rankers[bool(query.history)].weights, self.clicks.arrays
        return _listed(self._signals.state, query.asked, *model, caps, _pool(query), query.k, grounds)

    def scores(self, query: Query, rows: Rows) -> Doubles:
        """The log of each article's chance of being read next, or clicked once boxes are seen, plus a constant."""
        return self._ranked(query, rows, 0, _SCORE)[2]

    def _by_reads(self, query: Query, features: Floats) -> Floats:
        return _with_a_follow_up(self.rankers[bool(query.history)].scores(features), features)

    def credit(self, query: Query, rows: Rows, pool: Rows) -> list[dict[str, float]]:
        """For each of `rows`, how much each group of signals raised its score above an average article of `pool`."""
        _, features, scores = self._ranked(query, followed_by(rows, pool), 0, _SCORE)
        ranker, groups = self.rankers[bool(query.history)], np.array([name.partition(":")[0] for name in PRIOR])
        parts = ranker.credit(features[:, : len(rows)], features.mean(axis=1))
        sums = {group: parts[groups == group].sum(axis=0) for group in dict.fromkeys(groups.tolist())}
        raised = self._by_reads(query, features)
        sums["words"] += (raised - ranker.scores(features))[: len(rows)]
        if self.clicks.boxes:
            sums["clicks"] = (scores - raised - np.median(scores - raised))[: len(rows)]
        return [dict(zip(sums, column, strict=True)) for column in np.array(list(sums.values())).T.tolist()]

    def example(self, query: Query) -> Example:
        """The candidates and their features, as a list would have them."""
        rows, features, _ = self._ranked(query, NO_ROWS, POOL, _MEASURE)
        return Example(bool(query.history), rows, features)

    def learn(self, example: Example, row: int, weight: float) -> None:
        """Learn that the reader took `row`, if it was one of several candidates."""
        if (chosen := position_among(example.rows, row)) >= 0:
            self.rankers[example.onward].learn(example.features, chosen, weight)

    def show(self, query: Query, rows: Rows, ranks: Sequence[int]) -> None:
        """Learn that a reader had these articles in view."""
        pool, features, _ = self._ranked(query, rows, _SMALLEST_POOL if ranks[-1] <= _SHORT else POOL, _MEASURE)
        page = query.history[-1] if query.history else None
        self.clicks.show(page, pool, ranks, self._by_reads(query, features), features)


def _pool(query: Query) -> int:
    is_short = query.k + len(query.seen) <= _SHORT and not query.serendipity
    return _SMALLEST_POOL if is_short else max(POOL, PER_ITEM * query.k)


@kernel
def _listed(
    state: State, asked: Asked, weights: Floats, clicks: Clicks, caps: Caps, pool: int, count: int, grounds: Rows
) -> list[Item]:
    none = grounds[:0]
    rows, _, scores = _ranked(state, asked, weights, clicks, none, pool, int64(_SCORE))
    return items(state, asked, caps, none, rows, scores, count * (len(rows) >= PER_ITEM * count), grounds)


@kernel
def _ranked(
    state: State, asked: Asked, weights: Floats, clicks: Clicks, rows: Rows, count: int, last_step: int
) -> tuple[Rows, Floats, Doubles]:
    """`rows` followed by `count` candidates, then their features, and then their scores, as far as `last_step`."""
    asked, weights, clicks = borrowed((asked, weights, clicks))
    unpacked, features, scores = unpack(asked[0]), np.empty((0, 0), np.float32), np.empty(0)
    situation = borrowed(unpacked)
    if count:
        rows = followed_by(rows, candidates(state, asked, situation, clicks[LATEST], count))
    if last_step >= _MEASURE:
        features = measure(state, asked, situation, borrowed(rows))
    if last_step == _SCORE and len(rows):
        listed, known = borrowed((rows, features))
        by_reads = _with_a_follow_up(forward(weights, known)[1], known)
        scores = passed_over(situation.seen, listed, with_clicks(clicks, listed, by_reads, known))
    keep_alive(unpacked)
    return rows, features, scores


@kernel
def _with_a_follow_up(scores: Floats, features: Floats) -> Floats:
    """Raise the likeliest of the closest follow-ups into the box."""
    bar, best = np.float32(_CLOSE), -1
    for n in range(len(scores)):
        bar = max(bar, max(features[_WORDS, n], features[_LINKS, n]) - np.float32(_AS_CLOSE))
    for n in range(len(scores) if len(scores) > _RANK_OF_A_FOLLOW_UP else 0):
        if max(features[_WORDS, n], features[_LINKS, n]) >= bar and (best < 0 or scores[n] > scores[best]):
            best = n
    if best >= 0:
        least = scores[few_best(scores, int64(_RANK_OF_A_FOLLOW_UP))[-1]]
        scores[best] = least + 1e-3 if scores[best] < least else scores[best]
    return scores
