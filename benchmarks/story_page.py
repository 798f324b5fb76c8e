"""How long a story's page in the newsroom takes on a large site, of generated traffic.

    python benchmarks/story_page.py

Each read comes as the widget reports it, with two boxes seen and an engaged time. Stories are read for a day or two,
and one takes a third of the reads and a place in most boxes while it is new.
"""

import argparse
import random
import re
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from dateline import Article, Read
from dateline.store import traffic_index
from dateline.store.events import BoxUsed, Published, WasEngaged, WasRead
from dateline.store.log import Batch
from dateline.store.site_store import Store

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from real_parts import Server

ARCHIVE, READS_EACH, GAP, AT_ONCE = 28_000, 140, timedelta(seconds=20), 5_000


def address(n):
    return f"https://gazette.example/news/local/{10_000_000 + n}-council-agrees-a-plan-for-the-old-market"


BIG, BIG_WHILE = address(-ARCHIVE), 60_000


def fill(store, reads):
    rng, start = random.Random(0), datetime.now(UTC) - reads * GAP
    numbers = range(-ARCHIVE, reads // READS_EACH + 1)
    stories = (Article(address(n), f"Story {n}", "", address(n), start + n * READS_EACH * GAP) for n in numbers)
    store.log.append(Batch().edit(map(Published, stories), "import"))
    for first in range(0, reads, AT_ONCE):
        batch = Batch()
        for n in range(first, min(first + AT_ONCE, reads)):
            story, previous, *listed = (address(n // READS_EACH - int(rng.expovariate(1 / 40))) for _ in range(12))
            if 0 <= n - reads // 2 < BIG_WHILE:
                story, listed[0] = (BIG, listed[0]) if rng.random() < 1 / 3 else (story, BIG)
            when, session = start + n * GAP, f"s{n // 2}" if n % 4 < 2 else None
            batch.add(WasRead(Read(session, story, when, previous=previous if n % 2 else None)))
            for box, items in (("next", tuple(listed[:5])), ("near", tuple(listed[5:]))):
                batch.add(BoxUsed(box, "seen", items[:3], when, session, story, items))
            batch.add(WasEngaged(story, 30, when, session))
        store.log.append(batch)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reads", type=int, default=300_000)
    reads = parser.parse_args().reads
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "site")) as store:
        fill(store, reads)
        began = time.process_time()
        while traffic_index.extend(store.log):
            pass
        print(f"Indexed {store.log.head().traffic:,} events in {time.process_time() - began:.1f} s of CPU", flush=True)
        server = Server(store.folder)
        try:
            server.start(seconds=1_200)
            process = psutil.Process(server.process.pid)
            stories = {"A new story": reads // READS_EACH - 50, "The oldest that was read": 0, "The big one": -ARCHIVE}
            for name, n in stories.items():
                runs = []
                for _ in range(5):
                    began, before = time.perf_counter(), sum(process.cpu_times()[:2])
                    page = server.admin.get("/newsroom/story", params={"id": address(n)}).raise_for_status().text
                    runs.append((time.perf_counter() - began, sum(process.cpu_times()[:2]) - before))
                took, cpu = map(statistics.median, zip(*runs, strict=True))
                count, is_whole = re.search(r"<h2>([\d,]+ reads?)<", page)[1], "latest traffic only" not in page
                print(f"{name}, with {count}: {took:.2f} s, {cpu:.2f} s of CPU; whole: {is_whole}")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
