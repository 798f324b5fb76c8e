"""Articles in little room: with their bodies compressed, and as columns for a checkpoint."""

import sys
import zlib
from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dateline.core.checkpoint import State, ends_of, parted
from dateline.records import Article

_FIELDS = [each.name for each in fields(Article)]
_ALL_BUT_BODY = [name for name in _FIELDS if name != "body"]


class PackedArticle(Article):
    """An article that keeps its body compressed. A body is most of an article, and is seldom read once it is indexed.

    >>> story = Article("a", "Flood", "The river rose. " * 100)
    >>> packed(story) == story, len(packed(story).compressed) < 100
    (True, True)
    """

    __slots__ = ("compressed",)
    compressed: bytes | NDArray[np.uint8]

    @property
    def body(self) -> str:
        return zlib.decompress(bytes(self.compressed)).decode(errors="surrogatepass") if len(self.compressed) else ""

    @body.setter
    def body(self, text: str) -> None:
        object.__setattr__(self, "compressed", zlib.compress(text.encode(errors="surrogatepass"), 1) if text else b"")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Article) and all(getattr(self, name) == getattr(other, name) for name in _FIELDS)

    __hash__ = Article.__hash__


def packed(article: Article) -> PackedArticle:
    """The same article."""
    return article if isinstance(article, PackedArticle) else _made({name: getattr(article, name) for name in _FIELDS})


def as_columns(articles: Sequence[Article]) -> State:
    """A list for each field, and the compressed bodies end to end."""
    columns = {name: [getattr(article, name) for article in articles] for name in _ALL_BUT_BODY}
    columns["published"] = [time and time.isoformat() for time in columns["published"]]
    bodies = [bytes(packed(article).compressed) for article in articles]
    return {"columns": columns, "bodies": np.frombuffer(b"".join(bodies), np.uint8), "ends": ends_of(bodies)}


def articles_in(state: State) -> list[Article]:
    """The articles again. A field that `Article` has gained since has its default."""
    saved, blank = state["columns"], Article("blank")

    known: dict[Any, Any] = {}

    def value(given: Any) -> Any:
        """Equal values become one object."""
        given = tuple(map(value, given)) if isinstance(given, list) else given
        return known.setdefault(given, given) if isinstance(given, str) else given

    bodies = [body if len(body) else b"" for body in parted(state["bodies"], state["ends"])]
    columns = {name: saved.get(name) or [getattr(blank, name)] * len(bodies) for name in _ALL_BUT_BODY}
    columns["published"] = [time and datetime.fromisoformat(time) for time in columns["published"]]
    articles = [object.__new__(PackedArticle) for _ in bodies]
    for name, column in columns.items():
        put = getattr(PackedArticle, name).__set__
        for article, each in zip(articles, map(sys.intern if name == "id" else value, column), strict=True):
            put(article, each)
    for article, body in zip(articles, bodies, strict=True):
        object.__setattr__(article, "compressed", body)
    return list(articles)


def _made(values: dict[str, Any]) -> PackedArticle:
    """From values that have been checked already."""
    article = object.__new__(PackedArticle)
    for name, value in values.items():
        object.__setattr__(article, name, value)
    return article
