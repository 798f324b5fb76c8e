"""The chance that an untagged article belongs to a place, learned from the articles that are tagged."""

from typing import NamedTuple

import numpy as np

from dateline.core.arrays import Floats, Rows, grown
from dateline.core.progress import Progress
from dateline.papers.lsa import TopicModel
from dateline.papers.lsa.evidence import Description
from dateline.places.geotags import Geotags
from dateline.places.localities import Localities, Locality
from dateline.recommend.near.evidence import Evidence
from dateline.recommend.near.features import PRIOR, Neighbours, PlaceFeatures
from dateline.recommend.ranker.network import Ranker

_EXAMPLES = 4_000
_FEWEST_EXAMPLES = 50
_OTHERS = 400
_EPOCHS = 4
_PLACES_REMEMBERED, _CHANCES_REMEMBERED = 1_024, 8_000_000


class PlaceClassifier(NamedTuple):
    """What a refresh replaces, all at once."""

    features: PlaceFeatures
    neighbours: Neighbours
    ranker: Ranker
    remembered: dict[str, Floats]
    """By place and catalogue row, the chances worked out so far, or else 0. Cleared when any feature changes."""
    topics: TopicModel | None = None

    @classmethod
    def untaught(cls, features: PlaceFeatures, seed: int) -> "PlaceClassifier":
        """With the prior weights, and no articles yet."""
        return cls(features, Neighbours(), Ranker(PRIOR, seed), {})

    def fit(self, size: int) -> None:
        """Make room for this many articles, and forget the chances."""
        self.neighbours.entry = grown(self.neighbours.entry, size)
        self.remembered.clear()

    def known(self, locality: Locality) -> Floats:
        """What is `remembered` of a place."""
        if (known := self.remembered.get(locality.key)) is None:
            size = len(self.neighbours.entry)
            if len(self.remembered) >= min(_PLACES_REMEMBERED, _CHANCES_REMEMBERED / (size + 1)):
                self.remembered.clear()
            known = self.remembered[locality.key] = np.zeros(size, np.float32)
        return known

    def chances(self, locality: Locality, rows: Rows) -> Floats:
        """For each article, the chance that an editor would tag it with `locality`."""
        known = self.known(locality)
        if len(missing := rows[known.take(rows) == 0]):
            known[missing] = self._chances(locality, missing)
        return known.take(rows)

    def _chances(self, locality: Locality, rows: Rows) -> Floats:
        topics = self.topics.scores(locality.key, rows) if self.topics else np.zeros(len(rows), np.float32)
        scores = self.ranker.scores(self.features.measure(locality, rows, self.neighbours, topics))
        chances: Floats = 1 / (1 + np.exp(np.minimum(-scores, 60)))
        return chances

    def learn(
        self, localities: Localities, geotags: Geotags, evidence: Evidence, seed: int, progress: Progress
    ) -> None:
        """Hide one article's tags at a time, and learn to tell it from articles that are tagged elsewhere.

        Places take turns, so that small ones count as much as large ones. A place with one article plays a new one.
        """
        random = np.random.default_rng(seed)
        tagged = {
            number: random.permutation(np.array([row for row in rows if self.neighbours.entry[row]], np.int32))
            for number, rows in geotags.tagged.items()
        }
        turns = [(turn, number) for number, rows in tagged.items() for turn in range(min(len(rows), _EXAMPLES))]
        turns = sorted((turns[n] for n in random.permutation(len(turns))), key=lambda turn: turn[0])[:_EXAMPLES]
        if len(turns) < _FEWEST_EXAMPLES:
            return
        pool, examples = np.unique(np.concatenate(list(tagged.values()))), []
        for done, (turn, number) in enumerate(turns):
            progress("Learning places from tags", done, len(turns))
            locality, row = localities.known[number], int(tagged[number][turn])
            drawn = random.choice(pool, min(_OTHERS, len(pool)), replace=False, shuffle=False)
            elsewhere = geotags.setting(locality, drawn)[0] < 1
            rows = np.concatenate([np.array([row], np.int32), drawn[elsewhere]])
            features = self.features.measure(
                locality, rows, self.neighbours, self._topics(evidence, locality, rows), hidden=row
            )
            # One of the place's articles stands against a sample of the others, which inflates the odds by this much.
            examples.append((features.astype(np.float16), np.log(len(pool) / len(drawn) / len(tagged[number]))))
        for n in random.permutation(_EPOCHS * len(examples)) % len(examples):
            self.ranker.learn_odds(examples[n][0].astype(np.float32), 0, examples[n][1])

    def _topics(self, evidence: Evidence, locality: Locality, rows: Rows) -> Floats:
        """The topic scores of a place that is described without the first of `rows`."""
        if self.topics is None:
            return np.zeros(len(rows), np.float32)
        describing, weights = evidence.articles(locality.key)
        kept = describing != rows[0]
        scores: Floats = self.topics.scores_of([Description(locality.name, describing[kept], weights[kept])], rows)[0]
        return scores
