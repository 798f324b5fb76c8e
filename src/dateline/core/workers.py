"""Where the parts of a large job run: here, in other processes, or on a Dask cluster. The results are the same."""

import gc
import os
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from functools import partial
from threading import Thread
from typing import Any, NamedTuple, TypeVar

from dateline.errors import DatelineError, InputError

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")

YOUNG_OBJECTS = 100_000
"""A threshold for the garbage collector. Its own is so low that it takes a fifth of the time of imports."""

_WAIT_SECONDS = 20
_KILLED = "a part of the job killed its worker, most likely for lack of memory; give each worker more, or use fewer"


class Workers(NamedTuple):
    """`submit` is an executor's. With none, parts run one by one in this thread."""

    submit: Callable[..., Future[Any]] | None = None
    size: int = 1

    def map(self, job: Callable[[_Part], _Result], parts: Iterable[_Part]) -> Iterator[_Result]:
        """Each part's result, in order. Only a few are in flight, so `parts` may be larger than memory."""
        if self.submit is None:
            yield from map(job, parts)
            return
        waiting: deque[Future[_Result]] = deque()
        # Dask's scheduler would unpickle, search and pickle again whatever is not plain bytes.
        packed_job = pickle.dumps(job, pickle.HIGHEST_PROTOCOL)
        try:
            for part in parts:
                waiting.append(self.submit(_run, packed_job, pickle.dumps(part, pickle.HIGHEST_PROTOCOL)))
                if len(waiting) > 3 * self.size:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        except BrokenExecutor:
            raise DatelineError(_KILLED) from None
        finally:
            for unwanted in waiting:
                unwanted.cancel()


HERE = Workers()


def _run(job: bytes, part: bytes) -> Any:
    return pickle.loads(job)(pickle.loads(part))


@contextmanager
def in_background(job: Callable[[], _Result]) -> Iterator[Callable[[], _Result]]:
    """Start a job in another process, and give the call that waits for its result. The block's end stops it.

    With one core, or if that process fails, the call does the job itself.
    """
    if (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1) < 2:
        yield job
        return
    from multiprocessing import get_context

    ours, theirs = get_context("spawn").Pipe()
    process = get_context("spawn").Process(target=_serve, args=(theirs,), daemon=True)

    def result() -> Any:
        try:
            return ours.recv()
        except (EOFError, OSError):
            return job()

    with ours:
        with theirs:
            process.start()
        try:
            with suppress(OSError):
                ours.send_bytes(pickle.dumps(job, pickle.HIGHEST_PROTOCOL))
            yield result
        finally:
            process.kill()
            process.join()


def _serve(pipe: Any) -> None:
    gc.set_threshold(YOUNG_OBJECTS)
    with suppress(Exception, KeyboardInterrupt):  # the caller meets the same error, where it can be shown
        job = pickle.loads(pipe.recv_bytes())
        # The pipe has no more to say until the caller is gone.
        Thread(target=lambda: pipe.poll(None) and os._exit(1), daemon=True).start()
        pipe.send(job())


@contextmanager
def cluster(address: str | None) -> Iterator[Workers]:
    """The workers of the Dask scheduler at `address`, or `HERE`. Dask runs a lost worker's parts again."""
    if address is None:
        yield HERE
        return
    from importlib.metadata import version

    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError('--cluster needs Dask; install Dateline with its "cluster" extra') from None
    try:
        client = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error}); check the address") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # each part is sent once, so Dask's advice is no help
        try:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
            releases = set(client.run(version, "dateline").values())
        except (TimeoutError, ImportError):
            releases = set()
        if releases != {version("dateline")}:
            raise InputError(f"the cluster at {address} needs workers, each with Dateline {version('dateline')}")
        try:
            # `client.get_executor` fails a part whose worker dies just after it has handed over the result.
            yield Workers(partial(client.submit, pure=False), sum(client.nthreads().values()))
        except KilledWorker:
            raise DatelineError(_KILLED) from None
