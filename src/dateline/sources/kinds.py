"""Telling by its content whether a file holds articles, a feed or reads."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from dateline.core.columns import plain
from dateline.sources import articles
from dateline.sources.clicks import reader as clicks
from dateline.sources.tables.access_logs import CLIENT
from dateline.sources.tables.formats import is_text, read_cells, suffix
from dateline.sources.tables.reader import Layout
from dateline.sources.tables.text_files import first_text

Kind = Literal["articles", "feed", "log"]

FEED_SUFFIXES = {".xml", ".rss", ".atom", ".rdf"}

_FEED = re.compile(r'\s*(?:<[?!\w]|\{.*?"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org|\{\s*\n.*"items"\s*:\s*\[)', re.S)
_TIMES = {"timestamp", "datetime", "date", "time", "createdat"}


def kind_of(path: Path, columns: Mapping[str, str], article_columns: Mapping[str, str]) -> Kind:
    """`columns` and `article_columns` name the columns of logs and of articles that are not usual ones."""
    if is_text(path) and (suffix(path) in FEED_SUFFIXES or _FEED.match(first_text(path))):
        return "feed"
    of_log, of_articles = _names(clicks.LAYOUT, columns), _names(articles.LAYOUT, article_columns)
    wanted = set[str]().union(*of_log.values(), *of_articles.values(), clicks.LAYOUT.also)
    top = read_cells(path, wanted, most=1_000).frame
    found = set(top.columns)
    if found & (of_log["session"] | {CLIENT}) and found & of_log["time"]:
        return "log"
    has_text = found & (of_articles["body"] | of_articles["summary"])
    has_title, has_date = found & of_articles["title"], found & of_articles["published"] - _TIMES
    # Articles may name their author as a user, and a log may repeat each story's title.
    if found & of_log["reader"] and found & of_log["time"]:
        is_catalogue = "id" in found and all(top[name].is_unique().all() for name in has_title)
        is_prose = is_catalogue or has_text or not found & of_log["article"]
        return "articles" if has_title and (is_prose or has_date) and not found & of_log["event"] else "log"
    describes = has_title or has_date or has_text or found & (of_articles["places"] - of_log["place"])
    # A log that lacks a column must be told so, and not be published as stories with no titles.
    return "articles" if describes or not found & (of_log["time"] | of_log["session"] | of_log["reader"]) else "log"


def _names(layout: Layout, columns: Mapping[str, str]) -> dict[str, set[str]]:
    usual = {role: set(map(plain, names.split())) for role, names in layout.names.items()}
    return usual | {role: usual.get(role, set()) | {plain(name)} if name else set() for role, name in columns.items()}
