"""Near you: the news for a place."""

from dateline.ranking.near.near_you import MODELS, NearYou

__all__ = ["MODELS", "NearYou"]
