"""Settings of the default model of Near you."""

from dataclasses import dataclass

from dateline.settings.checks import check_range


@dataclass(frozen=True, slots=True, kw_only=True)
class NearSettings:
    """How far a place borrows from its neighbours."""

    radius_km: float = 50.0
    """A story from further away is left out, and the list is short."""
    halving_km: float = 10.0
    """A neighbour's story counts half as much for each such distance."""

    def __post_init__(self) -> None:
        check_range(self, "radius_km", low=0, high=20_100)
        check_range(self, "halving_km", low=0.1)
