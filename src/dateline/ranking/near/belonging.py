"""The chance that an untagged article belongs to a place, learned from the articles that are tagged."""

from typing import NamedTuple

import numpy as np

from dateline.arrays import Floats, Rows
from dateline.progress import Progress
from dateline.ranking.blend import Blend
from dateline.ranking.near.clues import PRIOR, Clues, Neighbours
from dateline.ranking.near.evidence import Evidence
from dateline.ranking.near.geotags import Geotags
from dateline.ranking.near.register import Register, Site
from dateline.topics import TopicModel

_LESSONS = 4_000
_FEWEST_LESSONS = 50
_OTHERS = 400
_EPOCHS = 4


class Belonging(NamedTuple):
    """What a refresh replaces, all at once."""

    clues: Clues
    neighbours: Neighbours
    blend: Blend
    topics: TopicModel | None = None

    @classmethod
    def untaught(cls, clues: Clues, seed: int) -> "Belonging":
        """With the prior weights, and no articles yet."""
        return cls(clues, Neighbours(), Blend(list(PRIOR.values()), seed))

    def chances(self, site: Site, rows: Rows) -> Floats:
        """For each article, the chance that an editor would tag it with `site`."""
        topics = self.topics.scores(site.key, rows) if self.topics else np.zeros(len(rows), np.float32)
        odds = np.exp(np.clip(self.blend.scores(self.clues.measure(site, rows, self.neighbours, topics)), -60, 60))
        chances: Floats = odds / (1 + odds)
        return chances

    def learn(self, register: Register, geotags: Geotags, evidence: Evidence, seed: int, progress: Progress) -> None:
        """Hide one article's tags at a time, and learn to tell it from articles that are tagged elsewhere.

        Places take turns, so that small ones count as much as large ones. A place with one article plays a new one.
        """
        random = np.random.default_rng(seed)
        tagged = {
            number: random.permutation(np.array([row for row in rows if self.neighbours.entry[row]], np.int32))
            for number, rows in geotags.tagged.items()
        }
        turns = [(turn, number) for number, rows in tagged.items() for turn in range(min(len(rows), _LESSONS))]
        turns = sorted((turns[n] for n in random.permutation(len(turns))), key=lambda turn: turn[0])[:_LESSONS]
        if len(turns) < _FEWEST_LESSONS:
            return
        pool, lessons = np.unique(np.concatenate(list(tagged.values()))), []
        for done, (turn, number) in enumerate(turns):
            progress("Learning places from tags", done, len(turns))
            site, row = register.sites[number], int(tagged[number][turn])
            drawn = random.choice(pool, min(_OTHERS, len(pool)), replace=False, shuffle=False)
            elsewhere = geotags.strongest(drawn, (register.bearings(site).km == 0).astype(np.float32))[0] == 0
            rows = np.concatenate([np.array([row], np.int32), drawn[elsewhere]])
            clues = self.clues.measure(site, rows, self.neighbours, self._topics(evidence, site, rows), hidden=row)
            # One of the place's articles stands against a sample of the others, which inflates the odds by this much.
            lessons.append((clues.astype(np.float16), np.log(len(pool) / len(drawn) / len(tagged[number]))))
        for n in random.permutation(_EPOCHS * len(lessons)) % len(lessons):
            self.blend.learn_odds(lessons[n][0].astype(np.float32), 0, lessons[n][1])

    def _topics(self, evidence: Evidence, site: Site, rows: Rows) -> Floats:
        """The topic scores of a place that is described without the first of `rows`."""
        if self.topics is None:
            return np.zeros(len(rows), np.float32)
        describing, weights = evidence.articles(site.key)
        kept = describing != rows[0]
        scores: Floats = self.topics.scores_of([(site.name, describing[kept], weights[kept])], rows)[0]
        return scores
