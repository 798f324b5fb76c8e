"""P@5 of the three embeddings, most read and LightFM under the paper's protocol, with paired intervals.

    python benchmarks/warp_accuracy.py READS.parquet --start 2017-10-09T00:00Z

Windows overlap and share their news, so the intervals resample whole blocks of three hours, not readers.
"""

import numpy as np
from warp_peer import TUNED, load, parser, precision

from dateline.evaluation.metrics import lift
from dateline.evaluation.windows import HALF_LIVES, embedding_lists
from dateline.evaluation.windows_split import numbered, split
from dateline.papers.warp import MODELS
from dateline.settings import WarpSettings

BLOCK_SECONDS = 3 * 3600


def main():
    arguments = parser(__doc__).parse_args()
    windows = split(numbered(load(arguments)), arguments.start, arguments.windows)
    blocks = np.concatenate([[window.begin.timestamp() // BLOCK_SECONDS] * len(window.readers) for window in windows])
    print(f"{len(windows)} windows from {windows[0].begin} to {windows[-1].begin}, {len(blocks):,} readers")

    counted = {life: precision(windows, [w.suggest(w.most_read(life)) for w in windows]) for life in HALF_LIVES}
    best = max(counted, key=lambda life: counted[life].mean())
    peers = {f"most read, {best:g} s": counted[best]}
    for name, peer in TUNED.items():
        peers[name] = precision(windows, [w.suggest(peer.train(w.trajectories)[0]) for w in windows])
    for name, gains in peers.items():
        print(f"{name}: {gains.mean():.4f}")

    paper = WarpSettings(recipe="paper", learning_rate=0.03, regularisation=0.03, max_norm=1.2, epochs=4)
    for model, settings in [*((model, WarpSettings()) for model in MODELS), ("whole-t", paper)]:
        gains = precision(windows, [embedding_lists(window, model, settings, seed=0) for window in windows])
        print(f"{model}, {settings.recipe}: {gains.mean():.4f}")
        for name, theirs in peers.items():
            found = lift(gains, theirs, blocks)
            print(f"  over {name}:", "{:+.1%} ({:+.1%} to {:+.1%})".format(*found) if found else "too few blocks")


if __name__ == "__main__":
    main()
