"""The web application of one worker."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from gzip import compress
from importlib.metadata import version
from importlib.resources import files
from typing import Any
from zlib import crc32

from fastapi import APIRouter, FastAPI, Request, Response

from dateline.server import admin_routes, beacon_routes, box_routes, newsroom, place_routes
from dateline.server.gate import JSON, REFUSED, Gate, refusal, refuse
from dateline.server.schemas import Refusal
from dateline.server.service import Service, service_of

_PATIENCE_SECONDS = 20
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Refused: 401, 404, 413, 422 or 429. The message says why."},
    "503": {"model": Refusal, "description": "The database cannot be reached or is full. Send it again later."},
}

_log = logging.getLogger("dateline")
_router = APIRouter(tags=["Site"])


def create_app(service: Service, worker: int = 0, *pages: APIRouter) -> FastAPI:
    """FastAPI's docs pages are off, since they load from other hosts. So are its traces, which hold addresses."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        follower = service.follower
        jobs = follower.follow(saves=worker == 0), follower.take_new_models(), service.keep_counts(), _announce(service)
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
    for router in (box_routes.router, _router, beacon_routes.router, place_routes.router, admin_routes.router, *pages):
        app.include_router(router)
    app.include_router(newsroom.router)
    for kind in REFUSED:
        app.add_exception_handler(kind, refuse)
    app.add_middleware(Gate, service=service, worker=worker, shortcuts=box_routes.SHORTCUTS)
    return app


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


@_router.get("/widget.js", response_class=Response, responses={200: {"content": {"text/javascript": {}}}})
async def widget(request: Request) -> Response:
    """The script that puts both boxes on a page."""
    script, packed, tag = _widget()
    headers = {"cache-control": "public, max-age=3600", "etag": tag, "vary": "accept-encoding"}
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        script, headers["content-encoding"] = packed, "gzip"
    return Response(script, headers=headers, media_type="text/javascript")


@cache
def _widget() -> tuple[bytes, bytes, str]:
    script = (files("dateline.server") / "widget" / "widget.js").read_bytes()
    return script, compress(script), f'W/"{crc32(script):x}"'
