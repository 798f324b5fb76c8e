"""A real Dask scheduler and two workers give what one thread does, even if a worker dies midway."""

import bz2
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import count
from multiprocessing import active_children, get_context

import numpy as np
import polars as pl
import pytest
from distributed import Client, KilledWorker
from real_parts import start_cluster

from dateline import DatelineError, InputError
from dateline.core.workers import Workers, cluster, in_background
from dateline.demo import export
from dateline.demo.newspaper import generate
from dateline.evaluation.windows import evaluate_windows
from dateline.sources.clicks import read_clicks
from dateline.sources.clicks import reader as clicks
from dateline.sources.wikipedia import dump as wikipedia_dump
from dateline.sources.wikipedia.build import build_base


@pytest.fixture(scope="module")
def dask():
    with start_cluster(2) as (address, processes), cluster(address) as workers:
        yield workers, processes


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return pl.read_csv(export.write(generate(days=1, sessions_per_day=1_500), tmp_path_factory.mktemp("paper"))[0])


def test_only_a_few_parts_are_taken_ahead():
    parts = count()
    with ThreadPoolExecutor(2) as pool:
        results = Workers(pool.submit, 2).map(str, parts)
        assert [next(results), next(results)] == ["0", "1"]
    assert next(parts) < 10


def test_a_part_that_kills_its_process_is_a_plain_error():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool, pytest.raises(DatelineError, match="memory"):
        list(Workers(pool.submit).map(os._exit, [1]))


def test_a_part_that_dask_gives_up_on_is_a_plain_error(dask):
    address = dask[0].submit.func.__self__.scheduler.address
    with pytest.raises(DatelineError, match="memory"), cluster(address):
        raise KilledWorker("part", None, 3)


def test_a_result_is_kept_if_its_worker_dies_just_after_handing_it_over(dask, monkeypatch):
    gather = Client._gather

    async def gather_and_lose(client, futures):
        results = await gather(client, futures)
        client._handle_lost_data(futures[0].key)
        return results

    monkeypatch.setattr(Client, "_gather", gather_and_lose)
    assert list(dask[0].map(abs, [-1, -2])) == [1, 2]


def test_logs_are_read_and_cut_into_the_same_sessions(dask, log, tmp_path, monkeypatch):
    monkeypatch.setattr(clicks, "_BYTES_AT_ONCE", 50_000)
    for number, part in enumerate(log.drop("session").iter_slices(500)):
        part.write_csv(tmp_path / f"{number}.csv")
    assert read_clicks(tmp_path, workers=dask[0]).frame.equals(read_clicks(tmp_path).frame)
    (tmp_path / "wrong.csv").write_text("when,what\n1,2\n")
    with pytest.raises(InputError, match=r"wrong\.csv line 1"):
        read_clicks(tmp_path, workers=dask[0])


def test_a_dump_gives_the_same_base(dask, tmp_path, monkeypatch):
    monkeypatch.setattr(wikipedia_dump, "_STRETCH", 100_000)
    words = np.random.default_rng(0).integers(3_000, size=(300, 900))
    pages = (
        f"<page><title>P{n}</title><ns>0</ns><revision><text>[[P{row[0] % 300}]] {' '.join(map('word{}'.format, row))}"
        "</text></revision></page>"
        for n, row in enumerate(words)
    )
    (dump := tmp_path / "dump.xml.bz2").write_bytes(
        bz2.compress(f"<mediawiki>{''.join(pages)}</mediawiki>".encode(), 1)
    )
    theirs, ours = build_base(dump, most=50, cluster=dask[0]), build_base(dump, most=50, workers=1)
    assert (theirs.titles, (theirs.index != ours.index).nnz, (theirs.links != ours.links).nnz) == (ours.titles, 0, 0)


def test_windows_and_grids_survive_the_death_of_a_worker(dask, log):
    workers, (victim, _) = dask
    reads = log.with_columns(pl.col("time").str.to_datetime(time_zone="UTC"))

    def kill_midway(stage, done, total):
        if done == 3:
            victim.kill()

    theirs = evaluate_windows(reads, windows=8, search=True, workers=workers, progress=kill_midway)
    assert victim.wait(60) == -9
    assert theirs == evaluate_windows(reads, windows=8, search=True)


def test_a_background_job_is_done_here_if_its_process_fails():
    with in_background(os.getpid) as result:
        assert (result() != os.getpid()) == (len(os.sched_getaffinity(0)) > 1)
    with in_background(partial(int, "seven")) as result, pytest.raises(ValueError, match="seven"):
        result()


def test_a_background_job_ends_with_its_block():
    before = set(active_children())
    with in_background(partial(time.sleep, 600)):
        pass
    assert set(active_children()) <= before
