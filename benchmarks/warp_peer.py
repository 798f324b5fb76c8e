"""LightFM as a peer of whole-t, and the search that tuned it.

    python benchmarks/warp_peer.py READS.parquet --start 2017-10-02T03:00Z --end 2017-10-06T03:00Z

The file has `time`, `session` and `article`. LightFM gets whole-t's inputs: each cut of a trajectory is a user whose
features are the articles before the cut, and whose interactions are those after it. It is run in two ways. `weighted`
is given every pair, with recency as its sample weight. `sampled` is given the pairs that Dateline's own sampler picks.
Unless it is `whole`, it sees only the last reads before a cut and the first after it, as whole-t's training does.
"""

import argparse
import time
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl
from lightfm import LightFM
from scipy import sparse

from dateline.evaluation.windows_split import numbered, split
from dateline.papers.warp.samples import LONGEST_PAST, MOST_POSITIVES, Samples, pick

GRID = {
    "learning_rate": (0.01, 0.025, 0.05, 0.1),
    "max_sampled": (30, 100, 300),
    "no_components": (16, 32, 64),
    "recency": (5, 10, 20, 60),
    "whole": (False, True),
    "alpha": (0, 1e-5),
    "epochs": (0.5, 1, 2, 4),
}


@dataclass(frozen=True)
class Peer:
    sampled: bool
    epochs: float = 1
    learning_rate: float = 0.05
    max_sampled: int = 100
    no_components: int = 32
    recency: float = 20
    alpha: float = 0
    whole: bool = False

    def train(self, trajectories, seed=0, threads=1, clock=time.perf_counter):
        """A scorer, and the seconds that `LightFM.fit` took. Building its matrices is left out of them."""
        samples = Samples.of(trajectories, known=np.zeros(0, np.int32))
        starts, cuts, stops = samples.spans.T
        if not self.whole:
            starts, stops = np.maximum(starts, cuts - LONGEST_PAST), np.minimum(stops, cuts + MOST_POSITIVES)
        chances, random = samples.chances(self.recency), np.random.default_rng(seed)
        if self.sampled:
            picked = pick(chances, round(self.epochs * len(samples)), random)
            used, users = np.unique(picked, return_inverse=True)
            cells = users, samples.reads[random.integers(cuts[picked], stops[picked])]
            pairs = sparse.coo_matrix((np.ones(len(picked), np.float32), cells), (len(used), len(samples.rows)))
            features, options = ones_between(samples, starts[used], cuts[used]), {"epochs": 1}
        else:
            features, pairs = ones_between(samples, starts, cuts), ones_between(samples, cuts, stops).tocoo()
            weights = pairs.copy()
            weights.data = (chances / chances.max() / (stops - cuts) * 5)[pairs.row].astype(np.float32)
            options = {"epochs": max(1, round(self.epochs)), "sample_weight": weights}
        model = LightFM(
            loss="warp",
            no_components=self.no_components,
            learning_rate=self.learning_rate,
            max_sampled=self.max_sampled,
            item_alpha=self.alpha,
            user_alpha=self.alpha,
            random_state=seed,
        )
        began = clock()
        model.fit(pairs, user_features=features, num_threads=threads, **options)
        seconds = clock() - began

        def scores(history, candidates):
            """What `LightFM.predict` gives, less the user's bias, which moves every article alike."""
            reader = model.user_embeddings[np.isin(samples.rows, history)].sum(axis=0)
            return (model.item_embeddings @ reader + model.item_biases)[by_row]

        by_row = np.argsort(samples.rows)  # a window's candidates are all its rows, in rising order
        return scores, seconds


def ones_between(samples, starts, stops):
    ends = np.cumsum(stops - starts)
    columns = samples.reads[np.arange(ends[-1]) + np.repeat(stops - ends, stops - starts)]
    shape = len(starts), len(samples.rows)
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, np.append(0, ends)), shape)


TUNED = {
    "LightFM, weighted": Peer(sampled=False, epochs=2, recency=5, alpha=1e-5),
    "LightFM, sampled": Peer(sampled=True, epochs=4, learning_rate=0.025, no_components=64),
}


def parser(description):
    found = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    found.add_argument("reads")
    found.add_argument("--start", type=datetime.fromisoformat, help="of the first test hour, with a zone")
    found.add_argument("--end", type=datetime.fromisoformat, help="of the log, with a zone")
    found.add_argument("--windows", type=int, help="take only so many, evenly spread")
    return found


def precision(windows, answers):
    """The P@5 of every test reader of every window."""
    return np.concatenate([window.precision(lists) for window, lists in zip(windows, answers, strict=True)])


def load(arguments):
    reads = pl.read_parquet(arguments.reads, columns=["time", "session", "article"]).sort("time", maintain_order=True)
    return reads.filter(pl.col("time") < arguments.end) if arguments.end else reads


def main():
    """Search one setting at a time, keeping the best of each."""
    arguments = parser(__doc__).parse_args()
    windows = split(numbered(load(arguments)), arguments.start, arguments.windows)
    print(f"{len(windows)} windows, {sum(len(window.readers) for window in windows):,} readers")
    for best in (Peer(sampled=True), Peer(sampled=False)):
        found = {}
        for name, values in GRID.items():
            for peer in (replace(best, **{name: value}) for value in values):
                if peer not in found:
                    runs = [peer.train(window.trajectories, clock=time.process_time) for window in windows]
                    lists = [window.suggest(scores) for window, (scores, _) in zip(windows, runs, strict=True)]
                    found[peer] = precision(windows, lists).mean()
                    print(
                        f"P@5 {found[peer]:.4f} {1000 * np.mean([run[1] for run in runs]):4.0f} ms {peer}", flush=True
                    )
            best = max(found, key=found.get)
        print("best:", best)


if __name__ == "__main__":
    main()
