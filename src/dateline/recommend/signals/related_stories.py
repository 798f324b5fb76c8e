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
from dateline.recommend.signals.relatedness import HEADLINE, LABELS, LINKS, UNRELATED, Related, related_to
from dateline.records import Article
from dateline.text.corpus import Corpus
from dateline.text.keyword_index import KeywordIndex
from dateline.text.keywords import Keywords
from dateline.text.words import stems

_MOST_REMEMBERED = 4_096
_ADDRESS = re.compile(r"""https?://[^\s"'<>()\[\]]{1,500}[\w/]""")
_NUMBER = r"(?:\d\d?|(?-i:[IVX]{1,4})|one|two|three|four|five|six|seven|eight|nine|ten)"
_INSTALMENT = re.compile(rf"(?i)(?:(\w+)\W+)?(\w+)\.? #?{_NUMBER} ?(?:[:)\]/.,|–—]|- |of\b|$)\W*(\w*)")


class RelatedStories:
    """Finds the stories that are close to an article, and remembers them until anything is published."""

    def __init__(self, catalogue: Catalogue, text: Keywords) -> None:
        self._articles, self._text = catalogue.articles, text
        self.indexes = {feature: Keywords(Corpus(), width=24) for feature in (HEADLINE, LABELS, LINKS)}
        self._found: dict[int, Related] = {}
        self._sums: Floats = np.zeros(0, np.float32)

    def publish(self, rows: list[int]) -> None:
        """Take in new or edited articles."""
        self._found.clear()
        for row in rows:
            for feature, terms in _terms(self._articles[row], self._text.corpus.language).items():
                self.indexes[feature].corpus.put_terms(row, terms, [])
        for index in self.indexes.values():
            index.publish(rows)

    def state(self) -> State:
        """The indexes, and the terms of those that are its own."""
        own = [{"terms": each.corpus.state(), "index": each.state()} for each in self.indexes.values()]
        return {"text": self._text.state(), "own": own}

    def load(self, state: State) -> None:
        """Undo `state`."""
        self._text.load(state["text"])
        for keywords, saved in zip(self.indexes.values(), state["own"], strict=True):
            keywords.corpus.load(saved["terms"])
            keywords.load(saved["index"])

    def fit(self, size: int) -> KeywordIndex:
        """Make room for this many articles, and give the index of their text for use under the engine's lock."""
        for keywords in (self._text, *self.indexes.values()):
            keywords.fit(size)
        self._sums = grown(self._sums, self._text.room)
        return self._text.index(self._sums)

    def of(self, recent: Sequence[int]) -> Related:
        """For the last of a reader's articles."""
        if (related := self._found.get(recent[-1]) if recent else UNRELATED) is None:
            if not self._text.corpus.bags:
                return UNRELATED
            if len(self._found) >= _MOST_REMEMBERED:
                self._found.clear()
            indexes = tuple(keywords.index() for keywords in (self._text, *self.indexes.values()))
            related = self._found[recent[-1]] = related_to(indexes, recent[-1])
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
