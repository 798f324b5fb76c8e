"""`dateline evaluate`: replay a click log, and compare the models with most read."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from dateline.cli import options
from dateline.cli.site import site_settings
from dateline.cli.terminal import console, progress_bars
from dateline.core.workers import cluster
from dateline.errors import InputError
from dateline.settings import Settings

_REPLAY, _WINDOWS = "The live and hourly protocols", "The windows protocol"


def evaluate(
    logs: Annotated[list[Path], Argument(metavar="LOG...", help=options.LOG_FILES)],
    protocol: Annotated[
        Literal["live", "hourly", "windows"],
        Option(help="live learns from each read; hourly is frozen on the hour; windows is Díez et al.'s experiment."),
    ] = "live",
    start: Annotated[
        str | None, Option(metavar="TIME", help="Score from this date or time on; earlier reads only teach.")
    ] = None,
    seed: Annotated[
        int | None, Option(min=0, max=2**32 - 1, help="Seeds the sample and the models; the settings' seed, or 0.")
    ] = None,
    settings_path: Annotated[
        Path | None,
        Option("--settings", metavar="PATH", help="A site's TOML file or data folder. Shows what its rules cost."),
    ] = None,
    address: options.Cluster = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False,
    page: Annotated[
        Path | None, Option("--report", metavar="FILE.html", help="Also write one page to send to an editor.")
    ] = None,
    column: options.Columns = None,
    context: options.Context = None,
    event: options.Event = None,
    zone: options.Zone = "UTC",
    date_order: options.DateOrder = None,
    articles: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help=f"The articles' text. {options.ARTICLE_FILES}", rich_help_panel=_REPLAY),
    ] = None,
    article_column: options.ArticleColumns = None,
    language: Annotated[
        str | None, Option(help="Of the articles; English by default.", rich_help_panel=_REPLAY)
    ] = None,
    sample: Annotated[
        float | None,
        Option(help="The share of the questions to ask; about 20,000 by default.", rich_help_panel=_REPLAY),
    ] = None,
    k: Annotated[
        int | None, Option("--k", help="The length of a list; 20 by default.", rich_help_panel=_REPLAY)
    ] = None,
    readers: Annotated[
        bool, Option("--readers", help="Tell the engine who is reading.", rich_help_panel=_REPLAY)
    ] = False,
    models: Annotated[
        str | None, Option(metavar="NAME,...", help="Also score 1-gram, 2-gram or whole-t.", rich_help_panel=_REPLAY)
    ] = None,
    dial: Annotated[
        bool, Option("--dial", help="Also score serendipity, beside MMR and random swaps.", rich_help_panel=_REPLAY)
    ] = False,
    one_replay: Annotated[
        bool, Option("--one-replay", help="Leave out the replay without consent.", rich_help_panel=_REPLAY)
    ] = False,
    windows: Annotated[
        int | None, Option(min=1, help="Run only this many windows, evenly spread.", rich_help_panel=_WINDOWS)
    ] = None,
    grid_search: Annotated[
        bool, Option("--grid-search", help="Choose the settings by the paper's search.", rich_help_panel=_WINDOWS)
    ] = False,
    threads: Annotated[
        int | None,
        Option(min=1, max=1024, help="Threads to train with; only 1 repeats exactly.", rich_help_panel=_WINDOWS),
    ] = None,
) -> None:
    """Replay a click log, and compare Read next with most read."""
    from dateline.cli import scores
    from dateline.engine import Engine
    from dateline.evaluation import report, scoring
    from dateline.evaluation.windows import WindowsReport, evaluate_windows
    from dateline.sources.articles import read_articles
    from dateline.sources.clicks import read_clicks
    from dateline.sources.identity import Directory

    if protocol == "windows":
        _refuse_unused(
            protocol, articles=articles, sample=sample, k=k, readers=readers, models=models, report=page, dial=dial
        )
        _refuse_unused(protocol, one_replay=one_replay)
    else:
        _refuse_unused(protocol, windows=windows, grid_search=grid_search)
    if page:
        _check_page(page)
    first = None if start is None else _time(start, zone)
    settings = site_settings(settings_path).engine if settings_path else Settings()
    seed = settings.seed if seed is None else seed
    warp = replace(settings.warp, threads=threads or settings.warp.threads)
    settings = replace(settings, language=language or settings.language, seed=seed, warp=warp)
    engine = Engine(settings=settings) if page else None

    with progress_bars() as progress, cluster(address) as workers:
        names = options.named_columns(article_column)
        stories = read_articles(articles, columns=names, zone=zone, date_order=date_order) if articles else []
        log = read_clicks(
            logs,
            columns=options.named_columns(column),
            context=context or (),
            event=event,
            zone=zone,
            date_order=date_order,
            known=Directory.of(stories),
            workers=workers,
            progress=progress,
        )
        for reason, count in log.left_out.items():
            console(stderr=True).print(f"Left out {count:,} {'row' if count == 1 else 'rows'}: {reason}")
        if protocol == "windows":
            result: report.Report | WindowsReport = evaluate_windows(
                log.frame,
                start=first,
                windows=windows,
                settings=settings,
                search=grid_search,
                progress=progress,
                workers=workers,
            )
        else:
            result = scoring.evaluate(
                log,
                protocol,
                settings=None if engine else settings,
                engine=engine,
                articles=stories,
                models=models.replace(",", " ").split() if models else (),
                start=first,
                sample=sample,
                k=20 if k is None else k,
                readers=readers,
                dial=dial or bool(page),
                no_consent=not one_replay,
                parallel=True,
                seed=seed,
                progress=progress,
            )
    if as_json:
        print(json.dumps(result.as_json() | {"left_out": log.left_out}, indent=2))
    else:
        scores.print_report(result)
    if page and engine and isinstance(result, report.Report):
        from dateline.evaluation.report_page import report_page

        page.write_text(report_page(result, engine, zone), encoding="utf-8")
        console(stderr=True).print(f"Wrote {page}")


def _refuse_unused(protocol: str, **flags: object) -> None:
    for name, value in flags.items():
        if value is not None and value is not False:
            raise InputError(f"the {protocol} protocol has no use for --{name.replace('_', '-')}; leave it out")


def _check_page(path: Path) -> None:
    """Before the replay, which is slow. The suffix keeps `--report clicks.csv` from overwriting a log."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"--report is {path}; give the name of a page to write, such as report.html")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent} for the report; create it first")


def _time(text: str, zone: str) -> datetime:
    from dateline.sources.tables.times import check_zone

    local = check_zone(zone)
    try:
        time = datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=local)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f"--start is {text!r:.60}; write it like 2024-01-31 or 2024-01-31T17:00") from None
