"""The check that every group of settings makes of its numbers."""

from math import inf

from dateline.errors import InputError


def check_range(settings: object, *names: str, low: float, high: float = inf) -> None:
    """Refuse a named field that is not a number from `low` to `high`, or not whole where the field is an int."""
    for name in names:
        value, whole = getattr(settings, name), type(settings).__annotations__[name] in (int, "int")
        if not isinstance(value, int if whole else int | float) or not low <= value <= high:
            span = f"of at least {low:g}" if high == inf else f"from {low:g} to {high:g}"
            kind = "a whole number" if whole else "a number"
            raise InputError(f"{type(settings).__name__}.{name} is {value!r}; give {kind} {span}")
