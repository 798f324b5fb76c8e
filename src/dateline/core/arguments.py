"""Checks on what a program passes to the engine."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from numbers import Integral
from types import UnionType
from typing import Any, TypeVar, get_args

from dateline.errors import InputError
from dateline.records import check_time

_Item = TypeVar("_Item")
_MORE_THAN_ANY_LIST = 2**31
_LISTS, _WHOLE_NUMBERS = (list, tuple, Iterable), (int, Integral)
"""The usual types come first, since an abstract one takes ten times as long to check."""


def listed(items: Iterable[_Item], kind: type | UnionType, what: str) -> list[_Item]:
    """All of `items`, checked before any is used, so that a bad one changes nothing."""
    is_list = not isinstance(items, str) and isinstance(items, _LISTS)
    checked = list(items) if is_list else []
    for item in checked if is_list else [items]:
        if not (is_list and isinstance(item, kind)):
            names = " or ".join(each.__name__ for each in get_args(kind) or list[Any]([kind]))
            raise InputError(
                f"give {what} as a list of {names}{'; this one holds' if is_list else ', not'} {item!r:.60}"
            )
    return checked


def seconds_of(now: datetime | None) -> float:
    """Seconds since 1970, by the clock if no time is given."""
    if now is None:
        return datetime.now(UTC).timestamp()
    check_time(now, "now")
    return now.timestamp()


def checked_count(k: int) -> int:
    """The length of a list."""
    if not isinstance(k, _WHOLE_NUMBERS) or k < 0:
        raise InputError(f"k is {k!r:.60}; give a whole number, 0 or more")
    return int(k) if k < _MORE_THAN_ANY_LIST else _MORE_THAN_ANY_LIST


def check_model(name: str, known: Sequence[str]) -> None:
    """Refuse a name that is not one of `known`."""
    if name not in known:
        raise InputError(f"{name!r:.60} is not a model here; give one of {', '.join(known)}")
