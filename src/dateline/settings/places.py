"""Settings of the gazetteer."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class PlaceSettings:
    """Settings of the gazetteer."""
