"""What `evaluate` is given, as a click log, articles and models."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from dateline.core.arguments import listed
from dateline.core.frames import Frame, articles_in, is_frame
from dateline.engine import Engine
from dateline.errors import InputError
from dateline.evaluation.own_models import OwnModel, Recommender
from dateline.records import Article, Read
from dateline.sources.articles import read_articles
from dateline.sources.clicks.log import TRAIL, ClickLog
from dateline.sources.clicks.reader import read_clicks
from dateline.sources.identity import Directory
from dateline.sources.tables.frames import as_polars, of_reads
from dateline.sources.tables.reader import Paths
from dateline.sources.urls import without_tracking

Reads = Frame | Paths | Iterable[Read] | ClickLog
Articles = Frame | Paths | Iterable[Article]
Models = Iterable[str | tuple[str, Recommender]] | Mapping[str, Recommender]

_CONTEXT = "context."


def given_articles(articles: Articles, zone: str) -> list[Article]:
    """From a list, or from files or a frame, which are read alike."""
    if is_frame(given := _settled(articles)):
        return read_articles(frame, zone=zone) if len(frame := as_polars(given)) else []
    return read_articles(given, zone=zone) if _are_paths(given) else articles_in(given)


def given_log(reads: Reads, articles: Sequence[Article], columns: Mapping[str, str] | None, zone: str) -> ClickLog:
    """A frame or a list is read as a file is, so that all three give the same figures."""
    if isinstance(reads, ClickLog):
        return _matched(reads, articles)
    given, context = _settled(reads), []
    if not _are_paths(given):
        given = as_polars(given) if is_frame(given) else of_reads(listed(given, Read, "reads"))
        labels = {name: name.removeprefix(_CONTEXT) for name in given.columns if name.startswith(_CONTEXT)}
        context = [name for name, label in labels.items() if label not in ("device", "referrer")]
    log = read_clicks(given, columns=columns, context=context, zone=zone, known=Directory.of(articles))
    names = {f"context:{name}": name.removeprefix(_CONTEXT) for name in context}
    frame = log.frame.rename({old: new for old, new in names.items() if new not in (*log.frame.columns, *TRAIL)})
    return _matched(replace(log, frame=frame), articles)


def given_models(models: Models, ours: Sequence[str]) -> tuple[list[str], dict[str, OwnModel]]:
    """Those of `ours` that are named, and the caller's own by their names."""
    names, own = list[str](), dict[str, OwnModel]()
    for item in models.items() if isinstance(models, Mapping) else [models] if isinstance(models, str) else models:
        match item:
            case str() if item in ours:
                names.append(item)
            case str():
                raise InputError(f"there is no model {item!r}; give any of {', '.join(ours)}")
            case (str(name), model):
                if name in (*ours, *own) or name.partition(",")[0] in ours:
                    raise InputError(f"there is a model {name!r} already; give yours another name")
                own[name] = OwnModel(name, model)
            case _:
                raise InputError(f'the model {item!r:.60} has no name; give models={{"name": model}}')
    return names, own


def check_new(models: Sequence[object]) -> None:
    """An engine that has learned the reads that it is asked to predict would score far too well."""
    if len(set(map(id, models))) < len(models):
        raise InputError("one model is given twice, and would learn each read twice; give a new one for each name")
    if any(isinstance(model, Engine) and len(model.parts.catalogue) for model in models):
        raise InputError("an engine has articles or reads already, and so may know the answers; give a new Engine")


def _settled(given: Any) -> Any:
    return list(given) if isinstance(given, Iterable) and not (isinstance(given, str) or is_frame(given)) else given


def _are_paths(given: object) -> bool:
    return isinstance(given[0] if isinstance(given, list) and given else given, str | os.PathLike)


def _matched(log: ClickLog, articles: Sequence[Article]) -> ClickLog:
    """A log often names articles by address, where the file of articles has ids."""
    if not articles:
        return log
    given = pl.DataFrame([(a.id, a.url) for a in articles], {"id": pl.String, "url": pl.String}, orient="row")
    given = given.with_columns(without_tracking(given["url"]))
    addresses = given.filter(pl.col("url").is_not_null(), pl.col("url").is_unique())
    paths = addresses.with_columns(pl.col("url").str.replace(r"^https?://[^/]+", "")).filter(pl.col("url").is_unique())
    names = pl.concat([given.with_columns(url="id"), addresses, paths]).unique("url", keep="first")
    read = log.frame["article"]
    if not read.is_in(names["url"].implode()).any():
        examples = f"the log has {read[0]!r:.80} and the articles have {articles[0].id!r:.80}"
        raise InputError(
            f"no article's id or address is in the log: {examples}; name the columns that hold the same ids"
        )
    stories = pl.col("^(article|previous)$")
    return replace(log, frame=log.frame.with_columns(stories.replace(names["url"], names["id"])))
