"""The log of editors' decisions, in words."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from fastapi import Request

from dateline.evaluation.experiments import arm_name
from dateline.server.http.service import service_of
from dateline.server.newsroom import forms, stories
from dateline.server.newsroom.pages import BOXES
from dateline.settings.checks import Range
from dateline.site.publication import Site
from dateline.store import events
from dateline.store.log import LogEntry

_PAGE, _MOST_NAMED, _LOOKED_BACK = 20, 5, 1_000


class Line(NamedTuple):
    time: datetime
    author: str
    text: str
    until: datetime | None


class Journal(NamedTuple):
    """`before` asks for the next older page, if there is one."""

    lines: list[Line]
    before: int | None


async def page_of(request: Request) -> Journal:
    service = service_of(request)
    before = forms.Number("the log's page", Range(1, 2**53), whole=True).read(request.query_params.get("before", ""))
    log, site, end = service.store.log, service.site, int(before or 2**53)
    entries, changes = await asyncio.to_thread(
        lambda: (log.decisions(_PAGE + 1, end), log.changes_of_rules(_LOOKED_BACK, end))
    )

    def line(entry: LogEntry) -> Line:
        def was(name: str) -> Any:
            earlier = (each.event for each in changes if each.position < entry.position)
            return getattr(next((each.rules for each in earlier if name in each.fields), site.default_rules), name)

        return Line(entry.time, entry.author, _told(site, event := entry.event, was), getattr(event, "until", None))

    lines = list(map(line, entries[:_PAGE]))
    return Journal(lines, entries[_PAGE - 1].position if len(entries) > _PAGE else None)


def _told(site: Site, event: events.Editorial, was: Callable[[str], Any]) -> str:
    """`was` gives the value that a rule had before."""
    match event:
        case events.EditorChanged():
            return of_editor(event)
        case events.RulesChanged():
            return " ".join(_rule(site, name, getattr(event.rules, name), was) for name in event.fields)
        case events.ExperimentStarted(experiment=test):
            return f"Started “{test.name}” in {BOXES[test.box]}: {', '.join(map(arm_name, test.arms))}"
        case events.ExperimentEnded():
            return f"Ended “{site.experiments[event.id].experiment.name if event.id in site.experiments else event.id}”"
        case events.ListChosen(arm=arm):
            return f"Filled {BOXES[event.box]} with {arm_name(arm) if arm else 'the list that the settings name'}"
        case events.HomeChanged(places=None):
            return "Left the home area to the settings and the stories"
        case events.HomeChanged():
            places = filter(None, map(site.engine.place, event.places or ()))
            return f"Set the home area to {' and '.join(map(site.engine.locator.name, places)) or 'none'}"
        case events.Published():
            return f"Published “{event.article.title}”"
    story = f"“{stories.named(site, event.id).title}”"
    match event:
        case events.Purged():
            return f"Purged the text of {event.id}"
        case events.Placed(places=None):
            return f"Left the places of {story} to its tags and its text"
        case events.Placed():
            names = [place.name if (place := site.engine.place(id)) else id for id in event.places or ()]
            return f"Set {story} in {', '.join(names) or 'no place'}"
        case events.Merged():
            return f"Merged a second record into {story}"
        case events.Pinned():
            return f"Pinned {story} in {BOXES[event.box]}" if event.until else f"Unpinned {story}"
        case events.Embargoed():
            return f"Held back {story}" if event.until else f"Lifted the embargo on {story}"
    return f"Took down {story}" if isinstance(event, events.Withdrawn) else f"Put back {story}"


def of_editor(event: events.EditorChanged) -> str:
    role = "a viewer" if event.role == "viewer" else f"an {event.role}"
    return {
        "added": f"Added {event.name} as {role}",
        "role": f"Made {event.name} {role}",
        "password": f"Changed the password of {event.name}",
        "removed": f"Removed the sign-in of {event.name}",
    }[event.change]


def _rule(site: Site, name: str, value: Any, was: Callable[[str], Any]) -> str:
    match name:
        case "max_age_days":
            return "No age limit." if value is None else f"No story over {value:g} day{'s' * (value != 1)} old."
        case "most_per_section":
            return "No limit for a section." if value is None else f"At most {value} from one section."
        case "section_caps":
            return f"Sections with a cap: {', '.join(f'{name} {most}' for name, most in value.items()) or 'none':.300}."
        case "most_paywalled":
            return "No limit for paid stories." if value is None else f"At most {value} behind the paywall."
        case "evergreen_sections":
            return _difference("Sections that never age", was(name), value)
        case "evergreen_articles":
            return _difference("Stories that never age", was(name), value, lambda id: stories.named(site, id).title)
        case "never":
            old, new = ([(key, each) for key in never for each in never[key]] for never in (was(name), value))
            return _difference("Never shown", old, new, lambda pair: f"{pair[1]} ({pair[0]})")
        case "one_copy":
            return "One version of a story." if value else "Any number of versions of a story."
        case "new_share":
            return f"{100 * value:g}% of slots for new stories."
    return f"Changed {name}."


def _difference(title: str, old: Sequence[Any], new: Sequence[Any], name: Callable[[Any], str] = str) -> str:
    """
    >>> _difference("Sections", ["Art", "Guides"], ["Guides", *"abcdefg"])
    'Sections: added “a”, “b”, “c”, “d”, “e” and 2 more; removed “Art”.'
    """
    parts = []
    for verb, these, others in (("added", new, set(old)), ("removed", old, set(new))):
        if changed := [each for each in these if each not in others]:
            rest = f" and {len(changed) - _MOST_NAMED:,} more" * (len(changed) > _MOST_NAMED)
            parts.append(f"{verb} {', '.join(f'“{name(each):.100}”' for each in changed[:_MOST_NAMED])}{rest}")
    return f"{title}: {'; '.join(parts) or 'no change'}."
