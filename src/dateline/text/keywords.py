"""Each article's most telling words, and the articles that share them."""

import threading
from collections.abc import Sequence

import numpy as np

from dateline.core.arrays import Floats, Rows, grown
from dateline.core.checkpoint import State
from dateline.core.top_k import top
from dateline.text.corpus import Corpus
from dateline.text.keyword_index import SEARCHED, KeywordIndex, cosines, nearest, overlaps

WIDTH = 128
_NO_ROOM = np.zeros(0, np.float32)
_TITLE_WEIGHT = 3
_SPARE = 16
"""A saved index has room for one more entry in so many."""
_FEW_ARTICLES = 200
_GROWTH_BETWEEN_REWEIGHINGS = 1.5


class Keywords:
    """The `width` heaviest TF-IDF terms of each article, as a unit vector.

    An article is weighed when it arrives or changes, into a new entry. All are weighed again whenever the entries
    have grown by half, which brings the weights up to date and drops the entries that were replaced.
    """

    def __init__(self, corpus: Corpus, width: int = WIDTH) -> None:
        self.corpus = corpus
        self._entry: Rows = np.zeros(0, np.int32)
        self._row: Rows = np.full(1, -1, np.int32)
        self._terms: Rows = np.zeros((1, width), np.int32)
        self._weights: Floats = np.zeros((1, width), np.float32)
        self._newest: Rows = np.zeros(1, np.int32)
        self._older: Rows = np.zeros((1, SEARCHED), np.int32)
        self._size = self._size_when_weighed = 1
        self._local = threading.local()

    def publish(self, rows: list[int]) -> list[int]:
        """Weigh new or edited articles that the corpus holds. Returns the rows whose keywords may have changed."""
        bags = self.corpus.bags
        self.fit(max(rows, default=-1) + 1)
        self._newest = grown(self._newest, len(self.corpus.vocabulary))
        if self._size + sum(row in bags for row in rows) > self._size_when_weighed * _GROWTH_BETWEEN_REWEIGHINGS:
            self._size, self._size_when_weighed, rows = 1, len(bags) + 1, sorted({*rows, *bags})
            self._entry[:], self._newest[:] = 0, 0
        for row in rows:
            self._row[self._entry[row]], self._entry[row] = -1, 0
            if row in bags:
                self._weigh(row)
        return rows

    def state(self) -> State:
        """The index has room to spare, so that the first articles after loading do not copy all the others."""
        size, arrays = self._size, (self._row, self._terms, self._weights, self._older)
        by_entry = [np.concatenate([each[:size], np.zeros_like(each[: size // _SPARE])]) for each in arrays]
        return {
            "size": size,
            "entries": self._entry,
            "by entry": by_entry,
            "newest": self._newest,
            "weighed": self._size_when_weighed,
        }

    def load(self, state: State) -> None:
        """Undo `state`."""
        self._row, self._terms, self._weights, self._older = state["by entry"]
        self._entry, self._newest = state["entries"], state["newest"]
        self._size, self._size_when_weighed = state.get("size", len(self._row)), state["weighed"]

    def fit(self, size: int) -> None:
        """Make room for this many articles."""
        self._entry = grown(self._entry, size)

    def _weigh(self, row: int) -> None:
        bag, entry = self.corpus.bags[row], self._size
        self._size += 1
        self._row, self._terms = grown(self._row, self._size), grown(self._terms, self._size)
        self._weights, self._older = grown(self._weights, self._size), grown(self._older, self._size)
        weights = (1 + np.log(_TITLE_WEIGHT * bag.in_title + bag.in_body)) * self.corpus.idf(bag.terms)
        # Among a few articles most words occur once, and would crowd out those that can match another article.
        texts = len(self.corpus.bags)
        weights[self.corpus.is_unshared(bag.terms)] *= (texts + _FEW_ARTICLES / 2) / (texts + _FEW_ARTICLES)
        best = top(weights, self._terms.shape[1])
        terms, size = bag.terms[best], len(best)
        self._entry[row], self._row[entry], self._weights[entry] = entry, row, 0
        self._terms[entry, :size], self._weights[entry, :size] = terms, weights[best] / np.linalg.norm(weights[best])
        terms, size = terms[:SEARCHED], min(size, SEARCHED)
        self._older[entry, :size], self._newest[terms] = self._newest[terms], entry * SEARCHED + np.arange(size)

    def index(self, sums: Floats | None = None) -> KeywordIndex:
        """For kernels, until the next `publish`. With no `sums` of `room` zeros, it is for this thread alone."""
        if sums is None:
            self._local.sums = sums = grown(getattr(self._local, "sums", _NO_ROOM), self.room)
        return KeywordIndex(self._entry, self._row, self._terms, self._weights, self._newest, self._older.ravel(), sums)

    @property
    def room(self) -> int:
        """How many sums a kernel needs."""
        return max(len(self._newest), self._size)

    def heaviest(self, row: int, count: int) -> Rows:
        """An article's terms, heaviest first."""
        entry = self._entry[row]
        terms: Rows = self._terms[entry, :count][self._weights[entry, :count] > 0]
        return terms

    def nearest(self, row: int, count: int, depth: int) -> tuple[Rows, Floats]:
        """The `count` closest other articles and their cosines, among the `depth` latest to have each of its terms."""
        if not self._entry[row]:
            return np.zeros(0, np.int32), np.zeros(0, np.float32)
        return nearest(self.index(), int(row), count, depth, len(self._entry))

    def similarity(self, sources: Sequence[int], fade: float, rows: Rows) -> Floats:
        """Each article's cosine with the sum of `sources`, which weigh `fade` times less at each step from the last."""
        return cosines(self.index(), np.array(sources, np.int32), fade, rows, WIDTH)

    def holding(self, terms: Rows, rows: Rows) -> Floats:
        """For each article, the share of `terms`, by idf, that is among its keywords."""
        idf, indexed = self.corpus.idf(terms), terms < len(self._newest)  # the corpus may be ahead of the index
        return overlaps(self.index(), terms[indexed], idf[indexed] / idf.sum(), rows, SEARCHED, False)

    def peculiarity(self, sources: Sequence[int], among: int, rows: Rows) -> Floats:
        """How far each article's keywords are peculiar to a group of `among` articles, of which `sources` are a sample.

        Each keyword's weight is multiplied by the share of the articles with that word that are in the group.
        """
        entries = self._entry.take(np.array(sources, np.int32))
        terms = self._terms[entries][self._weights[entries] > 0]
        each = np.float32(among / max(len(sources), 1) / (len(self.corpus.bags) + 1))
        return overlaps(self.index(), terms, each * np.exp(self.corpus.idf(terms)), rows, WIDTH, True)
