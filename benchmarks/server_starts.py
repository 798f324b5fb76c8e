"""How long a server takes to start, how good its lists then are, and how much memory its worker holds.

    python benchmarks/server_starts.py READS.parquet ARTICLES.jsonl.gz FOLDER

The site has the last --reads of the log, moved so that they end now, and --stories of its articles, which take the
texts of ARTICLES in turn. Each region becomes a town. MRR@20 is that of the reads that come next, asked without
teaching, as soon as /healthz gives 200. FOLDER is kept, and a later run starts from what is in it.
"""

import json
import shutil
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import psutil
from common import Server, eventually, parser, reads_of

SETTINGS = "[rules]\nnew_share = 0\n"
TOWNS = ["London", "New York", "Tokyo", "Paris", "Chicago", "Bonn", "Toronto", "Zurich", "Brussels", "Sydney"]
HELD_OUT = 1_500


def fill(server, reads, most, texts, stories):
    shift = datetime.now(UTC) - reads["time"][-1]
    articles = reads.unique("article", keep="first", maintain_order=True)
    reads = reads.tail(most)
    wanted = articles.sort(pl.col("article").is_in(reads["article"].implode()), "time").tail(stories).sort("time")
    texts = pl.read_ndjson(texts).select("title", "body")
    articles = wanted.select(
        pl.col("section").cast(str),
        id=pl.col("article").cast(str),
        published=pl.col("time") + shift,
        url=pl.format("https://news.example/story/{}", "article"),
    ).hstack(texts[[n % len(texts) for n in range(len(wanted))]])
    with TemporaryDirectory() as scratch:
        files = Path(scratch, "articles.parquet"), Path(scratch, "reads.parquet")
        articles.write_parquet(files[0])
        reads.drop("section").with_columns(pl.col("time") + shift).write_parquet(files[1])
        result = server.run("import", *files)
        print(result.stdout or result.stderr, flush=True)


def questions_in(reads):
    visits = reads.sort("session", "time").rows(named=True)
    return [(one, str(other["article"])) for one, other in pairwise(visits) if one["session"] == other["session"]]


def quality(server, questions):
    lists = [(server.ids(history=one["article"], place=one["place"], k=20), wanted) for one, wanted in questions]
    return sum(1 / (ids.index(wanted) + 1) for ids, wanted in lists if wanted in ids) / len(questions)


def memory_of(worker):
    """In MB: all that is resident, and the part of it that is no page of a file."""
    memory = worker.memory_info()
    return f"{memory.rss >> 20:7} {memory.rss - memory.shared >> 20:7}"


@contextmanager
def started(server, name, questions):
    began = time.perf_counter()
    try:
        worker = psutil.Process(server.start(seconds=900).process.pid)
        seconds, cpu = time.perf_counter() - began, sum(worker.cpu_times()[:2])
        mrr, behind = quality(server, questions), server.stats()["behind"]
        print(f"{name:34} {seconds:7.1f} {cpu:7.1f} {mrr:7.4f} {memory_of(worker)} {behind:9,}", flush=True)
        yield worker
    finally:
        server.kill()


def outdate(folder, *names):
    """As if a release had changed these parts."""
    manifest = json.loads((folder / "checkpoint.json").read_text())
    for name in names:
        manifest["parts"][name]["version"] = 0
    (folder / "checkpoint.json").write_text(json.dumps(manifest))


def main():
    options = parser(__doc__)
    options.add_argument("log")
    options.add_argument("articles")
    options.add_argument("folder", type=Path)
    options.add_argument("--reads", type=int, default=300_000)
    options.add_argument("--stories", type=int, default=30_000)
    options.add_argument("--only", default="", help="only the starts whose names hold this")
    arguments = options.parse_args()
    town = pl.col("place").rank("dense").mod(len(TOWNS)).replace_strict(dict(enumerate(TOWNS)), default=None)
    reads = reads_of(arguments.log).drop("reader").with_columns(town)
    reads = reads.head(len(reads) - 50_000)  # the log ends in a trickle of late reads
    server, questions = Server(arguments.folder, settings=SETTINGS), questions_in(reads.tail(HELD_OUT))
    live, kept = arguments.folder / "checkpoint", arguments.folder / "kept"
    if not (arguments.folder / "dateline.sqlite").exists():
        fill(server, reads.head(-HELD_OUT), arguments.reads, arguments.articles, arguments.stories)
    print(f"{'':34} {'seconds':>7} {'CPU':>7} {'MRR@20':>7} {'MB':>7} {'its own':>7} {'behind':>9}")
    if not kept.exists():
        shutil.rmtree(live, ignore_errors=True)
        with started(server, "no checkpoint", questions) as worker:
            began = time.perf_counter()
            eventually(lambda: time.sleep(2) or ((now := server.stats())["models"] and not now["behind"]), 7_200)
            seconds, mrr = time.perf_counter() - began, quality(server, questions)
            print(
                f"{'  once filled in and trained':34} {seconds:7.1f} {'':7} {mrr:7.4f} {memory_of(worker)}", flush=True
            )
        shutil.copytree(live, kept)

    def setting(text):
        (arguments.folder / "dateline.toml").write_text(f"{SETTINGS}{text}")

    parts = json.loads((kept / "checkpoint.json").read_text())["parts"].keys()
    changes = {
        "a plain restart": lambda: None,
        "an upgrade of the counts": lambda: outdate(live, "counts"),
        "an upgrade of the features": lambda: outdate(live, "features"),
        "an upgrade of all but the ranker": lambda: outdate(live, *parts - {"ranker"}),
        "a changed live.dimensions": lambda: setting("[live]\ndimensions = 32\n"),
        "a changed places.home": lambda: setting('[places]\nhome = "London"\n'),
        "an erasure": lambda: server.run("erase", "--session", str(reads["session"][-HELD_OUT - 1])),
    }
    for name, change in changes.items():
        if arguments.only in name:
            shutil.rmtree(live)
            shutil.copytree(kept, live)
            setting("")
            change()
            with started(server, name, questions):
                pass


if __name__ == "__main__":
    main()
