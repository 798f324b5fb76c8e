"""What a page says after an editor's decision. It is read from the site as it now stands, so that it is true."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from dateline.server.newsroom import stories
from dateline.site.obstacles import why_not_listed, why_not_pinned
from dateline.site.publication import Site

_WAITING = (
    "No story has that address, so no list has changed. Check it. If the story is still to come, this will hold for it."
)


class Notice(NamedTuple):
    text: str
    tone: Literal["good", "warn"] = "good"


def after(site: Site, query: Mapping[str, str]) -> Notice | None:
    """For the query that a form on Rules led to. There is none if the decision has since been reversed."""
    done, name, now = query.get("done"), query.get("story", ""), datetime.now(UTC)
    id = site.directory.find(name, loosely=True) or name
    pin = next(
        (p for p in site.engine.rules.pins if (p.article, p.box) == (id, query.get("box")) and p.until > now), None
    )
    is_down, is_held = id in site.withdrawn, site.embargoes.get(id, now) > now
    match done:
        case "limits" | "cap" | "uncap" | "keep" | "age":
            return Notice("Saved. It holds from the next list that a reader gets.")
        case "nothing":
            return Notice("Nothing had changed, so there was nothing to save.")
        case "pin" if pin:
            cause = why_not_pinned(site, pin)
            return (
                Notice(f"The pin is saved, but readers do not see it, because {cause}.", "warn")
                if cause
                else Notice("Pinned.")
            )
        case "unpin" if not pin:
            return Notice("The pin is out.")
        case "take-down" if is_down:
            return _held(site, id, "Taken out of every list.", "Taken down")
        case "embargo" if is_held:
            return _held(site, id, "Held back.", "Held back")
        case "restore" if not is_down:
            return _freed(site, id, "The takedown is undone")
        case "lift" if not is_held:
            return _freed(site, id, "The embargo is lifted")
    return None


def _held(site: Site, id: str, wholly: str, partly: str) -> Notice:
    if not site.engine.article(id):
        return Notice(_WAITING, "warn")
    if stories.copies(site, id):
        return Notice(f"{partly}, but a copy of it can take its place in the lists. The copy is named below.", "warn")
    return Notice(wholly)


def _freed(site: Site, id: str, what: str) -> Notice:
    if cause := why_not_listed(site, id):
        return Notice(f"{what}, but the story is still not recommended, because {cause}.", "warn")
    return Notice(f"{what}. The story can be recommended again.")
