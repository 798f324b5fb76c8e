"""The public routes that fill the two boxes."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar, cast
from urllib.parse import unquote

from dateline.errors import InputError
from dateline.places import Place
from dateline.recommend.request import ContextLabels, ListRequest, labels_in
from dateline.records import Recommendation
from dateline.server.http.answers import as_plain_json
from dateline.server.http.clients import Client
from dateline.server.http.direct import DirectRouter, Stages
from dateline.server.http.schemas import FILTERS, Answer, BoxQuery, FrontQuery, NearQuery, query_openapi
from dateline.server.http.service import Service
from dateline.settings.experiments import CONTROL, Arm
from dateline.settings.rules import Box
from dateline.site.filtering import Page
from dateline.site.publication import alias
from dateline.site.repeats import not_to_repeat
from dateline.site.translation import in_language

router = DirectRouter(tags=["Boxes"])

_NOT_FOR_NEAR = ("reader", "serendipity", "device", "referrer")
_NO_VISIT = "none"
"""No alias is this. With no session at all, the engine would take any visit that has the same history."""
_PARAMETERS = {
    model: (set(model.model_fields) - {"filters"}, model.__pydantic_validator__.validate_python)
    for model in (BoxQuery, NearQuery, FrontQuery)
}
_REPEATED = {"history", "exclude", "shown"}
_HOST = re.compile(r"[\w-]+://(?:[^/?#]*@)?(?:www\.)?([^/?#]+)")
_Query = TypeVar("_Query", bound=BoxQuery)
_Listing = tuple[Sequence[Recommendation], str, str | None, Arm, Place | None]
"""The arguments of `Asked.answer`."""


@router.direct("GET", "/v1/recommendations", response_model=Answer, openapi_extra=query_openapi(BoxQuery))
def read_next(service: Service, client: Client, text: bytes) -> Stages:
    """What to read next. With a `reader` and no history, their front page."""
    asked = Asked(service, client, parse_query(text, BoxQuery), "next")
    yield None
    listing = next_list(asked)
    yield None
    yield as_plain_json(asked.answer(*listing) | asked.language.for_widget)


@router.direct("GET", "/v1/near", response_model=Answer, openapi_extra=query_openapi(NearQuery, without=_NOT_FOR_NEAR))
def near_you(service: Service, client: Client, text: bytes) -> Stages:
    """The news of a place. With none given, the first that has any of: the story's, the CDN's guess, the site's."""
    asked = Asked(service, client, query := parse_query(text, NearQuery), "near")
    yield None
    listing = near_list(service, asked, query)
    yield None
    yield as_plain_json(asked.answer(*listing) | asked.language.for_widget)


def next_list(asked: "Asked") -> _Listing:
    source, place = next(asked.places(), ("", None))
    return asked.list(asked.arm, place), source, place, asked.arm, None


def near_list(service: Service, asked: "Asked", query: NearQuery) -> _Listing:
    lookups, arm, usual = asked.lookups, asked.arm, service.usual_arms["near"]
    shown = list(map(lookups.id_of, filter(None, query.shown)))
    for source, place in asked.places():
        items: Sequence[Recommendation] = []
        repeats: list[str] = []
        if place:
            # The usual model decides what may repeat, so that it is the same for every arm.
            repeats = not_to_repeat(lookups.is_about, place, shown, query.k, partial(asked.list, usual, place))
            items = asked.list(usual, place, repeats)
        # Whether the box shows, and how long it is, must not depend on the arm.
        if items and asked.experiment and arm != usual and (own := asked.list(arm, place, repeats)):
            # Most read is of no place, and must not pass for local news.
            return own[: len(items)], source, None if arm == CONTROL else place, arm, None
        if items or source == "reader":
            return items, source, place, usual, None if items else asked.nearest(usual, place)
    return [], "", None, usual, None


def context_label(text: str) -> str:
    """An address is cut to its host, since the rest may tell who the reader is.

    >>> context_label("https://www.search.example/?q=my+name"), context_label("phone")
    ('search.example', 'phone')
    """
    return (found[1] if "//" in text and (found := _HOST.match(text)) else text)[:200]


def parse_query(text: bytes, model: type[_Query]) -> _Query:
    """FastAPI's own reading of a query takes as long as a recommendation does."""
    values: dict[str, Any] = {"history": [], "exclude": []}
    (known, validate), filters = _PARAMETERS[model], []
    # These two escapes are all that most addresses have, and cannot be mistaken for a part of the query's own syntax.
    text = text.replace(b"+", b" ").replace(b"%2F", b"/").replace(b"%3A", b":")
    for pair in text.decode(errors="replace").split("&"):
        name, _, value = pair.partition("=")
        if "%" in value:
            value = unquote(value)
        if name in _REPEATED:
            values.setdefault(name, []).append(value)
        elif name in known:
            if value:
                values[name] = value
        elif name in FILTERS:
            filters += [(name, value)] if value else []
        elif name and not name.startswith("_"):
            raise InputError(
                f"there is no parameter {unquote(name)!r:.60}; give any of {', '.join(sorted(known | FILTERS))}"
            )
    return cast(_Query, validate(values | {"filters": filters} if filters else values))


class Asked:
    """One request for a box, with its stories' names made ids. Near you may need several lists for it.

    One that is not `in_visit` is in no experiment, and takes no account of what has been seen.
    """

    def __init__(self, service: Service, client: Client, query: BoxQuery, box: Box, *, in_visit: bool = True) -> None:
        self._service, self._client, self._query, self._box = service, client, query, box
        self.lookups = lookups = service.lookups()
        self._site, history = (site := lookups.site), query.history
        self._history = tuple(map(lookups.id_of, filter(None, history)))
        self._exclude = tuple(map(lookups.id_of, filter(None, query.exclude)))
        self._page, self._language = lookups.page(history[-1] if history else "", query.page, query.page_language)
        self.language, anonymous = in_language(self._language), client.objects or not in_visit
        self._session = _NO_VISIT if anonymous else alias(query.session) if query.session else None
        # A list for a visit is of no use to another.
        self._lists = {} if query.session and not anonymous else service.current_lists()
        self.experiment = site.running.get(box) if in_visit else None
        session, view = (None, None) if anonymous else (query.session, query.view)
        self.arm = service.arm(box, session, query.serendipity, view)

    def places(self) -> Iterator[tuple[str, str | None]]:
        """Where the reader may be, surest first."""
        service, site, query = self._service, self._site, self._query
        if query.place:
            yield "reader", service.place(query.place)
        story = self._box == "near" and query.history and self.lookups.find(query.history[-1])
        if story and site.engine.is_out(story) and (place := self.lookups.location_of(story)):
            yield "story", place
        if place := service.place(self._client.location):
            yield "network", place
        if self._box == "near" and (place := site.coverage().home(self._page.host)):
            yield "site", place

    def list(self, arm: Arm, place: str | None, without: Sequence[str] = ()) -> Sequence[Recommendation]:
        """Many readers of one story ask the same thing at once, and all but the first get the list that it got."""
        query, is_control = self._query, arm.model == CONTROL.model and arm == CONTROL
        narrowed, is_next = _narrowed(self._box, self._page, query.filters), self._box == "next" or is_control
        reader = is_next and query.reader and self._service.reader(query.reader, self._client)
        request = ListRequest(
            box="next" if is_next else "near",
            model=self._site.serving(arm.model),
            k=query.k,
            history=self._history,
            place=self.lookups.place(place)[0] if place else None,
            reader=alias(reader) if reader else None,
            context=_context(query.device, context_label(query.referrer)) if is_next else (),
            serendipity=arm.serendipity if is_next else 0.0,
            among=None,
            now=None,
            exclude=(*self._exclude, *without),
            only=narrowed.only,
            without=narrowed.without,
            since=query.since,
            own_site=narrowed.own_site,
            session=_NO_VISIT if is_control else self._session,
        )
        if (items := self._lists.get(request)) is None:
            items = self._lists[request] = self._site.engine.answer(request)
        return items

    def nearest(self, arm: Arm, place: str | None, without: Sequence[str] = ()) -> Place | None:
        """For a place that has no stories, the nearest town whose list on this page would not be empty."""
        here = self._site.engine.place(place) if place and self._query.k else None
        towns = self._site.coverage().towns_around(here) if here else ()
        return next((town for town in towns if self.list(arm, town.id, without)), None)

    def answer(
        self, items: Sequence[Recommendation], source: str, place: str | None, arm: Arm, nearest: Place | None = None
    ) -> dict[str, Any]:
        """A list as `Listed` describes it. Its stories' pages fall due to be looked at again."""
        service, site, query = self._service, self._site, self._query
        language, translate, counts = self._language, service.translate.remembered, service.shown
        on_its_page, shown = query.history[-1:] == [query.page], []
        for item in items:
            counts[(article := item.article).id] += 1
            shown.append(
                {
                    "id": article.id,
                    "title": article.title,
                    "url": article.url,
                    "score": float(item.score),
                    "reason": translate(item.reason, item.reason.code, language, on_its_page),
                    "image": article.image,
                    "section": article.section,
                    "published": article.published,
                    "paywalled": article.paywalled,
                }
            )
        _, id, name = self.lookups.place(place) if place else (None, None, None)
        where = place and {"id": id, "name": name, "source": source}
        experiment = self.experiment and self.experiment.id
        answer = {"items": shown, "place": where, "model": site.serving(arm.model), "experiment": experiment}
        offer = {"nearest": {"id": nearest.id, "name": site.engine.locator.name(nearest)}} if nearest else {}
        return answer | offer


@lru_cache(256)
def _context(device: str, referrer: str) -> ContextLabels:
    return labels_in({"device": context_label(device), "referrer": referrer})


@lru_cache(256)
def _narrowed(box: Box, page: Page, filters: tuple[tuple[str, str], ...]) -> ListRequest:
    """The part of a request that takes long to check, and is the same on most pages. `BoxQuery` checks the rest."""
    return ListRequest.of(box, **page.narrowing(box, filters))
