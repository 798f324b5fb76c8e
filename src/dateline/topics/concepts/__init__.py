"""Concept bases: the topic space Z of Chen et al., with its word index and its link graph."""

from dateline.topics.concepts.base import ConceptBase
from dateline.topics.concepts.folder import check_destination
from dateline.topics.concepts.lines import MOST_CONCEPTS, Concept

__all__ = ["MOST_CONCEPTS", "Concept", "ConceptBase", "check_destination"]
