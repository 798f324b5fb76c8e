"""Files of articles."""

import ast
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from datetime import datetime
from functools import partial
from typing import Any
from unicodedata import normalize

import polars as pl

from dateline.core.columns import ARTICLE_COLUMNS
from dateline.core.progress import Progress, silent
from dateline.errors import InputError
from dateline.records import TEXT_FIELDS, Article, Location, language_tag, parse_location
from dateline.sources.feeds.entries import paywall_flag
from dateline.sources.feeds.labels import authors, labels
from dateline.sources.tables.reader import Layout, Paths, Table, one_spelling, read_table
from dateline.sources.tables.times import DateOrder, parse_times
from dateline.sources.urls import without_tracking

LAYOUT = Layout(names=ARTICLE_COLUMNS, required=[["id"]], flag="--article-column")

_LONGEST_LIST = 200_000


def read_articles(
    paths: Paths | pl.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    zone: str = "UTC",
    date_order: DateOrder | None = None,
    progress: Progress = silent,
) -> list[Article]:
    """The articles in the files' order. An id that comes again is an update: its last row stands, at its first place.

    `columns` maps a role of `LAYOUT` to the name of its column, where that is not a usual one.
    """
    return [article for article, _ in read_flagged(paths, columns, zone, date_order, progress)]


def read_flagged(
    paths: Paths | pl.DataFrame,
    columns: Mapping[str, str] | None,
    zone: str,
    date_order: DateOrder | None,
    progress: Progress,
) -> list[tuple[Article, bool]]:
    """`read_articles`, with whether each one's row fills in the paywall flag. An `Article` has no blank for that."""
    table = read_table(paths, LAYOUT, columns, progress)
    table.refuse_rounded("id")
    cells = pl.DataFrame([_column(table, each.name, each.type, zone, date_order) for each in fields(Article)])
    parsers: dict[str, Callable[[str], Any]] = {
        each.name: partial(_items, each.name) for each in fields(Article) if each.type == Sequence[str]
    }
    parsers |= {"places": parse_places, "tags": _tags, "authors": _authors, "language": language_tag}
    articles: dict[str, tuple[Article, bool]] = {}
    is_flagged = table.rows["paywalled"].is_not_null().to_list()
    for row, values in enumerate(cells.iter_rows(named=True)):
        try:
            if values["id"] is None:
                raise InputError("the article has no id; give it one, or remove the row")
            given = {name: value for name, value in values.items() if value is not None}
            article = Article(**given | {name: parse(given[name]) for name, parse in parsers.items() if name in given})
            articles[article.id] = _composed(article), is_flagged[row]
        except InputError as error:
            raise InputError(f"{table.where(row)}: {error}") from None
    if not articles:
        raise InputError(f"{table.files[0]} holds no articles; export it again")
    return list(articles.values())


def _column(table: Table, name: str, kind: object, zone: str, date_order: DateOrder | None) -> pl.Series:
    """One field of every article, with null for its default."""
    cells = table.rows[name]
    if kind == datetime | None:
        dates = parse_times(table, name, zone=zone, date_order=date_order)
        # Publishing systems write zero, or the year 1, for a date that they do not have.
        return dates.set((dates.dt.year() <= 1) | (dates.dt.epoch("s").abs() <= 86_400), None)
    if kind is bool:
        return _flags(table, name)
    match name:
        case "id":
            return without_tracking(cells)
        case "section":
            return one_spelling(cells)
        case "image":
            return cells.set(~cells.str.contains("^https?://"), None)
    return cells.str.normalize("NFC") if name in ("places", "tags", "authors") else cells


def _composed(article: Article) -> Article:
    """Only text that `Article` has accepted is normalised, since a long run of combining marks takes quadratic time."""
    texts: dict[str, Any] = {name: normalize("NFC", getattr(article, name)) for name in TEXT_FIELDS}
    return article if all(getattr(article, name) == texts[name] for name in texts) else replace(article, **texts)


def _items(what: str, cell: str) -> Sequence[str]:
    """Ids or addresses. A comma may be part of an address, and a space part of an id.

    >>> _items("links", "101, 102"), _items("links", "https://a.example/1,2.html,/b /c")
    (['101', '102'], ['https://a.example/1,2.html', '/b', '/c'])
    """
    if (listed := _listed_names(cell, what)) is not None:
        return listed
    if cell.startswith("{"):  # such as the _links of WordPress's API, which are not the text's
        return ()
    parts = re.split(r"[;|\s]|,(?=\s|/|https?://)" if "/" in cell else r"[;|,\n]", cell)
    return [part.strip() for part in parts if part.strip()]


def _tags(cell: str) -> Sequence[str]:
    """Commas separate tags unless something else does."""
    if (listed := _listed_names(cell, "tags")) is not None:
        return listed
    return labels(re.split(r"[;|\n]" if re.search(r"[;|\n]", cell) else ",", cell))


def _authors(cell: str) -> Sequence[str]:
    """A comma or "and" separates only whole names, so "Lee, Ann" is one."""
    if (listed := _listed_names(cell, "authors")) is not None:
        return listed
    is_whole = all(" " in name.strip() for name in cell.split(","))
    return authors(re.split("," if is_whole and not re.search(r"[;|\n]|, and ", cell) else r"[;|\n]", cell))


def _listed_names(cell: str, what: str) -> list[str] | None:
    if (items := _list(cell, what)) is None:
        return None
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    return [str(name).strip() for name in names if name is not None and str(name).strip()]


def _list(cell: str, what: str) -> list[object] | None:
    """The list that a cell spells, if it does."""
    if len(cell) > _LONGEST_LIST:
        raise InputError(f"the {what} are over {_LONGEST_LIST:,} characters; check which column holds them")
    if cell.startswith("["):
        # pandas writes a list as Python does, and an array without its commas.
        for parse, text in ((json.loads, cell), (ast.literal_eval, re.sub(r"""(['"])\s+(['"])""", r"\1,\2", cell))):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return items if isinstance(items := parse(text), list) else None
    return None


def _flags(table: Table, name: str) -> pl.Series:
    words = table.rows[name].fill_null("no")
    flags = words.replace_strict({word: paywall_flag(word) for word in words.unique()}, return_dtype=pl.Boolean)
    remedy = f"write one of those, or ignore the column with --article-column {name}="
    table.refuse(flags.is_null(), name, f"is not true or false; {remedy}")
    return flags


def parse_places(cell: str) -> list[Location]:
    """The places in a cell: a list, or names between semicolons, bars or line breaks. A comma is part of a name.

    >>> parse_places("Paris, Texas; Leeds | 53.9, -1.7")
    ['Paris, Texas', 'Leeds', (53.9, -1.7)]
    >>> parse_places('["Otley", [53.9, -1.7]]') == parse_places("['Otley', (53.9, -1.7)]") == ['Otley', (53.9, -1.7)]
    True
    """
    if (items := _list(cell, "places")) is None:
        if not cell.startswith("["):
            return [_place(part) for part in re.split(r"[;|\n]", cell) if part.strip()]
        raise InputError(f'the places {cell!r:.60} are not a list; write ["Leeds", "Otley"] or Leeds; Otley')
    if len(items) == 2 and all(re.fullmatch(r"[+-]?\d+\.\d+", str(item)) for item in items):
        items = [items]
    return [_place(item) for item in items if item is not None and str(item).strip()]


def _place(item: object) -> Location:
    match item:
        case {"name": str(name)}:
            return name
        case [north, east] | {"latitude": north, "longitude": east} | {"lat": north, "lon": east}:
            if isinstance(pair := _place(f"{north}, {east}"), tuple):
                return pair
        case str() | int() if location := parse_location(str(item).strip()):
            return location
    raise InputError(f"the place {item!r:.60} is not a name, or a latitude and a longitude")
