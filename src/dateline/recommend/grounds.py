"""The kinds of reason that the counts bear out, and the kernel that finds which is true of each article."""

import numpy as np

from dateline.core.arrays import Floats, Rows, inlined, int64
from dateline.places.links import best_links
from dateline.recommend.query import Asked, Situation
from dateline.recommend.signals import audiences, embedding, relatedness, transitions, trends
from dateline.recommend.signals.audiences import FEWEST_READS
from dateline.recommend.signals.state import State

GROUNDS = ("next", "followed", "related", "local", "trending", "popular", "read", "section", "taste", "pinned", "new")
NEXT, FOLLOWED, RELATED, LOCAL, TRENDING, POPULAR, READ, SECTION, TASTE, PINNED, NEW = range(len(GROUNDS))
NO_GROUND = len(GROUNDS)
_ONWARD, _LATELY, _THESE_DAYS, _THIS_WEEK = map(
    trends.COLUMNS.index, ("onward 2 d", "reads 40 min", "reads 2 d", "reads 7 d")
)
_WIDE_SHARE, _FOLLOWED_LIFT, _TO_TASTE, _SECTIONS_REACH = 0.01, 2, 0.5, 10


def in_order(*grounds: str) -> Rows:
    """The kinds of reason that fit a model, best first."""
    return np.array([GROUNDS.index(ground) for ground in grounds], np.int32)


@inlined
def grounds_for(state: State, asked: Asked, situation: Situation, rows: Rows, grounds: Rows) -> Rows:
    """For each article, the first of `grounds` that holds, and its link to the reader's place or -1."""
    related, links = asked[1], best_links(state.links, asked[2], rows)[1]
    found, missing = np.empty((len(rows), 2), np.int32), len(rows)
    for n in range(len(rows)):
        found[n, 0], found[n, 1] = NO_GROUND, links[n]
    for ground in grounds:
        if missing:
            margins = _margins(state, situation, related, rows, int64(ground))
            for n in range(len(rows)):
                if found[n, 0] == NO_GROUND and (margins[n] >= 0 or (ground == LOCAL and links[n] >= 0)):
                    found[n, 0], missing = ground, missing - 1
    return found


@inlined
def _margins(state: State, situation: Situation, related: Floats, rows: Rows, ground: int) -> Floats:
    """0 or more where a ground holds."""
    history, anchors, margins = situation.history, situation.anchors, np.full(len(rows), -1, np.float32)
    if ground in (NEXT, FOLLOWED):
        counts = transitions.followers(state.transitions, situation, int64(transitions.NEXT_2_DAYS), rows)
        usual = trends.column_of(state.trends, int64(_ONWARD), rows, situation.time)
        scale = _FOLLOWED_LIFT * (ground == FOLLOWED) * counts[-1] / (usual[-1] + 1e-6)
        for n in range(len(rows)):
            margins[n] = counts[n] - max(FEWEST_READS, scale * usual[n])
    elif ground == RELATED and len(history):
        for n in range(len(rows)):
            margins[n] += relatedness.is_surely_related(related, int64(rows[n]))
    elif ground == LOCAL:
        for n, is_marked in enumerate(audiences.local_reads(state.audiences, state.trends, situation, rows).marked):
            margins[n] += is_marked
    elif ground in (TRENDING, POPULAR, READ):
        column = _LATELY if ground == TRENDING else _THESE_DAYS if ground == POPULAR else _THIS_WEEK
        counts = trends.column_of(state.trends, column, rows, situation.now if ground == TRENDING else situation.time)
        for n in range(len(rows)):
            margins[n] = counts[n] - max(FEWEST_READS, _WIDE_SHARE * counts[-1] * (ground != READ))
    elif ground == SECTION:
        section_of = state.section_of
        for known in (anchors, history[-_SECTIONS_REACH:]):
            for row in known:
                for n in range(len(rows)):
                    margins[n] += section_of[rows[n]] == (section_of[row] or -1)
    elif ground == TASTE and len(history) + len(anchors):
        margins.fill(-_TO_TASTE)
        point = embedding.reader_vector(state.embedding, situation, situation.labels[:0])
        embedding.measure(state.embedding, point, rows, margins)
    return margins
