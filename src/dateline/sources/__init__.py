"""Readers of what comes from outside: feeds, pages, click logs, articles and Wikipedia dumps."""
