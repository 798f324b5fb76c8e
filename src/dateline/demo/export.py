"""The generated newspaper as the files that a site would have."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import polars as pl

from dateline.demo.newspaper import Newspaper
from dateline.errors import InputError


def write(paper: Newspaper, folder: Path) -> tuple[Path, Path]:
    """Write clicks.csv and articles.jsonl, and return their paths. A file that is already there is never replaced."""
    clicks, articles = folder / "clicks.csv", folder / "articles.jsonl"
    for path in (clicks, articles):
        if path.exists():
            raise InputError(f"{path} already exists; remove it, or give another folder")
    folder.mkdir(parents=True, exist_ok=True)
    section = {article.id: article.section for article in paper.articles}
    rows = [
        {"time": read.time, "session": read.session, "reader": read.reader, "article": read.article}
        | {"section": section[read.article], "place": read.place, **read.context}
        for read in paper.reads
    ]
    pl.DataFrame(rows, infer_schema_length=None).write_csv(clicks)
    lines = (json.dumps(asdict(article), default=datetime.isoformat) + "\n" for article in paper.articles)
    articles.write_text("".join(lines), encoding="utf-8")
    return clicks, articles
