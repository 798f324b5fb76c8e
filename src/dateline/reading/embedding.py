"""The metric map of readers and articles, learned read by read."""

from collections.abc import Hashable

import numpy as np

from dateline.arrays import Floats, Rows, grown, kernel
from dateline.reading.query import NOTHING, Candidates, Proposal, Query
from dateline.reading.slots import Slots
from dateline.settings import LiveSettings

WORDS = 8
_SECTION_SLOTS = 4_096
_WORD_SLOTS = 32_768
_REACH = 8
_RECENT_READS = 3_000
_READER, _ARTICLE = range(2)
_FADE = 0.55
_NEGATIVES = 24
_RATE, _DECAY, _SPREAD = 0.7, 0.04, 0.1


class Embedding:
    """f(r, a) = <Wr, Aa>, equation 6 of Díez et al., with one gradient step for each read as it arrives.

    An article is the sum of its own vector, its section's and its words', so a new one has a position at once. A
    reader is the faded sum of the articles read, plus a vector for the place and for each context label. The loss is
    a softmax over the article read and others drawn from the latest reads. Drawing them so divides popularity out:
    f is the reader's taste, and the blend adds popularity back.
    """

    prior = {"embedding": 0.4}

    def __init__(self, settings: LiveSettings, seed: int) -> None:
        self._first_label = 1 + settings.most_articles
        self._first_section = self._first_label + settings.most_audiences
        size = self._first_section + _SECTION_SLOTS + _WORD_SLOTS
        self._vectors: Floats = np.zeros((2, size, settings.dimensions), np.float32)
        """Columns of W, then of A. Slot 0 stands for none."""
        self._squares: Floats = np.zeros((2, size), np.float32)
        self._parts: Rows = np.zeros((0, 2 + WORDS), np.int32)
        """By catalogue row, the slots of the article itself, its section and its words."""
        self._articles: Slots[int] = Slots(settings.most_articles, self._reset_article)
        self._labels: Slots[Hashable] = Slots(settings.most_audiences, self._reset_label)
        self._recent: Rows = np.zeros(_RECENT_READS, np.int32)
        self._reads = 0
        self._seed = seed
        self._random = np.random.default_rng(seed)

    def _reset(self, slot: int) -> None:
        self._vectors[_READER, slot] = self._random.normal(0, _SPREAD, self._vectors.shape[2])
        self._vectors[_ARTICLE, slot], self._squares[:, slot] = 0, 0

    def _reset_article(self, slot: int, row: int, former: int | None) -> None:
        if former is not None:
            self._parts[former, 0] = 0
        self._parts[row, 0] = 1 + slot
        self._reset(1 + slot)

    def _reset_label(self, slot: int, label: Hashable, former: Hashable | None) -> None:
        self._reset(self._first_label + slot)

    def publish(self, row: int, section: int, terms: Rows) -> None:
        """Set an article's section (0 for none) and heaviest words."""
        self._parts = grown(self._parts, row + 1)
        self._parts[row, 1:] = 0
        self._parts[row, 1] = section and self._first_section + section % _SECTION_SLOTS
        self._parts[row, 2 : 2 + len(terms)] = self._first_section + _SECTION_SLOTS + terms % _WORD_SLOTS

    def _reader(self, query: Query) -> tuple[Rows, int, int]:
        """The reader's labels' slots, earlier articles and history in one array, and where the last two begin."""
        slots = map(self._labels.find, (query.place, *query.labels))
        labels = [self._first_label + slot for slot in slots if slot is not None]
        inputs = np.array([*labels, *query.earlier, *query.history[-_REACH:]], np.int32)
        return inputs, len(labels), len(labels) + len(query.earlier)

    def learn(self, query: Query, row: int, weight: float) -> None:
        """Move the reader of `query` and the article that they read towards each other."""
        self._articles.claim(row)
        for label in (query.place, *query.labels) if query.place else query.labels:
            self._labels.claim(label)
        inputs, earlier, history = self._reader(query)
        if len(inputs):
            recent, seed = self._recent[: self._reads], (self._seed + self._reads) % 2**63
            _step(self._vectors, self._squares, self._parts, inputs, earlier, history, row, recent, weight, seed)
        self._recent[self._reads % _RECENT_READS] = row
        self._reads += 1

    def reader_vector(self, query: Query) -> Floats:
        """Wr."""
        return _point(self._vectors[_READER], self._parts, *self._reader(query))

    def article_vectors(self, rows: Rows) -> Floats:
        """Aa for each article."""
        return _positions(self._vectors[_ARTICLE], self._parts, rows)

    def propose(self, query: Query) -> Proposal:
        """Nothing: the map orders what the counts find."""
        return NOTHING

    def measure(self, query: Query, candidates: Candidates, out: Floats) -> None:
        """f(r, a)."""
        _affinities(self._vectors, self._parts, *self._reader(query), candidates.rows, out)


@kernel
def _part_weight(part: int) -> np.float32:
    return np.float32(1 if part < 2 else 0.35)


@kernel
def _add_article(vectors: Floats, parts: Rows, row: int, weight: float, out: Floats) -> None:
    for part in range(parts.shape[1]):
        slot = parts[row, part]
        if slot:
            factor = np.float32(weight) * _part_weight(part)
            for d in range(len(out)):
                out[d] += factor * vectors[slot, d]


@kernel
def _input_weights(size: int, earlier: int, history: int) -> Floats:
    weights = np.empty(size, np.float32)
    weight = 1.0
    for n in range(size - 1, -1, -1):
        weights[n] = weight if n >= history else 0.7 / np.sqrt(history - earlier + 1.0) if n >= earlier else 1.0
        weight *= _FADE
    return weights


@kernel
def _point(vectors: Floats, parts: Rows, inputs: Rows, earlier: int, history: int) -> Floats:
    point, weights = np.zeros(vectors.shape[1], np.float32), _input_weights(len(inputs), earlier, history)
    for n in range(earlier):
        for d in range(len(point)):
            point[d] += weights[n] * vectors[inputs[n], d]
    for n in range(earlier, len(inputs)):
        _add_article(vectors, parts, inputs[n], weights[n], point)
    return point


@kernel
def _positions(vectors: Floats, parts: Rows, rows: Rows) -> Floats:
    positions = np.zeros((len(rows), vectors.shape[1]), np.float32)
    for n in range(len(rows)):
        _add_article(vectors, parts, rows[n], 1.0, positions[n])
    return positions


@kernel
def _dots(positions: Floats, point: Floats, out: Floats) -> None:
    for n in range(len(positions)):
        total = np.float32(0)
        for d in range(len(point)):
            total += positions[n, d] * point[d]
        out[n] = total


@kernel
def _affinities(
    vectors: Floats, parts: Rows, inputs: Rows, earlier: int, history: int, rows: Rows, out: Floats
) -> None:
    point = _point(vectors[_READER], parts, inputs, earlier, history)
    for n in range(len(rows)):
        for part in range(parts.shape[1]):
            slot = np.uint32(parts[rows[n], part])
            if slot:
                total = np.float32(0)
                for d in range(len(point)):
                    total += vectors[_ARTICLE, slot, d] * point[d]
                out[0, n] += _part_weight(part) * total


@kernel
def _square(vector: Floats) -> float:
    total = np.float32(0)
    for d in range(len(vector)):
        total += vector[d] * vector[d]
    return float(total)


@kernel
def _descend(vectors: Floats, squares: Floats, slot: int, size: float, direction: Floats, norm: float) -> None:
    """Adagrad with one rate for each vector, for the gradient `size` × `direction`, whose squared norm is `norm`."""
    squares[slot] += size * size * norm
    rate = np.float32(_RATE * size / np.sqrt(squares[slot] + 1))
    keep = np.float32(1 - _DECAY * abs(rate))
    for d in range(len(direction)):
        vectors[slot, d] = keep * vectors[slot, d] - rate * direction[d]


@kernel
def _step(
    vectors: Floats,
    squares: Floats,
    parts: Rows,
    inputs: Rows,
    earlier: int,
    history: int,
    target: int,
    recent: Rows,
    weight: float,
    seed: int,
) -> None:
    rows, size, state = np.empty(1 + _NEGATIVES, np.int32), 1, np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)
    rows[0] = target
    for _ in range(min(_NEGATIVES, len(recent))):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's MMIX generator
        rows[size] = recent[((state >> np.uint64(32)) * np.uint64(len(recent))) >> np.uint64(32)]
        unread = rows[size] != target
        for n in range(history, len(inputs)):
            unread &= inputs[n] != rows[size]
        size += unread

    readers, articles = vectors[_READER], vectors[_ARTICLE]
    point, positions = _point(readers, parts, inputs, earlier, history), _positions(articles, parts, rows[:size])
    errors = np.empty(size, np.float32)
    _dots(positions, point, errors)
    highest, total = errors[0], np.float32(0)
    for n in range(size):
        highest = max(highest, errors[n])
    for n in range(size):
        errors[n] = np.exp(errors[n] - highest)
        total += errors[n]
    for n in range(size):
        errors[n] = weight * (errors[n] / total - (n == 0))

    pull, norm, article_squares = np.zeros(len(point), np.float32), _square(point), squares[_ARTICLE]
    for n in range(size):
        for d in range(len(pull)):
            pull[d] += errors[n] * positions[n, d]
        for part in range(parts.shape[1]):
            slot = parts[rows[n], part]
            if slot:
                _descend(articles, article_squares, slot, errors[n] * _part_weight(part), point, norm)
    weights, norm = _input_weights(len(inputs), earlier, history), _square(pull)
    for n in range(earlier):
        _descend(readers, squares[_READER], inputs[n], weights[n], pull, norm)
    for n in range(earlier, len(inputs)):
        for part in range(parts.shape[1]):
            slot = parts[inputs[n], part]
            if slot:
                _descend(readers, squares[_READER], slot, weights[n] * _part_weight(part), pull, norm)
