"""Rules: limits, pins, takedowns and embargoes."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response

from dateline.core.labels import label
from dateline.errors import InputError
from dateline.records import LONGEST_LABEL
from dateline.server.http.service import Service, service_of
from dateline.server.newsroom import forms, journal, notices, stories
from dateline.server.newsroom.pages import author_of, guarded, render, see, sentence, zone_of
from dateline.settings import Rules
from dateline.site import editing
from dateline.site.misspellings import recent_labels, unknown_label
from dateline.site.obstacles import why_not_pinned
from dateline.site.publication import Site
from dateline.sources.identity import is_address
from dateline.store import events

router = guarded()

_MOST_LISTED = 50
_NEVER = ("section", "tag", "author")
_LABELS = {"evergreen_sections": "section"} | {f"never_{key}": key for key in _NEVER}


class _UnmatchedError(InputError):
    """A name that no story has. It is likely a slip, but an editor may insist on it for stories to come."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} Nothing was saved. Correct it, or tick “Save it anyway” if such stories are to come")


@router.get("/rules")
async def page(request: Request) -> Response:
    return await _page(request, {})


@router.post("/rules")
async def change(request: Request) -> Response:
    fields = dict(request.state.form)
    try:
        query = await decide(request, fields)
    except InputError as error:
        return await _page(request, fields, error)
    if query["done"] == "take-down" and stories.copies(service_of(request).site, query["story"]):
        return see(request, f"story?{urlencode({'id': query['story'], 'changed': 'take-down'})}")
    return see(request, f"rules?{urlencode(query)}")


async def decide(request: Request, form: Mapping[str, str]) -> dict[str, str]:
    """Do what a form asks. Returns a query, from which `notices.after` says what came of it."""
    await (service := service_of(request)).catch_up()
    if not (event := await _decision(request, form)):
        return {"done": "nothing"}
    if not (isinstance(event, events.Withdrawn) and event.id in service.site.withdrawn):
        await service.edit(event, author=author_of(request))
    return {"done": form["action"], "story": getattr(event, "id", ""), "box": getattr(event, "box", "")}


async def _decision(request: Request, form: Mapping[str, str]) -> events.Editorial | None:
    service, name = service_of(request), form.get("story", "").strip()
    match form.get("action"):
        case "limits":
            return await _changed_limits(service, form)
        case "cap" | "uncap":
            return _changed_cap(service.site, form)
        case "keep" | "age":
            return await _changed_evergreens(service, form)
        case "pin":
            if not (id := await stories.meant(service, name)):
                raise stories.unknown(name)
            until = forms.later_time(form.get("until", ""), zone_of(request))
            return editing.pin(service.site, id, forms.box(form.get("box")), until)
        case "unpin":
            return editing.unpin(service.site, name, forms.box(form.get("box")))
        case "take-down":
            return events.Withdrawn(await _known_or_awaited(service, name))
        case "restore":
            return editing.restore(service.site, await _known_or_awaited(service, name))
        case "embargo" | "lift" as action:
            end = forms.later_time(form.get("until", ""), zone_of(request)) if action == "embargo" else None
            return events.Embargoed(await _known_or_awaited(service, name), end)
    raise InputError("that form asked for nothing; open the page and try again")


async def _known_or_awaited(service: Service, name: str) -> str:
    """A decision on an address that no feed has brought yet waits for it. A mistyped headline must not."""
    if name in service.site.withdrawn or name in service.site.embargoes:
        return name
    if id := await stories.meant(service, name):
        return id
    if not is_address(name) or len(name) > LONGEST_LABEL:
        raise stories.unknown(name)
    return name


async def _changed_limits(service: Service, form: Mapping[str, str]) -> events.RulesChanged | None:
    """Only what this editor changed, so that a page left open does not undo a colleague's work."""
    before, after = _limits(form, "was "), _limits(form)
    changes = {name: value for name, value in after.items() if value != before[name]}
    site, insists = service.site, bool(form.get("anyway"))
    for field, key in () if insists else _LABELS.items():
        for name in changes.get(field, ()):
            if name not in before[field]:
                _check_label(site, key, name)
    if never := {key: changes.pop(f"never_{key}") for key in _NEVER if f"never_{key}" in changes}:
        changes["never"] = {**site.engine.rules.never, **never}
    return editing.change_rules(site, changes) if changes else None


async def _changed_evergreens(service: Service, form: Mapping[str, str]) -> events.RulesChanged:
    name, site = form.get("story", "").strip(), service.site
    id = await _known_or_awaited(service, name) if form["action"] == "keep" else name
    ids = [each for each in site.engine.rules.evergreen_articles if each != id]
    if form["action"] == "keep":
        if not (site.engine.article(id) or form.get("anyway")):
            raise _UnmatchedError(f"no story has the address “{id:.200}”.")
        ids.append(id)
    return editing.change_rules(site, {"evergreen_articles": ids})


def _changed_cap(site: Site, form: Mapping[str, str]) -> events.RulesChanged:
    section = " ".join(form.get("section", "").split())
    caps = {
        n: most
        for n, most in site.engine.rules.section_caps.items()
        if label("section", n) != label("section", section)
    }
    if form["action"] == "cap":
        if (
            not (most := forms.RULES["most_per_section"].read(form.get("most", "")))
            or not 0 < len(section) <= LONGEST_LABEL
        ):
            raise InputError("a cap needs a section and a number; give both")
        if not form.get("anyway"):
            _check_label(site, "section", section)
        spellings = (n for n in recent_labels(site, "section") if label("section", n) == label("section", section))
        caps[next(spellings, section)] = int(most)
    return editing.change_rules(site, {"section_caps": caps})


def _check_label(site: Site, key: str, name: str) -> None:
    if complaint := unknown_label(site, key, name):
        raise _UnmatchedError(complaint)


def _limits(form: Mapping[str, str], prefix: str = "") -> dict[str, Any]:
    def field(name: str) -> str:
        return form.get(prefix + name, "")

    def lines(name: str) -> list[str]:
        return list(dict.fromkeys(line.strip() for line in field(name).splitlines() if line.strip()))

    limits: dict[str, Any] = {name: number.read(field(name)) for name, number in forms.RULES.items()}
    limits |= {name: lines(name) for name in _LABELS}
    return limits | {"one_copy": bool(field("one_copy")), "new_share": limits["new_share"] or 0.0}


def _fields(rules: Rules) -> dict[str, str]:
    """The inverse of `_limits`."""
    fields = {name: number.text(getattr(rules, name)) for name, number in forms.RULES.items()}
    fields |= {"evergreen_sections": "\n".join(rules.evergreen_sections)}
    fields |= {f"never_{key}": "\n".join(rules.never.get(key, ())) for key in _NEVER}
    return fields | {"one_copy": "on" * rules.one_copy}


async def _page(request: Request, sent: Mapping[str, str], mistake: InputError | None = None) -> Response:
    """After a mistake, the form that was `sent` keeps what was typed."""
    service, now = service_of(request), datetime.now(UTC)
    site, rules = service.site, service.site.engine.rules
    limits = was = _fields(rules)
    if sent.get("action") == "limits":
        limits, was = ({name: sent.get(prefix + name, "") for name in was} for prefix in ("", "was "))
    listed = *list(site.withdrawn)[-_MOST_LISTED:], *site.embargoes, *rules.evergreen_articles
    values = {
        "pins": [
            (stories.named(site, pin.article), pin, why_not_pinned(site, pin)) for pin in rules.pins if pin.until > now
        ],
        "embargoes": [
            (id, stories.named(site, id), end, stories.copies(site, id))
            for id, end in site.embargoes.items()
            if end > now
        ],
        "evergreens": [(id, stories.named(site, id)) for id in reversed(rules.evergreen_articles)],
        "unmatched": {id for id in listed if not site.engine.article(id)},
        "caps": [(name, most, site.engine.has_label("section", name)) for name, most in rules.section_caps.items()],
        "sections": recent_labels(site, "section"),
        "notice": None if mistake else notices.after(site, request.query_params),
        "error": mistake and sentence(mistake),
        "can_insist": isinstance(mistake, _UnmatchedError),
        "takedowns": [
            (id, stories.named(site, id), time, site.is_purged(id), stories.copies(site, id))
            for id, time in list(site.withdrawn.items())[::-1][:_MOST_LISTED]
        ],
        "takedown_count": len(site.withdrawn),
        "tomorrow": f"{(now + timedelta(days=1)).astimezone(zone_of(request)):%Y-%m-%dT%H:00}",
        "journal": await journal.page_of(request),
    }
    return await render(request, "rules", 422 if mistake else 200, limits=limits, was=was, sent=sent, **values)
