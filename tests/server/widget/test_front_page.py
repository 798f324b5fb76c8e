"""The front page's route and element, and the same lists as feeds and from the command."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from lxml import etree
from playwright.sync_api import expect
from typer.testing import CliRunner

from dateline import InputError
from dateline.cli import app
from dateline.server.http.clients import sign

expect.set_options(timeout=20_000)
SECTIONS = {"Sport": "Cup tie goal", "Council": "Budget vote", "Culture": "Folk festival"}
ODD = "Fish & <b>chips</b> ]]> \x08“free”"


@pytest.fixture(scope="module", autouse=True)
def _sections(_site):
    """Ten stories of Ilkley or Wetherby in each of three more sections, and a reader of Culture."""
    server, now = _site.server, datetime.now(UTC)
    stories = [
        {"id": f"{section}-{n}", "title": f"{words} {n}", "url": f"{_site.url}/{section}-{n}", "section": section}
        | {"places": ["Wetherby" if n % 2 else "Ilkley"], "published": (now - timedelta(minutes=n)).isoformat()}
        for section, words in SECTIONS.items()
        for n in range(10)
    ]
    odd = {"title": ODD, "tags": ["Odd"], "image": f"{_site.url}/a.jpg?x=1&y=2", "body": "Behind the paywall"}
    server.publish(*stories[:9], stories[9] | odd, *stories[10:])
    reads = [{"article": f"Culture-{n}", "session": "of-a-fan", "reader": "fan"} for n in (7, 8, 9)]
    server.admin.post("/v1/reads", json=reads).raise_for_status()
    server.learned()
    yield
    for story in stories:
        server.admin.delete(f"/v1/articles/{story['id']}")


def front(paper, **query):
    return paper.server.public.get("/v1/front", params=query).raise_for_status().json()["sections"]


def ids(sections):
    return [item["id"] for section in sections for item in section["items"]]


def test_a_front_page_has_the_pins_the_town_and_each_section_with_no_story_twice(paper):
    until = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    paper.server.admin.put("/v1/pins/story-44", json={"until": until}).raise_for_status()
    top, near, *rest = sections = front(paper, place="Wetherby", k=3)
    paper.server.admin.delete("/v1/pins/story-44").raise_for_status()
    assert (top["heading"], top["items"][0]["id"], near["heading"]) == ("Top stories", "story-44", "Near Wetherby")
    assert [item["reason"] for item in near["items"]] == ["In Wetherby"] * 3
    assert sorted(section["heading"] for section in rest) == ["Council", "Culture", "News", "Sport"]
    assert all(item["section"] == section["heading"] for section in rest for item in section["items"])
    assert len(set(ids(sections))) == 18


def test_the_sections_follow_the_readers_taste_and_the_filter(paper):
    for section in SECTIONS:
        assert front(paper, history=[f"{section}-1", f"{section}-2"], k=2)[2]["heading"] == section
    own = front(paper, reader=sign("fan", "secret"), k=2, page_language="fi", language="*")
    assert (own[0]["heading"], own[2]["heading"]) == ("Pääuutiset", "Culture")
    assert not {"Culture-7", "Culture-8", "Culture-9"} & set(ids(own))
    chosen = front(paper, section=["sport", "council"], k=2)
    assert sorted(section["heading"] for section in chosen[2:]) == ["Council", "Sport"]
    assert len(front(paper, sections=1)) == 3
    assert paper.server.public.get("/v1/front?sections=13").status_code == 422


def test_neither_a_front_page_nor_a_feed_is_in_an_experiment(paper):
    admin = paper.server.admin
    experiment = admin.post("/v1/experiments", json={"name": "A test"}).json()["id"]
    pages = [front(paper, session=f"s{n}", sections=0)[0] for n in range(12)]
    feeds = {admin.get(f"/v1/feeds/next.json?history=Sport-1&k=1&session=s{n}").text for n in range(12)}
    admin.delete(f"/v1/experiments/{experiment}")
    assert ({(page["model"], page["experiment"]) for page in pages}, len(feeds)) == ({("default", None)}, 1)


@pytest.mark.parametrize(("name", "route"), [("next", "recommendations"), ("near", "near")])
def test_a_feed_holds_its_routes_list(paper, name, route):
    query = {"place": "Ilkley", "not_section": "Sport", "since": "P1D", "k": 3}
    rss, listed = (paper.server.public.get(f"/v1/feeds/{name}.{form}", params=query) for form in ("rss", "json"))
    assert (rss.headers["content-type"][:19], listed.headers["content-type"]) == (
        "application/rss+xml",
        "application/feed+json",
    )
    guids = etree.fromstring(rss.content).xpath("/rss/channel/item/guid/text()")
    assert guids == [item["id"] for item in listed.json()["items"]] == paper.server.ids(route, **query) != []
    assert listed.json()["title"] == {"next": "Read next", "near": "Near Ilkley"}[name]


def test_a_feed_keeps_a_headline_as_text_and_holds_no_story(paper):
    get = paper.server.public.get
    rss = get("/v1/feeds/front.rss?tag=Odd")
    (item,) = etree.fromstring(rss.content).iter("item")
    assert (item.findtext("title"), item.findtext("category")) == (ODD.replace("\x08", ""), "Sport")
    assert item.find("{*}content").get("url") == f"{paper.url}/a.jpg?x=1&y=2"
    assert (item.findtext("pubDate")[-4:], "paywall" in rss.text) == (" GMT", False)
    assert get("/v1/feeds/next.json?tag=Odd").json()["items"][0]["title"] == ODD
    assert get("/v1/feeds/near.json?tag=None").json()["items"] == []
    assert [get(f"/v1/feeds/{path}").status_code for path in ("next.rss?sektion=a", "all.rss")] == [422, 422]


def test_a_feed_refuses_a_misspelt_town_and_says_what_it_took_its_other_names_for(paper):
    get = paper.server.public.get
    for name in ("near.rss", "front.json"):
        answer = get(f"/v1/feeds/{name}?place=Wetherbey")
        assert (answer.status_code, "Did you mean “Wetherby, " in answer.json()["error"]["message"]) == (422, True)
    said = "Wetherby, Yorkshire, United Kingdom. Did you mean the section “Sport”?"
    assert get("/v1/feeds/near.json?place=wetherby&section=Sprot").json()["description"] == said
    paper.server.publish({"id": "Sport-0", "places": ["North desk"]}, {"id": "secret", "tags": ["Mayor quits"]})
    paper.server.admin.delete("/v1/articles/secret").raise_for_status()
    assert get("/v1/feeds/next.json?tag=Mayor+quit").json()["description"] == "Read next"
    assert get("/v1/feeds/near.json?place=north+desk").json()["items"][0]["id"] == "Sport-0"


def test_the_command_writes_each_readers_list(paper, tmp_path):
    (readers := tmp_path / "readers.csv").write_text("Reader ID,Town\nfan,Ilkley\nnew,Wetherby\n,Nowhere at all\n")

    def run(*flags):
        words = ["lists", str(readers), str(tmp_path / "out"), "--data", str(paper.server.data), *flags]
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    first, second = run("--query", "k=2&not_section=News").splitlines()
    assert (first[:13], second.partition(".")[0]) == ("Wrote 3 lists", "“Nowhere at all” is no known place")
    with pytest.raises(InputError, match="k: Input should be"):
        run("--query", "k=0")
    fan, new, stranger = map(json.loads, (tmp_path / "out").read_text().splitlines())
    assert [section["heading"] for section in fan["sections"][:3]] == ["Top stories", "Near Ilkley", "Culture"]
    assert not {"Culture-7", "Culture-8", "Culture-9"} & set(ids(fan["sections"]))
    assert (new["reader"], new["sections"][1]["heading"], len(stranger["sections"])) == ("new", "Near Wetherby", 4)


@pytest.mark.firefox
@pytest.mark.parametrize("width", [1000, 320])
def test_one_element_draws_the_front_page_and_follows_the_readers_town(visit, paper, width):
    paper.tag = "data-consent=true"
    paper.pages["/"] = paper.html("/", head="", main="<dateline-front k=2 not-section=News></dateline-front>")
    page = visit("/", viewport={"width": width, "height": 800})
    links = page.locator("dateline-front .stories a")
    expect(links).to_have_count(10)
    assert sum("/v1/front" in call.url for call in page.calls) == sum(call.method == "GET" for call in page.calls) == 1
    page.get_by_role("button", name="Choose your town").click()
    page.get_by_role("combobox").fill("Wetherby")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Wetherby · Change")).to_be_focused()
    expect(page.locator("dateline-near [part=reason]")).to_have_text(["In Wetherby"] * 2)
    first, second, *rest = page.get_by_role("heading").all_inner_texts()
    assert (first, second, sorted(rest)) == ("Top stories", "Near you", sorted(SECTIONS))
    assert len(set(links.evaluate_all("all => all.map((a) => a.href)"))) == 10
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    links.last.click()
    assert paper.reads(1)[0].via == "next"
    # Firefox reports a request that is cut off by the test's end as an error of the page.
    expect(page.locator("dateline-near .stories a").first).to_be_attached()
