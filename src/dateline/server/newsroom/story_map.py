"""Map: stories and audiences in two dimensions, and one visit's way across it."""

import asyncio
import random
from collections import defaultdict

from fastapi import Request, Response

from dateline.evaluation.charts.marks import COLOURS
from dateline.server.http.answers import JSON
from dateline.server.http.service import service_of
from dateline.server.newsroom import search, stories, survey
from dateline.server.newsroom.pages import guarded, render
from dateline.store.events import KINDS, WasRead
from dateline.store.log import Log

router = guarded()

_LOOKED_BACK = 1_500
_LONGEST_PATH = 12
_LISTED = 30


@router.get("/map")
async def page(request: Request) -> Response:
    service = service_of(request)
    notes = service.store.notes
    layout, audiences, period = await asyncio.to_thread(
        lambda: (survey.MAP.get(notes) or {}, survey.AUDIENCES.get(notes) or [], survey.PERIOD.get(notes))
    )
    out = await stories.visible(service.site, layout)
    data = {
        "stories": [(*story, *layout[id]) for id, story in out.items()],
        "audiences": [(audience.name, *audience.position) for audience in audiences if audience.position],
        "colours": COLOURS,
    }
    return await render(request, "map", data=data, period=period)


@router.get("/matches")
async def matches(request: Request) -> Response:
    """What the search finds: the stories that the map has, best first, and how many others."""
    site, notes = service_of(request).site, service_of(request).store.notes
    layout = await asyncio.to_thread(survey.MAP.get, notes) or {}
    ids = await search.find(site, request.query_params.get("q", ""), _LISTED)
    drawn = {story.id for story in (await stories.visible(site, layout)).values()}
    found = [id for id in ids if id in drawn]
    return JSON({"stories": found, "others": len(ids) - len(found)})


@router.get("/visit")
async def visit(request: Request) -> Response:
    """The stories of a recent visit, in order. It comes from the log, which erasure reaches, and names nobody."""
    service = service_of(request)
    store, site = service.store, service.site
    layout, visits = await asyncio.to_thread(lambda: (survey.MAP.get(store.notes) or {}, _visits(store.log)))
    best: list[str] = []
    for names in random.sample(visits, min(len(visits), 30)):
        ids = [id for id in map(site.id_of, names[:_LONGEST_PATH]) if id in layout]
        best = max(best, [story.id for story in (await stories.visible(site, ids)).values()], key=len)
        if len(best) >= 4:
            break
    return JSON({"stories": best if len(best) > 1 else []})


def _visits(log: Log) -> list[list[str]]:
    visits: defaultdict[str, list[str]] = defaultdict(list)
    for entry in log.traffic(max(0, log.head().traffic - _LOOKED_BACK), _LOOKED_BACK):
        if entry.kind == KINDS[WasRead] and (read := entry.event.read).session:
            visits[read.session].append(read.article)
    return [visit for visit in visits.values() if len(visit) > 1]
