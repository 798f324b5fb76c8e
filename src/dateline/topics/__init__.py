"""Concept bases, place profiles and the models of Chen et al. (2017). Equation numbers are the paper's."""

from dateline.topics.evidence import Description, PlaceEvidence
from dateline.topics.model import TopicModel
from dateline.topics.models import MODELS, TopicModels

__all__ = ["MODELS", "Description", "PlaceEvidence", "TopicModel", "TopicModels"]
