"""pandas and Polars frames as records."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING, fields
from datetime import datetime
from typing import Any, Protocol

from dateline.core.arguments import listed
from dateline.core.columns import ARTICLE_COLUMNS, plain
from dateline.errors import InputError
from dateline.records import Article, Engaged, Read, Shown

_TIMES = ("time", "published")


class Frame(Protocol):
    """A pandas or a Polars frame."""

    @property
    def columns(self) -> Any: ...


def is_frame(items: object) -> bool:
    """Asks the class, since a lazy frame would work its columns out."""
    return not isinstance(items, list) and hasattr(type(items), "columns")


def articles_in(items: Iterable[Article] | Frame) -> list[Article]:
    """The articles of a frame or a list, all checked."""
    return _records(items, Article) if is_frame(items) else listed(items, Article, "articles")  # type: ignore[arg-type]


def events_in(items: Iterable[Read | Shown | Engaged] | Frame) -> list[Read | Shown | Engaged]:
    """The events of a frame or a list, all checked. A frame's row is a read, or a `Shown` if it has `items`."""
    return _records(items, Read) if is_frame(items) else listed(items, Read | Shown | Engaged, "reads")  # type: ignore[arg-type]


def opened(frame: Any) -> Any:
    """A Narwhals frame in memory, in which a pandas index that has a name is a column."""
    import narwhals as nw

    if nw.dependencies.is_pandas_like_dataframe(frame) and frame.index.names[0] not in (None, *frame.columns):
        frame = frame.reset_index()
    try:
        return nw.from_native(frame).lazy().collect()
    except (TypeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"the frame cannot be read ({cause}); give a pandas or a Polars frame") from None


def cells(column: Any) -> list[Any]:
    """A Narwhals column as Python's own values, with None for a blank and text for a number."""
    blanks = column.is_null().to_list()
    return [None if blank else own_value(value) for value, blank in zip(column.to_list(), blanks, strict=True)]


def own_value(value: Any) -> Any:
    """Ids are often numbers, and whole numbers with a gap among them are often floats.

    >>> [own_value(value) for value in (7, 7.0, float("nan"), "", [1, 2], [53.0, -1.7], {"floor": 3})]
    ['7', '7', None, None, ['1', '2'], [53.0, -1.7], {'floor': '3'}]
    """
    match value:
        case str():
            return value or None
        case datetime():
            return value.to_pydatetime(warn=False) if hasattr(value, "to_pydatetime") else value
        case _ if hasattr(value, "tolist"):
            return own_value(value.tolist())
        case bool():
            return value
        case int() | float():
            return None if value != value else str(int(value) if value % 1 == 0 else value)
        case [float(), float() | int()] | [int(), float()]:
            return list(value)
        case list() | tuple():
            return [item for item in map(own_value, value) if item is not None]
        case Mapping():
            return {name: own_value(label) for name, label in value.items()}
    return value


def _records(frame: object, kind: type) -> list[Any]:
    table = opened(frame)
    kinds = (kind, Shown) if kind is Read and "items" in table.columns else (kind,)
    found = {each: _columns_of(each, table.columns) for each in kinds}
    columns = {name: cells(table[column]) for each in kinds for name, column in found[each].items()}
    needed = {each: _needed(each) for each in kinds}
    records = []
    for row in range(len(table)):
        each = Shown if "items" in columns and columns["items"][row] is not None else kind
        _check_columns([name for name in needed[each] if name not in columns], table.columns)
        try:
            given = {name: _field(name, cell) for name in found[each] if (cell := columns[name][row]) is not None}
            records.append(each(**dict.fromkeys(needed[each]) | given))
        except InputError as error:
            raise InputError(f"row {row} of the frame: {error}") from None
    return records


def _needed(kind: type) -> list[str]:
    return [each.name for each in fields(kind) if each.default is each.default_factory is MISSING]


def _columns_of(kind: type, columns: Collection[object]) -> dict[str, str]:
    """By field. A column that has the field's very name wins."""
    present = {plain(name): name for name in columns if isinstance(name, str)}
    usual = ARTICLE_COLUMNS if kind is Article else {each.name: each.name for each in fields(kind)}
    found = {
        field: field if field in columns else next(filter(None, map(present.get, map(plain, names.split()))), None)
        for field, names in usual.items()
    }
    return {field: name for field, name in found.items() if name}


def _check_columns(missing: list[str], columns: Collection[str]) -> None:
    if missing:
        has = f"{', '.join(map(repr, columns)):.600}"
        raise InputError(f"the frame has no column {missing[0]!r}; add it, or rename one of {has}")


def _field(name: str, cell: Any) -> Any:
    if name in _TIMES and isinstance(cell, str):
        with suppress(ValueError):
            return time if (time := datetime.fromisoformat(cell)).tzinfo else cell
    if name in _TIMES and isinstance(cell, datetime) and not cell.tzinfo:
        raise InputError(f"{name} has no time zone; give the column one with dt.tz_localize or dt.replace_time_zone")
    if name == "paywalled":
        if cell not in (True, False, "1", "0"):
            raise InputError(f"paywalled is {cell!r:.60}; give true or false")
        return cell in (True, "1")
    return cell
