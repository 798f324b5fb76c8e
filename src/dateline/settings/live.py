"""Settings of the models that learn from each read."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class LiveSettings:
    """Settings of the models that learn from each read."""
