"""Which stories follow up or give the background to the reader's own. It needs no reads, so it carries a new site."""

import numpy as np

from dateline.core.arrays import Floats, Rows, int64, kernel
from dateline.core.top_k import few_best
from dateline.recommend.query import Candidates, Proposal, Situation
from dateline.text.keyword_index import KeywordIndex, cosines, nearest

PRIOR = {"words: last": 2.0, "words: headline": 0.4, "words: labels": 0.5, "words: links": 2.0, "words: older": 0.7}
TEXT, HEADLINE, LABELS, LINKS, _OLDER = range(len(PRIOR))
_ROW, _CLOSENESS, _VOTE, _IS_SURE, _COLUMN_SIZE = range(_OLDER, _OLDER + 5)
_CHANCE_COSINES = np.array([0.08, 0.15, 0.3, 0.08, 0.07], np.float32)
"""Unrelated stories reach about these, so a feature stays flat below them and grows with the log above."""
_REACH, _FADE, _OLDER_WORDS = 10, 0.7, 40
_WEIGHTS = np.array(list(PRIOR.values()), np.float32)
_MEASURED = np.array([60, 10, 10, 20])
"""How many of the closest articles by each cosine get these features. The rest count as unrelated."""
_PROPOSED, _DEPTH, _VOTE_OF_CLOSENESS, _SURE_COSINE, _LEAST_CLOSENESS = 30, 60, 0.001, 0.2, 0.05

Related = Floats
"""A column for each article that is close to one: its features, row, closeness and vote, and whether that is sure."""
UNRELATED: Related = np.zeros((_COLUMN_SIZE, 0), np.float32)


@kernel
def _above_chance(cosine: float, feature: int) -> np.float32:
    """log √(1 + (cosine / chance)²). A vector's logs would round by its length, which depends on who asked before."""
    return np.float32(0.5 * np.log1p(np.float32(cosine / _CHANCE_COSINES[feature]) ** 2) if cosine else 0)


@kernel
def closest(indexes: tuple[KeywordIndex, ...], row: int, before: int) -> Rows:
    """Of the rows below `before`, by TF-IDF vectors: of the text, the headline, tags, authors and places, and links."""
    rows, size = np.empty(_MEASURED.sum(), np.int32), 0
    for feature in range(len(indexes)):
        for other in nearest(indexes[feature], row, _MEASURED[feature], int64(_DEPTH), before)[0]:
            is_new = True
            for n in range(size):
                is_new &= rows[n] != other
            rows[size] = other
            size += is_new
    return rows[:size]


@kernel
def with_columns(related: Related, indexes: tuple[KeywordIndex, ...], row: int, rows: Rows) -> Related:
    """`related`, and those of `rows` that have something in common with the article in `row`."""
    size, source = related.shape[1], np.full(1, row, np.int32)
    added = np.zeros((_COLUMN_SIZE, len(rows)), np.float32)
    for feature in range(len(indexes)):
        values = cosines(indexes[feature], source, 1.0, rows, indexes[feature].terms.shape[1])
        for n in range(len(rows)):
            added[feature, n], added[_ROW, n] = _above_chance(values[n], feature), rows[n]
            added[_CLOSENESS, n] += _WEIGHTS[feature] * added[feature, n] * (rows[n] != row)
            added[_IS_SURE, n] += (feature in (TEXT, LINKS)) & (values[n] >= _SURE_COSINE)
    kept = [n for n in range(len(rows)) if added[_CLOSENESS, n] > _LEAST_CLOSENESS]
    joined = np.empty((_COLUMN_SIZE, size + len(kept)), np.float32)
    for value in range(_COLUMN_SIZE):
        for n in range(joined.shape[1]):
            joined[value, n] = 0 if value == _VOTE else related[value, n] if n < size else added[value, kept[n - size]]
    for n in few_best(joined[_CLOSENESS], int64(_PROPOSED)):
        joined[_VOTE, n] = _VOTE_OF_CLOSENESS * (joined[_CLOSENESS, n] + 0.2)
    return joined


@kernel
def is_surely_related(related: Related, row: int) -> bool:
    """Whether an article is close enough for a reader to be told so."""
    found = False
    for n in range(related.shape[1]):
        found |= (related[_ROW, n] == row) & (related[_IS_SURE, n] > 0)
    return found


@kernel
def propose(related: Related) -> Proposal:
    """The articles that share most with the reader's last."""
    rows, votes, size = np.empty(_PROPOSED + 1, np.int32), np.empty(_PROPOSED + 1, np.float32), 0
    for n in range(related.shape[1]):
        rows[size], votes[size] = related[_ROW, n], related[_VOTE, n]
        size += votes[size] > 0
    return rows[:size], votes[:size]


@kernel
def measure(text: KeywordIndex, related: Related, situation: Situation, candidates: Candidates, out: Floats) -> None:
    """With the last article, for those closest to it; and for the text, with those before it."""
    history, anchors = situation.history, situation.anchors
    for n in range(related.shape[1] if len(history) else 0):
        at = candidates.position[int(related[_ROW, n])]
        if at >= 0:
            for feature in range(_OLDER):
                out[feature, at] = related[feature, n]
    before = max(len(history) - 1, 0)
    older: Rows = np.empty(min(before + len(anchors), _REACH), np.int32)
    for back in range(len(older)):
        older[-1 - back] = history[-2 - back] if back < before else anchors[before - 1 - back]
    if len(older):
        values = cosines(text, older, _FADE, candidates.rows, int64(_OLDER_WORDS))
        for n in range(len(values)):
            out[_OLDER, n] = _above_chance(values[n], int64(_OLDER))
