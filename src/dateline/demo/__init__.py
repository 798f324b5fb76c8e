"""A generated regional newspaper."""
