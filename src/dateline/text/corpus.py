"""The words of a site's articles, counted as they are published."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dateline.core.arrays import Flags, Floats, Rows, grown
from dateline.core.checkpoint import State, ends_of, joined
from dateline.core.packed_map import PackedMap
from dateline.text.words import stems


class Bag(NamedTuple):
    """A text's term numbers, in rising order, and how often each occurs in its title and in its body."""

    terms: Rows
    in_title: Floats
    in_body: Floats


_EMPTY = Bag(np.zeros(0, np.int32), np.zeros(0, np.float32), np.zeros(0, np.float32))


class Bags(MutableMapping[int, Bag]):
    """By row. Those that were loaded stay end to end in three arrays, and take no objects of their own."""

    def __init__(self, rows: Rows = _EMPTY.terms, ends: Iterable[int] = (), whole: Bag = _EMPTY) -> None:
        numbers = np.zeros(rows.max(initial=-1) + 1, np.int32)
        numbers[rows] = np.arange(1, len(rows) + 1)
        self._rows, self._numbers = array("i", rows.tolist()), array("i", numbers.tolist())
        """The loaded rows in order, and by row the position among them, from 1. It is 0 once a bag is replaced."""
        self._bounds, self._whole, self._loaded = array("q", [0, *ends]), whole, len(rows)
        self._later: dict[int, Bag] = {}

    def _number(self, row: int) -> int:
        return self._numbers[row] if 0 <= row < len(self._numbers) else 0

    def __getitem__(self, row: int) -> Bag:
        if not (number := self._number(row)):
            return self._later[row]
        span = slice(self._bounds[number - 1], self._bounds[number])
        return Bag(self._whole.terms[span], self._whole.in_title[span], self._whole.in_body[span])

    def __setitem__(self, row: int, bag: Bag) -> None:
        if self._number(row):
            del self[row]
        self._later[row] = bag

    def __delitem__(self, row: int) -> None:
        if self._number(row):
            self._numbers[row], self._loaded = 0, self._loaded - 1
        else:
            del self._later[row]

    def __contains__(self, row: Any) -> bool:
        return row in self._later or bool(self._number(row))

    def __iter__(self) -> Iterator[int]:
        return chain(filter(self._numbers.__getitem__, self._rows), self._later)

    def __len__(self) -> int:
        return self._loaded + len(self._later)


class Corpus:
    """Bags of words by catalogue row. A term keeps its number, so the vocabulary only grows at its end."""

    def __init__(self, language: str = "english") -> None:
        self.language = language
        """The site's usual one, for names and for texts that have none of their own."""
        self.vocabulary: dict[str, int] | PackedMap[int] = {}
        self.bags = Bags()
        """Only for the articles that have text."""
        self.changes = 0
        """How many times a text has been added or changed."""
        self.checksums: NDArray[np.uint32] = np.zeros(0, np.uint32)
        """By row, of what `put` was given, or 0. They tell which texts a model from another process has seen."""
        self._frequency: Floats = np.zeros(0, np.float32)

    def put(self, row: int, title: str, body: str, language: str | None = None) -> None:
        """Set or replace an article's text."""
        language = language or self.language
        self.put_terms(row, stems(title, language), stems(body, language))
        self.checksums = grown(self.checksums, row + 1)
        self.checksums[row] = row in self.bags and crc32(f"{language} {title}\n{body}".encode(errors="replace")) | 1

    def put_terms(self, row: int, title: list[str], body: list[str]) -> None:
        """`put`, for terms that are already made."""
        if row in self.bags:
            self._frequency[self.bags.pop(row).terms] -= 1
        self.changes += 1
        head, rest = self._counted(title), self._counted(body)
        if terms := sorted(head.keys() | rest.keys()):
            in_title, in_body = (np.array([part.get(term, 0) for term in terms], np.float32) for part in (head, rest))
            self.bags[row] = bag = Bag(np.array(terms, np.int32), in_title, in_body)
            self._frequency = grown(self._frequency, len(self.vocabulary))
            self._frequency[bag.terms] += 1

    def _counted(self, terms: list[str]) -> dict[int, int]:
        known = self.vocabulary
        return {known.setdefault(term, len(known)): count for term, count in Counter(terms).items()}

    def state(self) -> State:
        bags = list(self.bags.values())
        return {
            "language": self.language,
            "vocabulary": list(self.vocabulary),
            "rows": np.fromiter(self.bags, np.int32),
            "ends": ends_of(bag.terms for bag in bags),
            "bags": [joined((bag[n] for bag in bags), empty.dtype) for n, empty in enumerate(_EMPTY)],
            "changes": self.changes,
            "checksums": self.checksums,
            "frequency": self._frequency,
        }

    def load(self, state: State) -> None:
        self.language, self.changes = state["language"], state["changes"]
        self.checksums, self._frequency = state["checksums"], state["frequency"]
        self.vocabulary = PackedMap(state["vocabulary"], range(len(state["vocabulary"])))
        self.bags = Bags(state["rows"], state["ends"].tolist(), Bag(*state["bags"]))

    def idf(self, terms: Rows | None = None) -> Floats:
        """The inverse document frequency of some terms, or of all."""
        frequency = self._frequency[: len(self.vocabulary)] if terms is None else self._frequency[terms]
        return inverse_frequency(frequency, len(self.bags))

    def is_unshared(self, terms: Rows) -> Flags:
        """Whether each term is in only one article."""
        unshared: Flags = self._frequency[terms] == 1
        return unshared

    def counts(self, rows: Iterable[int], *, title: float = 1, body: float = 1) -> sparse.csr_array:
        """Articles by terms: the counts in the title times `title`, plus those in the body times `body`."""
        bags = [self.bags.get(int(row), _EMPTY) for row in rows]
        terms, in_title, in_body = (np.concatenate(part) for part in zip(_EMPTY, *bags, strict=True))
        starts = np.cumsum([0, *(len(bag.terms) for bag in bags)], dtype=np.int32)
        values = np.float32(title) * in_title + np.float32(body) * in_body
        matrix = sparse.csr_array((values, terms, starts), shape=(len(bags), len(self.vocabulary)))
        matrix.eliminate_zeros()
        return matrix

    def terms(self, text: str) -> Rows:
        """The distinct terms of a text, or none if the corpus lacks any of its words."""
        found = [self.vocabulary.get(stem, -1) for stem in _distinct_stems(text, self.language)]
        return np.array([] if -1 in found else found, np.int32)


@lru_cache(4_096)
def _distinct_stems(name: str, language: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(stems(name, language)))


def count_texts(texts: Sequence[str], known: Mapping[str, int], language: str) -> sparse.csr_array:
    """Texts by the `known` terms. Other words are dropped."""
    cells = [(n, known[stem]) for n, text in enumerate(texts) for stem in stems(text, language) if stem in known]
    return ones_at(cells, (len(texts), len(known)))


def ones_at(cells: list[tuple[int, int]], shape: tuple[int, int]) -> sparse.csr_array:
    """A cell named twice holds 2."""
    where = np.array(cells, np.int32).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(cells), np.float32), tuple(where)), shape=shape)


def inverse_frequency(frequency: NDArray[Any], texts: int) -> Floats:
    """The smoothed idf of terms that occur in `frequency` of the texts."""
    idf: Floats = np.log((texts + 1) / (frequency + 0.5), dtype=np.float32)
    return idf


def tf_idf(counts: sparse.csr_array, idf: Floats) -> sparse.csr_array:
    """Rows of unit length, weighted (1 + log count) × idf."""
    weights = counts.astype(np.float32)
    weights.data = (1 + np.log(weights.data)) * idf[weights.indices]
    return unit_rows(weights)


def unit_rows(matrix: sparse.csr_array, length: float = 1, order: int = 2) -> sparse.csr_array:
    """`matrix` with each row scaled to a `length`, by the norm of that `order`. A row of zeros stays so."""
    powers = sparse.csr_array((np.abs(matrix.data) ** order, matrix.indices, matrix.indptr), shape=matrix.shape)
    lengths = powers.sum(axis=1) ** (1 / order) / length
    scaled = matrix.copy()
    scaled.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(matrix.indptr))
    return scaled
