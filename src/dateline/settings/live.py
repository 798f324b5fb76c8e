"""Settings of the models that learn from each read."""

from dataclasses import dataclass

from dateline.settings.checks import check_range


@dataclass(frozen=True, slots=True, kw_only=True)
class LiveSettings:
    """The `most_` fields bound memory: past one, whatever was used longest ago is forgotten."""

    dimensions: int = 48
    """Of the live embedding."""
    lessons_per_hour: int = 1_200
    """The most reads that train the blend in an hour of the log. Every read trains everything else."""
    via_weight: float = 0.3
    """What a read counts for when one of Dateline's own boxes led to it."""
    idle_hours: float = 4.0
    """A session that has been idle this long is forgotten."""
    most_articles: int = 10_000
    """Articles that hold transitions and a vector of their own. The others keep their counts, section and words."""
    most_audiences: int = 4_000
    """Places, sections and context labels that hold trends."""
    most_sessions: int = 500_000
    most_readers: int = 200_000
    reads_per_reader: int = 1_000
    """How many of a signed-in reader's latest articles are remembered, and so kept off their front page."""
    reader_half_life_days: float = 14.0
    """How fast a story that a signed-in reader has read stops moving their point."""

    def __post_init__(self) -> None:
        check_range(self, "dimensions", low=2, high=1_024)
        check_range(self, "lessons_per_hour", "most_sessions", "most_readers", "reads_per_reader", low=1)
        check_range(self, "most_articles", "most_audiences", low=100)
        check_range(self, "via_weight", low=0, high=1)
        check_range(self, "idle_hours", "reader_half_life_days", low=0.01)
