"""DLSA's first layer, whose inputs are sparse. A step touches only the rows of the inputs that are in its batch."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from dateline.core.arrays import Floats, Longs, Rows, kernel
from dateline.core.draws import uniform
from dateline.papers.lsa.inputs import KINDS, Texts
from dateline.papers.lsa.network import Array
from dateline.papers.lsa.recipes import Recipe

OF_A_WORD = 32
"""A word's vector is so much of the start of its row of W₁."""
_FIRST_GATE = 1.3
_RATE_OF_ROWS, _RATE_OF_GATES, _RATE_OF_KINDS = 30, 20, 100
"""Adagrad's, as multiples of the recipe's learning rate."""
_Parts = tuple[Rows, Rows, Floats]


class Sums(NamedTuple):
    """What the sparse inputs add to the dense part of the network, for a batch. Also a gradient of the same."""

    units: Array = 0
    """To the first layer's units: of the places, the θs and the articles."""
    words: Array = 0
    """The vector of each word of their sequences."""
    products: Array = 0
    """To the numerator of the cosine, places by articles. A token is a feature of its own there, with θ of 1."""
    place_squares: Array = 0
    article_squares: Array = 0


class Sparse(NamedTuple):
    """The first layer's inputs."""

    texts: sparse.csr_array
    words: sparse.csr_array
    """A row for each word of each text's sequence."""

    def times(self, weights: Floats) -> tuple[Floats, Floats]:
        """`Sums.units` and `Sums.words`."""
        width = weights.shape[1]
        return _times(*_parts(self.texts), weights, width), _times(*_parts(self.words), weights, min(OF_A_WORD, width))


class Gates(NamedTuple):
    """A token's weight as a feature is exp(its own + its kind's)."""

    own: Floats
    kinds: Floats

    def applied(self, tokens: sparse.csr_array, kind_of: Rows) -> sparse.csr_array:
        """A token that is new since training has only its kind's."""
        columns, gated = tokens.indices, tokens.copy()
        gated.data *= np.exp(
            np.append(self.own, np.float32(0)).take(columns, mode="clip") + self.kinds[kind_of[columns]]
        )
        return gated


def kinds_of(tokens: list[str]) -> Rows:
    """Each token's position in `KINDS`."""
    return np.array([KINDS.index(token[0]) for token in tokens], np.int32)


def stacked(texts: list[Texts], recipe: Recipe, concepts: int, tokens: int, kept: float = 1.0, seed: int = 0) -> Sparse:
    """The inputs of some texts, over the first `concepts` and `tokens`. Dropout leaves each with a chance of `kept`."""
    random, length = np.array([seed], np.int64), float(recipe.length or 1)
    blocks = [
        _joined(_parts(recipe.inputs(each.concepts)), _parts(each.tokens), concepts, tokens, length, kept, random)
        for each in texts
    ]
    starts, columns, values = zip(*blocks, strict=True)
    sizes = np.concatenate([[0], *map(np.diff, starts)])
    parts = np.concatenate(values), np.concatenate(columns), sizes.cumsum(dtype=np.int32)
    x = sparse.csr_array(parts, shape=(len(sizes) - 1, concepts + tokens))

    words = np.concatenate([each.sequences.ravel() for each in texts])
    known = (words >= 0) & (words < tokens) & (np.random.default_rng(seed).random(len(words)) < kept)
    parts = np.full(known.sum(), 1 / kept, np.float32), concepts + words[known], np.append(0, known).cumsum(dtype="i4")
    return Sparse(x, sparse.csr_array(parts, shape=(len(words), concepts + tokens)))


class FirstLayer:
    """The rows of W₁ for some concepts and for the tokens, and the tokens' gates, in training."""

    def __init__(self, of_concepts: Floats, tokens: list[str], recipe: Recipe) -> None:
        self._concepts, self._recipe, self._kind_of = len(of_concepts), recipe, kinds_of(tokens)
        self.weights: Floats = np.vstack([of_concepts, np.zeros((len(tokens), of_concepts.shape[1]), np.float32)])
        self.gates = Gates(np.zeros(len(tokens), np.float32), np.full(len(KINDS), _FIRST_GATE, np.float32))
        self._squares = [np.zeros(len(each), np.float32) for each in (self.weights, *self.gates)]

    def forward(self, places: Texts, thetas: Texts, articles: Texts, dropout: float, rng: np.random.Generator) -> Sums:
        """It keeps what `backward` needs."""
        sizes, seed = (self._concepts, len(self._kind_of)), int(rng.integers(2**63))
        self._x = stacked([places, thetas, articles], self._recipe, *sizes, 1.0 - dropout, seed)
        ours, theirs = (_parts(self.gates.applied(each.tokens, self._kind_of).tocsc()) for each in (places, articles))
        self._gated = ours, theirs
        return Sums(*self._x.times(self.weights), *_token_sums(*self._gated, len(places.sequences)))

    def backward(self, gradient: Sums, pace: float) -> None:
        """Take a step against the gradient of the last `forward`, at this share of the learning rate."""
        units, words, *of_tokens = (np.array(part, np.float32) for part in gradient)
        adapts, rate = self._recipe.optimiser == "adam", pace * self._recipe.learning_rate
        of_rows = rate * (_RATE_OF_ROWS if adapts else 1)
        for x, errors in zip(self._x, (units, words), strict=True):
            _descend(self.weights, self._squares[0], *_parts(x.tocsc()), errors, of_rows, adapts)
        own = _gate_slopes(*self._gated, *of_tokens)
        slopes: tuple[Array, ...] = own, np.bincount(self._kind_of, own, len(KINDS))
        for gates, slope, squares, scale in zip(
            self.gates, slopes, self._squares[1:], (_RATE_OF_GATES, _RATE_OF_KINDS), strict=True
        ):
            squares += slope * slope
            gates -= rate * scale * slope / np.sqrt(squares + 1)


def _parts(matrix: sparse.csr_array | sparse.csc_array) -> _Parts:
    """Always of the same types, so that a kernel is compiled once."""
    return np.asarray(matrix.indptr, "i4"), np.asarray(matrix.indices, "i4"), np.asarray(matrix.data, "f4")


@kernel
def _joined(left: _Parts, right: _Parts, wide: int, wider: int, scale: float, kept: float, random: Longs) -> _Parts:
    """The first `wide` columns of `left`, beside the first `wider` of `right` times `scale`, after dropout."""
    room, size = len(left[1]) + len(right[1]) + 1, 0
    ends, columns, values = np.zeros(len(left[0]), np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    for row in range(len(ends) - 1):
        for (starts, at, data), first, count, factor in ((left, 0, wide, 1 / kept), (right, wide, wider, scale / kept)):
            for entry in range(starts[row], starts[row + 1]):
                columns[size], values[size] = first + at[entry], factor * data[entry]
                size += (at[entry] < count) & (uniform(random) < kept)
        ends[row + 1] = size
    return ends, columns[:size], values[:size]


@kernel
def _times(starts: Rows, columns: Rows, values: Floats, weights: Floats, width: int) -> Floats:
    """A sparse matrix times the first `width` columns of `weights`."""
    out = np.zeros((len(starts) - 1, width), np.float32)
    for row in range(len(out)):
        for entry in range(starts[row], starts[row + 1]):
            column, value = np.uint32(columns[entry]), values[entry]
            for unit in range(width):
                out[row, unit] += value * weights[column, unit]
    return out


@kernel
def _token_sums(places: _Parts, articles: _Parts, size: int) -> tuple[Floats, Floats, Floats]:
    """The last three of `Sums`, from the gated tokens of `size` places and as many articles, by columns."""
    (starts, rows, values), (their_starts, their_rows, their_values) = places, articles
    products, squares = np.zeros((size, size), np.float32), np.zeros((2, size), np.float32)
    for other in range(len(their_rows)):
        squares[1, their_rows[other]] += their_values[other] ** 2
    for token in range(len(starts) - 1):
        for entry in range(starts[token], starts[token + 1]):
            row, value = np.uint32(rows[entry]), values[entry]
            squares[0, row] += value * value
            for other in range(their_starts[token], their_starts[token + 1]):
                products[row, np.uint32(their_rows[other])] += value * their_values[other]
    return products, squares[0], squares[1]


@kernel
def _descend(
    weights: Floats, squares: Floats, starts: Rows, rows: Rows, values: Floats, units: Floats, rate: float, adapts: bool
) -> None:
    """Plain descent, or Adagrad with one rate for each input. `units` may be narrower than `weights`."""
    slope = np.empty(units.shape[1], np.float32)
    for column in range(len(weights)):
        if starts[column] < starts[column + 1]:
            slope.fill(0)
            for entry in range(starts[column], starts[column + 1]):
                row, value = np.uint32(rows[entry]), values[entry]
                for unit in range(len(slope)):
                    slope[unit] += value * units[row, unit]
            square = np.float32(0)
            for unit in range(len(slope)):
                square += slope[unit] * slope[unit]
            squares[column] += square / weights.shape[1]
            step = np.float32(rate / np.sqrt(squares[column] + 1e-2) if adapts else rate)
            for unit in range(len(slope)):
                weights[column, unit] -= step * slope[unit]


@kernel
def _gate_slopes(places: _Parts, articles: _Parts, products: Floats, of_places: Floats, of_articles: Floats) -> Floats:
    """Every term of the three sums has a gate squared, so its slope in the log of that gate is twice itself."""
    (starts, rows, values), (their_starts, their_rows, their_values) = places, articles
    slopes = np.zeros(len(starts) - 1, np.float32)
    for token in range(len(slopes)):
        total = 0.0
        for other in range(their_starts[token], their_starts[token + 1]):
            total += of_articles[their_rows[other]] * their_values[other] ** 2
        for entry in range(starts[token], starts[token + 1]):
            total += of_places[rows[entry]] * values[entry] ** 2
            for other in range(their_starts[token], their_starts[token + 1]):
                total += (
                    products[np.uint32(rows[entry]), np.uint32(their_rows[other])] * values[entry] * their_values[other]
                )
        slopes[token] = 2 * total
    return slopes
