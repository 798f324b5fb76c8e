import pytest
from hypothesis import HealthCheck, settings

from dateline import Engine
from dateline.demo.newspaper import generate

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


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
