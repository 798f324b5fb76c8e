"""The one interface of the models of `recommend`."""

from typing import Protocol

from dateline.core.arrays import Doubles, Rows
from dateline.recommend.query import Query


class Model(Protocol):
    """Scores candidates for a query. What is eligible, and how a list is cut, is decided elsewhere."""

    @property
    def grounds(self) -> Rows:
        """The kinds of reason that fit this model, from `grounds.in_order`."""

    def scored(self, query: Query) -> tuple[Rows, Doubles]:
        """The eligible articles that are worth scoring for this list, and their scores."""

    def scores(self, query: Query, rows: Rows) -> Doubles:
        """A finite score for each of `rows`, which are eligible and distinct."""
