"""How like the reader's own articles a candidate is, by its words and its section."""

import numpy as np

from dateline.arrays import Floats, Rows, grown, kernel
from dateline.reading.query import NOTHING, Candidates, Proposal, Query
from dateline.text.keywords import Keywords

TEXT_SCALE = 4
"""Cosines of related stories are near 0.25; this brings them to the size of the other signals."""
_REACH = 10
_FADE = 0.7
_VOTE = 0.01


class Likeness:
    """Needs no reads, so it carries a new site and a new article."""

    prior = {
        "text of last": 2.0,
        "text of older": 1.0,
        "section of last": 0.7,
        "section of history": 0.5,
        "section of earlier visits": 0.7,
        "read on an earlier visit": -2.0,
        "history length": 0.0,
        "earlier length": 0.0,
    }

    def __init__(self, keywords: Keywords) -> None:
        self._keywords = keywords
        self.sections: Rows = np.zeros(0, np.int32)
        """By catalogue row, numbered from 1; 0 for none."""
        self._numbers: dict[str, int] = {}
        self.has_text = False

    def publish(self, row: int, section: str | None, has_text: bool) -> None:
        """Set an article's section."""
        self.has_text |= has_text
        self.sections = grown(self.sections, row + 1)
        self.sections[row] = self._numbers.setdefault(section, len(self._numbers) + 1) if section else 0

    def propose(self, query: Query) -> Proposal:
        """Articles that share telling words with the reader's last."""
        recent = query.history or query.earlier
        if not (recent and self.has_text):
            return NOTHING
        rows, cosines = self._keywords.nearest(recent[-1], 30, depth=60)
        return rows, np.float32(_VOTE) * cosines

    def measure(self, query: Query, candidates: Candidates, out: Floats) -> None:
        """Cosines of text, shares of sections, and how much is known of the reader."""
        history = list(query.history[-_REACH:])
        if self.has_text:
            out[0] = self._keywords.similarity(history[-1:], _FADE, candidates.rows)
            out[1] = self._keywords.similarity([*query.earlier, *history[:-1]][-_REACH:], _FADE, candidates.rows)
            out[:2] *= TEXT_SCALE
        known = np.array([*query.earlier, *history], np.int32)
        _sections(self.sections, known, len(query.earlier), candidates.rows, out[2:])


@kernel
def _sections(sections: Rows, known: Rows, earlier: int, rows: Rows, out: Floats) -> None:
    theirs, visit = np.empty(len(rows), np.int32), len(known) - earlier
    for n in range(len(rows)):
        theirs[n], out[4, n], out[5, n] = sections[rows[n]], np.log(max(visit, 1)), np.log(1 + earlier) / 2
    for step in range(len(known)):
        row = known[step]
        section = sections[row] if sections[row] else -1
        if step < earlier:
            for n in range(len(rows)):
                out[2, n] += np.float32(2 / (earlier + 1)) * (theirs[n] == section)
                out[3, n] += rows[n] == row
        else:
            for n in range(len(rows)):
                out[1, n] += np.float32(2 / (visit + 1)) * (theirs[n] == section)
                out[0, n] = theirs[n] == section
