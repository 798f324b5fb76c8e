"""The articles of a store, for whatever adds to them from feeds and files."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

from dateline.records import Article
from dateline.sources.identity import Directory
from dateline.store.events import KINDS, Published
from dateline.store.log import Batch, Log

_AT_ONCE = 100


class Stories:
    """Each story as last published. Call `catch_up` to see what others have written."""

    def __init__(self, log: Log) -> None:
        self._log, self._position = log, 0
        self.articles: dict[str, Article] = {}
        self.directory = Directory()

    def catch_up(self) -> None:
        for entry in self._log.all_editorial(self._position):
            if entry.kind == KINDS[Published]:
                self._note(entry.event)
            self._position = entry.position

    def _note(self, event: Published) -> None:
        article = event.article
        if former := event.supersedes(self.directory):
            self.directory.rename(former, article.id)
            self.articles.pop(former, None)
        self.articles[article.id] = article
        self.directory.add(article.id, event.names)

    def find(self, *names: str | None) -> Article | None:
        """The story that the first known one of these ids, guids or addresses leads to."""
        ids = (self.directory.find(name) for name in names if name)
        return next((self.articles[id] for id in ids if id), None)

    def publish(self, events: Iterable[Published], author: str) -> int:
        """Store those that say something new, and return how many did. A new story with no date gets the present."""
        self.catch_up()
        changed: list[Published] = []
        for event in events:
            before = self.articles.get(event.article.id)
            date = event.article.published or (before and before.published) or datetime.now(UTC)
            event = replace(event, article=replace(event.article, published=date))
            if event.article != before or any(self.directory.find(name) is None for name in event.aliases):
                changed.append(event)
        for start in range(0, len(changed), _AT_ONCE):
            self._log.append(Batch().edit(changed[start : start + _AT_ONCE], author))
        self.catch_up()
        return len(changed)
