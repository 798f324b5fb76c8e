"""Readers of outside files: click logs, articles and Wikipedia dumps."""
