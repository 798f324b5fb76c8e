"""The articles that an engine knows, and the one place where ids become row numbers."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

import numpy as np

from dateline.arrays import Doubles, Flags, Rows, grown
from dateline.records import Article


class Catalogue:
    """Articles by row. A row is for good: models index their own arrays by it.

    The arrays may be longer than the catalogue. Times are seconds since 1970.
    """

    def __init__(self) -> None:
        self.articles: list[Article] = []
        self.row_of: dict[str, int] = {}
        self.published: Doubles = np.zeros(0)
        """Minus infinity for an undated article, which is eligible at any time."""
        self.withdrawn: Flags = np.zeros(0, np.bool_)
        self.bare: Flags = np.zeros(0, np.bool_)
        """Known only from a read, so its date is that of its first read."""
        self._withdrawn_ids: set[str] = set()

    def __len__(self) -> int:
        return len(self.articles)

    def put(self, article: Article, now: float, latest_read: float = -np.inf) -> int:
        """Add or update an article and return its row. An update keeps the first date, but for a provisional one."""
        row = self.row_of.get(article.id)
        if row is None:
            row = self.row_of[article.id] = len(self.articles)
            self.articles.append(article)
            self.published, self.withdrawn = grown(self.published, row + 1), grown(self.withdrawn, row + 1)
            self.bare = grown(self.bare, row + 1)
            self.withdrawn[row] = article.id in self._withdrawn_ids
        elif not self._takes_date(row, article.published, now, latest_read):
            article = replace(article, published=self.articles[row].published)
        self.articles[row], self.bare[row] = article, False
        self.published[row] = article.published.timestamp() if article.published else -np.inf
        return row

    def put_bare(self, id: str, first_read: datetime) -> int:
        """Add an article that is known only from a read of it."""
        row = self.put(Article(id, published=first_read), first_read.timestamp())
        self.bare[row] = True
        return row

    def _takes_date(self, row: int, date: datetime | None, now: float, latest_read: float) -> bool:
        if date is None:
            return False
        stored = self.published[row]
        # In a replay `now` is far ahead of the log, so an embargo is also lifted while the reads have not reached it.
        embargoed = stored > now or stored > max(latest_read, date.timestamp())
        return bool(self.bare[row] or stored == -np.inf or embargoed)

    def set_withdrawn(self, id: str, withdrawn: bool) -> None:
        """A takedown may arrive before its article does, so it is kept by id."""
        (self._withdrawn_ids.add if withdrawn else self._withdrawn_ids.discard)(id)
        if id in self.row_of:
            self.withdrawn[self.row_of[id]] = withdrawn

    def rows(self, ids: Iterable[str]) -> Rows:
        """The rows of the known ids, in the order given."""
        return np.array([row for row in map(self.row_of.get, ids) if row is not None], np.int32)

    def eligible(self, now: float, among: Rows | None = None) -> Rows:
        """The rows, of `among` or of all, that are published by `now` and not withdrawn."""
        if among is None:
            size = len(self)
            return np.flatnonzero((self.published[:size] <= now) & ~self.withdrawn[:size]).astype(np.int32)
        return among[(self.published[among] <= now) & ~self.withdrawn[among]]
