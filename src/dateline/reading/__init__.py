"""Who reads what next: trends, transitions and the metric embeddings."""
