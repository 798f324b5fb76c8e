"""The script that puts both boxes on a page, joined from its parts as it is first asked for.

It writes no markup and no <style>, so it runs under a strict content security policy with Trusted Types.
"""

import json
from functools import cache
from gzip import compress
from importlib.resources import files
from zlib import crc32

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from dateline.server.http.service import service_of

router, trial = APIRouter(tags=["Site"]), APIRouter()

_PARTS = "basics.js", "reader.js", "page.js", "views.js", "box.js", "near.js", "front.js", "start.js"
_TEMPLATES = Environment(loader=PackageLoader(__name__, "."), autoescape=True)
_NOTICE = "/* Dateline's widget. Apache-2.0. The manual is docs/guide/widget.md. */"


@router.get("/widget.js", response_class=Response, responses={200: {"content": {"text/javascript": {}}}})
async def widget(request: Request) -> Response:
    """The script that puts both boxes on a page."""
    script, packed, tag = _script()
    headers = {"cache-control": "public, max-age=3600", "etag": tag, "vary": "accept-encoding"}
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        script, headers["content-encoding"] = packed, "gzip"
    return Response(script, headers=headers, media_type="text/javascript")


@trial.get("/try", include_in_schema=False)
async def try_it(request: Request) -> Response:
    """Both boxes under one of the site's stories. Chrome does not let a public page load them from loopback."""
    faults = await service_of(request).rule_faults()
    story = next((item.article for item in service_of(request).site.engine.recommend(k=1)), None)
    policy = "default-src 'self'; style-src 'unsafe-inline'; img-src *; frame-ancestors 'none'"
    return HTMLResponse(
        _TEMPLATES.get_template("try.html").render(story=story, faults=faults),
        headers={"content-security-policy": policy},
    )


@cache
def _script() -> tuple[bytes, bytes, str]:
    from rcssmin import cssmin
    from rjsmin import jsmin

    styles, *parts = ((files(__name__) / name).read_text("utf-8") for name in ("boxes.css", *_PARTS))
    lines = "(() => {", '"use strict";', f"const STYLES = {json.dumps(cssmin(styles))};", *parts, "})();"
    script = "\n".join([_NOTICE, jsmin("\n".join(lines))]).encode()
    return script, compress(script), f'W/"{crc32(script):x}"'
