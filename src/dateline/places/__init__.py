"""The gazetteer, mentions of places, and distances."""
