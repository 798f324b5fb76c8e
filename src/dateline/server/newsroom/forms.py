"""Values from a form's fields."""

from datetime import UTC, datetime, tzinfo

from dateline.errors import InputError
from dateline.settings.rules import Box


def number(text: str, what: str, low: float, high: float, *, whole: bool = False) -> float | None:
    """None for an empty field.

    >>> number(" 2.5", "the age", 0, 9), number("3", "the cap", 1, 9, whole=True), number("", "the cap", 1, 9)
    (2.5, 3, None)
    """
    if not text.strip():
        return None
    try:
        value = float(text)
    except ValueError:
        value = float("nan")
    if not low <= value <= high or (whole and not value.is_integer()):
        raise InputError(f"{what} is “{text:.40}”; give a {'whole ' * whole}number from {low:g} to {high:g}")
    return int(value) if whole else value


def later_time(text: str, zone: tzinfo) -> datetime:
    """A time still to come, as the editor's clock shows it."""
    try:
        given = datetime.fromisoformat(text)
        time = (given if given.tzinfo else given.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f"“{text:.40}” is not a date and a time; pick one") from None
    now = datetime.now(UTC)
    if time <= now or time.year > now.year + 10:
        raise InputError(f"{given:%Y-%m-%d %H:%M} is past, or over ten years away; pick another time")
    return time


def box(text: str | None) -> Box:
    if text not in ("next", "near"):
        raise InputError("no box was chosen; choose Read next or Near you")
    return "next" if text == "next" else "near"
