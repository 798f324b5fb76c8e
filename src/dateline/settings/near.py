"""Settings of the default model of Near you."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class NearSettings:
    """Settings of the default model of Near you."""
