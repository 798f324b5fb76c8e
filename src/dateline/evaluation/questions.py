"""The questions that the `live` and `hourly` protocols put to a model."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from dateline.core.arrays import Rows
from dateline.errors import InputError
from dateline.recommend.request import ListRequest
from dateline.records import Read
from dateline.sources.clicks.log import as_reads
from dateline.sources.clicks.visits import IDLE

Protocol = Literal["live", "hourly"]

WARM_UP = 0.25
"""The share of the reads that only teach, when no start is given."""
QUESTIONS = 20_000
"""About how many are asked, when no sample is given."""
BUSY_HOUR = 100
"""An hour with fewer questions than this is too noisy to count as much as the others."""
LONGEST_SESSION = 500
"""A crawler's session never ends, so a question looks no further than this either way."""


class Question(NamedTuple):
    """What will this reader read next?"""

    known: int
    """How many of the log's reads the engine has seen."""
    now: datetime
    viewing: Read
    history: list[str]
    """Oldest first, ending with the article being viewed."""
    future: list[str]
    """The rest of the session. The first is the one to find."""

    def arguments(self, readers: bool) -> dict[str, Any]:
        """What `recommend` is told. Without `readers` it is not told who is reading."""
        read = self.viewing
        situation = {"place": read.place, "reader": read.reader if readers else None, "context": read.context}
        return {"history": list(self.history), "now": self.now, **situation}

    def request(self, k: int, readers: bool) -> ListRequest:
        """The same, as the engine takes it."""
        return ListRequest.of("next", k=k, **self.arguments(readers))


@dataclass(frozen=True, slots=True)
class Questions:
    """A sample of a log's questions, in the order asked. Each is built only when its turn comes."""

    reads: pl.DataFrame
    asked: pl.DataFrame
    """A row a question: `known`, `now`, the rows being viewed (`last`) and to find (`target`), its `session`, and its
    `weight` in a mean. `came_from` is the whole history of a target that begins a session."""
    start: datetime
    sample: float
    previous: Rows
    next: Rows

    def __len__(self) -> int:
        return len(self.asked)

    def __iter__(self) -> Iterator[Question]:
        for part in self.asked.iter_slices(1_000):
            rows = part.select("known", "now", "came_from").rows()
            pasts, futures = self._followed(self.previous, part["last"]), self._followed(self.next, part["target"])
            for row, read, past, future in zip(rows, as_reads(self.viewing(part)), pasts, futures, strict=True):
                known, now, came_from = row
                yield Question(known, now, read, [came_from] if came_from else past[::-1], future)

    def _followed(self, links: Rows, starts: pl.Series) -> list[list[str]]:
        """For each start, the articles of the rows that its links lead through."""
        rows, ends, link = list[int](), [0], links.data
        for row in starts.to_list():
            while row >= 0 and len(rows) - ends[-1] < LONGEST_SESSION:
                rows.append(row)
                row = link[row]
            ends.append(len(rows))
        articles = self.reads["article"].gather(rows).to_list()
        return [articles[start:end] for start, end in pairwise(ends)]

    def viewing(self, asked: pl.DataFrame) -> pl.DataFrame:
        """The read that each of some rows of `asked` is put at."""
        reads = self.reads[asked["last"]]
        return reads.with_columns(article=asked["came_from"].fill_null(reads["article"]))


def choose_questions(
    reads: pl.DataFrame,
    protocol: Protocol = "live",
    *,
    start: datetime | None = None,
    sample: float | None = None,
    seed: int = 0,
) -> Questions:
    """`live` asks right after a read for the session's next one. `hourly` freezes the engine on the hour, and asks
    for the last read of each session begun in that hour."""
    if sample is not None and not 0 < sample <= 1:
        raise InputError(f"the sample is {sample}; give the share of the questions to ask, above 0 and at most 1")
    row, time = pl.col("row"), pl.col("time")
    rows = reads.select("time", "session").with_row_index("row").cast({"row": pl.Int32})
    rows = rows.with_columns(
        previous=row.shift(1, fill_value=-1).over("session"),
        next=row.shift(-1, fill_value=-1).over("session"),
        session=row.first().over("session"),
    )
    asked = rows.filter(pl.col("next") >= 0).select(
        "session", known=row + 1, now=time, last=row, target="next", came_from=pl.lit(None, pl.String)
    )
    if "previous" in reads:
        asked = _with_arrivals(asked, reads, rows["session"])
    if protocol == "hourly":
        ends = asked.sort("target").filter(pl.col("session").is_last_distinct())
        hours = rows["time"].gather(ends["session"]).dt.truncate("1h")
        asked = ends.with_columns(known=rows["time"].search_sorted(hours, "left"), now=hours)
        asked = asked.sort("known", maintain_order=True)
    if asked.is_empty():
        raise InputError(
            "no session in the log has two reads, and no read names the previous one, so there is nothing to predict; "
            "check its session column"
        )

    if start is None:
        warm = rows["time"].slice(int(WARM_UP * len(rows)), 1)
        start = (warm if protocol == "live" else warm.dt.truncate("1h")).item()
    start = start.astimezone(UTC)
    asked = asked.filter(pl.col("now") >= start, pl.col("known") > 0)
    if asked.is_empty():
        span = f"the log runs from {rows['time'][0]:%Y-%m-%d %H:%M} to {rows['time'][-1]:%Y-%m-%d %H:%M} UTC"
        remedy = "give an earlier start or a longer log"
        raise InputError(f"the {protocol} protocol has no question after {start:%Y-%m-%d %H:%M}; {span}; {remedy}")

    weight = pl.lit(1.0)
    if protocol == "hourly" and len(busy := asked.filter(pl.len().over("now") >= BUSY_HOUR)):
        asked, weight = busy, 1 / pl.len().over("now")
    sample = sample or min(1.0, QUESTIONS / len(asked))
    asked = asked.filter(pl.Series(np.random.default_rng(seed).random(len(asked)) < sample)).with_columns(weight=weight)
    if asked.is_empty():
        raise InputError(f"a sample of {sample} leaves no question to ask; give a larger sample")
    return Questions(reads, asked, start, sample, rows["previous"].to_numpy(), rows["next"].to_numpy())


def _with_arrivals(asked: pl.DataFrame, reads: pl.DataFrame, sessions: pl.Series) -> pl.DataFrame:
    """Add a question for each read that begins a session and names the story before it, as one without consent does.

    It is put at the latest read of that story from the same place and device, or with none, just before its answer.
    Reads that are so linked count as one session, since the questions of one visit are alike.
    """
    row, last, alike = pl.col("row"), pl.col("last"), [name for name in ("place", "device") if name in reads]
    rows = reads.select("time", "article", "previous", pl.col(alike).cast(pl.String).fill_null(""))
    rows = rows.with_row_index("row").cast({"row": pl.Int32})
    arrivals = rows.filter(row == sessions, pl.col("previous") != pl.col("article")).join_asof(
        rows.select("row", "article", *alike, last=row, now="time"),
        on="row",
        by_left=["previous", *alike],
        by_right=["article", *alike],
        check_sortedness=False,
    )
    is_linked = pl.col("time") - pl.col("now") <= IDLE
    arrivals = arrivals.select(
        session=row,
        known=pl.when(is_linked).then(last + 1).otherwise(row),
        now=pl.when(is_linked).then("now").otherwise("time"),
        last=pl.when(is_linked).then(last).otherwise(row),
        target=row,
        came_from="previous",
    )
    first = sessions.clone().scatter(arrivals["target"], arrivals["last"])
    while not first.equals(earlier := first.gather(first)):
        first = earlier
    asked = pl.concat([asked, arrivals]).sort("known", "now", "target")
    return asked.with_columns(session=first.gather(asked["session"]))
