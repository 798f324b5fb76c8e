"""An editor's jobs on stories, in a browser at a phone's size."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect
from real_parts import Server

expect.set_options(timeout=60_000)
NOW = datetime.now(UTC)
MARKUP = "<img src=x onerror=alert(1)>"
REPORT = " ".join(f"The weir fell at {hour} and engineers closed lock {hour} to boats." for hour in range(12))


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("paper") / "site")
    try:
        server.start().publish(
            {"id": "old", "title": f"Hospice’s nurses strike {MARKUP}", "section": "Health", "places": ["Otley"]}
            | {"published": (NOW - timedelta(days=300)).isoformat()},
            {"id": "letters1", "title": "Letters to the editor"},
            {"id": "letters2", "title": "Letters to the editor"},
        )
        yield server
    finally:
        server.kill()


@pytest.fixture(scope="module")
def _phone(browser, paper):
    context = browser.new_context(viewport={"width": 390, "height": 844})
    context.set_default_timeout(90_000)
    page = context.new_page()
    page.goto(f"{paper.url}/newsroom")
    page.fill("[name=password]", paper.key)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Today")
    yield context
    context.close()


@pytest.fixture
def open_page(_phone, paper):
    page, troubles = _phone.new_page(), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else troubles.append(dialog))
    yield lambda path: page.goto(f"{paper.url}/newsroom{path}") and page
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth && !document.images.length")
    assert not troubles
    page.close()


def takedowns(paper):
    return set(paper.admin.get("/v1/rules").json()["takedowns"])


def test_a_field_offers_stories_from_a_few_words(open_page):
    page = open_page("/preview")
    field = page.locator("[data-story]")
    field.fill("nurses hospice")
    expect(page.get_by_role("option")).to_contain_text("Health · Otley")
    for key in ("ArrowDown", "Enter", "Enter"):
        field.press(key)
    expect(page.locator(".history li")).to_contain_text(MARKUP)

    field.fill("letters")
    page.get_by_role("option").filter(has_text="letters1").click()
    expect(field).to_have_value("https://news.example/letters1")


def test_a_shared_headline_asks_which_story(open_page, paper):
    page = open_page("/rules")
    page.locator("#takedowns [data-story]").fill("Letters to the editor")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Which story?")
    assert not takedowns(paper) & {"letters1", "letters2"}
    page.get_by_role("listitem").filter(has_text="letters1").get_by_role("button").click()
    expect(page.get_by_role("status")).to_be_visible()
    assert takedowns(paper) & {"letters1", "letters2"} == {"letters1"}

    open_page("/stories").get_by_label("Find a story").fill("editor letters")
    page.keyboard.press("Enter")
    expect(page.locator("#found li")).to_have_count(2)
    expect(page.locator("#found li").filter(has_text="Taken down")).to_contain_text("letters1")


def decide(page, title, button):
    (part := page.locator("details", has=page.locator("summary", has_text=title))).locator("summary").click()
    return part, part.get_by_role("button", name=button)


def test_a_story_is_taken_down_with_its_copies(open_page, paper):
    paper.publish(*({"id": id, "title": f"Weir collapses, {id}", "body": REPORT} for id in ("wire1", "wire2", "wire3")))
    page = open_page("/rules")
    page.locator("#takedowns [data-story]").fill("news.example/wire1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("a copy can take its place")
    page.get_by_label("wire3").uncheck()
    page.get_by_role("button", name="Take down").click()
    expect(page.get_by_role("checkbox")).to_have_count(1)
    page.get_by_role("button", name="Take down").click()
    expect(page.get_by_role("status")).to_have_text("Taken out of every list.")
    assert takedowns(paper) >= {"wire1", "wire2", "wire3"}
    page.get_by_role("button", name="Put back").click()
    expect(page.get_by_role("button", name="Put back")).to_have_count(0)
    assert "wire1" not in takedowns(paper)


def test_a_storys_page_is_reached_from_today_and_has_the_figures_of_a_duplicate(open_page, paper):
    paper.publish({"id": "fair", "title": "Fair opens"}, {"id": "fair2", "title": "Funfair draft"})
    reads = [{"article": "fair", "place": "Leeds", "context": {"referrer": MARKUP}, "previous": "old"}] * 20
    paper.admin.post("/v1/reads", json=[*reads, {"article": "fair2", "via": "next"}]).raise_for_status()
    uses = [{"box": "next", "action": action, "items": ["fair2"]} for action in ("seen", "seen", "clicked")]
    paper.admin.post("/v1/boxes", json=uses).raise_for_status()
    page = open_page("")
    expect(page.locator("#most-read .count")).to_have_text(["20", "1"])
    page.locator("#most-read").get_by_text("Funfair draft").click()
    part, merge = decide(page, "Merge", "Merge")
    part.locator("[data-story]").fill("opens fair")
    expect(part.get_by_role("option")).to_contain_text("Fair opens")
    page.keyboard.press("Escape")
    merge.click()
    page.get_by_role("button", name="Merge into this").click()
    expect(page.locator("h1")).to_have_text("Fair opens")
    for text in ("21 reads", "Leeds20", f"{MARKUP}20", "Read next2150.0%", "Hospice’s nurses"):
        expect(page.locator("#figures")).to_contain_text(text)


def test_an_editors_places_outlast_a_correction_and_can_be_undone(open_page, paper):
    story = {"id": "mill", "title": "Mill fire in Ilkley", "places": ["Ilkley"]}
    paper.publish(story)
    page = open_page("/story?id=mill")
    part, save = decide(page, "Correct its places", "Save places")
    part.get_by_role("textbox").fill("Ilkely")
    save.click()
    expect(page.get_by_role("alert")).to_contain_text("“Ilkely” is no known place. Did you mean “Ilkley, ")
    part.get_by_role("textbox").fill("Truro, Cornwall")
    save.click()
    expect(page.get_by_role("status")).to_have_text("It is now set in Truro, Cornwall, United Kingdom.")
    paper.publish(story | {"summary": "Ilkley is in shock."})
    assert ("mill" in paper.ids("near", place="Truro, Cornwall"), "mill" in paper.ids("near", place="Ilkley")) == (1, 0)
    decide(page, "Correct its places", "Undo")[1].click()
    expect(page.get_by_role("status")).to_have_text("It is now set in Ilkley, Yorkshire, United Kingdom.")
    expect(open_page("/rules").locator("#log")).to_contain_text("Set “Mill fire in Ilkley” in Truro")


def test_an_old_story_says_why_it_is_left_out_and_is_kept_by_a_few_of_its_words(open_page, paper):
    paper.publish({"id": "bins", "title": "A guide to bin days", "published": (NOW - timedelta(days=500)).isoformat()})
    page = open_page("/story?id=bins")
    expect(page.locator(".blocked")).to_contain_text("Not recommended, because it is past the age limit.")
    page.locator(".blocked a").click()
    (card := page.locator("#evergreens")).locator("[data-story]").fill("bin guide")
    card.get_by_role("option").click()
    card.get_by_role("button", name="Add").click()
    expect(page.locator("#log")).to_contain_text("Stories that never age: added “A guide to bin days”.")
    assert "bins" in paper.ids(k=100)
    card.get_by_role("button", name="Remove").click()
    expect(card.get_by_role("listitem")).to_have_count(0)
    assert "bins" not in paper.ids(k=100)


def test_a_story_is_pinned_and_held_back_from_its_page(open_page, paper):
    page = open_page("/story?id=old")
    decide(page, "Pin", "Pin")[1].click()
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    assert paper.ids()[0] == "old"
    decide(page, "Embargo", "Hold back")[1].click()
    expect(page.locator(".heading .tag")).to_have_text("Embargoed")
    assert "old" not in paper.ids()
    expect(page.locator(".blocked")).to_have_text("Not shown, because it is under embargo.")
    decide(page, "Pin", "Pin")[1].click()
    expect(page.get_by_role("status")).to_contain_text("readers do not see it")
    for name in ("Lift", "Unpin"):
        page.get_by_role("button", name=name).click()
        expect(page.get_by_role("button", name=name)).to_have_count(0)
    assert "there is no story" in open_page("/story?id=none").get_by_role("alert").text_content().lower()
