"""Which articles carry which labels, so that a filter becomes one flag for each article."""

import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from unicodedata import normalize

import numpy as np

from dateline.core.arrays import Flags
from dateline.core.sites import site_of, site_of_url
from dateline.records import Article
from dateline.settings.filters import ANY, SPONSORED, UNDETERMINED

Label = tuple[str, str]
"""A filter's key, and a value in the form in which it is compared."""

LINKED: Label = "linked", "true"
"""Of an article that has a title and a URL."""

_SAME_LANGUAGE = {"nb": "no", "iw": "he", "in": "id", "tl": "fil"}
_SPONSORED = {word.casefold() for word in SPONSORED}
_MARK_IN_HEADLINE = re.compile(r"\W*(\w[\w ]{1,30}?) ?(?:[:|\])】]|\s[-–—]\s)")


@lru_cache(4_096)
def label(key: str, value: str) -> Label:
    """
    >>> label("section", " SPORT "), label("site", "https://www.news.example/"), label("language", "nb_NO")
    (('section', 'sport'), ('site', 'news.example'), ('language', 'no-no'))
    """
    value = " ".join(normalize("NFKC", value).casefold().split()) if key != "site" else value.strip()
    if key == "site":
        return key, site_of_url(value) or site_of(value)
    if key == "language":
        language, *rest = value.replace("_", "-").split("-")
        return key, "-".join([_SAME_LANGUAGE.get(language, language), *rest])
    return key, value


def labels_of(article: Article) -> Iterator[Label]:
    """A story in en-GB is also in en. One whose headline or byline marks it as paid for has the tag Sponsored."""
    yield "paywalled", "true" if article.paywalled else "false"
    if article.section:
        yield label("section", article.section)
    yield from (label("tag", tag) for tag in article.tags)
    yield from (label("author", author) for author in article.authors)
    subtags = label("language", article.language or UNDETERMINED)[1].split("-")
    yield from (("language", "-".join(subtags[: n + 1])) for n in range(len(subtags)))
    if site := site_of_url(article.url or ""):
        yield from (("site", site), ("site", re.sub(r":\d+$", "", site)))
        if article.title.strip():
            yield LINKED
    mark = _MARK_IN_HEADLINE.match(article.title[:50])
    if any(word.casefold() in _SPONSORED for word in (*article.authors, mark[1] if mark else "")):
        yield label("tag", SPONSORED[0])


class Labels:
    """An inverted index from each label to the catalogue rows that carry it."""

    def __init__(self) -> None:
        self._rows: dict[Label, array[int]] = {}

    def put(self, row: int, before: Article | None, article: Article) -> None:
        """Index a new article, or one that replaces `before`."""
        old, new = set(labels_of(before) if before else ()), set(labels_of(article))
        for each in old - new:
            rows = self._rows[each]
            del rows[int((np.frombuffer(rows, np.int32) == row).argmax())]  # `remove` makes an object of each row
        for each in new - old:
            self._rows.setdefault(each, array("i")).append(row)

    def __contains__(self, label: Label) -> bool:
        return bool(self._rows.get(label))

    def matching(self, only: Sequence[Sequence[Label]], without: Sequence[Label], size: int) -> Flags:
        """By row, whether an article has a label from each group of `only`, and none of `without`."""
        matches = ~self._carrying(without, size)
        for group in only:
            matches &= self._carrying(group, size)
        return matches

    def _carrying(self, labels: Sequence[Label], size: int) -> Flags:
        found = np.full(size, ("language", ANY) in labels or ("site", ANY) in labels)
        for each in labels:
            found[np.array(self._rows.get(each, ()), np.int32)] = True
        return found


def grouped(labels: Mapping[str, Sequence[str]]) -> tuple[tuple[Label, ...], ...]:
    """A checked filter's labels, in a group for each key."""
    return tuple(tuple(label(key, value) for value in values) for key, values in labels.items())
