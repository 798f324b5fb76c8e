"""Words and their weights."""
