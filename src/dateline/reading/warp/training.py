"""Algorithm 1 around its loop: the random start, the falling rate, the threads and the stop."""

from concurrent.futures import ThreadPoolExecutor
from math import ceil

import numpy as np

from dateline.arrays import Floats, Rows
from dateline.errors import TrainingError
from dateline.progress import Progress, silent
from dateline.reading.warp.encoders import encoder_of
from dateline.reading.warp.kernel import descend
from dateline.reading.warp.metric_map import MetricMap
from dateline.reading.warp.samples import Samples, pick
from dateline.reading.warp.trajectories import Trajectories
from dateline.settings import WarpSettings

_STEPS_A_ROUND = 250_000
INIT = 1.0


def fit(name: str, trajectories: Trajectories, settings: WarpSettings, seed: int, progress: Progress) -> MetricMap:
    """Run Algorithm 1 with the given settings."""
    samples = Samples.of(trajectories, known=np.zeros(0, np.int32))
    if not len(samples):
        raise TrainingError(f"{name} has nothing to learn from: no recent session has two reads. Observe more reads")
    return _descend(name, samples, None, settings, seed, progress)


def admit(model: MetricMap, trajectories: Trajectories, settings: WarpSettings, seed: int) -> MetricMap:
    """`model` with a position for each article first read since it was trained. No other position moves."""
    samples = Samples.of(trajectories, known=model.rows)
    if len(samples.rows) == len(model.rows) or not len(samples):
        return model
    return _descend(model.name, samples, model, settings, seed, silent)


def _descend(
    name: str, samples: Samples, frozen: MetricMap | None, settings: WarpSettings, seed: int, progress: Progress
) -> MetricMap:
    encoder, random = encoder_of(name), np.random.default_rng(seed)
    n, k = len(samples.rows), settings.dimensions if frozen is None else frozen.A.shape[1]
    W, A = (random.standard_normal((size, k), np.float32) * (INIT / k**0.5) for size in (encoder.blocks * n + 1, n))
    W_pace, A_pace = np.ones(len(W), np.float32), np.ones(n, np.float32)
    origin, blocks = W[-1], W[:-1].reshape(encoder.blocks, n, k)
    if frozen is not None:
        old = len(frozen.rows)
        origin[:], blocks[:, :old], A[:old] = frozen.origin, frozen.W, frozen.A
        W_pace[-1] = W_pace[:-1].reshape(-1, n)[:, :old] = A_pace[:old] = np.inf
    harmonic = np.append(0, np.cumsum(1 / np.arange(1, n + 1))).astype(np.float32)

    def run(picked: Rows, rates: Floats, state: np.uint64) -> None:
        descend(
            W, A, W_pace, A_pace, samples.reads, samples.alive, samples.spans.take(picked, axis=0), rates, harmonic,
            encoder.memory, n * encoder.ordered, settings.regularisation, settings.max_norm, settings.max_draws, state,
        )  # fmt: skip

    steps, chances = ceil(settings.epochs * len(samples)), samples.chances(settings.halvings)
    with ThreadPoolExecutor(settings.threads) as pool:
        for done in range(0, steps, _STEPS_A_ROUND):
            progress(f"training {name}", done, steps)
            picked = pick(chances, min(_STEPS_A_ROUND, steps - done), random)
            rates = settings.learning_rate * (1 - (done + np.arange(len(picked), dtype=np.float32)) / steps)
            shares = [(x[t :: settings.threads].copy() for x in (picked, rates)) for t in range(settings.threads)]
            states = random.integers(2**64, size=settings.threads, dtype=np.uint64)
            for job in [pool.submit(run, *share, state) for share, state in zip(shares, states, strict=True)]:
                job.result()
    progress(f"training {name}", steps, steps)
    if not (np.isfinite(W).all() and np.isfinite(A).all()):
        raise TrainingError(f"{name} diverged; lower WarpSettings.learning_rate or max_norm")
    W[W_pace == 1] = 0
    return MetricMap(name, samples.rows, origin, blocks, A)
