"""The web application of one worker."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.routing import Route

from dateline.server import newsroom, widget
from dateline.server.http import (
    admin_routes,
    beacon_routes,
    box_routes,
    editing_routes,
    feed_routes,
    front_routes,
    place_routes,
)
from dateline.server.http.answers import JSON, REFUSED, refusal
from dateline.server.http.direct import RequestQueue
from dateline.server.http.metrics import Meter
from dateline.server.http.middleware import Middleware, refuse
from dateline.server.http.schemas import Refusal
from dateline.server.http.service import Service, service_of
from dateline.server.newsroom.pages import missing

_PUBLIC = [each.router for each in (box_routes, front_routes, feed_routes, widget, beacon_routes, place_routes)]
"""The routes that readers call."""
_PATIENCE_SECONDS = 20
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Refused: 401, 404, 413, 422 or 429. The message says why."},
    "503": {"model": Refusal, "description": "The server is too busy, or its database is lost or full. Try again."},
}

_log = logging.getLogger("dateline")
_router = APIRouter(tags=["Site"])


def create_app(service: Service, worker: int = 0, *pages: APIRouter) -> FastAPI:
    """FastAPI's docs pages are off, since they load from other hosts. So are its traces, which hold addresses."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        follower = service.follower
        jobs = follower.follow(), follower.take_new_models(), service.keep_counts(), _announce(service)
        tasks = [asyncio.create_task(job) for job in jobs]
        await follower.level()
        # Rather than stay dark through a long replay, answer from what has been learned so far.
        with suppress(TimeoutError):
            await asyncio.wait_for(follower.started.wait(), _PATIENCE_SECONDS)
        yield
        for task in tasks:
            task.cancel()
        await service.store_counts()
        if worker == 0:
            follower.save()

    app = FastAPI(
        title="Dateline",
        version=version("dateline"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses=_REFUSALS,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for router in (
        *_PUBLIC,
        _router,
        widget.trial,
        editing_routes.router,
        admin_routes.router,
        *pages,
        newsroom.router,
    ):
        app.include_router(router)
    for kind in REFUSED:
        app.add_exception_handler(kind, refuse)
    for status in (404, 405):
        app.add_exception_handler(status, _not_found)
    public = [route for router in _PUBLIC for route in router.routes if isinstance(route, Route)]
    app.state.meter = meter = Meter(service.shared.meters, worker, [*(route.path for route in public), "/v1/articles"])
    app.state.queue = queue = RequestQueue(service, meter, _PUBLIC)
    app.add_middleware(Middleware, service=service, meter=meter, queue=queue, public=public)
    return app


async def _not_found(request: Request, error: Exception) -> Response:
    return await missing(request) or await refuse(request, error)


async def _announce(service: Service) -> None:
    await service.follower.started.wait()
    service.shared.started.value = 1
    _log.info("Ready, with %s articles and %s reads", f"{service.site.articles:,}", f"{service.follower.head.reads:,}")


@_router.get("/healthz")
async def health(request: Request) -> Response:
    """200 once start-up is over and while takedowns are known to be up to date; otherwise 503."""
    follower = service_of(request).follower
    if follower.is_ready:
        return JSON({"status": "ready"})
    starting = not follower.started.is_set()
    return refusal(503, "still learning from the log" if starting else "behind the log, so a takedown may be missed")
