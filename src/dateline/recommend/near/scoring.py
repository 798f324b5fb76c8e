"""The kernels of Near you's default model: which stories are scored, and by what features."""

from typing import NamedTuple

import numpy as np

from dateline.core.arrays import Doubles, Floats, Rows, inlined, int64, kernel
from dateline.core.logarithms import take_logs
from dateline.core.references import borrowed, keep_alive
from dateline.places.links import best_links
from dateline.recommend.candidates import Limits, followed_by, passed_over, sift
from dateline.recommend.query import Asked, Situation, unpack
from dateline.recommend.ranker.clicks import Clicks, with_clicks
from dateline.recommend.ranker.layers import forward
from dateline.recommend.signals import audiences, embedding, trends, visit
from dateline.recommend.signals.audiences import FEWEST_READS
from dateline.recommend.signals.state import State, limits

_OF_THE_PLACE = {
    "closeness": 3.0,
    "setting": 0.0,
    "age": -0.7,
    "local reads": 0.4,
    "local lift": 0.3,
    "site reads": 0.0,
}
PRIOR = _OF_THE_PLACE | {"map": 0.2} | visit.PRIOR
"""The rest are the reader's own preferences, and are zero for one who is unknown."""
CLOSENESS, _SETTING, _AGE, _READS, _LIFT, _SITE_READS, _MAP, _VISIT = range(len(_OF_THE_PLACE) + 2)
IS_OWN, IS_UNKNOWN = len(PRIOR), len(PRIOR) + 1
OWN, _LIKELY_OWN = 0.6, 0.3
"""The setting and the closeness of a place's own story. A site's tags may show that naming a town does not make one."""
_TIERS = (np.inf, OWN, 0.3, 0.1, 0.0)
"""Bounds of the setting, so that a place's own stories are never crowded out by a larger neighbour's."""
_LOCAL_BIAS = 1.5
"""Closeness counts for this much more than reads say it should, or the box would drift towards most read."""
_RECENT_HOURS = 7 * 24
_READ_WORTH, _MENTIONS_BESIDE_CHANCE = 0.2, 0.1
_3_HOURS = trends.COLUMNS.index("reads 3 h")
_LEAD = 30.0


class Tiers(NamedTuple):
    """A place's stories in tiers by their setting, and then those whose words point to it, each tier newest first."""

    rows: Rows
    ends: Rows
    chances: Floats
    """The classifier's memory of the place. The tiers are stale once that is replaced."""
    is_label: bool


@kernel
def ranked(
    state: State, asked: Asked, place: Tiers, has_text: Rows, weights: Floats, clicks: Clicks, rows: Rows, each: int
) -> tuple[Rows, Floats, Doubles]:
    """`rows` followed by `each` of every tier, their features, and unless some chances are unknown, their scores.

    The place's own recent stories come first, whatever is read or clicked elsewhere.
    """
    asked, place, has_text, weights, clicks = borrowed((asked, place, has_text, weights, clicks))
    unpacked, scores = unpack(asked[0]), np.empty(0)
    situation = borrowed(unpacked)
    if each:
        within = limits(state, asked, situation, situation.now)
        rows = followed_by(rows, _shortlist(state, within, situation, place, each))
    features = _measure(state, situation, asked[2], has_text, place, borrowed(rows))
    if len(features) == IS_UNKNOWN and len(rows):
        leading = with_clicks(clicks, rows, leaning(forward(weights, features[:IS_OWN])[1], features), features)
        for n in range(len(rows)):
            leading[n] += _LEAD * features[IS_OWN, n]
        scores = passed_over(situation.seen, rows, leading)
    keep_alive(unpacked)
    return rows, features, scores


@inlined
def _shortlist(state: State, within: Limits, situation: Situation, place: Tiers, each: int) -> Rows:
    """The first `each` eligible stories of every tier, and those that the place's reads match to it.

    A label has no geography, so whatever several have read there counts.
    """
    tiers, ends, _, is_label = place
    read, (_, _, marked) = audiences.read_in(state.audiences, state.trends, situation)
    rows, size = np.empty(min(len(ends) * each, len(tiers)) + len(read), np.int32), 0
    for tier in range(len(ends)):
        for row in sift(within, tiers[ends[tier - 1] if tier else 0 : ends[tier]], each):
            rows[size], size = row, size + 1
    for n in range(len(read)):
        rows[size], size = read[n], size + (is_label or marked[n])
    return sift(within, rows[:size], len(rows))


@inlined
def _measure(state: State, situation: Situation, worths: Floats, has_text: Rows, place: Tiers, rows: Rows) -> Floats:
    """`PRIOR`'s features and `IS_OWN` by articles, and `IS_UNKNOWN` if any `chances` that it needs are still 0.

    For closeness a tag decides. Otherwise it is the learned chance, and a little for any place named.
    """
    (_, _, chances, is_label), spans, born = place, state.links.spans, state.births.born
    settings, out = best_links(state.links, worths, rows)[0], np.zeros((IS_UNKNOWN + 1, len(rows)), np.float32)
    counts, expected, marked = audiences.local_reads(state.audiences, state.trends, situation, rows)
    everywhere = trends.column_of(state.trends, int64(_3_HOURS), rows, situation.time)
    unknown = 0
    for n in range(len(rows)):
        row, closeness = np.uint32(rows[n]), settings[n]
        if spans[row, 1] == spans[row, 0] and (closeness or has_text[row]):
            closeness = _MENTIONS_BESIDE_CHANCE * closeness + chances[row]
            out[IS_UNKNOWN, n], unknown = chances[row] == 0, unknown + (chances[row] == 0)
        closeness += _READ_WORTH * (counts[n] >= FEWEST_READS if is_label else marked[n])
        hours = min(max(situation.time - born[row], 0), 1e9) / 3600
        out[CLOSENESS, n], out[_SETTING, n], out[_AGE, n] = closeness + 1e-12, 1, (hours + 6) / 24
        out[_READS, n], out[_LIFT, n] = counts[n] + 1, (counts[n] + 1) / (expected[n] + 1)
        out[_SITE_READS, n] = everywhere[n] + 1
        out[IS_OWN, n] = (settings[n] > OWN) & (closeness > _LIKELY_OWN) & (hours <= _RECENT_HOURS)
    take_logs(out[:_MAP])
    if len(situation.history) + len(situation.anchors):
        point = embedding.reader_vector(state.embedding, situation, situation.labels[:0])
        embedding.measure(state.embedding, point, rows, out[_MAP])
        visit.measure(state.section_of, situation, rows, out[_VISIT:IS_OWN])
    for n in range(len(rows)):
        out[CLOSENESS, n], out[_SETTING, n] = out[CLOSENESS, n] / 3, np.sqrt(settings[n])
    return out if unknown else out[:IS_UNKNOWN]


@kernel
def in_tiers(state: State, worths: Floats, rows: Rows) -> tuple[Rows, Rows]:
    """Those of `rows` that are set in or near a place, by tier and in reverse order, and where each tier ends."""
    settings, placed, size = best_links(state.links, worths, rows)[0], np.empty(len(rows) + 1, np.int32), 0
    for n in range(len(rows) - 1, -1, -1):
        placed[np.uint32(size)], size = n, size + (settings[n] > 0)
    tiers, ends, end = np.empty(size + 1, np.int32), np.empty(len(_TIERS) - 1, np.int32), 0
    for tier in range(len(ends)):
        for n in placed[:size]:
            tiers[np.uint32(end)], end = rows[n], end + (_TIERS[tier + 1] < settings[n] <= _TIERS[tier])
        ends[tier] = end
    return tiers[:size], ends


@kernel
def leaning(scores: Floats, features: Floats) -> Floats:
    """The ranker's scores, leaning to the close."""
    for n in range(len(scores)):
        scores[n] += _LOCAL_BIAS * features[CLOSENESS, n]
    return scores
