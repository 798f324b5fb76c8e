"""`dateline demo`: the whole product on a generated newspaper."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from dateline.cli.terminal import console, progress_bars
from dateline.records import Recommendation

_TOWNS = ("Leeds", "Otley")


def demo(
    write: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also save the generated log and articles in this folder.")
    ] = None,
    days: Annotated[int, Option(min=1, max=60, help="Days of news to generate.")] = 3,
    sessions: Annotated[int, Option(min=100, max=50_000, help="Sessions to generate for each day.")] = 800,
    seed: Annotated[int, Option(min=0, help="Another seed gives another newspaper.")] = 0,
) -> None:
    """Replay a generated regional newspaper, and show Read next, Near you and their scores."""
    from dateline.cli.scores import print_report
    from dateline.demo import export
    from dateline.demo.newspaper import generate
    from dateline.engine import Engine
    from dateline.evaluation.report import evaluate
    from dateline.sources.clicks import read_clicks

    out = console()
    paper, engine = generate(days=days, sessions_per_day=sessions, seed=seed), Engine()
    with TemporaryDirectory() as scratch:
        clicks, articles = export.write(paper, write or Path(scratch))
        log = read_clicks(clicks)
    out.print(
        f"A generated newspaper: {len(paper.articles):,} stories and {len(log):,} reads. The West Yorkshire towns are "
        "real; the stories and readers are made up, so the scores say nothing about a real site.\n"
    )
    with progress_bars() as progress:
        report = evaluate(log, engine=engine, articles=paper.articles, seed=seed, progress=progress)

    now, titles = paper.reads[-1].time, {article.id: article.title for article in paper.articles}
    for town in _TOWNS:
        read = max(paper.reads, key=lambda read: (read.place == paper.town_of[read.article] == town, read.time))
        heading = f'Read next, for a reader in {town} who is on "{titles[read.article]}"'
        _print_list(heading, engine.recommend(history=[read.article], place=town, context=read.context, now=now))
    for town in _TOWNS:
        _print_list(f"Near you, in {town}", engine.near(town, now=now))
    print_report(report)
    if write:
        log_path, articles_path = shlex.quote(str(clicks)), shlex.quote(str(articles))
        out.print("\nTry the saved files:")
        out.print(f"  dateline evaluate {log_path} --articles {articles_path}", soft_wrap=True)
        out.print(f"  dateline evaluate-near {articles_path} --reads {log_path}", soft_wrap=True)


def _print_list(heading: str, items: Sequence[Recommendation]) -> None:
    out = console()
    out.print(heading, style="bold")
    for rank, item in enumerate(items, 1):
        out.print(f"  {rank}. {item.article.title}")
        out.print(f"     {item.reason}", style="dim")
    out.print()
