"""The articles that an engine knows, and the one place where ids become row numbers."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

import numpy as np

from dateline.core.arrays import Doubles, Flags, Rows, grown
from dateline.core.checkpoint import State
from dateline.core.labels import Labels
from dateline.core.packing import articles_in, as_columns
from dateline.records import Article, Location, checked_location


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
        self.labels = Labels()
        self.chosen_places: dict[int, tuple[Location, ...]] = {}
        """By row, those that an editor gave an article."""
        self._withdrawn_ids: set[str] = set()
        self._embargoes: dict[str, float] = {}
        self._first_dates: dict[int, float] = {}
        """Of the rows whose date has been moved back, so that a mistaken move can be undone."""

    def __len__(self) -> int:
        return len(self.articles)

    def put(self, article: Article, now: float) -> int:
        """Add or update an article and return its row. An update never makes a story newer than when it came out."""
        row, stored = self.row_of.get(article.id), None
        if row is None:
            row = self.row_of[article.id] = len(self.articles)
            self.articles.append(article)
            self.published, self.withdrawn = grown(self.published, row + 1), grown(self.withdrawn, row + 1)
            self.bare = grown(self.bare, row + 1)
            self.withdrawn[row] = article.id in self._withdrawn_ids
        else:
            stored = self.articles[row]
            date = article.published if self._takes_date(row, article.published, now) else stored.published
            article = replace(article, id=stored.id, published=date)
        self.articles[row], self.bare[row] = article, False
        self.labels.put(row, stored, article)
        self._date(row)
        return row

    def _date(self, row: int) -> None:
        article = self.articles[row]
        stated = article.published.timestamp() if article.published else -np.inf
        self.published[row] = max(stated, self._embargoes.get(article.id, -np.inf))

    def put_bare(self, id: str, first_read: datetime) -> int:
        """Add an article that is known only from a read of it."""
        row = self.put(Article(id, published=first_read), first_read.timestamp())
        self.bare[row] = True
        return row

    def _takes_date(self, row: int, date: datetime | None, now: float) -> bool:
        if date is None:
            return False
        stated = self.articles[row].published
        stored = stated.timestamp() if stated else -np.inf
        if self.bare[row] or not -np.inf < stored <= now:
            return True
        if date.timestamp() < stored:
            self._first_dates.setdefault(row, stored)
        return date.timestamp() <= self._first_dates.get(row, stored)

    def set_withdrawn(self, id: str, withdrawn: bool) -> None:
        """A takedown may arrive before its article does, so it is kept by id."""
        id = self._current(id)
        (self._withdrawn_ids.add if withdrawn else self._withdrawn_ids.discard)(id)
        if id in self.row_of:
            self.withdrawn[self.row_of[id]] = withdrawn

    def set_embargo(self, id: str, until: float) -> None:
        """Hold an article back whatever its own date says. Like a takedown, this is kept by id."""
        self._embargoes[id := self._current(id)] = until
        if id in self.row_of:
            self._date(self.row_of[id])

    def rename(self, old: str, new: str) -> None:
        """Give an article an id that no other has. A takedown or an embargo of either id holds."""
        old = self._current(old)
        self.row_of[new] = row = self.row_of.pop(old)
        self.articles[row] = replace(self.articles[row], id=new)
        self._hold_like(old, new)

    def merge(self, old: int, new: int) -> None:
        """Lead the ids of one row to another, and leave it blank and withdrawn. What held either back holds."""
        id = self.articles[old].id
        self._hold_like(id, self.articles[new].id)
        self.row_of |= {name: new for name, row in self.row_of.items() if row == old}
        blank = Article(id, published=self.articles[old].published)
        self.labels.put(old, self.articles[old], blank)
        self.chosen_places.pop(old, None)
        self.articles[old], self.withdrawn[old] = blank, True

    def _current(self, id: str) -> str:
        """The id of the article that `id` has been merged into, or else `id`."""
        return self.articles[self.row_of[id]].id if id in self.row_of else id

    def _hold_like(self, old: str, new: str) -> None:
        self.set_withdrawn(new, not self._withdrawn_ids.isdisjoint((old, new)))
        if held := [self._embargoes[id] for id in (old, new) if id in self._embargoes]:
            self.set_embargo(new, max(held))

    def rows(self, ids: Iterable[str]) -> Rows:
        """The rows of the known ids, in the order given."""
        return np.array([row for row in map(self.row_of.get, ids) if row is not None], np.int32)

    def is_out(self, row: int, now: float) -> bool:
        """Whether an article is published by `now`, and neither withdrawn nor under embargo."""
        return bool(self.published.item(row) <= now and not self.withdrawn.item(row))

    def state(self) -> State:
        """For a checkpoint. The labels are indexed again on loading."""
        return {
            "articles": as_columns(self.articles),
            "rows": self.row_of,
            "published": self.published,
            "withdrawn": self.withdrawn,
            "bare": self.bare,
            "withdrawn ids": sorted(self._withdrawn_ids),
            "embargoes": self._embargoes,
            "chosen places": list(self.chosen_places.items()),
            "first dates": list(self._first_dates.items()),
        }

    def load(self, state: State) -> None:
        self.articles.extend(articles_in(state["articles"]))
        self.row_of.update((sys.intern(id), row) for id, row in state["rows"].items())
        self.published, self.withdrawn, self.bare = state["published"], state["withdrawn"], state["bare"]
        self._withdrawn_ids, self._embargoes = set(state["withdrawn ids"]), state["embargoes"]
        self.chosen_places = {row: tuple(map(checked_location, each)) for row, each in state.get("chosen places", ())}
        self._first_dates = dict(state["first dates"])
        for row, article in enumerate(self.articles):
            self.labels.put(row, None, article)
