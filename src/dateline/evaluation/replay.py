"""A log played to an engine as it happened, with questions put along the way."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from enum import IntEnum
from itertools import chain, islice
from typing import Any, NamedTuple

import polars as pl

from dateline.core.progress import Progress, silent
from dateline.engine import Engine
from dateline.errors import NotTrainedError, TrainingError
from dateline.evaluation.own_models import OwnModel
from dateline.evaluation.questions import Question
from dateline.evaluation.report import UNRULED
from dateline.papers import warp
from dateline.recommend.request import ListRequest
from dateline.records import Article
from dateline.sources.clicks.log import ClickLog

_READS_AT_ONCE = 1_000


class _Kind(IntEnum):
    """In the order that they take at one instant. What only the next read reveals comes after any question."""

    PUBLICATION = 0
    REFRESH = 1
    QUESTION = 2
    FIRST_READ = 3


class _Event(NamedTuple):
    known: int
    """How many reads come before it."""
    time: datetime
    kind: _Kind
    subject: Any = None


def replay(
    engine: Engine,
    log: ClickLog,
    questions: Iterable[Question],
    *,
    articles: Sequence[Article] = (),
    models: Sequence[str] = ("default",),
    own: Mapping[str, OwnModel] | None = None,
    k: int = 20,
    readers: bool = False,
    is_kept: bool = True,
    progress: Progress = silent,
) -> Iterator[tuple[Question, dict[str, list[str]]]]:
    """Each question with each model's list of ids. The engine learns every read, and is refreshed on the hour.

    Unless the engine `is_kept` for other lists, it trains only what the questions need, which gives the same answers.
    """
    reads, fed = chain.from_iterable(log.batches(10 * _READS_AT_ONCE, readers=readers)), 0
    own = own or {}
    ids = _ids(log.frame, articles) if own else set()
    in_batches = [model for model in models if model in warp.MODELS]
    asking = (_Event(question.known, question.now, _Kind.QUESTION, question) for question in questions)
    schedule = sorted([*_publications(log.frame, articles), *_refreshes(log.frame)], key=_order)
    end = _Event(len(log), log.frame["time"][-1], _Kind.REFRESH)
    with engine.training_only(models, after_a_story=not is_kept):
        for known, now, kind, subject in chain(heapq.merge(schedule, asking, key=_order), [end]):
            while fed < known:
                batch = list(islice(reads, min(known - fed, _READS_AT_ONCE)))
                engine.observe(batch)
                for other in own.values():
                    other.observe(batch)
                fed += len(batch)
                progress("Replaying reads", fed, len(log))
            if kind is _Kind.QUESTION:
                lists = _ask(engine, subject.request(k, readers), models)
                yield subject, lists | {name: other.ask(subject, k, readers, ids) for name, other in own.items()}
            elif kind is _Kind.REFRESH:
                # Too few reads to train on leaves the model from before in place, as it would on a live site.
                with suppress(TrainingError):
                    engine.refresh(in_batches)
                if is_kept:
                    engine.refresh()
                for other in own.values():
                    other.refresh()
            else:
                engine.publish([subject], now=now)
                for other in own.values():
                    other.publish(subject, now)


def without_consent(log: ClickLog, questions: Iterable[Question]) -> tuple[ClickLog, Iterator[Question]]:
    """As they are with no consent: a read names only the story before it, and a question only the current one."""
    before = pl.col("article").shift().over("session")
    previous = before.fill_null(pl.col("previous")) if "previous" in log.frame else before
    frame = log.frame.with_columns(previous=previous, session=pl.lit(None, pl.String))
    return replace(log, frame=frame), (question._replace(history=question.history[-1:]) for question in questions)


def _ask(engine: Engine, request: ListRequest, models: Sequence[str]) -> dict[str, list[str]]:
    together = [model for model in models if model != UNRULED and model not in warp.MODELS]
    lists = {model: list[str]() for model in models}
    lists |= zip(together, engine.ranked(request, together), strict=True)
    for model in models if len(together) < len(models) else ():
        if model == UNRULED:
            with engine.without_rules():
                (lists[model],) = engine.ranked(request, ["default"])
        elif model in warp.MODELS:
            with suppress(NotTrainedError):
                (lists[model],) = engine.ranked(request, [model])
    return lists


def _ids(reads: pl.DataFrame, articles: Sequence[Article]) -> set[str]:
    logged = (id for column in reads.select("^(article|previous)$") for id in column.drop_nulls().unique())
    return {*logged, *(article.id for article in articles)}


def _order(event: _Event) -> tuple[int, datetime, _Kind]:
    return event[:3]


def _publications(reads: pl.DataFrame, articles: Sequence[Article]) -> Iterator[_Event]:
    """An article comes out at its date, or at its first read if that is earlier or it has no date."""
    waiting = {article.id: article for article in articles}
    firsts = reads.select("article", "time", "section").with_row_index().filter(pl.col("article").is_first_distinct())
    for row, id, time, section in firsts.iter_rows():
        article = waiting.get(id) or Article(id)
        if article.published is None or article.published > time:
            waiting.pop(id, None)
            article = replace(article, published=time, section=article.section or section)
            yield _Event(row, time, _Kind.FIRST_READ, article)
        elif section and not article.section:
            yield _Event(row, time, _Kind.FIRST_READ, replace(article, section=section))
    end = reads["time"][-1]
    dated = [(date, article) for article in waiting.values() if (date := article.published) and date <= end]
    dates = pl.Series([date for date, _ in dated], dtype=reads["time"].dtype)
    for known, (date, article) in zip(reads["time"].search_sorted(dates, "left"), dated, strict=True):
        yield _Event(known, date, _Kind.PUBLICATION, article)


def _refreshes(reads: pl.DataFrame) -> Iterator[_Event]:
    hours = reads.select(pl.col("time").dt.truncate("1h")).with_row_index().filter(pl.col("time").is_first_distinct())
    return (_Event(known, hour, _Kind.REFRESH) for known, hour in hours.iter_rows() if known)
