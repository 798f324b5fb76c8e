"""What a model is asked, and the interface through which it answers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from dateline.arrays import Floats, Rows


class Query(NamedTuple):
    """A reader's situation. Articles are catalogue rows, oldest first; times are seconds since 1970."""

    history: Sequence[int]
    earlier: Sequence[int]
    """What the same reader read on earlier visits."""
    place: str | None
    labels: tuple[tuple[str, str], ...]
    """The context's names and labels, sorted."""
    now: float
    """Decides what is eligible."""
    time: float
    """Where counts decay to and ages are measured from: the site's latest read or publication."""


class Candidates(NamedTuple):
    """The articles to score."""

    rows: Rows
    position: Rows
    """For each row of the catalogue, its position in `rows`, or -1."""
    shares: Floats
    """Each candidate's share of the site's reads, by `Trends` column: what to expect if the reader made no odds."""


class Signal(Protocol):
    """One kind of evidence on what a reader will read next."""

    @property
    def prior(self) -> Mapping[str, float]:
        """The name of each figure that `measure` writes, and its weight in the blend before any learning."""

    def propose(self, query: Query) -> Rows:
        """Articles worth scoring. They may repeat, and need not be eligible."""

    def measure(self, query: Query, candidates: Candidates, out: Floats) -> None:
        """Fill `out`, which is figures by candidates and starts as zeros."""
