"""What the server makes of a client: a crowd behind one address, a flood, a CDN's guess, and a box's report."""

import asyncio
import time
from types import SimpleNamespace

import httpx
import pytest
from starlette.responses import Response

from dateline.server.http import middleware, shared
from dateline.server.http.direct import RequestQueue
from dateline.server.http.metrics import Meter
from dateline.server.http.service import Service
from dateline.settings.server import Config
from dateline.store.site_store import Store

OFFICE = {"x-forwarded-for": "198.51.100.20"}
CDNS = [
    ("cf-iplatitude", "cf-iplongitude", "cf-ipcity"),
    ("cloudfront-viewer-latitude", "cloudfront-viewer-longitude", "cloudfront-viewer-city"),
    ("x-vercel-ip-latitude", "x-vercel-ip-longitude", "x-vercel-ip-city"),
]


@pytest.mark.parametrize("names", CDNS)
def test_a_cdns_position_is_a_town_only_when_it_names_a_city(paper, names):
    guesses = [("37.751", "-97.822"), ("51.4964", "-0.1224", ""), ("53.905", "-1.693", "Otley")]
    places = []
    for guess in guesses:
        headers = dict(zip(names, guess, strict=False))
        places.append(paper.server.public.get("/v1/recommendations", headers=headers).json()["place"])
        paper.server.public.post("/v1/reads", json=[{"article": "story-30"}], headers=headers).raise_for_status()
    assert [place and place["name"] for place in places] == [None, None, "Otley"]
    assert [read.place for read in paper.reads(3)] == [None, None, places[2]["id"]]


def test_a_crowd_behind_one_address_gets_its_boxes_and_stores_no_more_reads_for_that(paper):
    public, began = paper.server.public, time.monotonic()
    public.post("/v1/reads", json=[{"article": "story-31"}] * 500, headers=OFFICE).raise_for_status()
    receipts = []
    for n in range(400):
        for box in ("recommendations", "near"):
            assert public.get(f"/v1/{box}?history=story-{n % 45}", headers=OFFICE).raise_for_status().json()["items"]
        receipts.append(public.post("/v1/reads", json=[{"article": "story-31"}], headers=OFFICE).json())
    stored = sum(receipt["stored"] for receipt in receipts)
    assert 100 <= stored <= 100 + 20 * (time.monotonic() - began)
    assert sum(receipt["left_out"].get("too many from one client", 0) for receipt in receipts) == 400 - stored


def test_a_flood_loses_its_reports_and_then_its_boxes_and_others_do_not(tmp_path, monkeypatch):
    """Each request seems to take four seconds of the processor's time, and no time passes."""
    used = []
    monkeypatch.setattr(
        middleware, "time", SimpleNamespace(thread_time=lambda: sum(used), perf_counter=time.perf_counter)
    )
    monkeypatch.setattr(shared, "time", SimpleNamespace(monotonic=lambda: 1.0))

    async def costly(scope, receive, send):
        for _ in range(2):
            await asyncio.sleep(0)
            used.append(2)
        await Response()(scope, receive, send)

    async def statuses(service):
        meter = Meter(service.shared.meters, 0, [])
        transport = httpx.ASGITransport(
            middleware.Middleware(costly, service, meter, RequestQueue(service, meter, []), [])
        )
        async with httpx.AsyncClient(transport=transport, base_url="http://dateline.test") as client:
            flood = [await client.request(m, "/", headers=OFFICE) for m in ("POST", "GET", "POST", "GET", "GET")]
            return [answer.status_code for answer in (*flood, await client.get("/"))]

    with Store(tmp_path) as store:
        found = asyncio.run(statuses(Service(store, Config(), shared.Shared(1))))
    assert found == [200, 200, 429, 200, 429, 200]


def test_a_box_event_is_stored_under_the_privacy_rules_of_a_read(paper):
    released = {"box": "next", "action": "seen", "items": ["story-2"], "session": "s"}
    context = {"device": "phone", "referrer": "https://www.search.example/?q=me", "ip": "192.0.2.1", "at": "53.9,-1.7"}
    whole = released | {"article": f"{paper.url}/story-0?token=secret", "listed": ["story-3", "story-2", "story-1"]}
    whole |= {"model": "most-read", "place": "53.90512,-1.69345", "context": context}
    strange = released | {"article": "https://other.example/me", "model": "ann@mail.example", "place": "192.0.2.1"}
    headers = {"sec-gpc": "1", "x-forwarded-for": "198.51.100.21"}
    paper.server.public.post("/v1/boxes", json=[released, whole, strange], headers=headers).raise_for_status()
    otley = paper.server.public.get("/v1/near?place=Otley").json()["place"]["id"]
    bare = ("story-2",), None, None, (), None, None, {}
    kept = {"device": "phone", "referrer": "search.example"}
    assert [(u.items, u.session, u.article, u.listed, u.model, u.place, u.context) for u in paper.uses(3)] == [
        bare,
        (("story-2",), None, "story-0", ("story-3", "story-2", "story-1"), "most-read", otley, kept),
        bare,
    ]


def test_a_story_that_is_gone_returns_under_a_new_id_but_a_takedown_stays(paper):
    server, url = paper.server, f"{paper.url}/comes-and-goes"

    def is_shown():
        return url in [item["url"] for item in server.admin.get("/v1/recommendations?k=100").json()["items"]]

    server.publish({"id": url, "url": url, "title": "Comes and goes"})
    assert server.public.put(f"/v1/gone/{url}").status_code == 401
    assert server.admin.put(f"/v1/gone/{url}").json() == {"id": url, "known": True}
    server.publish({"id": "cms-1", "url": url})
    assert not is_shown()
    for _ in range(2):
        server.admin.delete("/v1/gone/cms-1").raise_for_status()
    assert is_shown()
    for method, path in (("DELETE", "articles"), ("PUT", "gone"), ("DELETE", "gone")):
        server.admin.request(method, f"/v1/{path}/cms-1").raise_for_status()
    assert not is_shown()
    with Store(server.data) as store:
        stored = [(entry.kind, entry.author) for entry in store.log.all_editorial(0)][-6:]
    assert stored == [(kind, "API") for kind in ("gone", "publication", "return", "takedown", "gone", "return")]
