"""Settings of Algorithm 1."""

from dataclasses import dataclass
from typing import Annotated, Literal

from dateline.settings.checks import Checked, Range


@dataclass(frozen=True, slots=True, kw_only=True)
class WarpSettings(Checked):
    """Settings of `1-gram`, `2-gram` and `whole-t`. docs/methods/metric-embedding.md explains each."""

    recipe: Literal["tuned", "paper"] = "tuned"
    """With "paper", Algorithm 1 exactly, which has no use for `max_draws` and `recency`."""
    dimensions: Annotated[int, Range(1, 1024)] = 32
    """k, the size of the space that readers and articles share."""
    learning_rate: Annotated[float, Range(1e-9, 1e38)] = 0.4
    """γ at the first step. It falls in a straight line to zero at the last."""
    regularisation: Annotated[float, Range(0, 1e3)] = 0.1
    """ν, the weight of the squared norms."""
    max_norm: Annotated[float, Range(1e-9, 1e38)] = 1.4
    """The radius of the ball that every column is projected into."""
    epochs: Annotated[float, Range(1e-3, 1e4)] = 2.0
    """The stop criterion: steps, as a multiple of the number of samples."""
    max_draws: Annotated[int, Range(1, 1e9)] = 100
    """The most negatives drawn in search of one that violates the margin."""
    recency: Annotated[float, Range(0, 1e6)] = 10.0
    """The newest sample is picked (1 + recency)² times as often as the oldest with as many positives."""
    search: bool = False
    """Whether each training starts with the paper's grid search."""
    threads: Annotated[int, Range(1, 1024)] = 1
    """Only one thread repeats exactly from a seed."""
    hours: Annotated[float, Range(1e-3, 1e4)] = 4.0
    """How far back an engine's training reads go."""
    fewest_reads: Annotated[int, Range(0, 1e8)] = 10_000
    """A site that has fewer reads in those hours reaches further back."""
    most_reads: Annotated[int, Range(2, 1e8)] = 1_000_000
    """A site that has more keeps the newest."""
