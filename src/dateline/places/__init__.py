"""The gazetteer, mentions of places, and distances. Place data is from GeoNames (CC BY 4.0)."""

from dateline.places.distance import kilometres
from dateline.places.locator import Locator, find_places
from dateline.places.place import Mention, Place

__all__ = ["Locator", "Mention", "Place", "find_places", "kilometres"]
