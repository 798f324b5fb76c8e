"""The routes' lists for many readers at once, with no server."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pydantic import ValidationError

from dateline.core.progress import Progress
from dateline.errors import InputError
from dateline.server.http.answers import as_plain_json
from dateline.server.http.box_routes import parse_query
from dateline.server.http.clients import Client
from dateline.server.http.feed_routes import QUERIES, ListName, check_place, sections_of
from dateline.server.http.schemas import BoxQuery
from dateline.server.http.service import Service
from dateline.server.http.shared import Shared
from dateline.settings.server import Config
from dateline.site import recovery
from dateline.site.config import complaint
from dateline.site.misspellings import unknown_place
from dateline.sources.tables.reader import Layout, read_table
from dateline.store.site_store import Store

_LAYOUT = Layout(
    names={"reader": "reader reader_id user user_id id", "place": "place town city location"},
    required=[["reader", "place"]],
)
_OPERATOR = Client("", has_key=True, is_proxied=False, headers={})


class Written(NamedTuple):
    """How many lists there are, how many are empty, and a complaint for each place of the table that is not known."""

    lists: int
    empty: int
    complaints: list[str]


def write(
    store: Store, config: Config, name: ListName, text: str, readers: Path, out: Path, progress: Progress
) -> Written:
    """A line for each row of `readers`. A failure leaves `out` as it was."""
    try:
        common = parse_query(text.removeprefix("?").encode(), QUERIES[name])
    except ValidationError as error:
        raise InputError(f"--query is wrong: {complaint(error)}") from None
    (table := read_table(readers, _LAYOUT)).refuse_rounded("reader")
    rows, queries = table.rows.select("reader", "place").to_dicts(), list[BoxQuery]()
    for number, row in enumerate(rows):
        try:
            own = BoxQuery.model_validate(given := {role: value for role, value in row.items() if value})
        except ValidationError as error:
            raise InputError(f"{table.where(number)}: {complaint(error)}") from None
        queries.append(common.model_copy(update={role: getattr(own, role) for role in given}))

    progress("Loading the site", 0, None)
    service, empty = Service(store, config, Shared(1)), 0
    if service.site.is_partial:
        service.follower.site = recovery.open_site(store, config)
    recovery.catch_up(store, service.site)
    check_place(service.site, name, common)
    places = Counter(row["place"] for row in rows if row["place"])
    complaints = list(filter(None, (unknown_place(service.site, place) for place, _ in places.most_common())))
    with TemporaryDirectory(dir=out.parent) as folder:
        with (draft := Path(folder, out.name)).open("wb") as file:
            for number, (row, query) in enumerate(zip(rows, queries, strict=True)):
                progress("Writing lists", number, len(rows))
                sections = [
                    {"heading": section["heading"], "items": section["items"]}
                    for section in sections_of(service, _OPERATOR, name, query)
                    if section["items"]
                ]
                empty += not sections
                file.write(as_plain_json(row | {"sections": sections}) + b"\n")
        draft.replace(out)
    return Written(len(rows), empty, complaints)
