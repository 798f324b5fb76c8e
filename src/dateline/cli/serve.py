"""`dateline serve` and `dateline doctor`."""

from dataclasses import replace
from typing import Annotated

from typer import Exit, Option

from dateline.cli.site import Data, SettingsFile, open_store
from dateline.cli.terminal import console


def serve(
    data: Data,
    feed: Annotated[
        list[str] | None, Option(metavar="URL", help="A feed or a sitemap to poll; may be repeated.")
    ] = None,
    port: Annotated[int | None, Option(help="0 takes any free port.", show_default="8000")] = None,
    host: Annotated[str | None, Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    workers: Annotated[int | None, Option(help="Processes that answer requests.", show_default="1")] = None,
    settings: SettingsFile = None,
) -> None:
    """Serve the API, the widget and the newsroom."""
    from dateline.server.runtime import launch
    from dateline.site.config import load_config

    config = load_config(data, settings, host=host, port=port, workers=workers)
    urls = list(dict.fromkeys([*config.feeds.urls, *(feed or ())]))
    launch.serve(data, replace(config, feeds=replace(config.feeds, urls=urls)))


def doctor(data: Data, settings: SettingsFile = None) -> None:
    """Say what is wrong with a site. The exit status is 1 if anything is."""
    from dateline.errors import DatelineError
    from dateline.server.runtime.launch import check_settings
    from dateline.site.config import load_config
    from dateline.site.health import Check, examine, examine_checkpoint, examine_stories
    from dateline.site.home import examine_home

    with open_store(data, settings, create=False) as store:
        config = load_config(data, settings)
        checks = [*examine(store, config), *examine_checkpoint(store), examine_home(store, config)]
        checks += examine_stories(store, config)
    try:
        check_settings(config)
    except DatelineError as error:
        checks.insert(0, Check("Settings", False, f"A server cannot start with them: {error}."))
    for subject, is_well, message in checks:
        console().print(f"{'ok' if is_well else 'WRONG':6}{subject:9}{message}", soft_wrap=True)
    raise Exit(0 if all(check.is_well for check in checks) else 1)
