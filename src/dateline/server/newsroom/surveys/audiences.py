"""Readers clustered on the engine's map, under names that last."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from warnings import catch_warnings

import numpy as np

from dateline.core.arrays import Doubles, Flags
from dateline.engine import Engine
from dateline.evaluation.readership import FEWEST_READERS, Numbers, Readership
from dateline.evaluation.story_map import Layout
from dateline.server.newsroom.surveys.portraits import Portrait, Profiler, Share, shares

MOST_AUDIENCES = 8
QUARTERS = 96

_READERS_EACH = 100
_HISTORY = 20
_NEARLY = 0.75
"""An audience is named for two sections if the second has this much of the first one's share."""
_ALIKE = 0.4
_STILL_FITS = 0.75
_DRIFT, _REMEMBERED = 3 * 86_400, 7 * 86_400


@dataclass(frozen=True, slots=True)
class Audience:
    """`quarters` has a day's reads by quarter of an hour in UTC, so that they can be shown in any zone."""

    name: str
    readers: int
    share: float
    reads: int
    portrait: Portrait
    places: list[Share]
    quarters: list[float]
    position: tuple[float, float] | None


@dataclass(frozen=True, slots=True)
class Identity:
    """What lets a later survey know an audience again. `named_for` are the sections and places in its name."""

    name: str
    named_for: list[str]
    centre: list[float]
    traits: dict[str, float]
    last_seen: float
    quarters: list[float]


def find_audiences(
    engine: Engine, readership: Readership, profiler: Profiler, layout: Layout, known: Sequence[Identity] = ()
) -> tuple[list[Audience], list[Identity]]:
    """The audiences, largest first, and the identities to give the next survey."""
    readers = int(readership.reader.max(initial=-1)) + 1
    if readers < 2 * FEWEST_READERS:
        return [], list(known)
    points = _points(engine, readership, readers)
    now, audiences, found = float(readership.seconds.max()), [], []
    cluster, centres = _cluster(points, _metric(engine, readership), known, now)
    for n, size in sorted(enumerate(np.bincount(cluster).tolist()), key=lambda pair: -pair[1]):
        if size >= FEWEST_READERS:
            chosen = (readership.reader >= 0) & (cluster[readership.reader] == n)
            audiences.append(audience := _describe(readership, profiler, layout, chosen, size, readers))
            found.append(Identity("", [], centres[n].round(5).tolist(), _traits(audience), now, audience.quarters))
    known = [identity for identity in known if now - identity.last_seen < _REMEMBERED]
    found = _named(audiences, found, known)
    names, earlier = [identity.name for identity in found], {old.name: old.quarters for old in known}
    found = [replace(new, quarters=_whole_day(readership, new.quarters, earlier.get(new.name))) for new in found]
    resting = [identity for identity in known if identity.name not in names][: 2 * MOST_AUDIENCES]
    named = [replace(each, name=new.name, quarters=new.quarters) for each, new in zip(audiences, found, strict=True)]
    return named, found + resting


def _points(engine: Engine, readership: Readership, readers: int) -> Doubles:
    """By what each has read, and nothing else: a device or a referrer is not a taste."""
    histories: list[list[str]] = [[] for _ in range(readers)]
    for reader, story in zip(readership.reader.tolist(), readership.story.tolist(), strict=True):
        if reader >= 0:
            histories[reader].append(readership.articles[story].id)
    return np.array([engine.reader_vector(history[-_HISTORY:]) for history in histories], np.float64)


def _metric(engine: Engine, readership: Readership) -> Doubles:
    """Through this matrix, the distance between two readers is how much their affinities for today's stories differ."""
    vectors = engine.article_vectors([article.id for article in readership.articles]).astype(np.float64)
    weights = np.sqrt(readership.reads_by_story())
    centred = vectors - np.average(vectors, axis=0, weights=weights)
    spreads, axes = np.linalg.eigh(centred.T * weights @ centred)
    return np.asarray(axes * np.sqrt(np.maximum(spreads, 0)))


def _cluster(points: Doubles, metric: Doubles, known: Sequence[Identity], now: float) -> tuple[Numbers, Doubles]:
    """Each reader's cluster by spherical k-means, and the clusters' centres.

    Left to settle, the clusters would follow each day's big stories. So while the last survey's centres still fit,
    readers join the nearest, and the centres move towards them over days.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import normalize

    k = min(MOST_AUDIENCES, max(2, len(points) // _READERS_EACH))
    directions = normalize(points @ metric)
    # Where nearly everyone has read the same story, there are fewer than k groups to find.
    with catch_warnings(action="ignore", category=ConvergenceWarning):
        fresh = np.asarray(KMeans(k, n_init=3, random_state=0).fit_predict(directions), np.intp)
    last = [old.centre for old in known if old.last_seen == known[0].last_seen and len(old.centre) == len(metric)]
    if len(last) >= k:
        centres = np.array(last)
        carried = (directions @ normalize(centres @ metric).T).argmax(axis=1)
        if _explained(directions, carried) >= _STILL_FITS * _explained(directions, fresh):
            kept = np.exp(-max(now - known[0].last_seen, 0) / _DRIFT)
            return carried, kept * centres + (1 - kept) * _means(points, carried, len(centres))
    return fresh, _means(points, fresh, k)


def _means(points: Doubles, cluster: Numbers, k: int) -> Doubles:
    members = cluster == np.arange(k)[:, None]
    return np.asarray(members @ points / np.maximum(members.sum(axis=1, keepdims=True), 1))


def _explained(points: Doubles, cluster: Numbers) -> float:
    """The variance between the clusters."""
    return float(_means(points, cluster, cluster.max() + 1)[cluster].var(axis=0).sum())


def _describe(
    readership: Readership, profiler: Profiler, layout: Layout, chosen: Flags, size: int, readers: int
) -> Audience:
    names = [spot.name for spot in readership.spots]
    ours, everyone = (readership.readers_by(readership.spot, len(names), some) for some in (chosen, slice(None)))
    places = shares(names, np.where(ours >= FEWEST_READERS, ours / size, 0), everyone / readers)
    quarters = np.bincount((readership.seconds[chosen] // 900 % QUARTERS).astype(int), minlength=QUARTERS).tolist()
    position = _position(readership, layout, chosen)
    share = round(size / readers, 4)
    return Audience("", size, share, int(chosen.sum()), profiler.portrait(chosen), places, quarters, position)


def _whole_day(readership: Readership, counts: list[float], earlier: list[float] | None) -> list[float]:
    """On a large site the surveyed reads span a few hours, and earlier surveys give the rest of the day."""
    first, last = int(readership.seconds.min() // 900), int(readership.seconds.max() // 900)
    # The first quarter is cut short, and an earlier survey saw it whole.
    days = np.bincount(np.arange(first + bool(earlier), last + 1) % QUARTERS, minlength=QUARTERS)
    day: list[float] = np.where(days, counts / np.maximum(days, 1), earlier or 0).round(2).tolist()
    return day


def _position(readership: Readership, layout: Layout, chosen: Flags) -> tuple[float, float] | None:
    """Where its reading is densest. A mean could fall in the gap between two islands."""
    ours = readership.reads_by_story(chosen)
    weights = np.sqrt(ours) * (ours / readership.reads_by_story()) ** 2
    stories = [n for n in np.argsort(-weights)[:200] if ours[n] and readership.articles[n].id in layout]
    if not stories:
        return None
    points = np.array([layout[readership.articles[n].id] for n in stories])
    reach = 0.1 * np.ptp(np.array(list(layout.values())), axis=0).max() or 1
    pull = np.exp(-((np.linalg.norm(points[:, None] - points, axis=2) / reach) ** 2)) * weights[stories]
    x, y = np.average(points, axis=0, weights=pull[pull.sum(axis=1).argmax()]).round(2).tolist()
    return x, y


def _traits(audience: Audience) -> dict[str, float]:
    """A unit vector over sections and places, which outlive stories, and over stories, which every site has."""
    traits: defaultdict[str, float] = defaultdict(float)
    for share in chain(audience.portrait.sections, audience.places):
        traits[share.name] += share.share * (1 - 1 / share.times)
    for rank, id in enumerate(audience.portrait.stories):
        traits[f"story {id}"] = 0.1 / (1 + rank) ** 0.5
    length = np.linalg.norm(list(traits.values()))
    return {name: round(float(weight / length), 3) for name, weight in traits.items()}


def _named(audiences: Sequence[Audience], found: Sequence[Identity], known: Sequence[Identity]) -> list[Identity]:
    """An audience takes the name of the earlier one that it is most like, for as long as that name is true of it."""
    from scipy.optimize import linear_sum_assignment  # which a worker never needs

    likeness = np.zeros((len(found), len(known)))
    for row, new in enumerate(found):
        for column, old in enumerate(known):
            alike = sum(weight * old.traits.get(trait, 0) for trait, weight in new.traits.items())
            if alike >= _ALIKE and all(trait in new.traits for trait in old.named_for):
                likeness[row, column] = alike + (old.last_seen == known[0].last_seen)
    pairs = zip(*linear_sum_assignment(likeness, maximize=True), strict=True)
    names = {row: (known[column].name, known[column].named_for) for row, column in pairs if likeness[row, column]}
    for row, audience in enumerate(audiences):
        if row not in names:
            taken = {name for name, _ in names.values()} | {old.name for old in known if not old.named_for}
            names[row] = next(option for option in _names(audience) if option[0] not in taken)
    return [replace(new, name=names[row][0], named_for=names[row][1]) for row, new in enumerate(found)]


def _names(audience: Audience) -> Iterator[tuple[str, list[str]]]:
    """Best first. No name uses a headline's words, because it must outlast a story that is taken down."""
    sections = [share.name for share in audience.portrait.sections if share.share >= 0.1]
    shares = [share.share for share in audience.portrait.sections if share.name in sections]
    places = [share.name for share in audience.places if share.share >= 0.3 and share.times >= 2]
    if sections[1:] and shares[1] >= _NEARLY * shares[0]:
        yield f"{sections[0]} and {sections[1]} readers", sections[:2]
    if sections and places:
        yield f"{sections[0]} readers in {places[0]}", [sections[0], places[0]]
    if sections:
        yield f"{sections[0]} readers", sections[:1]
    for other in sections[1:]:
        yield f"{sections[0]} and {other} readers", [sections[0], other]
    for place in audience.places:
        if place.share >= 0.15:
            who = f"{sections[0]} readers" if sections else "Readers"
            yield f"{who} around {place.name}", [*sections[:1], place.name]
    if audience.portrait.sections and not sections:
        yield "General readers", []
    for n in count(2 if sections else 1):
        yield (f"{sections[0]} readers {n}", sections[:1]) if sections else (f"Audience {n}", [])
