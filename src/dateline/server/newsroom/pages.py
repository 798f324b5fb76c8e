"""What all pages share: the guard, the headers, and the templates."""

import asyncio
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime, tzinfo
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException

from dateline.errors import InputError, StoreError
from dateline.evaluation.charts import marks
from dateline.evaluation.readership import FEWEST_READERS
from dateline.server.http.service import service_of
from dateline.server.newsroom import access, assets, forms, roles
from dateline.server.newsroom.stories import UnclearError
from dateline.site.health import ago

BOXES = {"next": "Read next", "near": "Near you"}

_NAMING = ("story", "add", "read", "other")
"""The fields that name stories."""
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {"referrer-policy": "same-origin", "cross-origin-opener-policy": "same-origin", "x-robots-tag": "noindex"}


def sentence(message: object) -> str:
    """An error's message, as a page shows it."""
    text = str(message)
    return f"{text[:1].upper()}{text[1:]}{'.' * (not text.endswith(('.', '?')))}"


def _signed(value: float) -> str:
    return f"{value:+.{0 if abs(value) >= 0.1 else 1}%}".replace("-", "−")


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(marks=marks, forms=forms, BOXES=BOXES, FEWEST_READERS=FEWEST_READERS, asset=assets.address)
_templates.filters.update(number="{:,}".format, percent=lambda value, digits=0: f"{value:.{digits}%}", signed=_signed)


def root(request: Request) -> str:
    """The newsroom's address from this page. It is relative, so that it holds behind a proxy that adds a prefix."""
    depth: int = request.scope["path"].count("/") - 1
    return f"{'../' * depth}newsroom"


def zone_of(request: Request) -> tzinfo:
    login = access.login_of(request)
    return login.zone if login else UTC


def author_of(request: Request) -> str:
    """The name under which the log keeps what a guarded request does."""
    user: access.User = request.state.user
    return user.name


def see(request: Request, page: str = "") -> Response:
    return RedirectResponse(f"{root(request)}/{page}".removesuffix("/"), 303)


async def render(request: Request, name: str, status: int = 200, **values: Any) -> Response:
    """A page. Templates are filled off the event loop, so `values` must not be things that the follower changes."""
    login, now, zone = access.login_of(request), datetime.now(UTC), zone_of(request)

    def when(time: datetime) -> str:
        local = time.astimezone(zone)
        return f"{local:%a} {local.day} {local:%b}{f' {local.year}' * (local.year != now.year)}, {local:%H:%M}"

    common = {"page": name, "root": root(request), "token": login.token if login else "", "zone": zone, "error": None}
    common |= {"when": when, "ago": lambda time: ago(now, time), "banner": service_of(request).config.newsroom_notice}
    user = getattr(request.state, "user", None)
    common |= {"user": user, "may": lambda method, page: bool(user and roles.allows(user.role, method, page))}
    html = await asyncio.to_thread(lambda: _templates.get_template(f"{name}.html").render(common | values))
    return HTMLResponse(html, status, _HEADERS | {"content-security-policy": _POLICY})


async def _which(request: Request, unclear: UnclearError) -> Response:
    """For each story that may be meant, the same form again, with its id in place of what was typed."""
    sent = (request.state.form if request.method == "POST" else request.query_params).multi_items()

    def with_id(name: str, value: str, id: str) -> str:
        return id if name in _NAMING and value.strip() == unclear.text else value

    choices = [
        (each, [(name, with_id(name, value, each.story.id)) for name, value in sent]) for each in unclear.choices
    ]
    action = dict(sent).get("action")
    return await render(request, "which", 300, unclear=unclear, choices=choices, method=request.method, action=action)


def _sign_in_for(request: Request) -> str:
    """The sign-in that leads back to the page asked for. A form's page is opened again, and the form is not sent."""
    page, query = (
        request.scope["path"].removeprefix("/newsroom").lstrip("/"),
        request.scope["query_string"].decode("latin-1"),
    )
    return f"sign-in?{urlencode({'next': f'{page}?{query}'.removesuffix('?')})}" if page else "sign-in"


async def missing(request: Request) -> Response | None:
    """The page for a wrong address, unless a program asked for it."""
    path = request.scope["path"]
    is_a_person = "text/html" in request.headers.get("accept", "") and not path.startswith("/v1/")
    if not (is_a_person or path.startswith("/newsroom/")):
        return None
    if path == "/":
        return see(request)
    return await render(request, "trouble", 404, error="There is no page at this address. Check it for a slip.")


async def _admit(request: Request) -> bool:
    """Whether anyone is signed in. This is the one place where a role is enforced."""
    user = request.state.user = await access.user_of(request)
    page = request.scope["path"].removeprefix("/newsroom").removeprefix("/")
    if user and not roles.allows(user.role, request.method, page):
        needed = roles.least_for(request.method, page)
        raise HTTPException(403, f"that needs the role of {needed}, and yours is {user.role}; ask an administrator")
    return user is not None


class OpenPage(APIRoute):
    """A route whose errors are pages too."""

    is_guarded = False

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        answer = super().get_route_handler()

        async def handle(request: Request) -> Response:
            try:
                if self.is_guarded and not await _admit(request):
                    return see(request, _sign_in_for(request))
                if request.method == "POST":
                    request.state.form = await access.form_of(request)
                return await answer(request)
            except UnclearError as unclear:
                return await _which(request, unclear)
            except HTTPException as error:
                return await render(request, "trouble", error.status_code, error=sentence(error.detail))
            except InputError as error:
                return await render(request, "trouble", 422, error=sentence(error))
            except StoreError:
                message = "The database cannot be reached, or is full. Readers still get their lists. Try again soon."
                return await render(request, "trouble", 503, error=message)

        return handle


class GuardedPage(OpenPage):
    """A route for those whom `roles` allows. `request.state` has the `user`, and a posted `form`, checked."""

    is_guarded = True


def guarded() -> APIRouter:
    return APIRouter(route_class=GuardedPage)
