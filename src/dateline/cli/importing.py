"""`dateline import`: articles, feeds and logs into a site's store."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from dateline.cli.evaluate import named_columns
from dateline.cli.site import Cluster, Data, SettingsFile, open_store
from dateline.cli.terminal import console, progress_bars
from dateline.workers import cluster

_FILES = "Reading the files"


def import_files(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Articles, feeds, sitemaps or logs, or folders of them.")
    ],
    data: Data,
    settings_file: SettingsFile = None,
    address: Cluster = None,
    as_json: Annotated[bool, Option("--json", help="Print the counts as JSON.")] = False,
    kind: Annotated[
        Literal["articles", "feed", "log"] | None,
        Option(help="What the files hold, if their content misleads.", rich_help_panel=_FILES),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="ROLE=NAME", help="Name a log's column, such as article=story_ref.", rich_help_panel=_FILES),
    ] = None,
    article_column: Annotated[
        list[str] | None, Option(metavar="ROLE=NAME", help="Name a column of the articles.", rich_help_panel=_FILES)
    ] = None,
    context: Annotated[
        list[str] | None, Option(metavar="NAME", help="Learn from this column too.", rich_help_panel=_FILES)
    ] = None,
    event: Annotated[
        str | None, Option(metavar="NAME", help="The event that is a read, if not a page view.", rich_help_panel=_FILES)
    ] = None,
    zone: Annotated[str, Option(help="The zone of times that state none.", rich_help_panel=_FILES)] = "UTC",
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="How to read 01/02/2024.", rich_help_panel=_FILES)
    ] = None,
) -> None:
    """Add articles, feeds and logs to a site, even while it serves. Importing twice counts once."""
    from dateline.places import Locator
    from dateline.server.config import load_config
    from dateline.store import importing

    options = importing.ImportOptions(
        columns=named_columns(column),
        article_columns=named_columns(article_column),
        context=context or (),
        event=event,
        zone=zone,
        date_order=date_order,
        kind=kind,
    )
    locator = Locator(load_config(data, settings_file).places)
    with open_store(data, settings_file) as store, progress_bars() as progress, cluster(address) as workers:
        options = replace(options, workers=workers)
        result = importing.import_files(store, files, options, locator=locator, progress=progress)
    if as_json:
        print(json.dumps({item.name: getattr(result, item.name) for item in fields(result)}, indent=2))
        return
    out = console()
    if result.articles:
        out.print(f"Articles: {result.articles:,}, of which {result.new_articles:,} new or changed")
    if result.reads:
        out.print(f"Reads: {result.reads:,}, of which {result.new_reads:,} new")
    for reason, count in result.left_out.items():
        out.print(f"Left out {count:,}: {reason}")
