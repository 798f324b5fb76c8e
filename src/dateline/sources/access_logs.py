"""Apache's and nginx's access logs, in the combined and the common format."""

import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from dateline.sources.bots import is_crawler

LEFT_OUT = "#left out"
"""The column that says why a row is no read."""
CLIENT = "#client"
"""The column that tells visitors apart. It is made from their addresses, so it must never be stored."""
BROWSER = "#browser"

_QUOTED = r'(?:[^"\\]|\\.)*'
_LINE = (
    r"^\s*(?P<client>\S.*?) \S+ \S+ \[(?P<time>\d\d?/[A-Za-z]{3}/\d{4}:\d\d:\d\d:\d\d [+-]\d{4})\] "
    rf'"(?P<request>{_QUOTED})" (?P<status>\d{{3}}) \S+'
    rf'(?: "(?P<referrer>{_QUOTED})" "(?P<agent>{_QUOTED})"?)?(?P<rest>.*)'
)
_START = re.compile(r'^\s*[\w.:\[-][^"\t]{0,300} \[\d\d?/[A-Za-z]{3}/\d{4}:[\d:]{8} [+-]\d{4}\] "', re.M)
_LINES_AT_ONCE = 50_000


def is_access_log(top: str) -> bool:
    """Whether a file's first lines are those of an access log."""
    return bool(_START.search(top))


def access_frames(lines: Iterator[str], line_column: str) -> Iterator[pl.DataFrame]:
    """A row for each line that is not blank. Most are no reads, and keep only their reason, to save memory."""
    first = 1
    while batch := list(islice(lines, _LINES_AT_ONCE)):
        text = pl.Series("text", batch).str.strip_chars().to_frame().with_row_index(line_column, first)
        first += len(batch)
        rows = text.filter(pl.col("text") != "").select(line_column, pl.col("text").str.extract_groups(_LINE))
        yield _reads(rows.unnest("text"), line_column)


def _reads(rows: pl.DataFrame, line_column: str) -> pl.DataFrame:
    agent, status, rest = pl.col("agent"), pl.col("status"), pl.col("rest")
    time = pl.col("time").str.to_datetime("%d/%b/%Y:%H:%M:%S %z", time_unit="us", strict=False)
    path = pl.col("request").str.extract(r"^GET ((?:https?:/)?/\S*)").str.replace(r"^//+", "/")
    # The servers write a byte outside ASCII as \xC3.
    path = path.str.replace_all(r"\\x([\da-fA-F]{2})", "%$1")
    rows = rows.with_columns(time=time, path=path)
    reason = (
        pl.when(pl.col("time").is_null())
        .then(pl.lit("unreadable line"))
        .when(rest.str.contains(r"(?i)\b(?:prefetch|prerender)\b") | agent.str.contains("Prefetch Proxy"))
        .then(pl.lit("prefetch"))
        .when(crawlers(rows["agent"]) | agent.is_in(["-", ""]))
        .then(pl.lit("crawler"))
        .when(status >= "400")
        .then(pl.lit("error"))
        .when(status.str.starts_with("3") & (status != "304"))
        .then(pl.lit("redirect"))
        .when(pl.col("path").is_null())
        .then(pl.lit("not a page view"))
    )
    device = (
        pl.when(agent.str.contains("iPad|Tablet") | (agent.str.contains("Android") & ~agent.str.contains("Mobi")))
        .then(pl.lit("tablet"))
        .when(agent.str.contains("Mobi|okhttp"))
        .then(pl.lit("phone"))
        .when(agent.is_not_null())
        .then(pl.lit("desktop"))
    )
    # Behind a proxy the reader's address is in X-Forwarded-For, which nginx's own example logs after the agent.
    forwarded = rest.str.extract(r'"((?:\d+\.\d+\.\d+\.\d+|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*))[,"]')
    client = pl.concat_str(forwarded.fill_null(pl.col("client")), agent.fill_null(""), separator=" ")
    kept = {
        "timestamp": pl.col("time").dt.epoch("s").cast(pl.String),
        "pagepath": pl.col("path"),
        "referrer": pl.col("referrer").str.extract(r"^([\w-]+://[^/?#]+)"),
        "device": device,
        CLIENT: client.hash().cast(pl.String),
        BROWSER: agent,
    }
    rows = rows.with_columns(reason.alias(LEFT_OUT))
    is_read = pl.col(LEFT_OUT).is_null()
    rows = rows.select(line_column, LEFT_OUT, *(pl.when(is_read).then(e).alias(name) for name, e in kept.items()))
    return rows.with_columns(pl.col(BROWSER).cast(pl.Categorical))


def crawlers(agents: pl.Series) -> pl.Series:
    """Which of these user agents are crawlers."""
    return agents.is_in([agent for agent in agents.drop_nulls().unique() if is_crawler(agent)]).fill_null(False)
