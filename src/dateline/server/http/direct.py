"""The routes that every page view calls, which a worker answers from one queue and without FastAPI.

FastAPI's way to a route takes longer than a recommendation does, and so would a refusal that went that way.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException

from dateline.server.http import limits
from dateline.server.http.answers import JSON, Header, answer_to, refusal
from dateline.server.http.clients import Client
from dateline.server.http.metrics import Meter
from dateline.server.http.service import Service, client_of, service_of


class Deferred(NamedTuple):
    """An answer that is given once a commit, which other requests share, has succeeded."""

    answer: bytes
    commit: "asyncio.Future[Any]"


Reply = bytes | Deferred | Awaitable["Reply"]
Handler = Callable[[Service, Client, bytes], Reply]
"""From a GET's query or a POST's body to the JSON of the answer."""

BUSY = refusal(503, "the server is too busy, and nothing is stored; try again shortly", {"retry-after": "1"})
_LONGEST_WAIT_SECONDS = 0.1
"""The processor time that the requests in the queue may need. It outlasts a pause, and a reader hardly notices it."""
_SHORTEST_QUEUE, _LONGEST_QUEUE = 32, 2_000
_SLICE_SECONDS = 0.001
_SMOOTHING, _OUTLIER = 1 / 64, 10
"""Of the mean time of a request. One that had to load something counts as only so many times the mean."""


class Route(NamedTuple):
    """It is refused once the queue is `share` full."""

    method: str
    path: str
    handler: Handler
    share: float


class DirectRouter(APIRouter):
    """FastAPI still describes these routes, and takes the odd request to one, such as a large body."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.direct_routes: list[Route] = []

    def direct(self, method: str, path: str, share: float = 1.0, **description: Any) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            async def endpoint(request: Request) -> Response:
                given = request.scope["query_string"] if method == "GET" else await request.body()
                answer = await _settled(handler(service_of(request), client_of(request), given))
                return Response(answer, media_type=JSON.media_type)

            endpoint.__name__, endpoint.__doc__ = handler.__name__, handler.__doc__
            self.add_api_route(path, endpoint, methods=[method], **description)
            self.direct_routes.append(Route(method, path, handler, share))
            return handler

        return add


class Exchange(Protocol):
    """A request on a connection."""

    route: Route
    query: bytes
    body: bytes

    def respond(self, answer: bytes | Response) -> None:
        """Bytes are the JSON of a success."""


class RequestQueue:
    """First come, first served, a millisecond at a time, so that new requests are read, and refused, in between.

    Its length is limited by the work that it holds, and not by the age of a request, since a worker that has been held
    up is not overloaded.
    """

    def __init__(self, service: Service, meter: Meter, routers: Sequence[APIRouter]) -> None:
        routes = [route for router in routers if isinstance(router, DirectRouter) for route in router.direct_routes]
        self.routes = {(route.method.encode(), route.path.encode()): route for route in routes}
        self._service, self._meter = service, meter
        self._waiting: deque[tuple[Exchange, Client, float, float]] = deque()
        """With when each came, and when the last edit before it was stored."""
        self._seconds_each, self._room = _LONGEST_WAIT_SECONDS / _LONGEST_QUEUE, float(_LONGEST_QUEUE)
        self._tasks: set[asyncio.Task[None]] = set()

    def sheds(self, share: float = 1.0) -> bool:
        """Whether one more request is too many. If so, it is counted as refused."""
        if is_full := len(self._waiting) >= share * self._room:
            self._service.counts["refused: too busy"] += 1
        return is_full

    def put(self, exchange: Exchange, peer: str, headers: Sequence[Header]) -> None:
        """The request is answered now if it is refused, and otherwise in its turn."""
        service, route, began = self._service, exchange.route, time.perf_counter()
        if self.sheds(route.share):
            self._respond(exchange, BUSY, began)
            return
        client = service.clients.of(peer, headers)
        try:
            limits.admit(service, client, route.method, exchange.query)
        except HTTPException as error:
            self._respond(exchange, _failure(route, client, error), began)
            return
        self._waiting.append((exchange, client, began, service.shared.edited_at.value))
        if len(self._waiting) == 1:
            asyncio.get_running_loop().call_soon(self._serve)

    def _serve(self) -> None:
        """While any request waits, one call of this is due."""
        service, waiting, until = self._service, self._waiting, time.perf_counter() + _SLICE_SECONDS
        clock = time.thread_time()
        while waiting:
            exchange, client, began, edited_at = waiting[0]
            if service.follower.is_behind(edited_at):
                self._start(self._serve_when_level(edited_at))
                return
            self._answer(exchange, client, began)
            waiting.popleft()
            seconds = -clock + (clock := time.thread_time())
            limits.charge(service, client, seconds)
            self._seconds_each += _SMOOTHING * (min(seconds, _OUTLIER * self._seconds_each) - self._seconds_each)
            if waiting and time.perf_counter() > until:
                asyncio.get_running_loop().call_soon(self._serve)
                break
        self._room = min(max(_LONGEST_WAIT_SECONDS / self._seconds_each, _SHORTEST_QUEUE), _LONGEST_QUEUE)

    async def _serve_when_level(self, edited_at: float) -> None:
        await self._service.follower.level(edited_at, seconds=limits.LONGEST_WAIT_FOR_EDITS)
        self._serve()

    def _answer(self, exchange: Exchange, client: Client, began: float) -> None:
        route = exchange.route
        try:
            answer = route.handler(self._service, client, exchange.query if route.method == "GET" else exchange.body)
        except Exception as error:
            self._respond(exchange, _failure(route, client, error), began)
            return
        if isinstance(answer, bytes):
            self._respond(exchange, answer, began)
        elif isinstance(answer, Deferred):
            answer.commit.add_done_callback(partial(self._committed, exchange, client, answer.answer, began))
        else:
            self._start(self._respond_later(exchange, client, answer, began))

    def _committed(
        self, exchange: Exchange, client: Client, answer: bytes, began: float, commit: "asyncio.Future[Any]"
    ) -> None:
        error = commit.exception()
        self._respond(exchange, _failure(exchange.route, client, error) if error else answer, began)

    async def _respond_later(self, exchange: Exchange, client: Client, answer: Reply, began: float) -> None:
        try:
            done: bytes | Response = await _settled(answer)
        except Exception as error:
            done = _failure(exchange.route, client, error)
        self._respond(exchange, done, began)

    def _respond(self, exchange: Exchange, answer: bytes | Response, began: float) -> None:
        exchange.respond(answer)
        status = 200 if isinstance(answer, bytes) else answer.status_code
        self._meter.record(exchange.route.path, status, time.perf_counter() - began)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)


async def _settled(reply: Reply) -> bytes:
    if isinstance(reply, Deferred):
        await asyncio.shield(reply.commit)
        return reply.answer
    return reply if isinstance(reply, bytes) else await _settled(await reply)


def _failure(route: Route, client: Client, error: BaseException) -> Response:
    return answer_to(error, route.method, route.path, has_key=client.has_key)
