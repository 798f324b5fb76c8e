"""Settings of the topic models."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicSettings:
    """Settings of the topic models."""
