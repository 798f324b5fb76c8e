"""The routes that every page view calls, which a worker answers from one queue and without FastAPI.

FastAPI's way to a route takes longer than a recommendation does, and so would a refusal that went that way.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator, Sequence
from functools import partial
from types import GeneratorType
from typing import Any, NamedTuple, Protocol, cast

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException

from dateline.server.http import limits
from dateline.server.http.answers import JSON, Header, answer_to, refusal
from dateline.server.http.clients import Client
from dateline.server.http.metrics import Meter
from dateline.server.http.service import Service, client_of, service_of
from dateline.server.http.stopwatch import Stopwatch


class Deferred(NamedTuple):
    """An answer that is given once a commit, which other requests share, has succeeded."""

    answer: bytes
    commit: "asyncio.Future[Any]"


Reply = bytes | Deferred | Awaitable["Reply"]
Stages = Generator[bytes | None, None, None]
"""It yields None after each stage of its work, and the answer after the last."""
Handler = Callable[[Service, Client, bytes], Reply | Stages]
"""From a GET's query or a POST's body to the JSON of the answer."""

BUSY = refusal(503, "the server is too busy, and nothing is stored; try again shortly", {"retry-after": "1"})
_LONGEST_WAIT_SECONDS = 0.1
"""The processor time that the requests in the queue may need. It outlasts a pause, and a reader hardly notices it."""
_SHORTEST_QUEUE, _LONGEST_QUEUE = 32, 2_000
_BATCH_SECONDS, _LARGEST_BATCH = 0.002, 16
_COST_OF_A_REFUSAL = 0.5
"""Over that of serving a request. Most of it is the reading and writing, which a handler's time leaves out."""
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
                *_, reply = _stages(handler, service_of(request), client_of(request), given)
                assert reply is not None
                answer = await _settled(reply)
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


_Waiting = tuple[Exchange, Client, float, float]
"""With when it came, and when the last edit before it was stored."""


class RequestQueue:
    """First come, first served, a small batch at a time, so that new requests are read, and refused, in between.

    A batch goes through each stage together, which keeps that stage's code in the processor's caches.

    Its length is limited by the work that it holds, and not by the age of a request, since a worker that has been held
    up is not overloaded. Refusing is work too, so the queue is shorter while most requests are refused.
    """

    def __init__(self, service: Service, meter: Meter, routers: Sequence[APIRouter]) -> None:
        routes = [route for router in routers if isinstance(router, DirectRouter) for route in router.direct_routes]
        self.routes = {(route.method.encode(), route.path.encode()): route for route in routes}
        self._service, self._meter = service, meter
        self._waiting: deque[_Waiting] = deque()
        self._seconds_each, self._room = _LONGEST_WAIT_SECONDS / _LONGEST_QUEUE, float(_LONGEST_QUEUE)
        self._refused, self._refused_for_each = 0, 0.0
        """Since the last batch, and of late for each request that is served."""
        self._stopwatch = Stopwatch()
        self._tasks: set[asyncio.Task[None]] = set()

    def sheds(self, share: float = 1.0) -> bool:
        """Whether one more request is too many. If so, it is counted as refused."""
        if is_full := len(self._waiting) >= share * self._room:
            self._service.counts["refused: too busy"] += 1
            self._refused += 1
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
        service, waiting = self._service, self._waiting
        size = min(1 + int(_BATCH_SECONDS / self._seconds_each), _LARGEST_BATCH, len(waiting))
        if service.follower.is_behind(edited_at := waiting[size - 1][-1]):
            self._start(self._serve_when_level(edited_at))
            return
        batch = [waiting.popleft() for _ in range(size)]
        if waiting:
            asyncio.get_running_loop().call_soon(self._serve)
        for (_, client, _, _), seconds in zip(batch, self._work_through(batch), strict=True):
            limits.charge(service, client, seconds)
            self._seconds_each += _SMOOTHING * (min(seconds, _OUTLIER * self._seconds_each) - self._seconds_each)
        self._refused_for_each += _SMOOTHING * (self._refused - size * self._refused_for_each)
        self._refused, seconds = 0, self._seconds_each * (1 + _COST_OF_A_REFUSAL * self._refused_for_each)
        self._room = min(max(_LONGEST_WAIT_SECONDS / seconds, _SHORTEST_QUEUE), _LONGEST_QUEUE)

    async def _serve_when_level(self, edited_at: float) -> None:
        await self._service.follower.level(edited_at, seconds=limits.LONGEST_WAIT_FOR_EDITS)
        self._serve()

    def _work_through(self, batch: Sequence[_Waiting]) -> list[float]:
        """Returns each request's processor time."""
        service, spent, now = self._service, [0.0] * len(batch), self._stopwatch.start()
        unfinished = [
            (n, _stages(each.route.handler, service, client, each.query if each.route.method == "GET" else each.body))
            for n, (each, client, _, _) in enumerate(batch)
        ]
        for n, stages in unfinished:
            exchange, client, began, _ = batch[n]
            try:
                answer = next(stages)
            except Exception as error:
                self._respond(exchange, _failure(exchange.route, client, error), began)
            else:
                if answer is None:
                    unfinished.append((n, stages))
                else:
                    self._answer(exchange, client, answer, began)
            spent[n] += -now + (now := time.perf_counter())
        share = self._stopwatch.share(sum(spent))
        return [share * seconds for seconds in spent]

    def _answer(self, exchange: Exchange, client: Client, answer: Reply, began: float) -> None:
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


def _stages(handler: Handler, service: Service, client: Client, given: bytes) -> Iterator[Reply | None]:
    """Any handler's work as `Stages`."""
    reply = handler(service, client, given)
    yield from reply if isinstance(reply, GeneratorType) else (cast(Reply, reply),)


async def _settled(reply: Reply) -> bytes:
    if isinstance(reply, Deferred):
        await asyncio.shield(reply.commit)
        return reply.answer
    return reply if isinstance(reply, bytes) else await _settled(await reply)


def _failure(route: Route, client: Client, error: BaseException) -> Response:
    return answer_to(error, route.method, route.path, has_key=client.has_key)
