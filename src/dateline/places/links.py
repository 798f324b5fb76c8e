"""The links from articles to places, as kernels take them."""

from typing import NamedTuple

import numpy as np

from dateline.core.arrays import Flags, Floats, Rows, kernel


class Links(NamedTuple):
    """The arrays of `Geotags`."""

    spans: Rows
    places: Rows
    weights: Floats
    in_a_town: Flags


@kernel
def best_links(links: Links, worths: Floats, rows: Rows) -> tuple[Floats, Rows]:
    """For each article, the greatest weight × worth among its tags, or else among its mentions, and that link or -1.

    `worths` are those of `Distances`. With no columns, they stand for no place.
    """
    spans, places, weights, in_a_town = links
    best, which = np.zeros(len(rows), np.float32), np.full(len(rows), -1, np.int32)
    for n in range(len(rows) if worths.shape[1] else 0):
        row, most, at = np.uint32(rows[n]), np.float32(0), -1
        start, tags_end, end, kind = spans[row, 0], spans[row, 1], spans[row, 2], np.uint32(in_a_town[row])
        for link in range(start, tags_end if tags_end > start else end):
            value = weights[np.uint32(link)] * worths[kind, np.uint32(places[np.uint32(link)])]
            if value > most:
                most, at = value, link
        best[n], which[n] = most, at
    return best, which


@kernel
def most_voted_places(links: Links, least: float, voters: Rows, votes: Floats, places_known: int) -> Rows:
    """For each row of `voters`, the place that those articles are most often set in, by their `votes`, or -1.

    An article is set in its tags, or else in its mentions that weigh `least` or more.
    """
    spans, places, weights, _ = links
    found, sums = np.full(len(voters), -1, np.int32), np.zeros(places_known, np.float32)
    for n in range(len(voters)):
        most = np.float32(0)
        for is_counting in (True, False):
            for at in range(voters.shape[1]):
                start, tags_end, end = spans[voters[n, at], 0], spans[voters[n, at], 1], spans[voters[n, at], 2]
                for link in range(start, tags_end if tags_end > start else end):
                    place = places[link]
                    if not is_counting and sums[place] > most:
                        most, found[n] = sums[place], place
                    sums[place] = sums[place] + votes[n, at] * (weights[link] >= least) if is_counting else 0
    return found
