"""The `windows` protocol: the experiment of Díez et al., with most read beside their three models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from dateline.arrays import Doubles, Rows
from dateline.errors import TrainingError
from dateline.evaluation import metrics
from dateline.evaluation.metrics import Lift
from dateline.evaluation.windows_split import KNOWN_READS, SUGGESTIONS, TRAINING, Window, numbered, split
from dateline.progress import Progress, silent
from dateline.reading.warp import MODELS, grid_search, train
from dateline.settings import Settings, WarpSettings
from dateline.workers import HERE, Workers

BASELINE = "most-read"
PRECISION = f"P@{SUGGESTIONS}"
K = 20
HALF_LIVES = (75.0, 150.0, 300.0, 600.0, 1_800.0, 3_600.0, inf)
"""Most read is run at each of these, in seconds, and its best is reported."""

Answers = list[Rows]
"""For each window, its readers' lists."""


class WindowRow(NamedTuple):
    """A line of the paper's table 1."""

    begin: datetime
    train: int
    """Sessions of two reads or more."""
    test: int
    articles: int
    precision: dict[str, float]


@dataclass(frozen=True, slots=True)
class WindowsReport:
    """`models` holds each model's figures over all test readers, and `lifts` its lifts over most read."""

    reads: int
    start: datetime
    questions: int
    sessions: int
    k: int
    models: dict[str, dict[str, float]]
    lifts: dict[str, dict[str, Lift | None]]
    windows: list[WindowRow]
    half_life: float
    """Most read's best, in seconds."""
    settings: dict[str, WarpSettings]
    """What each model was trained with, which after a search is what it chose."""

    def as_json(self) -> dict[str, Any]:
        """The report as plain values."""
        lifts = {
            model: {metric: lift and lift._asdict() for metric, lift in found.items()}
            for model, found in self.lifts.items()
        }
        return {
            "reads": self.reads,
            "models": self.models,
            "lift": lifts,
            "start": self.start.isoformat(),
            "protocol": "windows",
            "questions": self.questions,
            "sessions": self.sessions,
            "windows": [row._asdict() | {"begin": row.begin.isoformat()} for row in self.windows],
        }

    def verdict(self) -> str:
        """The result in one sentence."""
        ours, theirs = (self.models[model][PRECISION] for model in ("whole-t", BASELINE))
        rates = (
            f"Readers went on to read {ours:.1%} of whole-t's top {SUGGESTIONS}, against {theirs:.1%} of most read's"
        )
        if (lift := self.lifts["whole-t"][PRECISION]) is None:
            return f"{rates}, but this log is too small to say which is better."
        return f"{rates}: a lift of {lift.value:+.1%} (95% interval {lift.low:+.1%} to {lift.high:+.1%})."


def evaluate_windows(
    reads: pl.DataFrame,
    *,
    start: datetime | None = None,
    windows: int | None = None,
    settings: Settings | None = None,
    search: bool = False,
    progress: Progress = silent,
    workers: Workers = HERE,
) -> WindowsReport:
    """Train and test on each window whose test hour begins at or after `start`, or on `windows` of them, evenly spread.

    `reads` has `session`, `article` and a UTC `time`, and is sorted by it.
    """
    settings, log = settings or Settings(), numbered(reads)
    chosen = split(log, start, windows)
    warp = dict.fromkeys(MODELS, settings.warp)
    if search or settings.warp.search:
        # On the first training set, which ends before any test begins.
        first = chosen[0].trajectories
        warp = {
            name: grid_search(name, first, settings.warp, settings.seed, progress, workers=workers) for name in MODELS
        }

    tested: list[list[Rows]] = []
    for found in workers.map(partial(_test, warp, settings.seed), chosen):
        tested.append(found)
        progress("Training and testing windows", len(tested), len(chosen))
    runs = [list(lists) for lists in zip(*tested, strict=True)]
    answers: dict[str, Answers] = dict(zip(MODELS, runs, strict=False))
    counted = zip(HALF_LIVES, runs[len(MODELS) :], strict=True)
    half_life, answers[BASELINE] = max(counted, key=lambda run: precision(chosen, run[1]).sum())

    sessions = np.concatenate([window.sessions for window in chosen])
    gains = {model: _gains(chosen, lists) for model, lists in answers.items()}
    read_counts = np.bincount(log["row"].to_numpy()).astype(np.float64)
    figures = {model: _figures(gains[model], np.vstack(lists), read_counts) for model, lists in answers.items()}
    lifted = workers.map(partial(_lifts, gains[BASELINE], sessions, settings.seed), [gains[model] for model in MODELS])
    lifts = dict(zip(MODELS, lifted, strict=True))
    return WindowsReport(
        reads=len(reads),
        start=chosen[0].begin + TRAINING,
        questions=len(sessions),
        sessions=len(np.unique(sessions)),
        k=K,
        models=figures,
        lifts=lifts,
        windows=[_row(window, {model: answers[model][n] for model in answers}) for n, window in enumerate(chosen)],
        half_life=half_life,
        settings=warp,
    )


def embedding_lists(window: Window, name: str, settings: WarpSettings, seed: int) -> Rows:
    """A model's lists for a window's readers. With nothing to learn from they are empty, and count as misses."""
    try:
        return window.suggest(train(name, window.trajectories, replace(settings, search=False), seed).scores, K)
    except TrainingError:
        return np.full((len(window.readers), K), -1, np.int32)


def precision(windows: list[Window], answers: Answers) -> Doubles:
    """The P@5 of every test reader of every window."""
    return np.concatenate([window.precision(lists) for window, lists in zip(windows, answers, strict=True)])


def _test(warp: Mapping[str, WarpSettings], seed: int, window: Window) -> list[Rows]:
    """The lists of each model, and then of most read at each half-life."""
    learned = [embedding_lists(window, name, warp[name], seed) for name in MODELS]
    return learned + [window.suggest(window.most_read(half_life), K) for half_life in HALF_LIVES]


def _lifts(
    baseline: Mapping[str, Doubles], sessions: Rows, seed: int, gains: Mapping[str, Doubles]
) -> dict[str, Lift | None]:
    return {name: metrics.lift(gain, baseline[name], sessions, seed=seed) for name, gain in gains.items()}


def _gains(windows: list[Window], answers: Answers) -> dict[str, Doubles]:
    """P@5 counts all of a reader's later reads; the other measures look for the very next."""
    lists = np.vstack(answers)
    targets = np.array([reads[KNOWN_READS] for window in windows for reads in window.readers], np.int32)
    in_box = {f"HR@{SUGGESTIONS}": metrics.gains(lists, targets, SUGGESTIONS)[f"HR@{SUGGESTIONS}"]}
    return metrics.gains(lists, targets, K) | in_box | {PRECISION: precision(windows, answers)}


def _figures(gains: Mapping[str, Doubles], lists: Rows, read_counts: Doubles) -> dict[str, float]:
    return {name: float(gain.mean()) for name, gain in gains.items()} | {
        "coverage": metrics.coverage(lists, len(read_counts)),
        "diversity": metrics.diversity(lists),
        "novelty": metrics.novelty(lists, read_counts),
    }


def _row(window: Window, lists: Mapping[str, Rows]) -> WindowRow:
    trained = int((window.training["session"].unique_counts() > 1).sum())
    scores = {model: float(window.precision(found).mean()) for model, found in lists.items()}
    return WindowRow(window.begin, trained, len(window.readers), len(window.articles), scores)
