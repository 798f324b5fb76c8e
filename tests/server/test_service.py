"""Parts of a worker, with no server around them."""

import asyncio
import gc
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import pytest

from dateline import Article, Read
from dateline.server import tallies
from dateline.server.app import create_app
from dateline.server.config import Config
from dateline.server.service import Service
from dateline.server.shared import Allowances, Shared
from dateline.server.translation import Translator
from dateline.settings import Pin, Rules
from dateline.store.events import Published, WasRead
from dateline.store.log import Batch
from dateline.store.site_store import Store

NOW = datetime.now(UTC)


@pytest.fixture
def run(tmp_path):
    """Runs `await check(client)` against a site of three stories, of which "cup" is the most read."""

    async def served(check, config):
        with Store(tmp_path) as store:
            titles = {"flood": "River bursts its banks", "banks": "River banks hold", "cup": "Cup tie ends level"}
            articles = [Article(id, title, url=f"https://news.example/{id}") for id, title in titles.items()]
            store.log.append(Batch().edit(map(Published, articles), "API").add(WasRead(Read(None, "cup", NOW))))
            app = create_app(Service(store, config, Shared(1)))
            options = {"base_url": "http://site", "headers": {"authorization": "Bearer key"}}
            async with app.router.lifespan_context(app):
                return await check(httpx.AsyncClient(transport=httpx.ASGITransport(app), **options))

    yield lambda check, **settings: asyncio.run(served(check, Config(admin_key="key", **settings)))
    gc.unfreeze()


@pytest.mark.parametrize(("model", "first"), [("similar", "River banks hold"), ("most-read", "Cup tie ends level")])
def test_preview_uses_the_sites_own_model(run, model, first):
    page = run(lambda client: client.get("/newsroom/preview?read=flood"), next_model=model).text
    assert first in page.partition('id="next"')[2].partition("</li>")[0]


def test_the_api_does_not_pretend_to_take_out_a_pin_of_the_settings(run):
    rules = Rules(pins=[Pin("https://news.example/cup", NOW + timedelta(days=1))])
    answer = run(lambda client: client.delete("/v1/pins/cup"), rules=rules)
    assert (answer.status_code, "settings file" in answer.text) == (422, True)


@pytest.mark.parametrize(("seconds", "counts"), [(0, 3), (60, 1)])
def test_the_api_and_the_newsroom_share_a_count_that_is_slow_and_repeat_one_that_is_not(
    run, monkeypatch, seconds, counts
):
    counted = []
    monkeypatch.setattr(tallies, "totals", lambda *_: counted.append(1) or {})
    monkeypatch.setattr(tallies, "time", SimpleNamespace(monotonic=lambda: seconds * len(counted)))

    async def check(client):
        await client.post("/v1/experiments", json={"name": "Trial"})
        await client.get("/v1/experiments")
        return (await client.get("/newsroom/experiments")).text

    assert "Not enough readers yet" in run(check)
    assert len(counted) == counts


def test_a_crowd_larger_than_the_table_is_not_taken_for_one_client():
    allowances, limit = Allowances(16), {"burst": 3, "seconds_each": 7_200}
    assert sum(bool(allowances.take(f"reader {n}", **limit)) for n in range(1_000)) < 3
    assert sum(allowances.is_used(f"stranger {n}") for n in range(1_000)) < 3
    assert [bool(allowances.take("pusher", **limit)) for _ in range(5)][3:] == [True, True]


def test_a_reason_that_is_not_translated_is_blank_even_if_it_begins_like_one_that_is():
    translate = Translator({"In {town}": "Em {town}", "Mentions {t}": "Cita {t}", "More from {s}": "Mais de {s}"})
    english = "In Otley, 9 km away", "Mentions Otley, 9 km away", "More from this site", "More from Sport"
    assert list(map(translate, english)) == ["", "", "", "Mais de Sport"]
