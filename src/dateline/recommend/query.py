"""What a model is asked, as Python holds it and as kernels take it."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from hashlib import blake2b
from math import inf
from typing import NamedTuple, Self

import numpy as np

from dateline.core.arrays import Doubles, Floats, Longs, Rows, int64, kernel
from dateline.core.slots import NONE
from dateline.recommend.signals.readers import Past

REACH = 8
"""How many of a visit's latest articles most signals look at."""
_NOW, _TIME, _SINCE, _SITE, _READS, _ANCHORS, _SEEN, _EXCLUDED, _PLACE, _CONTEXT, _LABELS, _FIRST_LABEL = range(12)

Proposal = tuple[Rows, Floats]
"""Articles, and for each a vote: a rough chance that it is read next. They may repeat, and need not be eligible."""


Asked = tuple[Doubles, Floats, Floats, Doubles]
"""A query for kernels: its `fields`, what is related to it, the worths of the places around it, and its scope.

The scope says by catalogue row until when the rules and the filter let an article be shown, or else is `WHOLE`.
"""
WHOLE: Doubles = np.zeros(0)


class Query(NamedTuple):
    """A `ListRequest` as the models take it, until anything is published.

    Articles are catalogue rows, oldest first; times are Unix seconds.
    """

    history: Sequence[int]
    past: Past
    place: str | None
    labels: tuple[tuple[str, str], ...]
    """The context's names and labels, sorted."""
    now: float
    """Decides what is eligible."""
    time: float
    """Where counts decay to and ages are measured from: the site's latest read or publication."""
    asked: Asked
    k: int = 0
    among: Rows | None = None
    serendipity: float = 0.0
    seen: Collection[int] = ()
    """What the visit has had in view in this box."""

    def at(self, time: float) -> Self:
        """With another `time`."""
        if time == self.time:
            return self
        packed = self.asked[0].copy()
        packed[_TIME] = time
        return self._replace(time=time, asked=(packed, *self.asked[1:]))


class Situation(NamedTuple):
    """A `Query` inside a kernel. A place or a label is its `code_of`, and is `NONE` where there is none."""

    history: Rows
    anchors: Rows
    fades: Doubles
    place: int
    context: int
    """All of the context's labels together."""
    labels: Longs
    """The place, and each label of the context."""
    now: float
    time: float
    since: float
    site: int
    """The number of the site that the reader is on, whose copy of a story is the one to show."""
    seen: Rows
    excluded: Rows
    """What the page shows already. Only the rules look at it."""
    end: int
    """How many `fields` it has."""


class Candidates(NamedTuple):
    """The articles to score."""

    rows: Rows
    position: Rows
    """For each row of the catalogue, its position in `rows`, or -1."""
    shares: Floats
    """Each candidate's share of the site's reads, by `Trends` column: what to expect if the reader made no odds."""


def code_of(value: object) -> int:
    """A number of 48 bits that is the same in every process."""
    return int.from_bytes(blake2b(ascii(value).encode(), digest_size=6).digest())


@lru_cache(maxsize=16_384)
def _codes(place: str | None, labels: tuple[tuple[str, str], ...]) -> tuple[float, ...]:
    each = [code_of(label) for label in (place, *labels) if label]
    return tuple(map(float, (each[0] if place else NONE, code_of(labels) if labels else NONE, len(each), *each)))


def fields(
    history: Sequence[int],
    past: Past,
    place: str | None,
    labels: tuple[tuple[str, str], ...],
    now: float,
    time: float,
    since: float = -inf,
    site: int = NONE,
    seen: Collection[int] = (),
    excluded: Sequence[int] = (),
) -> list[float]:
    """For one array, since each array that is passed to a kernel costs as much as a small kernel does."""
    anchors, fades, _ = past
    flat = [now, time, since, site, len(history), len(anchors), len(seen), len(excluded), *_codes(place, labels)]
    flat += history
    if anchors or seen or excluded:
        flat += *anchors, *seen, *excluded, *fades
    return flat


def pack(flat: list[float]) -> Doubles:
    """Some `fields`, as an array."""
    return np.fromiter(flat, float, len(flat))


@kernel
def unpack(packed: Doubles) -> Situation:
    """From the `fields` that an array begins with."""
    reads = int(packed[_READS])
    anchors = reads + int(packed[_ANCHORS])
    seen = anchors + int(packed[_SEEN])
    labels, rows = np.empty(int(packed[_LABELS]), np.int64), np.empty(seen + int(packed[_EXCLUDED]), np.int32)
    for n in range(len(labels)):
        labels[n] = packed[_FIRST_LABEL + n]
    for n in range(len(rows)):
        rows[n] = packed[_FIRST_LABEL + len(labels) + n]
    start = _FIRST_LABEL + len(labels) + len(rows)
    end = start + anchors - reads
    return Situation(
        rows[:reads],
        rows[reads:anchors],
        packed[start:end],
        int(packed[_PLACE]),
        int(packed[_CONTEXT]),
        labels,
        packed[_NOW],
        packed[_TIME],
        packed[_SINCE],
        int(packed[_SITE]),
        rows[anchors:seen],
        rows[seen:],
        end,
    )


@kernel
def last_read(situation: Situation) -> int:
    """The reader's last article on this visit, or `NONE`."""
    return int64(situation.history[-1]) if len(situation.history) else NONE


@kernel
def equally(rows: Rows, vote: float) -> Proposal:
    """The same vote for each of `rows`."""
    return rows, np.full(len(rows), vote, np.float32)
