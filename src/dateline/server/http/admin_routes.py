"""The routes for running a site: experiments, erasure and figures. They need the key."""

import asyncio
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from dateline.server.http import schemas
from dateline.server.http.answers import JSON
from dateline.server.http.schemas import Body
from dateline.server.http.service import Service, require_key, service_of
from dateline.settings.experiments import Arm
from dateline.settings.rules import Box
from dateline.site import editing
from dateline.site.publication import ExperimentRun
from dateline.store import erasure, events

router = APIRouter(tags=["With the key"], dependencies=[Depends(require_key)])

_EXPERIMENT, _ARM, _ERASURE = Body(schemas.ExperimentIn), Body(schemas.ArmIn), Body(schemas.ErasureIn)


@router.get("/v1/experiments")
async def experiments(request: Request) -> Response:
    """The newest twenty experiments, with their results so far."""
    service = service_of(request)
    return JSON({"items": [await _reported(service, run) for run in list(service.site.experiments.values())[:-21:-1]]})


@router.post("/v1/experiments", openapi_extra=_EXPERIMENT.openapi)
async def start_experiment(request: Request) -> Response:
    """Start a test against most read. It ends any other in the same box."""
    service, given = service_of(request), await _EXPERIMENT.of(request)
    arms = [Arm(arm.model, arm.serendipity) for arm in given.arms]
    event = editing.start_experiment(service.site, given.name, given.box, arms, given.metric, given.goal)
    await service.edit(event, author="API")
    return JSON(await _reported(service, service.site.experiments[event.experiment.id]))


@router.delete("/v1/experiments/{id}")
async def end_experiment(request: Request, id: str) -> Response:
    """End an experiment. Its results stay."""
    service = service_of(request)
    if id not in service.site.experiments:
        raise HTTPException(404, "there is no such experiment; GET /v1/experiments lists them")
    if not service.site.experiments[id].ended:
        await service.edit(events.ExperimentEnded(id), author="API")
    return JSON(await _reported(service, service.site.experiments[id]))


async def _reported(service: Service, run: ExperimentRun) -> dict[str, Any]:
    facts = {name: getattr(run.experiment, name) for name in ("id", "name", "box", "arms", "metric", "goal")}
    facts |= {"started": run.started, "ended": run.ended}
    (result,) = await service.result_cache.results([run])
    return facts | {"result": result and result.as_json()}


@router.get("/v1/models")
async def models(request: Request) -> Response:
    """What fills each box outside any experiment."""
    await (service := service_of(request)).catch_up()
    return JSON(service.usual_arms)


@router.put("/v1/models/{box}", openapi_extra=_ARM.openapi)
async def choose_model(request: Request, box: Box) -> Response:
    """Fill a box in this way, whatever the settings say."""
    service, given = service_of(request), await _ARM.of(request)
    await service.edit(editing.choose_list(service.site, box, Arm(given.model, given.serendipity)), author="API")
    return JSON(service.usual_arms)


@router.delete("/v1/models/{box}")
async def reset_model(request: Request, box: Box) -> Response:
    """Leave a box to the settings again."""
    await (service := service_of(request)).edit(events.ListChosen(box, None), author="API")
    return JSON(service.usual_arms)


@router.post("/v1/erasures", openapi_extra=_ERASURE.openapi)
async def erase(request: Request) -> Response:
    """Erase sessions and readers: their rows, their stored points, and what the checkpoint holds of them."""
    given, store = await _ERASURE.of(request), service_of(request).store
    if not (given.sessions or given.readers):
        raise HTTPException(422, "name at least one session or reader")
    return JSON(
        {"erased": await asyncio.to_thread(erasure.erase, store, sessions=given.sessions, readers=given.readers)}
    )


@router.get("/v1/stats")
async def stats(request: Request) -> Response:
    """What is stored, how much of it has yet to be learned, and the last day's counts."""
    service, counts = service_of(request), Counter[str]()
    await service.store_counts()
    head = await asyncio.to_thread(service.store.log.head)
    await service.catch_up()
    for _, name, value in await asyncio.to_thread(service.store.log.counts, datetime.now(UTC) - timedelta(hours=23)):
        counts[name] += value
    site = service.site
    stored = {"articles": site.articles, "reads": head.reads, "takedowns": len(site.withdrawn)}
    return JSON(stored | {"behind": site.behind(head), "models": site.models, "last_day": counts})


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def prometheus(request: Request) -> Response:
    """Metrics for Prometheus."""
    service = service_of(request)
    site, follower = service.site, service.follower
    gauges = {
        "articles": ("Articles stored", site.articles),
        "reads": ("Reads stored", follower.head.reads),
        "events_behind": ("Stored events that have yet to be learned", site.behind(follower.head)),
        "ready": ("1 when takedowns are known to be up to date", follower.is_ready),
        "writable": ("1 unless the last write failed", not service.writer.failure),
        "trained_timestamp_seconds": ("When the batch models last changed", max(site.trained.values(), default=0)),
    }
    text, kind = request.app.state.meter.exposition(gauges)
    return Response(text, media_type=kind)
