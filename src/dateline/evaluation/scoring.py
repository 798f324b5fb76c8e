"""`evaluate`: a log is replayed, and the answers are scored."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import NamedTuple, get_args

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from dateline.core.arrays import Doubles, Rows
from dateline.core.progress import Progress, silent
from dateline.core.workers import in_background
from dateline.engine import Engine
from dateline.errors import InputError
from dateline.evaluation import metrics
from dateline.evaluation.dial import Dial
from dateline.evaluation.inputs import Articles, Models, Reads, check_new, given_articles, given_log, given_models
from dateline.evaluation.questions import Protocol, Question, Questions, choose_questions
from dateline.evaluation.replay import replay, without_consent
from dateline.evaluation.report import BASELINE, BOX, OVERLAP, UNRULED, Report, Scores
from dateline.papers import warp
from dateline.records import Article, check_time
from dateline.settings import Rules, Settings
from dateline.sources.clicks.log import ClickLog

LIVE_MODELS = ("default", BASELINE, "also-read", "similar")
MODELS = (*LIVE_MODELS, "session-knn", *warp.MODELS)
LONGEST_LIST = 100
_READS_WORTH_A_PROCESS = 3_000

_Answers = Iterable[tuple[Question, dict[str, list[str]]]]


def evaluate(
    reads: Reads,
    protocol: Protocol = "live",
    *,
    articles: Articles = (),
    models: Models = (),
    settings: Settings | None = None,
    engine: Engine | None = None,
    start: datetime | None = None,
    sample: float | None = None,
    k: int = 20,
    readers: bool = False,
    dial: bool = False,
    no_consent: bool = False,
    parallel: bool = False,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    zone: str = "UTC",
    progress: Progress = silent,
) -> Report:
    """Replay reads to a new engine, and score `LIVE_MODELS` and any other `models` on the same questions.

    `reads` and `articles` are each a frame, a list or files. A model is one of `MODELS`, or a name with a
    `Recommender`. With `no_consent`, a second replay scores the default and most read with no sessions, and with
    `parallel` it may do so in another process. docs/reference/evaluate.md describes the rest.
    """
    names, own = given_models(models, MODELS)
    if protocol not in get_args(Protocol):
        raise InputError(f'the protocol is {protocol!r:.60}; give "live" or "hourly"')
    if not (isinstance(k, int) and 1 <= k <= LONGEST_LIST):
        raise InputError(f"k is {k!r:.60}; give a list length from 1 to {LONGEST_LIST}")
    if start is not None:
        check_time(start, "start")
    if engine and settings:
        raise InputError("an engine has its own settings; give `engine` or `settings`, not both")
    engine, is_kept = engine or Engine(settings=settings or Settings(seed=seed)), engine is not None
    check_new([engine, *(each.model for each in own.values())])
    names = list(dict.fromkeys([*LIVE_MODELS, *names, *[UNRULED] * (engine.rules != Rules())]))
    stories = given_articles(articles, zone)
    log = given_log(reads, stories, columns, zone)
    questions = choose_questions(log.frame, protocol, start=start, sample=sample, seed=seed)
    scorer, length = _Scorer.of(log.frame, stories, questions, k, seed), max(k, BOX)
    trades = Dial(len(questions), scorer.number, readers, seed) if dial else None

    def answers() -> _Answers:
        asked = replay(
            engine,
            log,
            questions,
            articles=stories,
            models=names,
            own=own,
            k=length,
            readers=readers,
            is_kept=is_kept,
            progress=progress,
        )
        for n, (question, answer) in enumerate(asked):
            if trades:
                trades.ask(engine, n, question)
            yield question, answer

    anonymous = partial(_without_consent, replace(engine.settings, rules=engine.rules), log, questions, stories, scorer)
    with ExitStack() as stack:
        # The engine's matrices are small, so more threads would only spin.
        stack.enter_context(threadpool_limits(None if own else 1, "blas"))
        is_apart = no_consent and parallel and len(log) >= _READS_WORTH_A_PROCESS
        second = stack.enter_context(in_background(anonymous)) if is_apart else partial(anonymous, progress)
        figures, lifts, gains = scorer.scores(answers(), [*names, *own])
        without = second() if no_consent else None

    sessions, weights = scorer.sessions, scorer.weights
    hits = {"ours": gains["default"][f"HR@{BOX}"], "theirs": gains[BASELINE][f"HR@{BOX}"], "weight": weights}
    unruled = gains[UNRULED][f"HR@{BOX}"] if UNRULED in gains else None
    cases = questions.viewing(questions.asked).with_columns(session=log.frame["session"].gather(sessions))
    is_led = log.frame["via"].gather(questions.asked["target"]).is_not_null() if "via" in log.frame else None
    return Report(
        protocol,
        len(log),
        questions.start,
        questions.sample,
        len(questions),
        len(np.unique(sessions)),
        k,
        figures,
        lifts,
        cases.hstack(pl.DataFrame(hits)),
        trades.curves(scorer.targets, weights) if trades else None,
        0.0 if is_led is None else float(np.average(is_led.to_numpy(), weights=weights)),
        None if unruled is None else metrics.lift(hits["ours"], unruled, sessions, weights, seed),
        without,
        log.left_out,
    )


class _Scorer(NamedTuple):
    """A number for each article that the replay publishes, and by number, its count of reads and its section.

    Then for each question, the article to find, its session and its weight.
    """

    number: dict[str, int]
    reads: Doubles
    sections: Rows
    targets: Rows
    sessions: Rows
    weights: Doubles
    k: int
    seed: int

    @classmethod
    def of(cls, reads: pl.DataFrame, articles: Sequence[Article], questions: Questions, k: int, seed: int) -> "_Scorer":
        end, asked = reads["time"][-1], questions.asked
        counted = reads.group_by("article", maintain_order=True).agg(
            pl.len(), pl.col("section").first(ignore_nulls=True)
        )
        facts = {id: (count, section) for id, count, section in counted.iter_rows()}
        for article in articles:
            if article.id in facts or (article.published and article.published <= end):
                count, section = facts.get(article.id, (0, None))
                facts[article.id] = count, article.section or section
        counts, sections = zip(*facts.values(), strict=True)
        codes = pl.Series(sections, dtype=pl.String).rank("dense").cast(pl.Int32).fill_null(-1).to_numpy()
        number = {id: n for n, id in enumerate(facts)}
        targets = np.array([number[id] for id in reads["article"].gather(asked["target"])], np.int32)
        sessions, weights = asked["session"].to_numpy(), asked["weight"].to_numpy()
        return cls(number, np.array(counts, float), codes, targets, sessions, weights, k, seed)

    def scores(self, answers: _Answers, models: Sequence[str]) -> Scores:
        k, number, length = self.k, self.number.__getitem__, max(self.k, BOX)
        numbers, found, padding = {model: array("i") for model in models}, defaultdict(list), [-1] * length
        for question, answer in answers:
            future = set(question.future)
            for model, ids in answer.items():
                numbers[model].fromlist([*map(number, ids), *padding[len(ids) :]])
                found[model].append(len(future.intersection(ids[:BOX])))
        lists = {model: np.array(numbers[model], np.int32).reshape(-1, length) for model in models}

        gains: dict[str, dict[str, Doubles]] = {}
        figures: dict[str, dict[str, float]] = {}
        for model, shown in lists.items():
            hits = metrics.gains(shown, self.targets, BOX)[f"HR@{BOX}"]
            gains[model] = metrics.gains(shown, self.targets, k)
            gains[model] |= {f"HR@{BOX}": hits, f"P@{BOX}": np.array(found[model]) / BOX}
            figures[model] = {n: float(np.average(gain, weights=self.weights)) for n, gain in gains[model].items()}
            figures[model][OVERLAP] = metrics.overlap(shown[:, :BOX], lists[BASELINE][:, :BOX])
            figures[model] |= metrics.breadth(shown[:, :k], self.reads)
            if self.sections.max() >= 0:
                figures[model]["variety"] = metrics.variety(shown[:, :k], self.sections)
        others = [model for model in models if model != BASELINE]
        pairs = [(gain, gains[BASELINE][name]) for model in others for name, gain in gains[model].items()]
        lifts = iter(metrics.lifts(pairs, self.sessions, self.weights, self.seed))
        return Scores(figures, {model: {name: next(lifts) for name in gains[model]} for model in others}, gains)


def _without_consent(
    settings: Settings,
    log: ClickLog,
    questions: Questions,
    articles: Sequence[Article],
    scorer: _Scorer,
    progress: Progress = silent,
) -> Scores:
    models, k = ["default", BASELINE], max(scorer.k, BOX)
    engine, (log, asked) = Engine(settings=settings), without_consent(log, questions)
    with threadpool_limits(1, "blas"):
        return scorer.scores(
            replay(engine, log, asked, articles=articles, models=models, k=k, is_kept=False, progress=progress), models
        )
