"""Settings of Algorithm 1."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class WarpSettings:
    """Settings of Algorithm 1."""
