"""`Engine.save` and `Engine.load`, and models that pass from one engine to another."""

import json
import mmap
import pickle
from dataclasses import asdict, replace
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from dateline import Article, Engine, InputError, Read, Rules, Settings
from dateline.core.checkpoint import PartOf
from dateline.core.checkpoint_folder import MANIFEST, CheckpointFolder
from dateline.recommend import near
from dateline.recommend.read_next import MODELS
from dateline.recommend.training import BATCH_MODELS
from dateline.settings import NearSettings, Pin, PlaceSettings, TopicSettings
from dateline.settings.places import Neighbourhood

SMALL = Settings(topics=TopicSettings(layers=(16,), clusters=16, lda_topics=4, steps=2), rules=Rules(one_copy=True))
NOON = datetime(2024, 3, 4, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def trained(taught):
    engine = taught(1_000, SMALL)
    engine.refresh(BATCH_MODELS)
    return engine


def copied(state, path, maps=False):
    folder = CheckpointFolder(path, maps=maps)
    folder.save({"part": PartOf(lambda: state, print, 1)}, {}, {})
    return folder.read(folder.manifest(), "part")


leaves = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
values = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@given(values, arrays(st.sampled_from([np.float32, np.int64, np.bool_]), array_shapes(min_dims=0, min_side=0)))
def test_a_state_comes_back_as_it_was_even_if_its_arrays_are_not_contiguous(tmp_path, value, array):
    copy = copied({"value": value, "deep": [{"array": array.T}]}, tmp_path)
    assert (copy["value"], copy["deep"][0]["array"].flags.writeable) == (value, True)
    np.testing.assert_array_equal(copy["deep"][0]["array"], array.T, strict=True)


def test_a_large_part_is_mapped_and_outlives_its_file_which_it_cannot_change(tmp_path):
    kinds = np.float16, np.float32, np.float64, np.int8, np.int32, np.int64, np.uint8, np.uint32, np.bool_
    state = {"large": np.arange(1e6), "empty": np.zeros((0, 2)), "small": [np.eye(3, dtype=kind) for kind in kinds]}
    copy = copied(state, tmp_path, maps=True)
    assert isinstance(copy["large"].base, mmap.mmap)
    copy["large"][0] = 7
    folder = CheckpointFolder(tmp_path, maps=True)
    assert folder.read(folder.manifest(), "part")["large"][0] == 0
    copied({}, tmp_path)
    assert (copy["large"][[0, -1]].tolist(), copy["empty"].shape) == ([7, 999_999], (0, 2))
    for ours, theirs in zip(copy["small"], state["small"], strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
        assert ours.flags.aligned


def test_articles_settings_and_takedowns_come_back(tmp_path):
    places = PlaceSettings(home=(53.8, -1.5), neighbourhoods=[Neighbourhood("Hyde Park", 53.81, -1.56, ["LS6"])])
    engine = Engine(settings=Settings(language="de", seed=3, places=places))
    full = Article(
        "a", "São Paulo", "東京 \ud800", "https://x.example/a", NOON, "News", ["LS6", (53.9, -1.7)], tags=["T"]
    )
    engine.publish([full, Article("b", "Gone"), Article("c", "Later")])
    engine.withdraw("b"), engine.withdraw("unseen"), engine.embargo("c", NOON.replace(year=2999))
    engine.rules = Rules(never={"tag": ["Sponsored"]}, pins=[Pin("a", NOON)])
    engine.save(tmp_path / "new" / "folder")
    loaded = Engine.load(str(tmp_path / "new" / "folder"))
    assert loaded.settings == replace(engine.settings, rules=engine.rules)
    story = loaded.article("a")
    assert story == engine.article("a") == pickle.loads(pickle.dumps(story)) == Article(**asdict(story))
    assert (hash(story), loaded.places_of("a")) == (hash(engine.article("a")), engine.places_of("a"))
    loaded.publish([Article("unseen", "Taken down before it came")])
    assert [item.article.id for item in loaded.recommend()] == ["a"]


def test_an_empty_engine_can_be_saved(tmp_path):
    Engine().save(tmp_path)
    (engine := Engine.load(tmp_path)).observe([Read("s", "a", NOON)])
    assert [item.article.id for item in engine.recommend()] == ["a"]


def test_a_loaded_engine_learns_and_answers_as_the_original_does(trained, newspaper, tmp_path):
    trained.save(tmp_path)
    answers = []
    for each in (Engine.load(tmp_path), trained):
        each.publish([Article("new", "Flood warning for Otley", published=newspaper.reads[1_000].time)])
        each.observe(newspaper.reads[1_000:1_300])
        read = newspaper.reads[1_300]
        query = {"place": "Otley", "now": read.time, "k": 20}
        lists = [each.recommend(["new"], reader=read.reader, model=model, **query) for model in MODELS]
        answers.append(lists + [each.near(model=model, **query) for model in near.MODELS])
    for loaded, original in zip(*answers, strict=True):
        assert [(item.article, item.reason) for item in loaded] == [(item.article, item.reason) for item in original]
        assert [item.score for item in loaded] == pytest.approx([item.score for item in original], abs=1e-5)


def test_models_pass_to_an_engine_that_numbers_its_articles_and_words_otherwise(trained, newspaper, tmp_path):
    other, edited = Engine(settings=SMALL), replace(newspaper.articles[0], body="Otley has a new market.")
    other.observe([Read(None, "unknown", NOON)])
    other.publish([*newspaper.articles[:0:-1], edited, Article("newer", "Otley market moves")])
    other.publish(filter(None, [trained.article("new")]))
    for name, part in other.parts.models().items():
        part.load(copied(trained.parts.models()[name].state(), tmp_path))
    same = [article.id for article in newspaper.articles[1:] if "Otley" not in article.places]

    def scores(items):
        return {item.article.id: item.score for item in items}

    ask = {"among": same[1:], "k": len(same), "now": newspaper.reads[-1].time}
    other.rules = trained.rules = Rules()
    for model in ("1-gram", "whole-t"):
        ours, theirs = (scores(engine.recommend(same[:1], model=model, **ask)) for engine in (other, trained))
        assert ours == pytest.approx(theirs, abs=1e-5)
    place = next(tag for article in newspaper.articles for tag in article.places if tag not in edited.places)
    for model in ("bow", "lda", "esa", "elsa", "clsa", "alsa"):
        ours, theirs = (scores(engine.near(place, model=model, **ask)) for engine in (other, trained))
        assert ours == pytest.approx(theirs, abs=1e-3), model
    assert other.near("Otley", model="bow", among=["newer"])[0].score > 0


def test_under_other_settings_only_what_depends_on_them_is_made_again(taught, newspaper, tmp_path):
    (engine := taught(500)).publish([Article("h", "Fair", places=["Halifax"])])
    engine.save(tmp_path)
    settings = Settings(places=PlaceSettings(home="Toronto"), near=NearSettings(radius_km=5))
    moved, ask = Engine.load(tmp_path, settings=settings), {"model": "also-read", "now": newspaper.reads[500].time}
    assert (engine.is_about("h", "Halifax, UK"), moved.is_about("h", "Halifax, Canada")) == (True, True)
    assert moved.recommend([newspaper.reads[499].article], **ask) == engine.recommend(
        [newspaper.reads[499].article], **ask
    )


def test_a_save_that_fails_leaves_the_last_and_no_other_file_is_touched(tmp_path, monkeypatch):
    (tmp_path / "model.safetensors").write_text("mine")
    (engine := Engine()).publish([Article("a", "First")])
    engine.save(tmp_path)
    before, place = set(tmp_path.iterdir()), CheckpointFolder._place
    engine.publish([Article("b", "Second")])

    def full(self, name, content):
        if name == MANIFEST:
            raise OSError(28, "No space left on device")
        place(self, name, content)

    with monkeypatch.context() as patch:
        patch.setattr(CheckpointFolder, "_place", full)
        with pytest.raises(InputError, match="No space left"):
            engine.save(tmp_path)
    assert (set(tmp_path.iterdir()), Engine.load(tmp_path).article("b")) == (before, None)
    engine.save(tmp_path)
    assert (len(set(tmp_path.iterdir())), (tmp_path / "model.safetensors").read_text()) == (len(before), "mine")


def test_a_folder_that_cannot_be_loaded_says_why(tmp_path):
    with pytest.raises(InputError, match=r"give a folder that Engine\.save wrote"):
        Engine.load(tmp_path / "typo")
    Engine().save(tmp_path)
    (file := next(tmp_path.glob("corpus-*"))).write_bytes(file.read_bytes()[:-1])
    with pytest.raises(InputError, match=r"damaged \(corpus"):
        Engine.load(tmp_path)
    manifest = json.loads((tmp_path / MANIFEST).read_text())
    for wrong in ({"format": 99}, {"parts": {"catalogue": {"version": 1, "file": "../elsewhere"}}}, {"parts": 3}):
        (tmp_path / MANIFEST).write_text(json.dumps(manifest | wrong))
        with pytest.raises(InputError, match="is damaged, or is from a later release"):
            Engine.load(tmp_path)
        with pytest.raises(InputError, match="name another folder"):
            Engine().save(tmp_path)
