"""A researcher's own model in the replay."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Protocol

from dateline.errors import InputError
from dateline.evaluation.questions import Question
from dateline.records import Article, Location, Read, Recommendation


class Recommender(Protocol):
    """What `evaluate` needs of a model. An `Engine` is one.

    If it also has `publish(articles, now)` it is given each article as that comes out, and if it has `refresh()`, that
    is called on the hour.
    """

    def observe(self, reads: list[Read], /) -> object:
        """Learn from the reads since the last call, oldest first."""

    def recommend(
        self,
        *,
        history: list[str],
        k: int,
        place: Location | None,
        reader: str | None,
        context: Mapping[str, str | None],
        now: datetime,
    ) -> Iterable[str | Recommendation]:
        """The ids of the `k` articles that are most likely to be read next, best first."""


class OwnModel:
    """Tells a `Recommender` what the engine is told, and holds its lists to the same rule of what may be shown."""

    def __init__(self, name: str, model: Recommender) -> None:
        if isinstance(model, type):
            raise InputError(f"the model {name!r} is a class; give an instance, such as {model.__name__}()")
        for method in ("observe", "recommend"):
            if not callable(getattr(model, method, None)):
                raise InputError(f"the model {name!r} has no method {method}; see docs/reference/evaluate.md")
        self._name, self.model = name, model
        self._published: set[str] = set()

    def publish(self, article: Article, now: datetime) -> None:
        self._published.add(article.id)
        if publish := getattr(self.model, "publish", None):
            publish([article], now)

    def observe(self, reads: list[Read]) -> None:
        self.model.observe(list(reads))

    def refresh(self) -> None:
        if refresh := getattr(self.model, "refresh", None):
            refresh()

    def ask(self, question: Question, k: int, readers: bool, ids: Collection[str]) -> list[str]:
        """The first `k` eligible articles of the model's list. `ids` are all that the log and the articles have."""
        answer = self.model.recommend(k=k, **question.arguments(readers))
        if isinstance(answer, str) or not isinstance(answer, Iterable):
            raise InputError(f"the model {self._name!r} answered {answer!r:.60}; give a list of articles' ids")
        found: dict[str, None] = {}
        for item in answer:
            id = item.article.id if isinstance(item, Recommendation) else item
            if not isinstance(id, str):
                raise InputError(f"the model {self._name!r} listed {id!r:.60}; give articles' ids, which are strings")
            if id not in ids:
                unknown = "which is in neither the log nor the articles; list only ids that it has been given"
                raise InputError(f"the model {self._name!r} listed {id!r:.60}, {unknown}")
            if id in self._published and id not in question.history:
                found[id] = None
            if len(found) == k:
                break
        return list(found)
