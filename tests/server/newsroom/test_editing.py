import csv
import io
import re
from datetime import UTC, datetime
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from real_parts import eventually

from dateline.evaluation.experiments import MODELS_IN_WORDS
from dateline.recommend import near, read_next
from dateline.server.newsroom import survey
from dateline.server.newsroom.audiences import spreadsheet
from dateline.store import traffic_index
from dateline.store.log import Batch, Outcome

NEXT_YEAR = datetime.now(UTC).year + 1


def rules(site):
    return site.admin.get("/v1/rules").json()


def limits(editor):
    """The form's fields as a browser would send them untouched."""
    was = dict(re.findall(r'name="was (\w+)" value="([^"]*)"', editor.get("rules").text))
    return {"action": "limits"} | was | {f"was {name}": value for name, value in was.items()}


def complaint(answer):
    assert answer.status_code == 422
    return unescape(re.search(r'role="alert">([^<]*)', answer.text)[1])


def test_two_editors_do_not_undo_each_other(site, editor):
    first, second = limits(editor), limits(editor)
    editor.submit("rules", first, most_per_section="3", anyway="on", evergreen_sections="Culture\r\n\r\n Health ")
    page = editor.submit("rules", second, max_age_days="30", new_share="7")
    changed = {
        "most_per_section": 3,
        "evergreen_sections": ["Culture", "Health"],
        "max_age_days": 30,
        "new_share": 0.07,
    }
    assert rules(site).items() >= (changed | {"one_copy": True}).items()
    assert "No story over 30 days old. 7% of slots for new stories." in page.text
    assert site.admin.get("/v1/decisions").json()["items"][0]["author"] == "newsroom"
    editor.submit("rules", limits(editor), most_per_section="", new_share="0")
    assert rules(site)["most_per_section"] is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"action": "limits", "most_per_section": "2.5"}, "whole number from 1"),
        ({"action": "limits", "max_age_days": "nan"}, "age limit is “nan”"),
        ({"action": "take-down", "story": "Flood warnign"}, "no story “Flood warnign”"),
        ({"action": "pin", "story": "story-9", "box": "next", "until": "2020-01-01T00:00"}, "is past"),
        ({"action": "embargo", "story": "story-9", "until": "soon"}, "not a date"),
    ],
)
def test_a_mistake_is_explained_and_keeps_what_was_typed(site, editor, fields, message):
    before, answer = rules(site), editor.submit("rules", fields)
    assert message in complaint(answer)
    assert all(f'value="{value}"' in answer.text for value in fields.values())
    assert rules(site) == before


def test_a_pin_ends_by_the_editors_clock(site, editor, newspaper):
    story = newspaper.articles[5]
    editor.submit(
        "rules", action="pin", story=f"{story.url}?utm_source=x", box="next", until=f"{NEXT_YEAR}-06-01T12:00"
    )
    assert rules(site)["pins"] == [{"article": story.id, "box": "next", "until": f"{NEXT_YEAR}-06-01T06:30:00Z"}]
    assert site.ids()[0] == story.id
    editor.submit("rules", action="unpin", story=story.id, box="next")
    assert not rules(site)["pins"]


@pytest.mark.parametrize(("action", "undo"), [("take-down", "restore"), ("embargo", "lift")])
def test_a_story_that_is_taken_out_leaves_every_page_at_once(editor, store, newspaper, markup, action, undo):
    id = survey.AUDIENCES.get(store.notes)[0].portrait.stories[0]
    headline = next(f"{markup} {id} {article.title}" for article in newspaper.articles if article.id == id)
    pages = ["map", "audiences", "audiences.csv", f"preview?read={id}"]

    def showing():
        return [page for page in [*pages, "places", "../newsroom"] if re.search(rf"\$ {id}\b", editor.get(page).text)]

    assert showing()[:4] == pages
    editor.submit("rules", action=action, story=headline, until=f"{NEXT_YEAR}-06-01T12:00").raise_for_status()
    assert showing() == []
    editor.submit("rules", action=undo, story=id)
    assert showing()[:4] == pages


@pytest.mark.parametrize("box", ["next", "near"])
def test_a_pin_that_does_not_show_says_why(site, editor, newspaper, box):
    first, second, *_ = (a.id for a in newspaper.articles[20:] if a.section == newspaper.articles[20].section)

    def said(action, story):
        page = editor.submit("rules", action=action, story=story, box=box, until=f"{NEXT_YEAR}-06-01T12:00")
        return re.search(r'class="notice \w+" role="status">([^<]*)', page.text)[1]

    site.admin.patch("/v1/rules", json={"most_per_section": 1}).raise_for_status()
    assert said("pin", first) == "Pinned."
    assert "earlier pins fill the limit for the section" in said("pin", second)
    said("take-down", first)
    assert "because it is taken down" in said("pin", first)
    assert said("pin", second) == "Pinned."
    assert "left out of what they have read, because it is taken down" in editor.get(f"preview?read={first}").text
    said("embargo", first)
    assert "still not recommended, because it is under embargo" in said("restore", first)
    assert [said("unpin", id) for id in (first, second)] == ["The pin is out."] * 2
    said("lift", first)
    site.admin.patch("/v1/rules", json={"most_per_section": None}).raise_for_status()


def test_a_name_that_no_story_has_is_saved_only_if_the_editor_insists_and_the_log_names_it(site, editor):
    form, address = limits(editor) | {"never_author": "Nobody"}, "https://a.example/b"
    for fields, name in ((form, "Nobody"), ({"action": "keep", "story": address}, address)):
        assert f"“{name}”. Nothing was saved" in complaint(editor.submit("rules", fields))
        assert name not in str(rules(site))
        editor.submit("rules", fields, anyway="on")
        assert name in str(rules(site))
    editor.submit("rules", action="age", story=address)
    log = editor.submit("rules", limits(editor) | {"never_author": ""}).text
    for verb in ("added", "removed"):
        assert f"Never shown: {verb} “Nobody (author)”." in log
        assert f"Stories that never age: {verb} “{address}”." in log


def test_a_second_takedown_is_not_logged(site, editor):
    for _ in range(2):
        assert "Taken " in editor.submit("rules", action="take-down", story="story-11").text
    first, second, *_ = site.admin.get("/v1/decisions").json()["items"]
    editor.submit("rules", action="restore", story="story-11")
    assert (first["id"], second.get("id") == "story-11") == ("story-11", False)


def test_the_server_indexes_its_traffic_by_itself(store):
    assert store.log.head().traffic > traffic_index.BLOCK
    eventually(lambda: 0 not in dict(traffic_index.blocks_naming(store.log, ["no such story"])))


def test_a_word_goes_with_its_stories(site, editor, store):
    word, ids = next(pair for a in survey.AUDIENCES.get(store.notes) for pair in a.portrait.words if pair[0].isalpha())
    before = editor.get("audiences").text.count(f"<li>{word}</li>")
    for id in ids:
        site.admin.delete(f"/v1/articles/{id}")
    assert editor.get("audiences").text.count(f"<li>{word}</li>") < before
    for id in ids:
        site.admin.delete(f"/v1/takedowns/{id}")


def test_an_experiment_from_start_to_end(site, editor, store):
    def newest():
        return site.admin.get("/v1/experiments").json()["items"][0]

    form = {"name": "<b>Trial</b>", "box": "next", "model 0": "default", "serendipity 0": "30"}
    assert "none twice" in complaint(editor.submit("experiments", form | {"model 1": "default", "serendipity 1": "30"}))
    assert "&lt;b&gt;Trial" in editor.submit("experiments", form).text
    first = newest()
    assert first["arms"] == [{"model": "most-read", "serendipity": 0}, {"model": "default", "serendipity": 0.3}]
    assert "is running in that box" in complaint(editor.submit("experiments", form))

    outcomes = [Outcome(first["id"], n, n % 2, 1, int(n % 20 in (0, 1, 3)), 1 + n % 3) for n in range(6_000)]
    store.log.append(Batch(outcomes=outcomes))
    verdict = "Dateline with 30% serendipity beats Most read: readers click it 100% more often"
    eventually(lambda: verdict in editor.get("experiments").text)

    assert f'name="replaces" value="{first["id"]}"' in editor.get("experiments", params={"change": first["id"]}).text
    editor.submit("experiments", form | {"replaces": first["id"], "serendipity 0": "0"})
    editor.submit("experiments", end=newest()["id"])
    assert newest()["id"] != first["id"]
    assert newest()["ended"]
    eventually(lambda: all(text in editor.get("experiments").text for text in (verdict, "ended before")))


def test_changing_a_tests_box_ends_the_old_one_and_a_double_click_starts_one_test(site, editor):
    def running():
        return [test for test in site.admin.get("/v1/experiments").json()["items"] if not test["ended"]]

    form = {"name": "Moved", "box": "next", "model 0": "default", "once": "a", "metric": "goal"}
    assert "The goal needs a name" in complaint(editor.submit("experiments", form))
    for _ in range(2):
        editor.submit("experiments", form, goal="sign-up").raise_for_status()
    (first,) = running()
    editor.submit("experiments", form, replaces=first["id"], box="near", metric="time", goal="sign-up")
    (second,) = running()
    assert (first["goal"], second["box"], second["metric"], second["goal"]) == ("sign-up", "near", "time", None)
    editor.submit("experiments", end=second["id"])


def test_every_model_has_an_editors_name():
    assert set(MODELS_IN_WORDS) == {*read_next.MODELS, *near.MODELS}


def test_preview_shows_what_the_api_would_and_teaches_nothing(site, editor):
    id, reads = site.ids()[0], site.stats()["reads"]
    page = editor.get("preview", params={"add": id, "place": "Leeds", "dial": 40}).text
    listed = page.partition('id="next"')[2].partition('id="near"')[0]
    assert re.findall(r"read=([\w-]+)&amp;place", listed) == site.ids(history=id, place="Leeds", serendipity=0.4)
    assert "Near Leeds" in page
    assert re.search(r"<dt>Popular now</dt>.*?×\d", listed)
    assert site.stats()["reads"] == reads
    assert "Did you mean “Otley, Yorkshire" in editor.get("preview", params={"place": "Otlye"}).text
    assert "no story “xyzzy”" in editor.get("preview", params={"add": "xyzzy"}).text


def test_the_export_has_a_row_for_each_audience(editor, store, markup):
    rows = list(csv.DictReader(io.StringIO(editor.get("audiences.csv").content.decode("utf-8-sig"))))
    assert [int(row["readers"]) for row in rows] == [audience.readers for audience in survey.AUDIENCES.get(store.notes)]
    assert any(row["sections"].startswith(f"'{markup}") for row in rows)


@given(st.lists(st.text('=+-@;,"\t\r\n a'), min_size=1, max_size=4))
def test_no_cell_is_a_formula_whichever_way_the_file_is_split(cells):
    text = spreadsheet([cells]).decode("utf-8-sig")
    for delimiter in ",;\t":
        for row in csv.reader(io.StringIO(text), delimiter=delimiter):
            assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)


def test_a_takedown_of_an_unknown_address_does_not_pass_for_done(editor):
    page = editor.submit("rules", action="take-down", story="https://news.example/mistyped-99").text
    assert ("No story has that address" in page, "Taken out of every list" in page) == (True, False)


def test_an_editor_corrects_the_home_area_and_can_undo_that(site, editor):
    def home():
        return (site.public.get("/v1/near").json()["place"] or {}).get("name")

    learned = re.search(r"set around (\w+), Yorkshire", editor.get("places").text)[1]
    assert "no known place" in complaint(editor.submit("places", action="set", areas="Otley\r\nXyzzyville"))
    assert "An editor gave the home area as around Otley" in editor.submit("places", action="set", areas="Otley").text
    assert (home(), "Set the home area to Otley" in editor.get("rules").text) == ("Otley", True)
    editor.submit("places", action="set", areas="")
    assert home() is None
    editor.submit("places", action="learn")
    assert home() == learned
