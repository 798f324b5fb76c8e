import pytest
from playwright.sync_api import expect

PAGES = "Today", "Stories", "Map", "Audiences", "Places", "Preview", "Rules", "Experiments"
expect.set_options(timeout=60_000)


@pytest.fixture
def visit(browser):
    """Signs in on a tablet. Any error in the console, dialogue, or request to another host fails the test."""
    troubles = []
    context = browser.new_context(viewport={"width": 820, "height": 1180}, timezone_id="America/Sao_Paulo")
    context.set_default_timeout(90_000)

    def open_page(server):
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith((server.url, "data:")) or troubles.append(r.url))
        page.goto(f"{server.url}/newsroom")
        page.fill("[name=password]", server.key)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Today")
        return page

    yield open_page
    context.close()
    assert not troubles


def go(page, name):
    page.get_by_role("navigation").get_by_text(name).click()
    expect(page.locator("h1")).to_have_text(name)
    page.wait_for_load_state()
    if page.locator("#plot").count():
        page.wait_for_selector("[data-drawn]")


def test_every_page_fits_a_tablet_and_keeps_text_as_text(visit, site, markup):
    page = visit(site)
    expect(page.locator("main")).to_contain_text("America/Sao Paulo time")
    for name in PAGES:
        go(page, name)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth && !document.images.length"), name
        if name in ("Map", "Audiences", "Places"):
            expect(page.locator("main")).to_contain_text(markup)
    page.get_by_role("link", name="Account").click()
    page.get_by_text("Sign out").click()
    expect(page.locator("h1")).to_contain_text("Sign in")


def test_the_places_map_has_its_towns_on_land_and_the_sea_around(visit, site):
    go(page := visit(site), "Places")
    sea = """() => { const { width, height } = plot, { data } = plot.getContext("2d").getImageData(0, 0, width, height);
        return [data[3] === 255, data.filter((red, n) => n % 4 === 0 && red === 0xe4).length / width / height]; }"""
    page.wait_for_function(f"() => ({sea})()[0]")
    assert page.evaluate(sea)[1] < 0.05
    for _ in range(6):
        page.click("#zoom-out")
    page.wait_for_function(f"() => ({sea})()[1] > 0.2")


def test_the_map_can_be_searched_zoomed_and_followed(visit, site, markup):
    go(page := visit(site), "Map")
    found = page.locator("#found .headline")
    site.publish({"id": "unread", "title": "A crime of onerror that nobody has read"})
    page.fill("#search", "“crime” ONERROR")
    expect(page.get_by_role("link", name="not on the map")).to_be_visible()
    site.admin.delete("/v1/articles/unread").raise_for_status()
    assert {title.partition(" story-")[0] for title in found.all_text_contents()} == {markup}
    in_section = ["Crime" in detail for detail in page.locator("#found small").all_text_contents()]
    assert in_section[0]
    assert in_section == sorted(in_section, reverse=True)  # the rest have the word only in their text

    title = found.first.text_content()
    story = site.admin.get(f"/v1/articles/{title.removeprefix(markup).split()[0]}").json()["article"]
    page.fill("#search", story["url"])
    expect(found).to_have_text([title])
    found.first.click()
    page.hover("#plot")
    expect(page.locator("#tip b")).to_have_text(title)
    before = page.locator("#plot").screenshot()
    page.click("#zoom-in")
    page.hover("#plot")
    assert page.locator("#plot").screenshot() != before

    page.click("#visit")
    expect(page.locator("#found-title")).to_have_text("One recent visit")
    assert found.count() > 1
    found.first.click()
    page.get_by_text("What comes next?").click()
    expect(page.locator(".history li")).to_have_count(1)
    page.locator("#next .headline").first.click()
    expect(page.locator(".history li")).to_have_count(2)


def test_an_untouched_form_changes_nothing(visit, site):
    site.admin.patch("/v1/rules", json={"evergreen_sections": ["Culture", "A & B"], "max_age_days": 100 / 3})
    go(page := visit(site), "Rules")
    page.get_by_label("Stories behind the paywall").fill("2")
    page.get_by_text("Save limits").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert site.admin.get("/v1/decisions").json()["items"][0]["fields"] == ["most_paywalled"]


def test_a_new_site_shows_the_next_step_and_notices_the_first_read(visit, serve, editor, stranger):
    site = serve()
    page = visit(site)
    for name in (*PAGES[1:], "Today"):
        go(page, name)
        expect(page.locator("main")).not_to_contain_text("has enough readers")
    expect(page.locator(".steps .next")).to_contain_text("Give Dateline your stories")
    expect(page.locator("#snippet")).to_have_text(f'<script async src="{site.url}/widget.js"></script>')
    site.publish("a")
    site.public.post("/v1/reads", json=[{"article": "a"}]).raise_for_status()
    expect(page.locator(".figure").first).to_have_text("1")

    # This site has the same key, and no password.
    other = stranger(server=site)
    other.cookies.update(editor.cookies)
    assert other.get("map").url.path == "/newsroom/sign-in"
    assert other.sign_in("").status_code == 401
