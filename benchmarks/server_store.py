"""A whole log through the store: the import, a start that replays it all, and a start from the snapshot.

    python benchmarks/server_store.py READS.parquet FOLDER

FOLDER is left as a site of that size, for server_load.py. Times are moved so that the log ends now, and each of its
articles is published at its first read under a made-up title.
"""

import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import polars as pl
import psutil
from common import Server, parser, reads_of


def fill(server, path):
    reads = reads_of(path).drop("reader")
    reads = reads.with_columns(pl.col("time") + (datetime.now(UTC) - reads["time"][-1]))
    articles = reads.unique("article", keep="first", maintain_order=True).select(
        "section",
        id="article",
        published="time",
        title=pl.format("story s{} of desk d{}", "article", "section"),
        url=pl.format("https://news.example/story/{}", "article"),
    )
    with TemporaryDirectory() as scratch:
        files = Path(scratch, "articles.parquet"), Path(scratch, "reads.parquet")
        articles.write_parquet(files[0])
        reads.drop("section").write_parquet(files[1])
        began = time.perf_counter()
        result = server.run("import", *files)
        print(result.stdout or result.stderr, f"import: {time.perf_counter() - began:.0f} s", flush=True)


def start(server):
    """Seconds until ready. On the way it prints the memory of the answering process."""
    began, shown = time.perf_counter(), 0
    process = psutil.Process(server.start(wait=False).process.pid)
    while not server.is_ready():
        time.sleep(0.2)
        if time.perf_counter() - began > shown + 15:
            shown += 15
            with suppress(httpx.TransportError):
                stats = server.stats()
                print(f"  {stats['reads'] - stats['behind']:>9,} reads learned: {process.memory_info().rss >> 20} MB")
    print(f"  ready: {process.memory_info().rss >> 20} MB", flush=True)
    return time.perf_counter() - began


def main():
    options = parser(__doc__)
    options.add_argument("reads")
    options.add_argument("folder", type=Path)
    arguments = options.parse_args()
    server = Server(arguments.folder, settings="[rules]\nnew_share = 0\n")
    fill(server, arguments.reads)
    newest = reads_of(arguments.reads)["article"].tail(200).to_list()
    seconds, lists = [], []
    for _ in range(2):
        try:
            seconds.append(start(server))
            lists.append([server.ids(history=article) for article in newest])
        finally:
            server.kill()
    sizes = {file.name: f"{file.stat().st_size >> 20} MB" for file in arguments.folder.iterdir()}
    print(f"full replay {seconds[0]:.1f} s; restart after kill -9 {seconds[1]:.1f} s ({seconds[1] / seconds[0]:.1%})")
    print(f"the same list before and after for {sum(map(list.__eq__, *lists))} of {len(newest)} stories; {sizes}")


if __name__ == "__main__":
    main()
