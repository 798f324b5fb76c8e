"""The public routes that give any list as RSS 2.0 or JSON Feed 1.1, for a mail service or a feed reader."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC
from email.utils import format_datetime
from html import escape
from typing import Any, Literal, NamedTuple
from urllib.parse import urljoin

from fastapi import APIRouter, Request, Response
from lxml import etree

from dateline.errors import InputError
from dateline.server.http.answers import as_plain_json
from dateline.server.http.box_routes import Asked, near_list, next_list, parse_query
from dateline.server.http.clients import Client
from dateline.server.http.front_routes import Front
from dateline.server.http.schemas import BoxQuery, FrontQuery, NearQuery
from dateline.server.http.service import Service, client_of, service_of
from dateline.site.misspellings import label_meant, unknown_place
from dateline.site.publication import Site

router = APIRouter(tags=["Boxes"])

ListName = Literal["next", "near", "front"]
Form = Literal["rss", "json"]
QUERIES: dict[ListName, type[BoxQuery]] = {"next": BoxQuery, "near": NearQuery, "front": FrontQuery}

_MOST_CHECKED = 3
_MEDIA = "http://search.yahoo.com/mrss/"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _Feed(NamedTuple):
    title: str
    description: str
    home: str
    items: list[dict[str, Any]]


@router.get("/v1/feeds/{name}.{form}", response_class=Response)
async def feed(request: Request, name: ListName, form: Form) -> Response:
    """A list as a feed. It takes the parameters of /v1/recommendations, /v1/near or /v1/front."""
    # Whoever fetches a feed is seldom its reader, so a CDN's guess at their place is passed over.
    client = client_of(request)._replace(is_proxied=False)
    query = parse_query(request.scope["query_string"], QUERIES[name])
    check_place(site := service_of(request).site, name, query)
    sections = sections_of(service_of(request), client, name, query)
    items = [item for section in sections for item in section["items"]]
    home = urljoin(items[0]["url"], "/") if items else str(request.base_url)
    # A front page that is asked for a town goes by that town's name.
    named = sections[1 if name == "front" and query.place else 0]
    notes = [*_place_taken(site, query), *(() if items else _slips(site, query))]
    write, kind = _FORMS[form]
    return Response(write(_Feed(named["heading"], " ".join(notes) or named["heading"], home, items)), media_type=kind)


def check_place(site: Site, name: ListName, query: BoxQuery) -> None:
    """Nobody looks at a newsletter's address again, so a misspelt town must not pass for a quiet one."""
    if name != "next" and query.place and (complaint := unknown_place(site, query.place)):
        raise InputError(complaint)


def _place_taken(site: Site, query: BoxQuery) -> Iterator[str]:
    """Which of its namesakes the town was taken to be."""
    if query.place and (place := site.engine.place(query.place)):
        yield f"{site.engine.locator.labels([place])[0]}."
    elif query.place and (complaint := unknown_place(site, query.place)):
        yield complaint


def _slips(site: Site, query: BoxQuery) -> Iterator[str]:
    for key, name in [pair for pair in query.filters if pair[0] in ("section", "tag", "author")][:_MOST_CHECKED]:
        if meant := label_meant(site, key, name):
            yield f"Did you mean the {key} “{meant}”?"


def sections_of(service: Service, client: Client, name: ListName, query: BoxQuery) -> list[dict[str, Any]]:
    """A list for use away from the site: in no experiment, and in the site's language unless it names another."""
    if not (query.page or query.page_language):
        query = query.model_copy(update={"page_language": service.site.engine.language})
    if isinstance(query, FrontQuery):
        return Front(service, client, query).fill()
    asked = Asked(service, client, query, "near" if name == "near" else "next", in_visit=False)
    answer = asked.answer(*(near_list(service, asked, query) if isinstance(query, NearQuery) else next_list(asked)))
    place, heading = name == "near" and answer["place"], asked.language.heading
    return [{"heading": heading("around", place["name"]) if place else heading(name)} | answer]


def _rss(feed: _Feed) -> bytes:
    def add(parent: Any, tag: str, text: str | None = None, **attributes: str) -> Any:
        element = etree.SubElement(parent, tag, {key: _NOT_XML.sub("", value) for key, value in attributes.items()})
        element.text = text and _NOT_XML.sub("", text)
        return element

    channel = add(root := etree.Element("rss", version="2.0", nsmap={"media": _MEDIA}), "channel")
    for tag, text in (
        ("title", feed.title),
        ("link", feed.home),
        ("description", escape(feed.description, quote=False)),
    ):
        add(channel, tag, text)
    for item in feed.items:
        add(entry := add(channel, "item"), "title", item["title"])
        add(entry, "link", item["url"])
        add(entry, "guid", item["id"], isPermaLink="false")
        add(entry, "description", escape(item["reason"], quote=False))  # readers take it for HTML
        if item["published"]:
            add(entry, "pubDate", format_datetime(item["published"].astimezone(UTC), True))
        if item["section"]:
            add(entry, "category", item["section"])
        if item["image"]:
            add(entry, f"{{{_MEDIA}}}content", url=item["image"], medium="image")
    return bytes(etree.tostring(root, encoding="utf-8", xml_declaration=True))


def _json_feed(feed: _Feed) -> bytes:
    def entry(item: dict[str, Any]) -> dict[str, Any]:
        optional = {"image": item["image"], "date_published": item["published"]}
        optional["tags"] = item["section"] and [item["section"]]
        always = {"id": item["id"], "url": item["url"], "title": item["title"], "content_text": item["reason"]}
        return always | {key: value for key, value in optional.items() if value}

    head = {"version": "https://jsonfeed.org/version/1.1", "title": feed.title, "home_page_url": feed.home}
    return as_plain_json(head | {"description": feed.description, "items": list(map(entry, feed.items))})


_FORMS: dict[Form, tuple[Callable[[_Feed], bytes], str]] = {
    "rss": (_rss, "application/rss+xml; charset=utf-8"),
    "json": (_json_feed, "application/feed+json"),
}
