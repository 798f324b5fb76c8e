"""Near you's kernels, beside slow and obvious twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dateline.places.links import Links, best_links, most_voted_places
from dateline.recommend.near.features import _NEIGHBOURS, _measure

ARTICLES, PLACES = 30, 6
ROWS = np.arange(ARTICLES, dtype=np.int32)
seeds = st.integers(0, 1_000).map(np.random.default_rng)


def linked(random):
    """Spans, places and weights, and the numbers of each article's tags and of its mentions."""
    ends = np.cumsum(np.append(0, random.integers(3, size=2 * ARTICLES)), dtype=np.int32)
    spans = np.column_stack([ends[:-1:2], ends[1::2], ends[2::2]])
    tags, mentions = ([list(range(*span)) for span in part] for part in (spans[:, :2], spans[:, 1:]))
    weights = random.random(ends[-1], np.float32)
    weights[[link for links in tags for link in links]] = 1
    return spans, random.integers(PLACES, size=ends[-1], dtype=np.int32), weights, tags, mentions


@given(seeds)
def test_the_strongest_link_is_a_tag_or_else_a_mention(random):
    spans, places, weights, tags, mentions = linked(random)
    worths, in_a_town = random.random((2, PLACES), np.float32).round(1), random.random(ARTICLES) < 0.5
    for row, best, link in zip(ROWS, *best_links(Links(spans, places, weights, in_a_town), worths, ROWS), strict=True):
        values = weights * worths[1 if in_a_town[row] else 0][places]
        expected = max((n for n in tags[row] or mentions[row] if values[n]), key=values.item, default=-1)
        assert (link, best) == (expected, values[expected] if expected >= 0 else 0)


@given(seeds)
def test_features_sum_the_places_of_an_article_and_of_its_neighbours(random):
    spans, places, weights, tags, mentions = linked(random)
    relations, sizes = random.random((PLACES, 5), np.float32), random.integers(50, size=PLACES, dtype=np.int32)
    others = random.integers(ARTICLES, size=(ARTICLES, _NEIGHBOURS), dtype=np.int32)
    cosines = np.maximum(0.8 - np.sort(random.random(others.shape, np.float32)), 0)
    out, hidden = np.zeros((19, 3), np.float32), 4
    _measure(spans, places, weights, sizes, ROWS, others, cosines, relations, ROWS[:3], hidden, out)
    tags[hidden], related = [], weights[:, None] * relations[places]
    for row, features in enumerate(out.T):
        pairs = list(zip(others[row], cosines[row], strict=True))
        (tag, by_tag), (mention, by_mention) = (
            map(np.array, zip(*((link, cosine) for other, cosine in pairs for link in links[other]), strict=True))
            for links in (tags, mentions)
        )
        shares = by_tag**3 / ((by_tag**3).sum() + 1e-3)
        expected = [
            *2 * np.minimum(related[mentions[row]].sum(axis=0), 1.5),
            *np.log1p(100 * shares @ related[tag]) / 2,
            *np.log1p(100 * by_mention**3 @ related[mention]) / 2,
            4 * (by_tag * related[tag, 0]).max(),
            4 * by_tag.max(),
            np.log1p(shares @ sizes[places[tag]] ** 0.25),
            np.log1p(weights[mentions[row]].sum()),
        ]
        assert features == pytest.approx(expected, abs=1e-4)


@given(seeds)
def test_the_most_voted_place_sums_the_voters_tags_or_else_their_sure_mentions(random):
    spans, places, weights, tags, mentions = linked(random)
    voters, votes = random.integers(ARTICLES, size=(9, 4), dtype=np.int32), random.random((9, 4), np.float32).round(1)
    found = most_voted_places(Links(spans, places, weights, np.zeros(ARTICLES, bool)), 0.4, voters, votes, PLACES)
    for place, rows, own in zip(found, voters, votes, strict=True):
        sums = np.zeros(PLACES + 1)
        for row, vote in zip(rows, own, strict=True):
            np.add.at(sums, [places[link] for link in tags[row] or mentions[row] if weights[link] >= 0.4], vote)
        assert sums[place] == pytest.approx(sums.max(), abs=1e-5)
        assert (place == -1) == (not sums.any())
