"""An editor's jobs on Rules and Experiments, in a browser on a phone."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from dateline.store.log import Batch, Outcome

expect.set_options(timeout=60_000)
LATER = f"{datetime.now(UTC).year + 1}-06-01T12:00"


@pytest.fixture
def phone(browser, site):
    """Opens a page of the newsroom by way of its sign-in."""
    context = browser.new_context(viewport={"width": 390, "height": 844}, timezone_id="Asia/Tokyo")
    context.set_default_timeout(90_000)

    def open_page(address):
        page = context.new_page()
        page.goto(f"{site.url}/newsroom/{address}")
        page.fill("[name=password]", site.key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("navigation")).to_be_visible()
        assert page.url == f"{site.url}/newsroom/{address}"
        return page

    yield open_page
    assert all(page.evaluate("document.documentElement.scrollWidth <= innerWidth") for page in context.pages)
    context.close()


def test_a_winner_becomes_the_sites_list_and_that_is_undone(phone, site, store):
    def model():
        return site.public.get("/v1/recommendations").json()["model"]

    page = phone("experiments")
    page.get_by_label("List to try").select_option(label="Similar stories (Read next only)")
    expect(page.get_by_label("The goal’s name")).to_be_hidden()
    page.get_by_label("Decided by").select_option(label="Engaged time")
    page.get_by_role("button", name="Start").dblclick()
    expect(page.locator("#now")).to_contain_text("Readers outside that test get Dateline.")
    id = site.admin.get("/v1/experiments").json()["items"][0]["id"]
    views = [
        Outcome(id, n, n % 2, 1, int(n % 10 < 2), seconds=(n % 10 < 2) * (30 + n % 2 * 30), is_view=1)
        for n in range(4_000)
    ]
    store.log.append(Batch(outcomes=views))
    page.reload()
    expect(page.locator(".trial").first).to_contain_text("drawn anew for each page view")
    expect(page.locator(".verdict").first).to_contain_text("It would replace Dateline")
    assert page.locator(".trial .wide").first.evaluate("table => table.scrollWidth <= table.clientWidth")
    page.get_by_role("button", name="End it and give readers the winner").click()
    expect(page.locator("#now")).to_contain_text("Read next: Similar stories")
    assert model() == "similar"
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#now")).to_contain_text("Read next: Dateline")
    assert model() == "default"
    expect(page.locator(".trial").first.get_by_role("button", name="Give readers the winner")).to_be_visible()


def test_an_embargos_time_is_edited_and_a_pin_says_what_blocks_it(phone, site):
    site.admin.put("/v1/embargoes/story-7", json={"until": f"{LATER}:00Z"}).raise_for_status()
    page = phone("rules")
    page.get_by_text("Change the time").click()
    expect(page.get_by_label("New time")).to_have_value(LATER.replace("T12", "T21"))
    page.get_by_label("New time").fill(LATER)
    page.locator("#embargoes").get_by_role("button", name="Save").click()
    expect(page.get_by_role("status").first).to_contain_text("Held back")
    assert site.admin.get("/v1/rules").json()["embargoes"]["story-7"] == LATER.replace("T12:00", "T03:00:00Z")

    page.locator("#pins [name=story]").fill("story-7")
    page.locator("#pins [name=until]").press("Enter")
    expect(page.locator(".notice")).to_contain_text("readers do not see it, because it is under embargo")
    page.get_by_role("button", name="Lift").click()
    expect(page.locator("#pins .blocked")).to_have_count(0)
    page.get_by_role("button", name="Unpin").click()
    expect(page.locator(".notice")).to_have_text("The pin is out.")


def test_one_section_is_capped_and_a_slip_in_its_name_is_caught(phone, site):
    def sections():
        return [item["section"] for item in site.public.get("/v1/recommendations?k=40").json()["items"]]

    section = max(listed := sections(), key=listed.count)
    page = phone("rules")
    page.locator("#caps [name=section]").fill(f"{section}x")
    page.get_by_role("button", name="Cap", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text(f"Did you mean “{section}”?")
    page.locator("#caps [name=section]").fill(section.upper())
    page.get_by_role("button", name="Cap", exact=True).click()
    expect(page.locator("#caps li span")).to_have_text([section])
    capped = sections()
    assert capped.count(section) == 1 < max(map(capped.count, capped))
    page.get_by_role("button", name="Remove the cap").click()
    expect(page.locator("#caps li")).to_have_count(0)
    assert sections().count(section) > 1


def test_preview_says_which_richmond_and_a_wrong_address_gets_a_page(phone, site):
    page = phone("preview?place=Richmond&dial=20")
    expect(page.locator("#town")).to_contain_text("They are in Richmond, ")
    other = page.locator("#town a").first.inner_text()
    page.locator("#town a").first.click()
    expect(page.locator("#town")).to_contain_text(f"They are in {other}.")
    for address in ("/newsroom/rules/old/page", "/newsrom"):
        assert page.goto(site.url + address).status == 404
        page.get_by_text("Back to the newsroom").click()
        expect(page.locator("h1")).to_have_text("Today")
    assert page.goto(site.url).url == f"{site.url}/newsroom"
