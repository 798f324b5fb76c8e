"""Why an article is in a list, in words that the counts bear out."""

from functools import lru_cache

import numpy as np

from dateline.core.catalogue import Catalogue
from dateline.recommend.grounds import GROUNDS, LOCAL, NEW, PINNED, POPULAR, READ, RELATED, SECTION, TASTE, TRENDING
from dateline.recommend.listing import Item
from dateline.recommend.query import Query
from dateline.recommend.signals.all import Signals
from dateline.records import UNNAMED, Reason, Recommendation

PLAIN = {ground: Reason(GROUNDS[ground]) for ground in (TRENDING, POPULAR, READ, TASTE, PINNED, NEW)}
"""The reasons that name nothing."""
_LONGEST_TITLE = 80


class Reasons:
    """Gives each article the first of a model's grounds that holds, or else its age."""

    def __init__(self, catalogue: Catalogue, signals: Signals) -> None:
        self._catalogue, self._signals = catalogue, signals

    def explain(self, query: Query, items: list[Item]) -> list[Recommendation]:
        """Each item with its reason."""
        articles, surroundings, found, story = self._catalogue.articles, self._signals.surroundings, [], None
        for row, shown, score, ground, link in items:
            if ground <= RELATED:
                story = story or self._story(query)
                reason = story[ground == RELATED]
            elif ground == LOCAL:
                around = surroundings.of(query.place or "")
                where = surroundings.where(around, link) if link >= 0 else None
                reason = where or Reason("popular-in", place=around.locality.name)
            elif ground == SECTION:
                reason = Reason("section", section=articles[row].section or "")
            else:
                reason = PLAIN.get(ground) or self._age(row, query.now)
            found.append(Recommendation(articles[shown], score, reason))
        return found

    def _age(self, row: int, now: float) -> Reason:
        """When an article was published, where that is known."""
        hours = (now - self._catalogue.published.item(row)) / 3600
        if hours == np.inf or self._catalogue.bare[row]:
            return Reason("more")
        if hours < 2:
            return Reason("last-hour" if hours < 1 else "hour-ago")
        return Reason("hours-ago", n=int(hours)) if hours < 48 else Reason("days-ago", n=int(hours / 24))

    def _story(self, query: Query) -> tuple[Reason, Reason]:
        """A headline that is withdrawn or under embargo is never quoted."""
        row, catalogue = query.history[-1], self._catalogue
        return _quoting(catalogue.articles[row].title if catalogue.is_out(row, query.now) else "")


@lru_cache(maxsize=4_096)
def _quoting(headline: str) -> tuple[Reason, Reason]:
    """That an article followed the story with this headline, and that it is related to it."""
    title = " ".join(headline[: 4 * _LONGEST_TITLE].split())
    if len(title) > _LONGEST_TITLE:
        title = f"{title[: _LONGEST_TITLE - 1].rstrip()}…"
    story = f"“{title}”" if title else UNNAMED
    return Reason("followed", story=story), Reason("related", story=story)
