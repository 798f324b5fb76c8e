"""What several benchmarks share. They drive the same real servers that the tests do."""

import argparse
import sys
from pathlib import Path

import polars as pl

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from real_parts import BROWSER, Server, eventually, free_port, start_cluster, start_postgresql

__all__ = ["BROWSER", "Server", "eventually", "free_port", "parser", "reads_of", "start_cluster", "start_postgresql"]


def parser(description):
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)


def reads_of(path):
    """A Parquet log with `time`, `session`, `article`, `section`, `place`, `device` and `referrer`, in time order."""
    return pl.read_parquet(path).sort("time", maintain_order=True)
