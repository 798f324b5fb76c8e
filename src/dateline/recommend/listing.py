"""From scored articles to the items of a list: the best that keep within the rules' caps, each with its ground."""

import numpy as np

from dateline.core.arrays import Doubles, Rows, inlined, int64, kernel
from dateline.core.references import borrowed, keep_alive
from dateline.core.slots import NONE
from dateline.core.top_k import tournament, winner
from dateline.recommend.candidates import sift
from dateline.recommend.grounds import grounds_for
from dateline.recommend.query import Asked, Situation, unpack
from dateline.recommend.signals.state import State, limits

SITE, SECTION, MOST_OF_SECTION, MOST_PAYWALLED = range(4)
"""An article's columns in `Caps`. Sites and sections are numbers, and where no cap applies there is `NONE`."""

Item = tuple[int, int, float, int, int]
"""An article's row, the row of the copy of it that is shown, its score, its ground, and its link to the place or -1."""
Caps = tuple[Rows, Rows]
"""By catalogue row, a number that copies share, and the article's columns. Where no rule needs one, it is empty."""
NO_CAPS: Caps = np.zeros(0, np.int32), np.zeros((0, 4), np.int32)


@kernel
def items(
    state: State, asked: Asked, caps: Caps, taken: Rows, rows: Rows, scores: Doubles, count: int, grounds: Rows
) -> list[Item]:
    """Up to `count` of `rows`, best first, for a list that holds the articles `taken` too."""
    asked, caps, taken, rows, scores, grounds = borrowed((asked, caps, taken, rows, scores, grounds))
    unpacked = unpack(asked[0])
    situation = borrowed(unpacked)
    chosen, shown = _admitted(state, asked, situation, caps, taken, rows, scores, count)
    best = np.empty(len(chosen), np.int32)
    for n in range(len(chosen)):
        best[n] = rows[chosen[n]]
    found = grounds_for(state, asked, situation, borrowed(best), grounds)
    keep_alive(unpacked)
    return [
        (int64(best[n]), int64(shown[n]), scores[chosen[n]], int64(found[n, 0]), int64(found[n, 1]))
        for n in range(len(best))
    ]


@inlined
def _admitted(
    state: State, asked: Asked, situation: Situation, caps: Caps, taken: Rows, rows: Rows, scores: Doubles, count: int
) -> tuple[Rows, Rows]:
    """Positions in `rows`, and the copies that are shown."""
    (story, articles), room, tree = caps, len(taken) + min(count, len(rows)), tournament(scores)
    chosen, shown, size = np.empty(room, np.int32), np.empty(room, np.int32), 0
    stories, known = np.empty(len(situation.history) + len(situation.excluded) + room, np.int32), 0
    for others in (situation.history, situation.excluded):
        for other in others:
            stories[known], known = story[other] if len(story) else other, known + 1
    for n in range(-len(taken), len(rows)):
        if size == room:
            break
        at = winner(tree, scores) if n >= 0 else NONE
        row = rows[at] if n >= 0 else taken[n]
        own, is_new = story[row] if len(story) else row, True
        for other in range(known + size):
            is_new &= stories[other] != own
        if len(story) and situation.site != NONE and situation.site != articles[row, SITE]:
            copies = _on_site(caps, int64(row), situation.site)
            copies = sift(limits(state, asked, situation, situation.now), copies, len(copies))
            row = copies[0] if len(copies) else row
        if n < 0 or (is_new and _fits(articles, shown[:size], int64(row))):
            chosen[size], shown[size], stories[known + size], size = at, row, own, size + 1
    return chosen[len(taken) : size], shown[len(taken) : size]


@kernel
def _on_site(caps: Caps, row: int, site: int) -> Rows:
    """A story's copies on a site. The first loop vectorises, and few stories have any."""
    (story, articles), total, size = caps, np.int32(0), 0
    own = story[row]
    for other in range(len(story)):
        total = np.int32(total + (story[other] == own))
    copies = np.empty(total, np.int32)
    for other in range(len(story) if total > 1 else 0):
        if story[other] == own and articles[other, SITE] == site:
            copies[size], size = other, size + 1
    return copies[:size]


@kernel
def _fits(articles: Rows, shown: Rows, row: int) -> bool:
    """Whether the caps let a list that holds `shown` take this article too."""
    if not len(articles) or articles[row, MOST_OF_SECTION] == articles[row, MOST_PAYWALLED] == NONE:
        return True
    of_section = paywalled = 0
    for other in shown:
        of_section += articles[other, SECTION] == articles[row, SECTION]
        paywalled += articles[other, MOST_PAYWALLED] != NONE
    return not (0 <= articles[row, MOST_OF_SECTION] <= of_section or 0 <= articles[row, MOST_PAYWALLED] <= paywalled)
