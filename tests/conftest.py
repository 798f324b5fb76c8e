import os
import shutil

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from real_parts import BROWSER, Server, start_postgresql
from threadpoolctl import threadpool_limits

from dateline import Engine
from dateline.demo.newspaper import generate

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")
# Tests run side by side, and BLAS threads that wait for a busy core spin.
threadpool_limits(1)


@pytest.fixture(scope="session")
def newspaper():
    return generate(days=2, sessions_per_day=500, seed=1)


@pytest.fixture(scope="session")
def taught(newspaper):
    """Makes an engine that has the newspaper's articles and its first `reads` reads."""

    def make(reads=None, settings=None):
        engine = Engine(settings=settings)
        engine.publish(newspaper.articles)
        engine.observe(newspaper.reads[:reads])
        return engine

    return make


@pytest.fixture(scope="session")
def postgresql():
    """A real server of the tests' own."""
    yield from start_postgresql()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """An empty database of each kind. None stands for SQLite in the data folder."""
    return None if request.param == "sqlite" else request.getfixturevalue("postgresql").new_database()


def _servers(tmp_path_factory):
    started = []

    def serve(*flags, data=None, settings="", database_url=None, env=None, wait=True):
        """Start `dateline serve`. `settings` is the text of its TOML file."""
        started.append(Server(data or tmp_path_factory.mktemp("site"), flags, settings, database_url, env))
        return started[-1].start(wait=wait)

    yield serve
    for server in started:
        server.kill()


@pytest.fixture
def serve(tmp_path_factory):
    """Starts real server processes, which end with the test."""
    yield from _servers(tmp_path_factory)


@pytest.fixture(scope="module")
def serve_for_module(tmp_path_factory):
    """Starts real server processes, which end with the module."""
    yield from _servers(tmp_path_factory)


@pytest.fixture(scope="module")
def playwright():
    """Not for the session, since Playwright holds the thread's event loop while it runs."""
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    path, ignored = shutil.which("chromium"), ["--disable-back-forward-cache"]
    flags = [f"--user-agent={BROWSER}"]
    return playwright.chromium.launch(executable_path=path, args=flags, ignore_default_args=ignored)


@pytest.fixture(scope="module")
def firefox(playwright):
    """The system's own, over WebDriver BiDi."""
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    return playwright.firefox.launch(channel="moz-firefox", executable_path=path)


def pytest_collection_modifyitems(items):
    """The files that start servers or browsers are slow and go first, so that both workers finish together."""
    slow = {item.path for item in items if {"serve", "serve_for_module", "playwright"} & set(item.fixturenames)}
    items.sort(key=lambda item: item.path not in slow)


def pytest_sessionfinish(session):
    """CI installs everything, so a test that skips there is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and os.environ.get("DATELINE_TESTS_MUST_RUN"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
