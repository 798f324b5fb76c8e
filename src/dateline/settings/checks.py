"""A setting's limits are stated on its field. Its check, the API's schema and the newsroom's forms follow from that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import Any, Literal, get_args, get_origin, get_type_hints

from dateline.errors import InputError


@dataclass(frozen=True, slots=True)
class Range:
    """The limits of a number, both included, as in `Annotated[int, Range(1, 100)]`."""

    low: float
    high: float = inf

    def __str__(self) -> str:
        return f"of at least {self.low:g}" if self.high == inf else f"from {self.low:g} to {self.high:.10g}"


class Checked:
    """The base of a frozen dataclass whose ranges, choices and lists of strings are checked as it is made."""

    __slots__ = ()

    def __post_init__(self) -> None:
        kind: type = type(self)
        for name, (hint, span) in annotations(kind).items():
            value, what = getattr(self, name), f"{kind.__name__}.{name}"
            if span and not (isinstance(value, hint | int) and (value is None or span.low <= value <= span.high)):
                raise InputError(f"{what} is {value!r:.60}; give a {'whole ' * is_whole(hint)}number {span}")
            if span and isinstance(value, int) and not is_whole(hint):
                object.__setattr__(self, name, float(value))  # or each kernel that takes it would be compiled again
            if get_origin(hint) is Literal and value not in get_args(hint):
                raise InputError(f"{what} is {value!r:.60}; give {' or '.join(map(repr, get_args(hint)))}")
            if hint == Sequence[str]:
                # The value is not quoted, since a feed's address may hold a password.
                items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (None,)
                if not all(isinstance(item, str) for item in items):
                    raise InputError(f"{what} is not a list of strings; give a list, in square brackets")
                object.__setattr__(self, name, items)


@cache
def annotations(settings: type) -> dict[str, tuple[Any, ...]]:
    """Each field's type, and its `Range` or None."""
    hints = get_type_hints(settings, include_extras=True)
    return {name: get_args(hint) if hasattr(hint, "__metadata__") else (hint, None) for name, hint in hints.items()}


def is_whole(hint: Any) -> bool:
    return hint in (int, int | None)
