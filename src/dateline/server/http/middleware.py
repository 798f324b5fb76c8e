"""What every request that goes to FastAPI passes: the limits, the headers of every answer, and the metrics."""

import time
from collections.abc import Callable, Coroutine, Generator, Sequence
from functools import partial
from types import coroutine
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dateline.server.http import limits
from dateline.server.http.answers import answer_to, completed
from dateline.server.http.clients import Client
from dateline.server.http.direct import BUSY, RequestQueue
from dateline.server.http.metrics import Meter
from dateline.server.http.service import Service, client_of

_PREFLIGHT = Response(
    status_code=204,
    headers={
        "access-control-allow-methods": "GET, POST",
        "access-control-allow-headers": "content-type",
        "access-control-max-age": "86400",
    },
)


async def refuse(request: Request, error: Exception) -> Response:
    """FastAPI's handler of errors."""
    route = getattr(request.scope.get("route"), "path", "the server")
    return answer_to(error, request.method, route, has_key=client_of(request).has_key)


class Middleware:
    """ASGI middleware. It puts the service and the client in each request's scope.

    The `public` routes may be called from any page, and are refused when the worker is too busy.
    """

    def __init__(
        self, app: ASGIApp, service: Service, meter: Meter, queue: RequestQueue, public: Sequence[Route]
    ) -> None:
        self._app, self._service, self._meter, self._queue, self._public = app, service, meter, queue, public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, status, path = time.perf_counter(), 0, scope["path"]
        public = next((route.path for route in self._public if route.path_regex.fullmatch(path)), None)
        client = self._service.clients.of((scope.get("client") or ("",))[0], scope["headers"])
        scope["service"], scope["caller"] = self._service, client

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], completed(message["headers"], is_public=bool(public))
            await send(message)

        try:
            if path == "/healthz":
                await self._app(scope, receive, answer)
            elif public and self._queue.sheds():
                await BUSY(scope, receive, answer)
            else:
                limits.admit(self._service, client, scope["method"], scope["query_string"])
                app = _PREFLIGHT if public and scope["method"] == "OPTIONS" else self._app
                work = self._route(app, scope, receive, answer, client)
                await _timed(work, partial(limits.charge, self._service, client))
        except Exception as error:
            response = await refuse(Request(scope), error)
            if not status:
                await response(scope, receive, answer)
        self._meter.record(public or path, status, time.perf_counter() - began)

    async def _route(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send, client: Client) -> None:
        if (follower := self._service.follower).is_behind(since := self._service.shared.edited_at.value):
            await follower.level(since, seconds=limits.LONGEST_WAIT_FOR_EDITS)
        await app(scope, receive if scope["method"] == "GET" else _limited(receive, client), send)


@coroutine
def _timed(work: Coroutine[Any, Any, None], spent: Callable[[float], object]) -> Generator[Any, Any, None]:
    """Await `work`, and tell `spent` the processor time of each of its steps. Other requests run between them."""
    resume: Callable[[Any], Any] = work.send
    value = None
    while True:
        began = time.thread_time()
        try:
            awaited = resume(value)
        except StopIteration:
            return
        finally:
            spent(time.thread_time() - began)
        try:
            resume, value = work.send, (yield awaited)
        except BaseException as error:
            resume, value = work.throw, error


def _limited(receive: Receive, client: Client) -> Receive:
    """`receive`, refusing a body that is too large as soon as that is known."""
    largest = limits.LARGEST_BODY_WITH_KEY if client.has_key else limits.LARGEST_BODY
    stated, received = int(client.headers.get(b"content-length", 0)), 0

    async def limited() -> Message:
        nonlocal received
        if stated <= largest:
            message = await receive()
            received += len(message.get("body", b""))
            if message["type"] == "http.disconnect":
                raise HTTPException(400, "the client left before it had sent the whole body")
            if received <= largest:
                return message
        raise HTTPException(413, f"the body is over {largest:,} bytes; send it in parts")

    return limited
