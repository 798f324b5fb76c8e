"""The check that every group of settings makes of its numbers."""

from math import inf
from typing import Any

from dateline.errors import InputError


def check_range(settings: Any, *names: str, low: float, high: float = inf) -> None:
    """Refuse a named field that is not a number from `low` to `high`, or not whole where the field is an int."""
    for name in names:
        value, whole = getattr(settings, name), settings.__dataclass_fields__[name].type in (int, int | None)
        if not isinstance(value, int if whole else int | float) or not low <= value <= high:
            span = f"of at least {low:g}" if high == inf else f"from {low:g} to {high:.10g}"
            kind = "a whole number" if whole else "a number"
            raise InputError(f"{type(settings).__name__}.{name} is {value!r}; give {kind} {span}")
