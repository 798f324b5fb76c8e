"""Algorithm 1 around its loop: the random start, the falling rate, the threads and the stop."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from math import ceil

import numpy as np

from dateline.core.arrays import Longs, Rows
from dateline.core.progress import Progress, silent
from dateline.errors import TrainingError
from dateline.papers.warp.encoders import encoder_of
from dateline.papers.warp.kernel import Step, descend
from dateline.papers.warp.metric_map import MetricMap
from dateline.papers.warp.samples import LONGEST_PAST, Samples, pick
from dateline.papers.warp.trajectories import Trajectories
from dateline.settings import WarpSettings

_STEPS_A_ROUND = 250_000
_FIRST_SQUARES = 1.0


def fit(name: str, trajectories: Trajectories, settings: WarpSettings, seed: int, progress: Progress) -> MetricMap:
    """Run Algorithm 1 from a random start."""
    encoder, random = encoder_of(name), np.random.default_rng(seed)
    samples = Samples.of(trajectories, known=np.zeros(0, np.int32))
    if not len(samples):
        raise TrainingError(f"{name} has nothing to learn from: no recent session has two reads; observe more reads")

    n, k = len(samples.rows), settings.dimensions
    W, origin = np.zeros((encoder.blocks, n, k), np.float32), np.zeros(k, np.float32)
    if settings.recipe == "paper":
        W, A = (random.standard_normal(shape, np.float32) / np.float32(k**0.5) for shape in (W.shape, (n, k)))
    else:
        # Random articles suffice, and a read that teaches nothing then moves no reader. They start inside the ball.
        A = random.random((n, k), np.float32)
        A -= 0.5
        A *= 2 * min(3**0.5, settings.max_norm) / k**0.5
    start = MetricMap(name, samples.rows, origin, W, A)
    return _learn(start, 0, samples, settings, random, progress)


def admit(model: MetricMap, trajectories: Trajectories, settings: WarpSettings, seed: int) -> MetricMap:
    """`model` with a position for each article of `trajectories` that it lacks. No other position moves."""
    samples, old = Samples.of(trajectories, known=model.rows), len(model.rows)
    samples = samples.since(old)
    if not len(samples):
        return model
    W = np.pad(model.W, ((0, 0), (0, len(samples.rows) - old), (0, 0)))
    start = replace(model, rows=samples.rows, W=W, A=model.article_vectors(samples.rows))
    return _learn(start, old, samples, settings, np.random.default_rng(seed), silent)


def _learn(
    start: MetricMap,
    frozen: int,
    samples: Samples,
    settings: WarpSettings,
    random: np.random.Generator,
    progress: Progress,
) -> MetricMap:
    """The map that descent reaches from `start`, whose first `frozen` articles, if any, and origin stay put."""
    encoder, (n, k), threads = encoder_of(start.name), start.A.shape, settings.threads
    W, A = np.vstack((start.W.reshape(-1, k), start.origin)), start.A.copy()
    A_squares = np.where(np.arange(n) < frozen, np.inf, _FIRST_SQUARES).astype(np.float32)
    exact = settings.recipe == "paper"
    W_squares = np.append(np.tile(A_squares, encoder.blocks), np.float32(np.inf) if exact else A_squares[0])
    harmonic = np.append(0, np.cumsum(1 / np.arange(1, n + 1))).astype(np.float32)  # equation 12
    penalty, radius = np.float32(settings.regularisation), np.float32(settings.max_norm)
    memory = encoder.memory if exact else min(encoder.memory, LONGEST_PAST)
    step = Step(memory, n * encoder.ordered, settings.max_draws, penalty, radius, exact)
    steps, chances = ceil(settings.epochs * len(samples)), samples.chances(settings.recency)

    def run(picked: Rows, done: int, state: Longs) -> None:
        # Threads share W and A without locks. Each takes every so-many-th step, so the rate falls alike for all.
        rates = (settings.learning_rate * (1 - (done + threads * np.arange(len(picked))) / steps)).astype(np.float32)
        spans = samples.spans.take(picked, axis=0)
        descend(W, A, W_squares, A_squares, samples.reads, samples.alive, spans, rates, harmonic, step, state)

    with ThreadPoolExecutor(threads) as pool:
        for done in range(0, steps, _STEPS_A_ROUND):
            progress(f"training {start.name}", done, steps)
            count = min(_STEPS_A_ROUND, steps - done)
            if exact:
                picked = random.integers(len(samples), size=count, dtype=np.int32)
            else:
                picked = pick(chances, count, random)
            states = random.integers(2**63, size=(threads, 16))  # padded, so that threads share no cache line
            others = [pool.submit(run, picked[t::threads], done + t, states[t]) for t in range(1, threads)]
            run(picked[::threads], done, states[0])
            for other in others:
                other.result()
    progress(f"training {start.name}", steps, steps)

    if not (np.isfinite(W).all() and np.isfinite(A).all()):
        raise TrainingError(f"{start.name} diverged; lower WarpSettings.learning_rate or max_norm")
    return replace(start, origin=W[-1], W=W[:-1].reshape(start.W.shape), A=A)
