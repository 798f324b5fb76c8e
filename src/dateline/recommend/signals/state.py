"""All of the signals' arrays behind one reference, and the kernels that pass a read or a query to every signal."""

from itertools import accumulate
from typing import NamedTuple, cast

import numpy as np
from numba.experimental import structref

from dateline.core.arrays import Doubles, Flags, Floats, Rows, inlined, int64, kernel
from dateline.core.logarithms import take_logs
from dateline.core.references import Reference, ReferenceType, borrowed, keep_alive
from dateline.places.links import Links
from dateline.recommend.candidates import Limits, most_voted, sift
from dateline.recommend.query import Asked, Candidates, Situation, equally, last_read, unpack
from dateline.recommend.signals import (
    audiences,
    embedding,
    freshness,
    paths,
    relatedness,
    sections,
    session_index,
    setting,
    transitions,
    trends,
    visit,
)
from dateline.recommend.signals.count_table import CountTable
from dateline.text.keyword_index import KeywordIndex

SIGNALS = trends, transitions, paths, audiences, sections, freshness, relatedness, visit, embedding, setting
"""The features of the first six are ratios, of which the ranker takes the logs."""
PRIOR: dict[str, float] = {name: weight for signal in SIGNALS for name, weight in signal.PRIOR.items()}
"""Each feature's weight before any learning. A name begins with its group, which editors see, and a colon."""
_TRANSITIONS, _PATHS, _AUDIENCES, _SECTIONS, _FRESHNESS, _RELATEDNESS, _VISIT, _EMBEDDING, _SETTING, _FEATURES = (
    accumulate(len(signal.PRIOR) for signal in SIGNALS)
)
DECAYING, LASTING, MAP, VISITS, PAGE_BEFORE = 1, 2, 4, 8, 16
"""What `learn` may teach: the counts that decay with time, those by section, the embedding, the index of sessions.

With `PAGE_BEFORE`, the index also takes the page that the reader came from, as the start of their session.
"""
_LEAST_VOTES, _VOTE_OF_A_CLICK = 0.015, 0.005
"""A count table proposes no article whose vote is less than the first of these, divided among the candidates."""
_ROW, _TIME, _WEIGHT, _PARTS, _BEFORE, _FIELDS = range(6)


class State(NamedTuple):
    """Kernels take it as `reference` gives it."""

    trends: trends.Trends
    transitions: CountTable
    paths: CountTable
    audiences: CountTable
    sections: sections.Sections
    embedding: embedding.Embedding
    session_index: session_index.SessionIndex
    births: freshness.Births
    section_of: Rows
    """By catalogue row, a code for the article's section; 0 for none."""
    text: KeywordIndex
    links: Links
    published: Doubles
    withdrawn: Flags
    position: Rows
    """-1 for each catalogue row, between calls."""


structref.define_proxy(Reference, ReferenceType, State._fields)


@kernel
def _referred(state: State) -> Reference:
    return Reference(*borrowed(state))


def reference(state: State) -> State:
    """The same arrays, for kernels only. None of them may return a view of one."""
    made = _referred(state)
    made.arrays = state
    return cast(State, made)


@kernel
def learn(state: State, reads: Doubles) -> None:
    """Learn reads. Each is its article, time, weight and parts, the number of the read before it, and its `fields`."""
    reads = borrowed(reads)
    while len(reads):
        unpacked = unpack(reads[_FIELDS:])
        situation, time, weight = borrowed(unpacked), reads[_TIME], reads[_WEIGHT]
        row, parts, before = int64(reads[_ROW]), int64(reads[_PARTS]), int64(reads[_BEFORE])
        if parts & DECAYING:
            trends.learn(state.trends, row, time, weight, len(situation.history) > 0)
            transitions.learn(state.transitions, situation, row, time, weight)
            paths.learn(state.paths, situation, row, time, weight)
            audiences.learn(state.audiences, state.section_of, situation, row, time, weight)
        if parts & LASTING:
            sections.learn(state.sections, state.section_of, situation, row, weight)
        if parts & MAP:
            embedding.learn(state.embedding, situation, row, time, weight)
        if parts & PAGE_BEFORE:
            before = session_index.add(state.session_index, before, last_read(situation), time)
        if parts & VISITS:
            session_index.add(state.session_index, before, row, time)
        reads = reads[_FIELDS + situation.end :]
        keep_alive(unpacked)


@inlined
def limits(state: State, asked: Asked, situation: Situation, until: float) -> Limits:
    """For a query, which never gets what is in its history."""
    since, now, history = situation.since, situation.now, situation.history
    return Limits(state.published, state.withdrawn, asked[3], since, now, until, history, state.position)


@kernel
def eligible(state: State, asked: Asked, proposed: Rows, until: float) -> Rows:
    """Those of `proposed` that are, in that order."""
    return sift(limits(state, asked, unpack(asked[0]), until), proposed, len(proposed))


@inlined
def candidates(state: State, asked: Asked, situation: Situation, clicked: Rows, count: int) -> Rows:
    """The eligible articles that the signals and the box's latest clicks give the most votes."""
    (_, related, worths, _), least = asked, _LEAST_VOTES / count
    born = freshness.born_by(state.births, situation.now)
    proposals = (
        trends.propose(state.trends),
        transitions.propose(state.transitions, situation, least),
        paths.propose(state.paths, situation, least),
        audiences.propose(state.audiences, state.section_of, situation, least),
        freshness.propose(born),
        relatedness.propose(related),
        visit.propose(state.section_of, situation, born),
        setting.propose(state.links, worths, born),
        equally(clicked, _VOTE_OF_A_CLICK),
    )
    rows = most_voted(limits(state, asked, situation, situation.now), borrowed(proposals), count)
    keep_alive(proposals)
    return rows


@inlined
def measure(state: State, asked: Asked, situation: Situation, rows: Rows) -> Floats:
    """`PRIOR`'s features by articles. Lists, training and `explain` all get theirs here."""
    (_, related, worths, _), position = asked, state.position
    features, shares = np.zeros((_FEATURES, len(rows)), np.float32), trends.shares(state.trends, rows, situation.time)
    for n in range(len(rows)):
        position[np.uint32(rows[n])] = n
    out, pool = borrowed((features, Candidates(rows, position, shares)))
    trends.measure(state.trends, situation, pool, out[:_TRANSITIONS])
    transitions.measure(state.transitions, situation, pool, out[_TRANSITIONS:_PATHS])
    paths.measure(state.paths, situation, pool, out[_PATHS:_AUDIENCES])
    audiences.measure(state.audiences, state.section_of, situation, pool, out[_AUDIENCES:_SECTIONS])
    sections.measure(state.sections, state.section_of, situation, rows, out[_SECTIONS:_FRESHNESS])
    freshness.measure(state.births.born, situation, rows, out[_FRESHNESS:_RELATEDNESS])
    take_logs(out[:_RELATEDNESS])
    relatedness.measure(state.text, related, situation, pool, out[_RELATEDNESS:_VISIT])
    visit.measure(state.section_of, situation, rows, out[_VISIT:_EMBEDDING])
    point = embedding.reader_vector(state.embedding, situation, situation.labels)
    embedding.measure(state.embedding, point, rows, out[_EMBEDDING])
    setting.measure(state.links, worths, rows, out[_SETTING:])
    for row in rows:
        position[np.uint32(row)] = -1
    keep_alive(shares)
    return features
