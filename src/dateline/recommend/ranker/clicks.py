"""What readers click when it is offered, learned from the boxes that they have seen."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

import numpy as np

from dateline.core.arrays import Doubles, Floats, Rows, grown, kernel
from dateline.core.checkpoint import State
from dateline.core.logarithms import exponentials, take_logs

_PRIOR = {"bias": (-4.0, 2.0), "log rank": (-0.5, 0.15), "reads' score": (0.5, 0.4)}
"""The mean and the standard deviation of each weight before any box is seen. The box's own features come after."""
_BIAS, _RANK, _SCORE = range(len(_PRIOR))
_PRIOR_OF_THE_SCORE = _PRIOR["reads' score"][0]
_SPREAD, _LEAST_WEIGHT, _EXPLORING_SHARE = 0.6, 0.03, 0.1
_CLICKS_TO_TAKE_OVER, _CLICKS_REMEMBERED, _BOXES_A_STEP = 25, 5_000, 25
_STORY_PRIOR = 3.0
"""The shape of a Gamma prior. It spreads click rates about as widely as in the Upworthy Research Archive."""
_LEAST_CHANCE, _TAIL = 0.02, 0.1
_OPTIMISM, _MOST_EXPECTED = 1.5, 300
_MOST_OFFERS, _MOST_CLICKED = 20_000, 30
_BOUNCE_SECONDS, _READ_SECONDS, _BOUNCE_WORTH = 5, 20, 0.2

_Key = tuple[int | None, int]
"""The row of a box's page, or None for any page, and the row of one of its items."""


class _Offer(NamedTuple):
    features: Doubles
    open: list[int]
    """How many times it has been seen and not yet clicked, in a cell that its two keys share."""


Clicks = tuple[Doubles, Doubles, Rows, float, Rows]
"""A `ClickModel`, for kernels, which take a plain tuple sooner than a named one.

It holds the stories' clicks, the drawn weights, the box's own features, how far it has taken over, and the articles
that were clicked last.
"""
LATEST: Final = 4


class ClickModel:
    """log-odds of a click = w·x + log θ(story), for an item that was in view.

    x has the rank, the score that reads give the item, and a few features of the box's own. w takes Newton steps. θ has
    a Gamma posterior, of the story's clicks against those that w expected. Lists take an upper bound of it, so a story
    is tried until there is reason to stop. They draw the weight of the reads' score from its posterior, so that what
    reads rank lower gets a turn. A view and its click are separate terms of the gradient, so neither waits.
    """

    def __init__(self, own: Mapping[str, float], features: list[str], seed: int) -> None:
        """`own` has the prior weight of each of the ranker's `features` that the box weighs for itself."""
        means, spreads = np.array([*_PRIOR.values(), *((mean, _SPREAD) for mean in own.values())]).T
        self._own: Rows = np.array([features.index(name) for name in own], np.int32)
        self._weights: Doubles = means.copy()
        self._prior_precision: Doubles = np.diag(spreads**-2)
        self._information: Doubles = np.zeros_like(self._prior_precision)
        self._gradient: Doubles = np.zeros_like(means)
        self._stories: Doubles = np.zeros((0, 2))
        """By catalogue row, the clicks and the expected clicks."""
        self._offers: OrderedDict[_Key, _Offer] = OrderedDict()
        self._clicks: OrderedDict[_Key, _Offer] = OrderedDict()
        """Those whose engaged time has yet to come."""
        self._clicked: OrderedDict[int, None] = OrderedDict()
        self._covariance: Doubles = np.diag(spreads**2)
        self._drawn: Doubles = means.copy()
        """The weights that lists use until the next box is seen."""
        self._random = np.random.default_rng(seed)
        self._evidence = 0.0
        """The mean of the clicks that were expected and those that came."""
        self.boxes = 0
        self.arrays = self._arrays()

    def state(self) -> State:
        """All that it has learned, and the offers that may yet be clicked."""
        return {
            "weights": [self._weights, self._drawn, self._gradient, self._information, self._covariance],
            "stories": self._stories,
            "open": {"offers": _flat(self._offers), "clicks": _flat(self._clicks)},
            "clicked": list(self._clicked),
            "random": self._random.bit_generator.state,
            "evidence": self._evidence,
            "boxes": self.boxes,
        }

    def load(self, state: State) -> None:
        """Undo `state`."""
        self._weights, self._drawn, self._gradient, self._information, self._covariance = state["weights"]
        self._stories, self._evidence, self.boxes = state["stories"], state["evidence"], state["boxes"]
        self._offers, self._clicks = _offers(**state["open"]["offers"]), _offers(**state["open"]["clicks"])
        self._clicked, self._random.bit_generator.state = OrderedDict.fromkeys(state["clicked"]), state["random"]
        self.arrays = self._arrays()

    def publish(self, size: int) -> None:
        """Make room for the catalogue's articles."""
        self._stories = grown(self._stories, size)
        self.arrays = self._arrays(self.arrays[LATEST])

    def merge(self, old: int, new: int) -> None:
        """Count one article's clicks as another's."""
        self._stories[new] += self._stories[old]

    def _arrays(self, latest: Rows | None = None) -> Clicks:
        share = min(self._evidence / _CLICKS_TO_TAKE_OVER, 1.0) ** 2
        latest = np.array(list(self._clicked), np.int32) if latest is None else latest
        return self._stories, self._drawn, self._own, share, latest

    def show(self, page: int | None, rows: Rows, ranks: Sequence[int], by_reads: Floats, features: Floats) -> None:
        """Learn that the first of `rows`, one for each of `ranks`, were in view. The rest are the other candidates."""
        sums = self._gradient, self._information
        x, expected = _seen(self.arrays, self._weights, *sums, np.array(ranks, float), rows, by_reads, features)
        self._evidence += expected / 2
        for row, own in zip(rows.tolist(), x, strict=False):
            _note(self._offers, page, row, own)
        self.boxes += 1
        if self.boxes % _BOXES_A_STEP == 0:
            self._covariance[:] = np.linalg.inv(self._prior_precision + self._information)
            self._weights += self._covariance @ self._gradient
            self._gradient.fill(0)
        self._draw()
        self.arrays = self._arrays(self.arrays[LATEST])

    def _draw(self) -> None:
        """Draw the weight of the reads' score. The others take their likeliest values given that one."""
        mean, variance = self._weights.item(_SCORE), self._covariance.item(_SCORE, _SCORE)
        # The few stories that are always offered can make the posterior sure of a weight that keeps all others out.
        weight = self._random.normal(mean, variance**0.5) * (self._random.random() > _EXPLORING_SHARE)
        self._drawn = self._weights + self._covariance[_SCORE] * ((max(weight, _LEAST_WEIGHT) - mean) / variance)

    def click(self, page: int | None, row: int) -> bool:
        """Learn of a click, and return true, if the item was seen and that view has had none."""
        if (x := _take(self._offers, page, row)) is not None:
            self._count(row, x, 1.0)
            # Half of the information is taken from the clicks themselves, which bounds a step when they surprise.
            self._information += np.outer(x, x) / 2
            self._evidence += 1 / 2
            _note(self._clicks, page, row, x)
            self._clicked[row] = self._clicked.pop(row, None)
            if len(self._clicked) > _MOST_CLICKED:
                self._clicked.popitem(last=False)
            self.arrays = self._arrays()
        return x is not None

    def engage(self, page: int | None, row: int, seconds: float) -> None:
        """Take back most of a click whose reader left at once."""
        if (x := _take(self._clicks, page, row)) is not None:
            self._count(row, x, float(np.interp(seconds, (_BOUNCE_SECONDS, _READ_SECONDS), (_BOUNCE_WORTH - 1, 0))))

    def _count(self, row: int, x: Doubles, clicks: float) -> None:
        self._gradient += clicks * x
        self._stories[row, 0] = max(self._stories[row, 0] + clicks, 0)


@kernel
def with_clicks(model: Clicks, rows: Rows, by_reads: Floats, features: Floats) -> Floats:
    """Scores for all of a list's candidates, best first in the order of `by_reads` until boxes say otherwise."""
    stories, drawn, own, share, _ = model
    if not share:
        return by_reads
    scores, thetas = _softened(by_reads), np.empty(len(rows), np.float32)
    for n, row in enumerate(rows):
        clicks = stories[np.uint32(row), 0] + _STORY_PRIOR
        thetas[n] = clicks / (stories[np.uint32(row), 1] + _STORY_PRIOR)
        scores[n] = drawn[_SCORE] * scores[n] + _OPTIMISM / np.sqrt(clicks)
    take_logs(thetas)
    for at, feature in enumerate(own):
        for n in range(len(rows)):
            scores[n] += np.float32(drawn[_SCORE + 1 + at]) * features[np.uint32(feature), n]
    for n in range(len(rows)):
        scores[n] = (1 - share) * by_reads[n] + share * (scores[n] + thetas[n]) / _PRIOR_OF_THE_SCORE
    return scores


@kernel
def _seen(
    model: Clicks,
    weights: Doubles,
    gradient: Doubles,
    information: Doubles,
    ranks: Doubles,
    rows: Rows,
    by_reads: Floats,
    features: Floats,
) -> tuple[Doubles, float]:
    """Count the views of the first of `rows`. Returns x for each, and how many clicks are expected of them."""
    (stories, _, own, _, _), softened, size = model, _softened(by_reads), len(weights)
    x, total = np.empty((len(ranks), size)), 0.0
    for n in range(len(ranks)):
        x[n, _BIAS], x[n, _RANK], x[n, _SCORE], row, log_odds = 1, np.log(ranks[n]), softened[n], rows[n], 0.0
        for at, feature in enumerate(own):
            x[n, _SCORE + 1 + at] = features[feature, n]
        for one in range(size):
            log_odds += weights[one] * x[n, one]
        theta = (stories[row, 0] + _STORY_PRIOR) / (stories[row, 1] + _STORY_PRIOR)
        chance = 1 / (1 + np.exp(min(-log_odds, 30.0)) / theta)
        expected, total = stories[row, 1] + chance / theta, total + chance
        kept = min(1.0, _MOST_EXPECTED / expected)
        stories[row, 0], stories[row, 1] = kept * stories[row, 0], kept * expected
        for one in range(size):
            gradient[one] -= chance * x[n, one]
            for other in range(size):
                faded = information[one, other] * (1 - chance / _CLICKS_REMEMBERED)
                information[one, other] = faded + chance / 2 * x[n, one] * x[n, other]
    return x, total


@kernel
def _softened(by_reads: Floats) -> Floats:
    """The log of each candidate's chance of being read, around 0, with its tail flattened.

    A story that the front page never promotes is hardly read, and may still be clicked when it is offered.
    """
    odds, softened, total = exponentials(by_reads, 1.0), np.empty(len(by_reads), np.float32), np.float32(0)
    for each in odds:
        total += each
    for n in range(len(odds)):
        softened[n] = odds[n] / total + _LEAST_CHANCE
    take_logs(softened)
    take_logs(odds)
    for n in range(len(odds)):
        softened[n] += _TAIL * odds[n] + 3
    return softened


def _flat(offers: OrderedDict[_Key, _Offer]) -> State:
    keys = np.array([(-1 if page is None else page, row, offer.open[0]) for (page, row), offer in offers.items()], int)
    return {"keys": keys, "features": np.array([offer.features for offer in offers.values()])}


def _offers(keys: Rows, features: Doubles) -> OrderedDict[_Key, _Offer]:
    cells = {row: [count] for _, row, count in keys.tolist()}
    pairs = zip(keys.tolist(), features, strict=True)
    return OrderedDict(((None if page < 0 else page, row), _Offer(x, cells[row])) for (page, row, _), x in pairs)


def _note(offers: OrderedDict[_Key, _Offer], page: int | None, row: int, features: Doubles) -> None:
    count = before.open if (before := offers.pop((None, row), None)) else [0]
    count[0] += 1
    offers.pop((page, row), None)
    offers[page, row] = offers[None, row] = _Offer(features, count)
    while len(offers) > _MOST_OFFERS:
        offers.popitem(last=False)


def _take(offers: OrderedDict[_Key, _Offer], page: int | None, row: int) -> Doubles | None:
    """The features of an item's latest offer on a page, or else anywhere."""
    offer = offers.get((page, row)) or offers.get((None, row))
    if not (offer and offer.open[0]):
        return None
    offer.open[0] -= 1
    return offer.features
