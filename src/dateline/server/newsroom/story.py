"""A story's own page: its figures, its places, and all that an editor can decide of it."""

import asyncio
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import urlencode

from fastapi import HTTPException, Request, Response

from dateline.errors import InputError
from dateline.records import Location
from dateline.server.http.service import service_of
from dateline.server.newsroom import notices, rules, search, stories
from dateline.server.newsroom.notices import Notice
from dateline.server.newsroom.pages import author_of, guarded, render, see, sentence, zone_of
from dateline.server.newsroom.stories import Described, Headline
from dateline.server.newsroom.story_figures import Figures
from dateline.site.misspellings import unknown_place
from dateline.site.obstacles import why_not_listed, why_not_pinned
from dateline.site.publication import Site
from dateline.store import events, recent

router = guarded()

_MOST_COPIES, _MOST_NAMESAKES, _MOST_PLACES, _MOST_NAMES, _NEIGHBOURS = 50, 5, 30, 30, 6


@router.get("/story")
async def page(request: Request) -> Response:
    return await _page(request, await _id(request, request.query_params.get("id", "")), {})


@router.post("/story")
async def change(request: Request) -> Response:
    service, form = service_of(request), dict(request.state.form)
    id = await _id(request, form.get("story", ""))
    site, action = service.site, form.get("action")
    edits: list[events.Editorial] = []
    query = {"changed": action or ""}
    try:
        match action:
            case "take-down":
                ids = [id, *[await _id(request, name) for name in request.state.form.getlist("also")]]
                edits += [events.Withdrawn(each) for each in dict.fromkeys(ids) if each not in site.withdrawn]
            case "places" | "find-places":
                places = _places(site, id, form.get("places", "")) if action == "places" else None
                edits += [events.Placed(id, places)] * (places != stories.chosen_places(site, id))
            case "merge":
                if not (other := await stories.meant(service, form.get("other", ""))):
                    raise stories.unknown(form["other"].strip())
                if other == form["story"]:
                    raise InputError("that is this same story; name the other record of it")
                edits, id = [events.Merged(id, other)] if other != id else [], other
            case _:
                query = await rules.decide(request, form)
    except InputError as error:
        return await _page(request, id, form, sentence(error))
    if edits:
        await service.edit(*edits, author=author_of(request))
    return see(request, f"story?{urlencode({'id': id} | query)}")


async def _id(request: Request, name: str) -> str:
    await (service := service_of(request)).catch_up()
    if not (id := search.exactly(service.site, name)):
        raise HTTPException(404, f"there is no story “{name:.120}”; look for it under Stories")
    return id


def _labelled_places(site: Site, id: str) -> dict[str, str]:
    """What to store for each of a story's places, by the line that stands for it in the form."""
    found = stories.places(site, id)
    known = [each.place for each in found if each.place]
    labels = dict(zip(known, site.engine.locator.labels(known), strict=True))
    return dict((labels[each.place], each.place.id) if each.place else (each.name, each.name) for each in found)


def _places(site: Site, id: str, text: str) -> tuple[str, ...]:
    lines, present = [line.strip() for line in text.splitlines() if line.strip()], _labelled_places(site, id)
    if len(lines) > _MOST_PLACES:
        raise InputError(f"that is {len(lines):,} places; give {_MOST_PLACES} at most")
    for line in lines:
        if line not in present:
            if complaint := unknown_place(site, line):
                raise InputError(complaint)
            present[line] = place.id if (place := site.engine.place(line)) else line
    return tuple(dict.fromkeys(present[line] for line in lines))


async def _alike(site: Site, story: Headline) -> tuple[list[Described], list[Described]]:
    """Its copies, and other stories under the same headline, that are not taken down."""
    copies = [id for id in site.engine.copies_of(story.id) if id not in site.withdrawn]
    namesakes = [id for id in await search.with_headline(site, story.title) if id not in site.withdrawn]
    others = [id for id in namesakes if id != story.id and id not in copies]
    describe = partial(stories.described, site)
    return [*map(describe, copies[:_MOST_COPIES])], [*map(describe, others[:_MOST_NAMESAKES])]


def _notice(request: Request, site: Site, id: str, copies: list[Described]) -> Notice | None:
    match request.query_params.get("changed"):
        case "take-down" if id in site.withdrawn and copies:
            return Notice(
                "Taken down, but a copy can take its place in the lists. You can take that down below.", "warn"
            )
        case "take-down" if id in site.withdrawn:
            return Notice("Taken out of every list.")
        case "places" | "find-places":
            names = "; ".join(_labelled_places(site, id))
            return Notice(f"It is now set in {names}." if names else "It is now set in no place.")
        case "merge":
            return Notice("Merged. This story now has the addresses and the reads of both.")
    return notices.after(site, request.query_params)


async def _page(request: Request, id: str, sent: Mapping[str, str], error: str | None = None) -> Response:
    """After a mistake, the form that was `sent` keeps what was typed."""
    service, now, zone = service_of(request), datetime.now(UTC), zone_of(request)
    site = service.site
    names = {id, *site.directory.names_of(id)[:_MOST_NAMES]}

    def count() -> tuple[Figures, datetime | None]:
        found = recent.Naming(service.store.log, names)
        figures = Figures.of((entry.event for entry in found), names)
        return figures, None if found.is_whole else min((read.time for read in figures.reads), default=now)

    def town(label: Location) -> str:
        place = site.engine.place(label)
        return site.engine.locator.name(place) if place else str(label)

    figures, since = await asyncio.to_thread(count)
    found = stories.described(site, id)
    copies, namesakes = await _alike(site, found.story)
    embargo = end if (end := site.embargoes.get(id, now)) > now else None
    pins = [pin for pin in site.engine.rules.pins if pin.article == id and pin.until > now]
    return await render(
        request,
        "story",
        422 if error else 200,
        page="stories",
        error=error,
        sent=sent,
        notice=None if error else _notice(request, site, id, copies),
        found=found,
        figures=figures,
        since=since,
        timeline=await asyncio.to_thread(figures.timeline, now, zone),
        towns=figures.by_town(town),
        before=await stories.ranked(site, figures.before, _NEIGHBOURS),
        after=await stories.ranked(site, figures.after, _NEIGHBOURS),
        copies=copies,
        namesakes=namesakes,
        taken_down=site.withdrawn.get(id),
        gone=site.gone.get(id),
        embargo=embargo,
        pins=[(pin, why_not_pinned(site, pin)) for pin in pins],
        barred=None if found.state or pins else why_not_listed(site, id),
        places="\n".join(_labelled_places(site, id)),
        is_placed=stories.chosen_places(site, id) is not None,
        tomorrow=f"{(now + timedelta(days=1)).astimezone(zone):%Y-%m-%dT%H:00}",
    )
