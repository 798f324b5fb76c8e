"""The routes, on one real server. Each test keeps to its own articles and its own client addresses."""

import json
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from prometheus_client.parser import text_string_to_metric_families

from dateline.server.http.clients import sign
from dateline.store.site_store import Store

SOON = (datetime.now(UTC) + timedelta(hours=2)).isoformat()


@pytest.fixture(scope="module")
def server(serve_for_module):
    settings = 'reader_secret = "hush"\nrequests_per_second = 1\n[places]\nhome = "Leeds"\n[rules]\nnew_share = 0'
    server = serve_for_module(settings=settings)
    server.publish(
        {"id": "leeds", "title": "Market reopens in Leeds", "body": "The stalls are back."},
        {"id": "otley", "title": "Bridge closed in Otley"},
        {"id": "hull", "title": "Docks expand in Hull"},
        {"id": "plain", "title": "Ten ways with leeks"},
    )
    return server


def shown(server, **query):
    return server.ids(k=100, **query)


def last_read(server):
    with Store(server.data) as store:
        return [entry for entry in store.log.all_traffic() if entry.kind == "read"][-1].event.read


def report(server, reads, address="203.0.113.1", **headers):
    answer = server.public.post("/v1/reads", content=json.dumps(reads), headers={"x-forwarded-for": address} | headers)
    return answer.raise_for_status().json()


def test_an_answer_has_links_and_reasons_but_no_body_and_is_not_cached(server):
    answer = server.public.get("/v1/recommendations", params={"history": "https://m.news.example/otley/amp", "k": 100})
    items = {item["id"]: item for item in answer.json()["items"]}
    assert "otley" not in items
    assert (items["leeds"]["url"], bool(items["leeds"]["reason"])) == ("https://news.example/leeds", True)
    assert "stalls" not in answer.text
    assert (answer.headers["cache-control"], answer.headers["access-control-allow-origin"]) == (
        "private, no-store",
        "*",
    )
    assert "leeds" not in shown(server, exclude="https://news.example/leeds?utm_source=x")


def test_only_articles_with_a_title_and_a_url_are_shown(server):
    server.publish({"id": "untitled", "title": ""}, {"id": "unlinked", "url": None})
    assert not {"untitled", "unlinked"} & set(shown(server))


@pytest.mark.parametrize(
    ("query", "headers", "first", "source"),
    [
        ({"place": "Hull", "history": "leeds"}, {}, "hull", "reader"),
        ({"place": "53.905,-1.693"}, {}, "otley", "reader"),
        ({"history": "leeds"}, {"cf-ipcity": "Hull"}, "otley", "story"),
        (
            {"history": "plain"},
            {"cf-ipcity": "X", "cf-iplatitude": "53.74", "cf-iplongitude": "-0.33"},
            "hull",
            "network",
        ),
        ({}, {"cloudfront-viewer-city": "Otley"}, "otley", "network"),
        ({}, {"x-vercel-ip-city": "Kingston%20upon%20Hull"}, "hull", "network"),
        ({"history": "hull"}, {"cf-iplatitude": "north", "cf-iplongitude": ""}, "leeds", "site"),
    ],
)
def test_near_takes_the_surest_place_that_has_news(server, query, headers, first, source):
    answer = server.public.get("/v1/near", params=query, headers=headers).json()
    assert (answer["items"][0]["id"], answer["place"]["source"]) == (first, source)


def test_a_takedown_holds_from_the_next_request_by_any_name_and_through_a_correction(server):
    server.publish({"id": "libel", "title": "Scandal in Leeds"})
    assert "libel" in shown(server)
    url = quote("http://www.news.example/libel/?utm_medium=email", safe="")
    assert server.admin.delete(f"/v1/articles/{url}").json() == {"id": "libel", "known": True}
    assert "libel" not in shown(server) + server.ids("near", place="Leeds")
    server.publish({"id": "libel", "title": "Scandal in Leeds, corrected"})
    assert "libel" not in shown(server)
    server.admin.delete("/v1/takedowns/libel").raise_for_status()
    assert "libel" in shown(server)


def test_a_takedown_waits_for_a_story_that_is_not_known_yet(server):
    assert server.admin.delete("/v1/articles/https://news.example/coming").json()["known"] is False
    server.publish("coming")
    assert "coming" not in shown(server)
    assert server.admin.get("/v1/articles/coming").json()["withdrawn"]


def test_a_correction_with_no_date_does_not_release_a_story_that_is_dated_ahead(server):
    server.publish({"id": "honours", "published": SOON})
    server.publish({"id": "honours", "title": "The honours list, corrected"})
    assert "honours" not in shown(server)
    server.publish({"id": "honours", "published": datetime.now(UTC).isoformat()})
    assert "honours" in shown(server)


def stored_after(server, *articles):
    server.admin.post("/v1/articles", json=articles).raise_for_status()
    return server.admin.get(f"/v1/articles/{quote(articles[-1]['id'], safe='')}").json()["article"]


@pytest.mark.parametrize("blank", [None, "", []])
def test_a_correction_keeps_the_fields_that_it_leaves_out_and_clears_the_blank_ones(server, blank):
    id, url = f"typo {blank}", f"https://news.example/typo-{len(repr(blank))}-{type(blank).__name__}"
    more = {"url": url, "section": "Arts", "summary": "In short", "image": url, "places": ["Ayr"], "paywalled": True}
    first = stored_after(server, {"id": id, "title": "Fiar opens", **more})
    assert stored_after(server, {"id": id, "title": "Fair opens"}) == first | {"title": "Fair opens"}
    assert id in shown(server)
    assert stored_after(server, {"id": id, "title": "Fair"}, {"id": id, "body": "Rides"})["title"] == "Fair"
    assert stored_after(server, {"id": url, "title": "Fiar opens", "body": blank}) == first
    cleared = stored_after(server, {"id": id, "published": blank} | dict.fromkeys(more, blank))
    assert cleared == first | dict.fromkeys(more) | {"summary": "", "places": [], "paywalled": False}


def test_a_new_story_whose_id_is_an_address_has_it_as_its_url_and_keeps_its_fields_under_a_new_id(server):
    url = "https://news.example/by-address"
    first = stored_after(server, {"id": url, "title": "Named by its address"})
    assert first["url"] == url
    assert stored_after(server, {"id": "renamed", "url": url}) == first | {"id": "renamed"}


def test_posting_back_a_whole_answer_says_to_send_its_article(server):
    answer = server.admin.get("/v1/articles/plain").json()
    for body in (answer, [answer]):
        assert 'inner "article"' in server.admin.post("/v1/articles", json=body).json()["error"]["message"]
    assert stored_after(server, answer["article"]) == answer["article"]


def test_what_changes_nothing_is_not_logged(server):
    ended = f"/v1/experiments/{server.admin.post('/v1/experiments', json={'name': 'Brief'}).json()['id']}"
    server.admin.delete(ended).raise_for_status()
    before = server.admin.get("/v1/decisions").json()
    server.admin.delete(ended).raise_for_status()
    server.admin.patch("/v1/rules", json={}).raise_for_status()
    assert server.admin.get("/v1/decisions").json() == before


def test_rules_are_applied_listed_and_logged(server):
    server.publish({"id": "ancient", "published": "2001-01-01T00:00:00Z"}, "held")
    server.admin.patch("/v1/rules", json={"max_age_days": 30}).raise_for_status()
    server.admin.put("/v1/embargoes/held", json={"until": SOON}).raise_for_status()
    assert not {"ancient", "held"} & set(shown(server))
    server.admin.patch("/v1/rules", json={"most_paywalled": 1}).raise_for_status()
    rules = server.admin.put("/v1/pins/ancient", json={"until": SOON}).json()
    assert shown(server)[0] == "ancient"
    assert (rules["max_age_days"], rules["pins"][0]["article"], list(rules["embargoes"])) == (30, "ancient", ["held"])
    server.admin.delete("/v1/pins/ancient").raise_for_status()
    server.admin.delete("/v1/embargoes/held").raise_for_status()
    assert {"ancient", "held"} & set(shown(server)) == {"held"}
    kinds = [item["kind"] for item in server.admin.get("/v1/decisions").json()["items"]]
    assert kinds[:6] == ["embargo", "pin", "pin", "rules", "embargo", "rules"]


def test_reads_without_consent_still_teach_what_follows_what(server):
    """Both sequels are read equally, so only `previous` can tell which follows which."""
    sequels = {"first": "second", "alpha": "beta"}
    server.publish(*sequels, *sequels.values())
    for n in range(30):
        reads = [{"article": f"https://news.example/{to}?x=1", "previous": page} for page, to in sequels.items()]
        report(server, reads, f"198.51.100.{n}")
    server.learned()
    assert {page: server.ids(history=page)[0] for page in sequels} == sequels


def test_a_read_is_stamped_and_keeps_no_exact_position_or_address(server):
    context = {"referrer": "https://search.example/?q=my+name"}
    report(
        server, [{"article": "leeds", "time": "1999-01-01T00:00:00Z", "place": [53.90512, -1.69], "context": context}]
    )
    read = last_read(server)
    assert (read.time.year > 2000, read.context) == (True, {"referrer": "search.example"})
    assert read.place == server.public.get("/v1/near?place=Otley").json()["place"]["id"]
    kept = b"".join(file.read_bytes() for file in server.data.glob("dateline.sqlite*")) + server.log.encode()
    assert b"203.0.113.1" not in kept
    assert b"53.90512" not in kept


@pytest.mark.parametrize(
    ("reader", "headers", "session", "believed"),
    [
        (sign("ann", "hush"), {}, "s", "ann"),
        ("ann", {}, "s", None),
        (sign("ann", "guess"), {}, "s", None),
        (sign("ann", "hush"), {"sec-gpc": "1"}, None, None),
    ],
)
def test_a_reader_must_be_signed_and_global_privacy_control_withholds_all(server, reader, headers, session, believed):
    report(server, [{"article": "hull", "session": "s", "reader": reader}], **headers)
    assert (last_read(server).session, last_read(server).reader) == (session, believed)


@pytest.mark.parametrize(
    ("article", "headers", "reason"),
    [
        ("leeds", {"user-agent": "Mozilla/5.0 (compatible; Googlebot/2.1)"}, "crawler"),
        ("leeds", {"sec-purpose": "prefetch;prerender"}, "prefetch"),
        ("https://news.example/", {}, "home page"),
        ("https://news.example/logo.png", {}, "asset"),
        ("https://spam.example/2024/buy-these-pills-now", {}, "unknown page"),
    ],
)
def test_what_is_not_a_read_is_counted_and_not_stored(server, article, headers, reason):
    before = server.stats()
    assert report(server, [{"article": article}], **headers) == {"stored": 0, "left_out": {reason: 1}}
    after = server.stats()
    assert (after["reads"], after["articles"]) == (before["reads"], before["articles"])
    assert after["last_day"][f"left out: {reason}"] == 1


def test_one_client_cannot_push_a_story_but_a_crowd_behind_the_same_proxy_can(server):
    server.publish("pushed", "liked")
    # Only the last hop is the proxy's own word.
    for n in range(4):
        report(server, [{"article": "pushed", "session": f"{n} {m}"} for m in range(100)], f"10.0.0.{n}, 2001:db8::{n}")
    for n in range(15):
        report(server, [{"article": "liked", "session": f"s{n}"}], f"192.0.2.{n}")
    server.learned()
    assert shown(server).index("liked") < shown(server).index("pushed")


def test_a_client_past_its_rate_is_refused_and_others_are_not(server):
    flood, headers = [{"article": "plain"}] * 500, {"x-forwarded-for": "203.0.113.99"}
    answers = [server.public.post("/v1/reads", json=flood, headers=headers) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [200, 429]
    assert int(answers[1].headers["retry-after"]) > 0
    assert all(server.admin.post("/v1/reads", json=flood, headers=headers).is_success for _ in range(2))
    assert server.public.get("/v1/recommendations", headers={"x-forwarded-for": "203.0.113.98"}).is_success


@pytest.mark.parametrize(
    ("who", "method", "path", "body", "status", "words"),
    [
        ("public", "GET", "/v1/recommendations?k=101", None, 422, "k: Input should be less"),
        ("public", "GET", "/v1/recommendations?serendipity=nan", None, 422, "serendipity"),
        ("public", "GET", "/v1/recommendations?" + "history=a&" * 101, None, 422, "at most 100"),
        ("public", "GET", "/v1/near?place=91,0", None, 422, "place"),
        ("public", "POST", "/v1/reads", "[" * 5_000, 422, "recursion limit"),
        ("public", "POST", "/v1/reads", " " * 300_000, 413, "262,144 bytes"),
        ("public", "POST", "/v1/reads", [b" " * 200_000] * 2, 413, "262,144 bytes"),
        ("public", "POST", "/v1/reads", json.dumps([{"article": "a"}] * 501), 422, "500 at most"),
        ("public", "POST", "/v1/reads", '[{"article": "\\ud800"}]', 422, "Invalid JSON"),
        ("public", "POST", "/v1/articles", "[]", 401, "admin key"),
        ("public", "GET", "/metrics", None, 401, "admin key"),
        ("public", "GET", "/docs", None, 404, "Not Found"),
        ("admin", "PUT", "/v1/reads", "[]", 405, "Not Allowed"),
        ("admin", "POST", "/v1/articles", '[{"id": "ok"}, {"id": "x", "url": "javascript:go()"}]', 422, "1.url"),
        ("admin", "POST", "/v1/articles", '[{"id": "x", "titel": "Typo"}]', 422, "titel: there is no such name"),
        ("admin", "POST", "/v1/articles", '[{"id": "x", "published": "2024-01-01T00:00"}]', 422, "timezone"),
        ("admin", "PUT", "/v1/pins/nothing", json.dumps({"until": SOON}), 422, "publish it first"),
        ("admin", "POST", "/v1/experiments", '{"name": "x", "arms": [{"model": "whole-t"}]}', 422, "other_models"),
    ],
    ids=lambda value: str(value).replace(SOON, "soon")[:30],
)
def test_every_refusal_has_one_shape_and_stores_nothing(server, who, method, path, body, status, words):
    before = server.stats()["articles"]
    answer = getattr(server, who).request(method, path, content=body)
    assert (answer.status_code, answer.json()["error"]["status"]) == (status, status)
    assert words in answer.json()["error"]["message"]
    assert server.stats()["articles"] == before


def test_every_route_that_is_not_public_needs_the_key(server):
    public = {"recommendations", "near", "reads", "boxes", "engaged", "places", "nearest", "healthz", "widget.js"}
    public |= {"goals", "front", "{name}.{form}"}
    routes = server.public.get("/openapi.json").json()["paths"]
    guarded = [(method, path) for path in routes for method in routes[path] if path.split("/")[-1] not in public]
    wrong = {"authorization": "Bearer guess"}
    assert len(guarded) > 15
    assert {server.public.request(method, path, headers=wrong).status_code for method, path in guarded} == {401}


def test_an_experiment_splits_consenting_sessions_and_counts_the_rest(server):
    experiment = server.admin.post("/v1/experiments", json={"name": "Trial"}).json()
    assert [arm["model"] for arm in experiment["arms"]] == ["most-read", "default"]
    lists = {session: tuple(server.ids(history="first", session=session)) for session in map(str, range(40))}
    assert len(set(lists.values())) == 2
    assert all(tuple(server.ids(history="first", session=session)) == ids for session, ids in lists.items())
    uses = [{"box": "next", "action": "seen", "items": ["leeds"], "session": session} for session in [*lists, None]]
    # One client is believed for only thirty new sessions.
    server.public.post("/v1/boxes", json=uses, headers={"x-forwarded-for": "203.0.113.50"}).raise_for_status()
    ended = server.admin.delete(f"/v1/experiments/{experiment['id']}").json()
    assert sum(arm["sessions"] for arm in ended["result"]["arms"]) == 30
    assert server.stats()["last_day"][f"experiment {experiment['id']} left out"] == 11
    assert len({tuple(server.ids(history="first", session=session)) for session in lists}) == 1


def test_without_consent_an_experiment_goes_by_page_view_unless_the_browser_objects(server):
    id = server.admin.post("/v1/experiments", json={"name": "Views", "metric": "time"}).json()["id"]

    def model(view, **headers):
        return server.public.get("/v1/recommendations", params={"view": view}, headers=headers).json()["model"]

    models = {view: model(view) for view in map(str, range(20))}
    assert {model(view, **{"sec-gpc": "1"}) for view in models} == {"default"}
    for headers in ({"x-forwarded-for": "203.0.113.51"}, {"x-forwarded-for": "203.0.113.52", "sec-gpc": "1"}):
        uses = [{"box": "next", "action": "seen", "items": ["leeds"], "view": view} for view in models]
        times = [
            {"article": "leeds", "seconds": 10, "via": via, "via_view": v} for v in models for via in ("next", "near")
        ]
        for route, body in (("boxes", uses), ("engaged", times)):
            server.public.post(f"/v1/{route}", json=body, headers=headers).raise_for_status()
    for arm in server.admin.delete(f"/v1/experiments/{id}").json()["result"]["arms"]:
        views = list(models.values()).count(arm["model"])
        assert (arm["sessions"], arm["views"], arm["seen"], arm["seconds"]) == (0, views, views, 10 * views)
        assert views


def test_a_goal_counts_once_for_a_visit_and_page_views_take_no_part(server):
    assert server.admin.post("/v1/experiments", json={"name": "Goal", "metric": "goal"}).status_code == 422
    id = server.admin.post("/v1/experiments", json={"name": "Goal", "metric": "goal", "goal": "Sign-up"}).json()["id"]
    assert len({tuple(server.ids(history="first", view=n)) for n in range(20)}) == 1
    uses = [{"box": "next", "action": "seen", "items": ["leeds"], key: "x"} for key in ("session", "view")]
    server.admin.post("/v1/boxes", json=uses).raise_for_status()
    goals = [{"name": name, "session": "x"} for name in ("sign-up", "Sign-up", "other")]
    receipt = server.public.post("/v1/goals", json=goals, headers={"x-forwarded-for": "203.0.113.53"}).json()
    assert receipt == {"stored": 2, "left_out": {"no experiment has that goal": 1}}
    result = server.admin.delete(f"/v1/experiments/{id}").json()["result"]
    assert (sum(arm["goals"] for arm in result["arms"]), result["left_out"]) == (1, 0.5)


def test_a_program_chooses_what_fills_a_box(server):
    assert server.admin.put("/v1/models/near", json={"model": "most-read"}).status_code == 422
    server.admin.put("/v1/models/next", json={"model": "similar"}).raise_for_status()
    assert server.public.get("/v1/recommendations").json()["model"] == "similar"
    assert server.admin.delete("/v1/models/next").json()["next"] == {"model": "default", "serendipity": 0}


def test_near_you_shows_in_every_arm_or_in_none(server):
    experiment = server.admin.post("/v1/experiments", json={"name": "Local", "box": "near"}).json()
    assert len({tuple(server.ids("near", place="Otley", session=n)) for n in range(20)}) == 2
    assert not any(server.ids("near", place="Inverness", session=n) for n in range(20))
    server.admin.delete(f"/v1/experiments/{experiment['id']}").raise_for_status()


@pytest.mark.parametrize(
    ("method", "path", "route"),
    [
        ("GET", "/v1/near?place=Leeds", "/v1/near"),
        ("POST", "/v1/goals", "/v1/goals"),
        ("GET", "/v1/feeds/next.rss", "/v1/feeds/{name}.{form}"),
        ("GET", "/v1/rules", "other"),
    ],
)
def test_metrics_count_requests_by_route(server, method, path, route):
    def answered():
        families = text_string_to_metric_families(server.admin.get("/metrics").text)
        wanted = {"route": route, "status": "2xx"}
        return sum(sample.value for family in families for sample in family.samples if sample.labels == wanted)

    before = answered()
    server.admin.request(method, path, json=[] if method == "POST" else None).raise_for_status()
    assert answered() == before + 1 + (route == "other")  # the first look at the metrics is one too
