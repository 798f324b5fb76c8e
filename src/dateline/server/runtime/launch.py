"""Starts a server's processes, keeps them alive, and stops them."""

import atexit
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from dateline.core.memory import economise
from dateline.errors import DatelineError, InputError
from dateline.papers.lsa import check_installed
from dateline.places import Locator
from dateline.recommend import near, read_next
from dateline.server.http.shared import Shared
from dateline.server.runtime import processes
from dateline.server.runtime.scheduler import note_stop, schedule
from dateline.settings.server import Config
from dateline.site.config import KEY_FILE, with_key
from dateline.site.translation import Translator
from dateline.store.site_store import Store
from dateline.text.language import parse_language

_GRACE_SECONDS = 10
_ACCEPTS_A_TURN, _OPEN_FILES = 16, 2**16
_STOPS = signal.SIGINT, signal.SIGTERM

_log = logging.getLogger("dateline")


def serve(folder: Path, config: Config, *pages: Any, key_is: str = "") -> None:
    """Run until SIGTERM or Ctrl-C, and then finish the requests in hand. Call it from the main thread.

    `pages` are more routers for the first worker, such as the demo's newspaper. `key_is` tells the log where
    to find a key that the caller has made.
    """
    for number in _STOPS:
        signal.signal(number, lambda *_: sys.exit(0))
    processes.log_to_terminal()
    check_settings(config)
    with Store(folder, config.database_url) as store:
        store.reserve.set_aside()
    key_is = key_is or f"in {'DATELINE_ADMIN_KEY or the settings' if config.admin_key else folder / KEY_FILE}"
    with _bind(config.host, config.port) as listener:
        config, shared = replace(with_key(config, folder), port=listener.getsockname()[1]), Shared(config.workers)
        host = "localhost" if config.host in ("0.0.0.0", "::") else config.host
        address = f"http://{f'[{host}]' if ':' in host else host}:{config.port}"
        _log.info("Starting. The newsroom is at %s/newsroom and the admin key is %s", address, key_is)
        _log.info("See the boxes at %s/try", address)
        starters = [partial(processes.spawn, schedule, folder, config, shared)]
        starters += [
            partial(processes.spawn, _work, folder, config, shared, listener, n) for n in range(1, config.workers)
        ]
        children, stopping = [start() for start in starters], threading.Event()
        watcher = threading.Thread(target=_revive, args=(children, starters, stopping), daemon=True)
        watcher.start()
        try:
            _work(folder, config, shared, listener, 0, *pages)
        finally:
            stopping.set()
            watcher.join()
            processes.stop(*children)
            with suppress(DatelineError, OSError), Store(folder, config.database_url, create=False) as store:
                note_stop(store, config)


def check_settings(config: Config) -> None:
    """Refuse those with which a server could not run."""
    parse_language(config.language)
    Locator(config.places, config.language).check()
    Translator(config.reasons)
    check_installed(config.models)
    if config.openid and not find_spec("authlib"):
        raise InputError("OpenID Connect needs an extra; run `uv sync --extra openid` or `pip install '.[openid]'`")
    for setting, names, known in (
        ("next_model", [config.next_model], read_next.MODELS),
        ("near_model", [config.near_model], near.MODELS),
        ("other_models", config.other_models, (*read_next.MODELS, *near.MODELS)),
    ):
        for name in names:
            if name not in known:
                raise InputError(f"{setting} names {name!r:.60}; give one of {', '.join(dict.fromkeys(known))}")


def _bind(host: str, port: int) -> socket.socket:
    """Bound but not yet listening, so that a proxy is refused at once, and not kept waiting, during start-up."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(f"cannot listen on {host} port {port} ({error.strerror}); give another --port") from None
    return listener


def _revive(children: list[BaseProcess], starters: list[partial[BaseProcess]], stopping: threading.Event) -> None:
    while not stopping.wait(1):
        for number, child in enumerate(children):
            if not child.is_alive() and not stopping.wait(1):
                _log.error("A child process ended with status %s, and is being started again", child.exitcode)
                children[number] = starters[number]()


def _work(folder: Path, config: Config, shared: Shared, listener: socket.socket, worker: int, *pages: Any) -> None:
    import uvicorn
    from threadpoolctl import threadpool_limits

    from dateline.server.http.protocol import Protocol
    from dateline.server.http.service import Service
    from dateline.server.runtime.app import create_app
    from dateline.server.runtime.warming import warm_up

    economise()
    _interruptibly(warm_up)
    with Store(folder, config.database_url) as store, threadpool_limits(1):
        # No access log, which would hold addresses and histories.
        settings = uvicorn.Config(
            create_app(Service(store, config, shared), worker, *pages),
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            http=Protocol,
            ws="none",
            lifespan="on",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        server = uvicorn.Server(settings)
        for number in _STOPS:  # uvicorn does this only once its loop runs
            signal.signal(number, server.handle_exit)
        _allow_many_connections()
        # The event loop accepts one connection a turn from each socket, which is too few for a crowd.
        server.run([listener, *(listener.dup() for _ in range(_ACCEPTS_A_TURN - 1))])


def _allow_many_connections() -> None:
    """A service usually starts with room for 1,024 open files, which the queue of requests alone could fill."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < _OPEN_FILES else _OPEN_FILES, hard))


def _interruptibly(job: Callable[[], object]) -> None:
    """Run a job in another thread, since Numba swallows the exception that a signal raises while it compiles."""
    done = Future[object]()

    def run() -> None:
        try:
            done.set_result(job())
        except Exception as error:
            done.set_exception(error)

    try:
        threading.Thread(target=run, daemon=True).start()
        done.result()
    except SystemExit:
        atexit.register(os._exit, 0)  # an ordinary exit would unload the compiler while the thread is in it
        raise
