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
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from dateline.errors import InputError, StoreError
from dateline.server import admin_routes, beacon_routes, box_routes, newsroom, place_routes
from dateline.server.config import complaint
from dateline.server.gate import JSON, Gate, refusal
from dateline.server.schemas import Refusal
from dateline.server.service import Service, client_of, service_of

_PATIENCE_SECONDS = 20
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Refused: 401, 404, 413, 422 or 429. The message says why."},
    "503": {"model": Refusal, "description": "The database cannot be reached or is full. Send it again later."},
}

_log = logging.getLogger("dateline")
_router = APIRouter(tags=["Site"])


def create_app(service: Service, worker: int = 0, *pages: APIRouter) -> FastAPI:
    """FastAPI's own docs pages are off, since they load from other hosts."""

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
    )
    for router in (box_routes.router, _router, beacon_routes.router, place_routes.router, admin_routes.router, *pages):
        app.include_router(router)
    app.include_router(newsroom.router)
    for kind in (HTTPException, RequestValidationError, ValidationError, InputError, StoreError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Gate, service=service, worker=worker)
    return app


async def _announce(service: Service) -> None:
    await service.follower.started.wait()
    service.shared.started.value = 1
    _log.info("Ready, with %s articles and %s reads", f"{service.site.articles:,}", f"{service.follower.head.reads:,}")


async def _refuse(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return refusal(error.status_code, error.detail, error.headers)
        case StoreError():
            # The cause names the database, which is no business of the public's.
            cause = str(error) if client_of(request).has_key else "the database cannot be reached, or is full"
            return refusal(503, f"nothing is acknowledged: {cause}", {"retry-after": "5"})
        case InputError():
            return refusal(422, str(error))
    return refusal(422, complaint(error))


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
