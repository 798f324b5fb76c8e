"""What each signal of Read next is worth, and why the default misses.

    python benchmarks/reads_ablation.py READS.parquet --first 2017-10-02 --start 2017-10-04 --end 2017-10-05
    python benchmarks/reads_ablation.py

One replay trains a ranker with every signal, and one without each. An example is measured when a list would have been
asked for, so scoring it before learning it is the live protocol. A signal that is left out still proposes candidates.
A log's column `title` gives the headlines. With no log, it replays the generated newspaper.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from dateline import Article, Engine
from dateline.demo import export, newspaper
from dateline.evaluation.replay import replay
from dateline.recommend.candidates import position_among
from dateline.recommend.ranker.network import BatchedRanker
from dateline.recommend.read_next.default import ANCHOR
from dateline.recommend.signals.state import PRIOR, SIGNALS
from dateline.sources.clicks import read_clicks


class Panel:
    """Takes the default model's examples in its place."""

    def __init__(self, engine, start):
        self.engine, self.start, default = engine, start.timestamp(), engine._read_next.default
        self.left_out = {"nothing": []} | {
            signal.__name__.rpartition(".")[2]: [list(PRIOR).index(name) for name in signal.PRIOR] for signal in SIGNALS
        }
        self.rankers = {name: BatchedRanker(PRIOR, 0, ANCHOR) for name in self.left_out}
        self.ranks, self.causes = defaultdict(list), Counter()
        self.prepare, default.example, default.learn = default.example, self.example, self.learn

    def example(self, query):
        return self.prepare(query), len(self.engine._catalogue), query.now

    def learn(self, prepared, row, weight):
        example, known, time = prepared
        if not example.onward:
            return
        chosen, ranks = position_among(example.rows, row), dict.fromkeys(self.rankers, np.inf)
        for name, ranker in self.rankers.items() if chosen >= 0 else ():
            features = example.features.copy()
            features[self.left_out[name]] = 0
            if time >= self.start:
                scores = ranker.scores(features)
                ranks[name] = (scores >= scores[chosen]).sum()
            ranker.learn(features, chosen, weight)
        if time >= self.start:
            for name, rank in ranks.items():
                self.ranks[name].append(rank)
            missed = "not known yet" if row >= known else "not a candidate" if chosen < 0 else "ranked lower"
            self.causes["in the top 20" if ranks["nothing"] <= 20 else missed] += 1

    def show(self):
        gains = {name: (np.array(ranks) <= 20) / ranks for name, ranks in self.ranks.items()}
        whole, size = gains["nothing"], self.causes.total()
        print(f"{size:,} questions:", ", ".join(f"{count / size:.1%} {cause}" for cause, count in self.causes.items()))
        for name, gain in gains.items():
            change, error = (gain - whole).mean() / whole.mean(), (gain - whole).std() / size**0.5 / whole.mean()
            figures = f"HR@20 {(gain > 0).mean():.4f}  MRR@20 {gain.mean():.4f}  {change:+.1%} ± {error:.1%}"
            print(f"without {name:12} {figures}")


def day(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def main():
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("log", nargs="?", type=Path)
    options.add_argument("--first", type=day, default=day("1970-01-01"), help="the first day that teaches (UTC)")
    options.add_argument("--start", type=day, default=day("2024-03-06"), help="the first day that is scored")
    options.add_argument("--end", type=day, default=day("2100-01-01"), help="the first day that is left out")
    options.add_argument("--thin", type=int, default=1, help="keep one session in this many")
    arguments, articles = options.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        if not (path := arguments.log):
            paper = newspaper.generate(days=5)
            path, articles = export.write(paper, Path(folder))[0], paper.articles
        elif "title" in (rows := pl.read_parquet(path).sort("time")).columns:
            firsts = rows.filter(pl.col("article").is_first_distinct()).select("article", "title", "time")
            articles = [Article(id, title or "", published=time) for id, title, time in firsts.iter_rows()]
        log = read_clicks(path)
    wanted = pl.col("time").is_between(arguments.first, arguments.end, "left")
    log = replace(log, frame=log.frame.filter(wanted, pl.col("session").rank("dense") % arguments.thin == 0))
    panel = Panel(engine := Engine(), arguments.start)
    list(replay(engine, log, [], articles=articles))
    panel.show()


if __name__ == "__main__":
    main()
