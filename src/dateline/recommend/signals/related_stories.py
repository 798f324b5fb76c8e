"""The indexes of words, labels and links that the signal of relatedness searches."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dateline.core.arrays import Floats, grown
from dateline.core.catalogue import Catalogue
from dateline.core.checkpoint import State
from dateline.core.labels import label
from dateline.core.sites import address_key
from dateline.recommend.signals.relatedness import HEADLINE, LABELS, LINKS, UNRELATED, Related, closest, with_columns
from dateline.records import Article
from dateline.text.corpus import Corpus
from dateline.text.keyword_index import KeywordIndex
from dateline.text.keywords import Keywords
from dateline.text.words import stems

_MOST_REMEMBERED, _BLOCK = 4_096, 128
_ADDRESS = re.compile(r"""https?://[^\s"'<>()\[\]]{1,500}[\w/]""")
_NUMBER = r"(?:\d\d?|(?-i:[IVX]{1,4})|one|two|three|four|five|six|seven|eight|nine|ten)"
_INSTALMENT = re.compile(rf"(?i)(?:(\w+)\W+)?(\w+)\.? #?{_NUMBER} ?(?:[:)\]/.,|–—]|- |of\b|$)\W*(\w*)")


class RelatedStories:
    """Finds the stories that are close to an article, and remembers them.

    A search takes several times as long as a list does, so a new story must not make every article need one. The search
    leaves out the last few rows, and each of those is compared directly. What is remembered thus holds until a block
    of rows is full or a story is edited, and is always what a new search would find.
    """

    def __init__(self, catalogue: Catalogue, text: Keywords) -> None:
        self._articles, self._text = catalogue.articles, text
        self.indexes = {feature: Keywords(Corpus(), width=24) for feature in (HEADLINE, LABELS, LINKS)}
        self._found: dict[int, tuple[Related, int]] = {}
        """With how many rows there were."""
        self._size = 0
        self._arrays: tuple[KeywordIndex, ...] = ()
        self._sums: Floats = np.zeros(0, np.float32)

    def publish(self, rows: list[int]) -> list[int]:
        """Take in new or edited articles. Returns the rows whose keywords may have changed."""
        for row in rows:
            for feature, terms in _terms(self._articles[row], self._text.corpus.language).items():
                self.indexes[feature].corpus.put_terms(row, terms, [])
        changed = [keywords.publish(rows) for keywords in (self._text, *self.indexes.values())]
        size, self._arrays = len(self._articles), ()
        if size // _BLOCK != self._size // _BLOCK or min(map(min, changed)) < self._size:
            self._found.clear()
        self._size = size
        return changed[0]

    def state(self) -> State:
        """The indexes, and the terms of those that are its own."""
        own = [{"terms": each.corpus.state(), "index": each.state()} for each in self.indexes.values()]
        return {"text": self._text.state(), "own": own}

    def load(self, state: State) -> None:
        """Undo `state`."""
        self._text.load(state["text"])
        self._size, self._arrays = len(self._articles), ()
        for keywords, saved in zip(self.indexes.values(), state["own"], strict=True):
            keywords.corpus.load(saved["terms"])
            keywords.load(saved["index"])

    def fit(self, size: int) -> KeywordIndex:
        """Make room for this many articles, and give the index of their text for use under the engine's lock."""
        everything = self._text, *self.indexes.values()
        for keywords in everything:
            keywords.fit(size)
        self._sums = grown(self._sums, max(keywords.room for keywords in everything))
        self._arrays = tuple(keywords.index(self._sums) for keywords in everything)
        return self._arrays[0]

    def of(self, recent: Sequence[int]) -> Related:
        """For the last of a reader's articles."""
        if not recent:
            return UNRELATED
        related, known = self._found.get(row := recent[-1], (UNRELATED, -1))
        if known == (size := len(self._articles)) or not self._text.corpus.bags:
            return related
        if not self._arrays:
            self.fit(size)
        rows = np.arange(size // _BLOCK * _BLOCK if known < 0 else known, size, dtype=np.int32)
        if known < 0:
            if len(self._found) >= _MOST_REMEMBERED:
                self._found.clear()
            rows = np.concatenate([closest(self._arrays, row, size - len(rows)), rows])
        related = with_columns(related, self._arrays, row, rows)
        self._found[row] = related, size
        return related


def _terms(article: Article, language: str) -> dict[int, list[str]]:
    """A story shares a link with those that it links to, that link to it, or that are parts of its series.

    >>> _terms(Article("a", "Lost Otley, part 3: The mill", "See https://news.example/1."), "en")[LINKS]
    ['a', 'news.example/1', 'otley part']
    """
    words = stems(article.title, article.language or language)
    labels = (*article.tags, *article.authors, *(place for place in article.places if isinstance(place, str)))
    names = (article.id, article.url, *article.links, *_ADDRESS.findall(article.text)) if article.title else ()
    series = [
        f"{before or after} {part}".casefold() for before, part, after in _INSTALMENT.findall(article.title[:300])
    ]
    return {
        HEADLINE: [*words, *map(" ".join, pairwise(words))],
        LABELS: [label("tag", each)[1] for each in labels],
        LINKS: [*dict.fromkeys(address_key(name) for name in names if name), *series],
    }
