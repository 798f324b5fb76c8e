"""Concept bases, place profiles and the models of Chen et al. (2017)."""
