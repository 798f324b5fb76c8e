"""How fast both boxes answer and a read is learned, beside `implicit` and beside what one core can do.

    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python benchmarks/reads_speed.py [READS.parquet [ARTICLES.jsonl]]

With a log, both learn from its last reads and know the articles in them. These have the log's own headlines, or are
given the text of ARTICLES in turn, with no place tags; the log's regions are then given the commonest towns of those
articles. Dateline runs as a site does by default: with a site's rules, and with no sessions, so that it knows only a
read's page and where it came from. Both then answer the same unseen reads, in turns, so that a busy moment slows both.
They do so first live, while Dateline takes in each story and each read as it comes, and then with nothing changing.
Times are this thread's CPU time. `implicit` gets its sparse row ready made and returns numbers;
Dateline's time runs from ids to articles with reasons.

With no log, the generated newspaper is played in time order, with its text and places, and refreshed each day. Its last
day but one times `observe`. On the last, both boxes are asked for just before each read is observed, so they pay for
whatever a publication has made stale.
"""

import argparse
import time
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import cycle, groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from implicit.als import AlternatingLeastSquares
from scipy import sparse

from dateline import Article, Engine
from dateline.core.draws import seeded
from dateline.demo.newspaper import FIRST_DAY, generate
from dateline.papers.warp.kernel import Step, descend
from dateline.recommend.ranker.layers import forward
from dateline.recommend.read_next.default import POOL
from dateline.settings import WarpSettings
from dateline.site.config import load_config
from dateline.sources.articles import read_articles
from dateline.sources.clicks.log import as_reads
from dateline.sources.clicks.reader import read_clicks

QUESTIONS, TURN, K, FACTORS = 4_000, 200, 5, 48
DAYS = 7


def seconds(calls):
    taken = []
    for call in calls:
        began = time.thread_time()
        call()
        taken.append(time.thread_time() - began)
    return taken


def show(name, taken, peer=None):
    median, p99 = 1e6 * np.quantile(taken, [0.5, 0.99])
    figures = f"median {median:5.0f} µs  mean {1e6 * np.mean(taken):5.0f} µs  p99 {p99:5.0f} µs"
    ratios = peer and f"; of ALS's, {median / 1e6 / np.median(peer):.2f} and {np.mean(taken) / np.mean(peer):.2f}"
    print(f"{name:13} {figures}{ratios or ''}")


def newspaper():
    paper, engine, trails = generate(days=DAYS), Engine(), {}
    waiting, taken = paper.articles[::-1], {"recommend": [], "near": [], "observe": []}
    for day, reads in groupby(paper.reads, lambda read: (read.time - FIRST_DAY).days + 1):
        engine.refresh()
        for read in reads:
            while waiting and waiting[-1].published <= read.time:
                engine.publish([waiting.pop()], read.time)
            if day == DAYS:
                trails[read.session] = trail = [*trails.get(read.session, ()), read.article]
                ask = partial(engine.recommend, trail, read.place, read.reader, read.context, K, now=read.time)
                taken["recommend"] += seconds([ask])
                taken["near"] += seconds([partial(engine.near, read.place, K, now=read.time)] if read.place else [])
            observing = seconds([partial(engine.observe, [read])])
            taken["observe"] += observing if day == DAYS - 1 else []
    print(f"{len(paper.articles):,} articles, {len(paper.reads):,} reads")
    for name, found in taken.items():
        show(name, found)


def visits(frame, articles):
    """Sessions by articles."""
    cells = frame["session"].rank("dense").to_numpy() - 1, frame["item"].to_numpy()
    return sparse.csr_matrix((np.ones(len(frame), np.float32), cells), (cells[0].max() + 1, articles))


def reads_of(frame, sessions):
    reads = as_reads(frame.drop("item"), readers=False)
    return list(reads) if sessions else [replace(read, session=None) for read in reads]


def site_engine():
    with TemporaryDirectory() as folder:
        config = load_config(Path(folder))
    return Engine(settings=replace(config.engine, rules=config.site_rules))


def race(engine, peer, future, numbers, sessions, waiting=None):
    """With the articles that are `waiting`, it is live: each comes out at its first read, and each read is learned."""
    articles, trails, calls = len(numbers), {}, defaultdict(list)
    for read in reads_of(future, sessions):
        trails[read.session] = ids = [*trails.get(read.session or "", ()), read.article]
        items = sorted({numbers[id] for id in ids})
        row = sparse.csr_matrix((np.ones(len(items), np.float32), items, [0, len(items)]), (1, articles))
        if waiting is not None:
            new = [waiting.pop(read.article)] if read.article in waiting else []
            calls["publish"].append(new and partial(engine.publish, new, read.time))
            calls["observe"].append(partial(engine.observe, [read]))
        calls["implicit ALS"].append(partial(peer.recommend, 0, row, N=K, recalculate_user=True))
        calls["recommend"].append(partial(engine.recommend, ids, read.place, None, read.context, K, now=read.time))
        calls["near"].append(read.place and partial(engine.near, read.place, K, now=read.time))
    taken, turn = defaultdict(list), TURN if waiting is None else 1
    for start in range(0, len(future), turn):
        for name, each in calls.items():
            taken[name] += seconds(filter(None, each[start : start + turn]))
    for name, found in taken.items():
        if found:
            show(name, found[len(found) // 20 :], taken["implicit ALS"][TURN:])
        if found and name in ("recommend", "near"):
            lengths = [len(call()) for call in filter(None, calls[name][-TURN:])]
            assert np.mean(lengths) > 0.9 * K, "short lists would flatter the time"
    return np.mean(taken["implicit ALS"][TURN:])


def gflops(call, operations):
    return operations / np.median(seconds([call] * 200)) / 1e9


def warp_draws(articles=2_500, samples=500):
    """Samples that no draw violates, so that the kernel's work is known: `max_draws` dot products for each."""
    settings = WarpSettings()
    W, A = (
        np.ones((articles + 1, settings.dimensions), np.float32),
        np.zeros((articles, settings.dimensions), np.float32),
    )
    A[0] = 1
    squares, reads = (np.zeros(len(W), np.float32), np.zeros(len(A), np.float32)), np.array([1, 0], np.int32)
    spans, rates = np.tile(np.array([0, 1, 2], np.int32), (samples, 1)), np.ones(samples, np.float32)
    step, alive = Step(1, 0, settings.max_draws, np.float32(0), np.float32(1)), np.full(2, articles, np.int32)
    call = partial(
        descend, W, A, *squares, reads, alive, spans, rates, np.ones(articles + 1, np.float32), step, seeded(1)
    )
    return call, 2 * samples * settings.max_draws * settings.dimensions


def limits(engine):
    square, weights = np.ones((512, 512), np.float32), engine._read_next.default.rankers[1]._state[0]
    features = np.ones((weights.shape[1] - 2, POOL), np.float32)
    peak = gflops(partial(np.matmul, square, square), 2 * 512**3)
    print(f"float32 matrix product {peak:5.1f} GFLOPS")
    loops = {
        "the ranker": (partial(forward, weights, features), 2 * len(weights) * features.size),
        "WARP draws": warp_draws(),
    }
    for name, (call, operations) in loops.items():
        rate = gflops(call, operations)
        print(f"{name:22} {rate:5.1f} GFLOPS, {rate / peak:.0%} of it; {operations / rate / 1e3:.0f} µs a call")


def site(arguments):
    """An engine that knows the articles so far, the later ones by id, and the reads to learn from and to ask about."""
    frame = read_clicks(arguments.log).frame
    frame = frame.head(len(frame) * 99 // 100)  # a log's last reads trail their sessions by days
    born = frame.filter(pl.col("article").is_first_distinct()).select("article", "time", "section")
    frame = frame.tail(arguments.reads + 2 * QUESTIONS).with_columns(
        item=pl.col("article").rank("dense").cast(pl.Int32) - 1, previous=pl.col("article").shift().over("session")
    )
    firsts = list(born.filter(pl.col("article").is_in(frame["article"].implode())).iter_rows())
    if arguments.articles:
        stories = [story for story in read_articles(arguments.articles) if story.title and story.body]
        towns = [town for town, _ in Counter(place for story in stories for place in story.places).most_common()]
        regions = frame["place"].drop_nulls().value_counts(sort=True)["place"]
        frame = frame.with_columns(pl.col("place").replace(dict(zip(regions, towns, strict=False))))
        older = range(arguments.stories - len(firsts), 0, -1)
        firsts[:0] = [(f"old-{n}", firsts[0][1] - timedelta(minutes=3 * n), None) for n in older]
        texts = cycle((story.title, story.body) for story in stories)
    else:
        titles = dict(pl.read_parquet(arguments.log).select("article", "title").iter_rows())
        texts = ((titles[id] or "", "") for id, *_ in firsts)
    engine, pairs = site_engine(), zip(firsts, texts, strict=False)
    articles = [Article(id, *text, f"https://news.example/{id}", *facts) for (id, *facts), text in pairs]
    past, future = frame.head(-2 * QUESTIONS), frame.tail(2 * QUESTIONS)
    now = past["time"][-1]
    engine.publish([article for article in articles if article.published <= now], now=now)
    print(f"{len(articles):,} articles, {len(past):,} reads")
    return engine, {article.id: article for article in articles if article.published > now}, past, future


def main():
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("log", type=Path, nargs="?")
    options.add_argument("articles", type=Path, nargs="?", help="needed unless the log has a column of titles")
    options.add_argument("--reads", type=int, default=200_000, help="how many to learn from")
    options.add_argument("--stories", type=int, default=0, help="add older articles, up to this many in all")
    options.add_argument("--sessions", action="store_true", help="as with readers' consent")
    arguments = options.parse_args()
    if arguments.log is None:
        newspaper()
        return
    engine, waiting, past, future = site(arguments)
    reads = reads_of(past, arguments.sessions)
    early, late = reads[: len(reads) // 2], reads[len(reads) // 2 :]
    engine.observe(early)
    engine.refresh()
    learning = seconds([partial(engine.observe, late)])[0] / len(late)
    numbers = dict(pl.concat([past, future]).select("article", "item").unique().iter_rows())
    peer = AlternatingLeastSquares(factors=FACTORS, iterations=3, num_threads=1, use_gpu=False)
    peer.fit(visits(past, len(numbers)), show_progress=False)
    print("live, a call at a time")
    race(engine, peer, future.head(QUESTIONS), numbers, arguments.sessions, waiting)
    print(f"with nothing changing, {TURN} calls at a time")
    engine.publish(waiting.values(), now=future["time"][-1])
    peers = race(engine, peer, future.tail(QUESTIONS), numbers, arguments.sessions)
    print(f"learning a log's reads: mean {1e6 * learning:.0f} µs; of ALS's, {learning / peers:.2f}")
    limits(engine)


if __name__ == "__main__":
    main()
