"""The metric map of readers and articles, learned read by read."""

from typing import NamedTuple, Self

import numpy as np

from dateline.core.arrays import Floats, Longs, Rows, grown, inlined, int64, kernel
from dateline.core.draws import seeded, uniform
from dateline.core.slots import NONE, Slots, claim, find
from dateline.recommend.query import REACH, Situation
from dateline.settings import LiveSettings

WORDS = 4
_SECTION_SLOTS, _WORD_SLOTS = 4_096, 32_768
_FIRST_ARTICLE = 1 + _SECTION_SLOTS + _WORD_SLOTS
_READER, _ARTICLE = range(2)
_FADE, _ANCHORS_WORTH = 0.6, 0.7
_RATE, _DECAY, _SPREAD = 0.7, 0.03, 0.1
_DRAWS, _LATEST = 10, 3_000

PRIOR = {"taste: map": 0.2}


class Embedding(NamedTuple):
    """f(r, a) = <Wr, Aa>, equation 6 of Díez et al., with one gradient step for each read as it arrives.

    An article is the sum of its own vector, its section's and its words', so a new one has a position at once. A
    reader is the faded sum of the articles read, on this visit and earlier ones, plus a vector for the place and for
    each context label. The loss is a softmax over the article read and its `negatives`, so f is taste, not popularity.
    """

    vectors: Floats
    """Columns of W, then of A, by slot: none, sections, words, articles, labels."""
    squares: Floats
    parts: Rows
    """By catalogue row, the slots of the article itself, its section and its words."""
    articles: Slots
    labels: Slots
    latest: Rows
    """Rings of the latest first reads and onward reads."""
    reads: Longs
    """How many of each there have been."""
    random: Longs

    @classmethod
    def new(cls, settings: LiveSettings, seed: int) -> Self:
        """With no reads and no articles."""
        size = _FIRST_ARTICLE + settings.most_articles + settings.most_audiences
        return cls(
            np.zeros((2, size, settings.dimensions), np.float32),
            np.zeros((2, size), np.float32),
            np.zeros((0, 2 + WORDS), np.int32),
            Slots.new(settings.most_articles),
            Slots.new(settings.most_audiences),
            np.zeros((2, _LATEST), np.int32),
            np.zeros(2, np.int64),
            seeded(seed),
        )

    def fitted(self, size: int) -> Self:
        """With room for this many articles."""
        return self._replace(parts=grown(self.parts, size))

    def publish(self, row: int, section: int, terms: Rows) -> None:
        """Set an article's section (0 for none) and heaviest words."""
        self.parts[row, 1:] = 0
        self.parts[row, 1] = section and 1 + section % _SECTION_SLOTS
        self.parts[row, 2 : 2 + len(terms)] = 1 + _SECTION_SLOTS + terms % _WORD_SLOTS


@kernel
def _part_weight(part: int) -> np.float32:
    return np.float32(1 if part < 2 else 0.5)


@kernel
def _terms(embedding: Embedding, situation: Situation, labels: Longs) -> tuple[Rows, Floats]:
    """The reader r of equation 6, as slots and their weights."""
    parts, path, anchors, fades = embedding.parts, situation.history[-REACH:], situation.anchors, situation.fades
    slots = np.empty(len(labels) + (len(anchors) + len(path)) * parts.shape[1], np.int32)
    weights, size, square = np.empty(len(slots), np.float32), 0, 1.0
    for label in labels:
        slot = find(embedding.labels, label)
        slots[size], weights[size] = _FIRST_ARTICLE + len(embedding.articles.keys) + slot, 1
        size += slot != NONE
    for fade in fades:
        square += fade
    for n in range(len(fades) + len(path)):
        if n < len(fades):
            row, weight = anchors[n], _ANCHORS_WORTH * fades[n] / np.sqrt(square)
        else:
            row, weight = path[n - len(fades)], _FADE ** (len(fades) + len(path) - 1 - n)
        for part in range(parts.shape[1]):
            slots[size], weights[size] = parts[row, part], weight * _part_weight(part)
            size += parts[row, part] > 0
    return slots[:size], weights[:size]


@kernel
def _sum(vectors: Floats, slots: Rows, weights: Floats) -> Floats:
    point = np.zeros(vectors.shape[2], np.float32)
    for n in range(len(slots)):
        slot, weight = np.uint32(slots[n]), weights[n]
        for d in range(len(point)):
            point[d] += weight * vectors[_READER, slot, d]
    return point


@inlined
def reader_vector(embedding: Embedding, situation: Situation, labels: Longs) -> Floats:
    """Wr, with these of the situation's labels."""
    slots, weights = _terms(embedding, situation, labels)
    return _sum(embedding.vectors, slots, weights)


@kernel
def article_vectors(embedding: Embedding, rows: Rows) -> Floats:
    """Aa for each article."""
    vectors, parts = embedding.vectors, embedding.parts
    positions = np.zeros((len(rows), vectors.shape[2]), np.float32)
    for n in range(len(rows)):
        for part in range(parts.shape[1]):
            slot, weight = np.uint32(parts[rows[n], part]), _part_weight(part)
            if slot:
                for d in range(vectors.shape[2]):
                    positions[n, d] += weight * vectors[_ARTICLE, slot, d]
    return positions


@kernel
def measure(embedding: Embedding, point: Floats, rows: Rows, out: Floats) -> None:
    """Add f(r, a) to `out`, for the reader at `point`."""
    vectors, parts = embedding.vectors, embedding.parts
    for part in range(parts.shape[1]):
        weight = _part_weight(part)
        for n in range(len(rows)):
            slot = np.uint32(parts[np.uint32(rows[n]), part])
            if slot:
                total = np.float32(0)
                for d in range(len(point)):
                    total += vectors[_ARTICLE, slot, d] * point[d]
                out[n] += weight * total


@kernel
def negatives(embedding: Embedding, history: Rows, row: int) -> Rows:
    """Note a read, and return its article followed by what the reader could have read instead.

    They are drawn from the latest reads of the same kind, first or onward. Popular articles are drawn more, so the
    map has popularity divided out. It learns what sets this reader apart, and the ranker adds popularity back.
    """
    kind, latest = int64(len(history) > 0), embedding.latest
    rows, size, known = np.empty(1 + _DRAWS, np.int32), 1, min(embedding.reads[kind], _LATEST)
    rows[0] = row
    for _ in range(min(_DRAWS, known)):
        rows[size] = latest[kind, int(uniform(embedding.random) * known)]
        unread = rows[size] != row
        for back in range(min(len(history), REACH)):
            unread &= history[-1 - back] != rows[size]
        size += unread
    latest[kind, embedding.reads[kind] % _LATEST] = row
    embedding.reads[kind] += 1
    return rows[:size]


@inlined
def learn(embedding: Embedding, situation: Situation, row: int, time: float, weight: float) -> None:
    """Give the article and the reader's labels vectors if they have none, and take a step."""
    slot, former = claim(embedding.articles, row, time)
    if former != row:
        if former != NONE:
            embedding.parts[former, 0] = 0
        embedding.parts[row, 0] = _FIRST_ARTICLE + slot
        _reset(embedding, _FIRST_ARTICLE + slot)
    for label in situation.labels:
        slot, former = claim(embedding.labels, label, time)
        if former != label:
            _reset(embedding, _FIRST_ARTICLE + len(embedding.articles.keys) + slot)
    step(embedding, situation, negatives(embedding, situation.history, row), weight)


@kernel
def _reset(embedding: Embedding, slot: int) -> None:
    embedding.squares[_READER, slot] = embedding.squares[_ARTICLE, slot] = 0
    for d in range(embedding.vectors.shape[2]):
        embedding.vectors[_READER, slot, d] = (uniform(embedding.random) - 0.5) * np.sqrt(12) * _SPREAD
        embedding.vectors[_ARTICLE, slot, d] = 0


@kernel
def _descend(vectors: Floats, squares: Floats, slots: Rows, sizes: Floats, direction: Floats) -> None:
    """Adagrad with one rate for each vector, whose gradient is its size × `direction`."""
    norm = np.float32(0)
    for d in range(len(direction)):
        norm += direction[d] * direction[d]
    for n in range(len(slots)):
        slot = np.uint32(slots[n])
        squares[slot] += sizes[n] * sizes[n] * norm
        rate = np.float32(_RATE) * sizes[n] / np.sqrt(squares[slot] + np.float32(1))
        keep = np.float32(1) - np.float32(_DECAY) * abs(rate)
        for d in range(len(direction)):
            vectors[slot, d] = keep * vectors[slot, d] - rate * direction[d]


@kernel
def step(embedding: Embedding, situation: Situation, rows: Rows, weight: float) -> None:
    """Move the reader and the first of `rows` towards each other, and the rest away."""
    vectors, squares, parts = embedding.vectors, embedding.squares, embedding.parts
    slots, weights = _terms(embedding, situation, situation.labels)
    if not len(slots):
        return
    point, positions = _sum(vectors, slots, weights), article_vectors(embedding, rows)
    chances, total = np.empty(len(rows)), 0.0
    for n in range(len(rows)):
        affinity = np.float32(0)
        for d in range(len(point)):
            affinity += positions[n, d] * point[d]
        chances[n] = np.exp(min(max(float(affinity), -300.0), 300.0))
        total += chances[n]

    pull, size = np.zeros(len(point), np.float32), 0
    moved, errors = np.empty(len(rows) * parts.shape[1], np.int32), np.empty(len(rows) * parts.shape[1], np.float32)
    for n in range(len(rows)):
        error = np.float32(weight * (chances[n] / total - (n == 0)))
        for d in range(len(pull)):
            pull[d] += error * positions[n, d]
        for part in range(parts.shape[1]):
            moved[size], errors[size] = parts[rows[n], part], error * _part_weight(part)
            size += parts[rows[n], part] > 0
    _descend(vectors[_ARTICLE], squares[_ARTICLE], moved[:size], errors, point)
    _descend(vectors[_READER], squares[_READER], slots, weights, pull)
