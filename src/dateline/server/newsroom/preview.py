"""Preview: what a made-up reader would be shown, and why. It teaches the engine nothing."""

from collections.abc import Sequence
from math import exp
from typing import NamedTuple
from urllib.parse import urlencode

from fastapi import Request, Response

from dateline.errors import InputError
from dateline.places import Place
from dateline.records import Explanation, Recommendation
from dateline.server.http.service import Service, service_of
from dateline.server.newsroom import forms, stories
from dateline.server.newsroom.pages import guarded, render, sentence
from dateline.server.newsroom.stories import Headline
from dateline.site.filtering import Page
from dateline.site.misspellings import unknown_place
from dateline.site.obstacles import why_not_out
from dateline.site.publication import Site
from dateline.site.repeats import not_to_repeat

router = guarded()

_LONGEST_HISTORY = 12
_LENGTH = 5
_MOST_NAMESAKES = 4
_SLIGHT = 0.05
_WORDING = {
    "trends": "Popular now",
    "place": "Where they are",
    "context": "Their device",
    "section": "Its section",
    "freshness": "Its age",
    "words": "Similar words",
    "taste": "Their taste",
}


class Contribution(NamedTuple):
    """`times` multiplies a story's chance, and `length` is its logarithm as a share of the largest on the page."""

    name: str
    times: float
    length: float


@router.get("/preview")
async def page(request: Request) -> Response:
    service, asked, error = service_of(request), request.query_params, None
    names, place = asked.getlist("read")[-2 * _LONGEST_HISTORY :], " ".join(asked.get("place", "").split())[:200]
    dial = forms.SERENDIPITY.read(asked.get("dial", ""))
    dial = round(100 * (service.usual_arms["next"].serendipity if dial is None else dial))
    try:
        if typed := asked.get("add", "").strip():
            if not (id := await stories.meant(service, typed)):
                raise stories.unknown(typed)
            names.append(id)
    except InputError as mistake:
        error = sentence(mistake)
    site = service.site
    engine, history = site.engine, list((await stories.visible(site, names)).values())
    causes = dict.fromkeys(filter(None, (why_not_out(site, site.directory.find(name) or name) for name in names)))
    notes = [f"A story is left out of what they have read, because {cause}." for cause in causes]
    if len(history) > _LONGEST_HISTORY:
        history = history[-_LONGEST_HISTORY:]
        notes.append(f"Preview keeps their last {_LONGEST_HISTORY} stories, so the oldest is left out.")
    ids = [story.id for story in history]
    where = place or (ids and engine.location_of(ids[-1])) or site.coverage().home()
    found = engine.place(where) if where else None
    model, limits = site.serving(service.usual_arms["next"].model), Page.of(site, ids).narrowing("next")
    explained = engine.explain(ids, place or None, k=_LENGTH, serendipity=dial / 100, model=model, **limits)
    lists: dict[str, Sequence[Recommendation]] = {
        "next": explained,
        "near": _near(service, where, ids, explained) if where else [],
        "most-read": engine.recommend(ids, place or None, k=_LENGTH, model="most-read", **limits),
    }

    def link(add: str | None = None, drop: str | None = None, place: str = place) -> str:
        read = [id for id in (*ids, add) if id and id != drop]
        return urlencode({"read": read, "place": place, "dial": dial}, doseq=True)

    return await render(
        request,
        "preview",
        error=error,
        typed=typed if error else "",
        history=history,
        place=place,
        where=found.name if found else where,
        notes=notes,
        towns=_towns(site, place, found) if found else [],
        unknown=place and unknown_place(site, place),
        dial=dial,
        lists={name: [(Headline.of(i.article), i.reason) for i in items] for name, items in lists.items()},
        signals=_signals(explained),
        link=link,
    )


def _towns(site: Site, typed: str, found: Place) -> list[tuple[str, str]]:
    """The place that was taken, and then its namesakes. Each has its full name, and what to type for it."""
    locator = site.engine.locator
    places = [
        found,
        *[each for each in (locator.namesakes(typed) if typed else ()) if each.id != found.id][:_MOST_NAMESAKES],
    ]
    named = zip(places, locator.labels(places), strict=True)
    return [(name, name if site.engine.place(name) == each else each.id) for each, name in named]


def _near(service: Service, place: str, history: list[str], beside: Sequence[Recommendation]) -> list[Recommendation]:
    """As on a page, where Near you is filled after Read next."""
    engine, shown = service.site.engine, [item.article.id for item in beside]
    model, limits = (
        service.site.serving(service.usual_arms["near"].model),
        Page.of(service.site, history).narrowing("near"),
    )

    def without(ids: list[str]) -> list[Recommendation]:
        return engine.near(place, _LENGTH, model=model, history=history, exclude=ids, **limits)

    return without(not_to_repeat(engine.is_about, place, shown, _LENGTH, without))


def _signals(items: Sequence[Explanation]) -> dict[str, list[Contribution]]:
    """For each story, the signals that made a difference, from the one that lifted it most."""
    most = max((abs(value) for item in items for value in item.signals.values()), default=1)
    return {
        item.article.id: [
            Contribution(_WORDING.get(name, name.capitalize()), exp(value), value / most)
            for name, value in sorted(item.signals.items(), key=lambda pair: -pair[1])
            if abs(value) >= _SLIGHT
        ]
        for item in items
    }
