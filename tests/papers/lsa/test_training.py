"""The samples of ALSA and DLSA, and the descent on them."""

import re
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import jax
import numpy as np
import pytest

from dateline.core.progress import silent
from dateline.errors import InputError, TrainingError
from dateline.papers.lsa import dlsa, recipes, training
from dateline.papers.lsa.first_layer import FirstLayer
from dateline.papers.lsa.inputs import Inputs, Texts
from dateline.papers.lsa.network import decode, encode, random_parameters, sigmoid, squared_error
from dateline.papers.lsa.recipes import Recipe, recipe_for
from dateline.papers.lsa.samples import MiniBatch, PlaceSamples
from dateline.papers.lsa.training import PATIENCE, STEPS_BETWEEN_CHECKS, fit
from dateline.places import Place
from dateline.settings import TopicSettings


def samples_of(site, balance=0):
    inputs = Inputs(site.models(concepts=1_000).space(), site, tokens=True)
    return PlaceSamples(inputs, np.random.default_rng(0), silent, balance=balance)


@pytest.fixture
def strangers(site):
    """500 stories that share no word, so that each is its own concept. One in ten is Hull's, and the rest Leeds's."""
    for n in range(500):
        site.publish(f"a{n}", f"word{n}", place="Leeds" if n % 10 else "Hull")
    return site


def test_no_headline_gives_its_own_article_away(strangers):
    samples = samples_of(strangers)
    batch = samples.batch(np.arange(len(samples.row)))
    for places, articles in zip(batch.places[:2], batch.articles[:2], strict=True):
        assert places.sum(axis=1).all()
        assert not places.multiply(articles).nnz


def test_validation_articles_are_never_trained_on(strangers):
    samples = samples_of(strangers)
    held, trained = samples.row[samples.validation], samples.batch(np.unique(samples.draw(20_000)))
    assert len(held) == 25
    assert not trained.articles.concepts[:, held].nnz
    assert not trained.places.concepts[:, held].nnz


def test_a_places_own_articles_are_not_its_negatives(strangers):
    samples = samples_of(strangers)
    drawn = samples.draw(60)
    in_hull = samples.row[drawn] % 10 == 0
    assert in_hull.any()
    np.testing.assert_array_equal(samples.batch(drawn).negatives, in_hull[:, None] != in_hull)


@pytest.mark.parametrize(("balance", "share"), [(0, 0.1), (0.5, 0.25), (1, 0.5)])
def test_balance_draws_small_places_more_often(strangers, balance, share):
    samples = samples_of(strangers, balance)
    assert np.mean(samples.row[samples.draw(5_000)] % 10 == 0) == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize(("place", "message"), [(None, "no article with text has a place"), ("x9", "tag more")])
def test_a_site_without_samples_is_told_what_to_add(site, place, message):
    site.publish("a", "Cod quota cut", place=place)
    with pytest.raises(TrainingError, match=message):
        site.models().train("dlsa")


def descend(site, error):
    """Each step adds 1 to every bias. Returns the bias that is kept, and the steps that were taken."""
    samples, rng, steps = samples_of(site), np.random.default_rng(0), []
    kept = fit(
        "test",
        random_parameters([0, 1], rng),
        None,
        samples,
        loss=lambda parameters, *_: -parameters.biases[0].sum(),
        error=lambda parameters, *_: error(parameters.biases[0].sum()),
        recipe=Recipe(learning_rate=1, steps=10_000),
        rng=rng,
        progress=lambda _, done, total: steps.append(done),
    )
    return kept.biases[0].item(), steps[-2]


def test_training_stops_when_validation_worsens_and_keeps_the_best(newspaper):
    best = 2 * STEPS_BETWEEN_CHECKS
    assert descend(newspaper(stories=24), lambda bias: abs(bias - best)) == (
        best,
        best + PATIENCE * STEPS_BETWEEN_CHECKS,
    )


def test_divergence_is_an_error(newspaper):
    with pytest.raises(TrainingError, match="diverged"):
        descend(newspaper(stories=24), lambda bias: bias * np.nan)


def test_a_seed_repeats_a_model(newspaper):
    paper = newspaper(stories=40)
    one, again, other = (paper.models(seed=seed, steps=5).train("dlsa").scores("town1") for seed in (1, 1, 2))
    np.testing.assert_array_equal(one, again)
    assert not np.allclose(one, other)


def test_training_sharpens_what_a_random_network_of_concepts_blurs(newspaper, monkeypatch):
    monkeypatch.setitem(recipes._TUNED, "dlsa", replace(recipes._TUNED["dlsa"], tokens=False, layers=(4, 4)))
    paper = newspaper()
    trained = paper.models(layers=None, learning_rate=0.01, steps=200).train("dlsa")
    untrained = paper.models(layers=None, learning_rate=1e-9, steps=1).train("dlsa")
    assert paper.precision(trained) > paper.precision(untrained) + 0.2


def test_the_sparse_layer_descends_the_gradient_of_the_loss(newspaper):
    paper, rng, recipe = newspaper(stories=24), np.random.default_rng(0), Recipe(learning_rate=1e-3, tokens=True)
    inputs = Inputs(paper.models().space(), paper, tokens=True)
    places, thetas, articles, negatives = PlaceSamples(inputs, rng, silent, balance=0).batch(np.arange(10))
    network, batch = random_parameters([0, 3, 3], rng), MiniBatch(*np.zeros((3, 10, 0), np.float32), negatives)
    layer = FirstLayer(5 * rng.standard_normal((thetas.shape[1], 3), np.float32), list(inputs.tokens), recipe)
    layer.gates.kinds[:] = 0

    def forward():
        return layer.forward(places, Texts.of_concepts(thetas), articles, 0, rng)

    def slope(array, at):
        losses = []
        for step in (0.05, -0.1, 0.05):
            array[at] += step
            losses.append(dlsa.loss(network, batch, forward(), sharpness=5))
        return (losses[0] - losses[1]) / 0.1

    token = (places.tokens.sum(axis=0) * articles.tokens.sum(axis=0)).argmax()  # a slight slope is lost in rounding
    cells = (layer.weights, (thetas.shape[1] + token, 0)), (layer.gates.own, token)
    (of_row, of_gate), before = [slope(*cell) for cell in cells], [array[at] for array, at in cells]
    layer.backward(jax.grad(dlsa.loss, 2)(network, jax.tree.map(jax.numpy.asarray, batch), forward(), sharpness=5), 1)
    moved = [was - array[at] for was, (array, at) in zip(before, cells, strict=True)]
    assert moved == pytest.approx([1e-3 * of_row, 2e-2 * of_gate / np.hypot(of_gate, 1)], rel=0.05)


def test_the_papers_recipe_takes_the_same_steps_in_the_dense_form_that_a_gpu_gets(newspaper, monkeypatch):
    models = newspaper(stories=80).models(recipe="paper", layers=(4,), learning_rate=0.01, steps=5)
    weights = []
    for answer in (False, True):
        monkeypatch.setattr(training, "has_gpu", lambda answer=answer: answer)
        weights.append(models.train("dlsa").parameters.weights[0])
    np.testing.assert_allclose(*weights, atol=1e-4)


def test_dlsa_finds_a_new_town_by_the_places_that_stories_name(newspaper):
    paper = newspaper(signal=False, stories=80)
    paper.places["otley"] = Place("1", "Otley", 53.9, -1.69, within=("gb",))
    paper.named = {
        5: [(Place("2", "Ilkley", 53.92, -1.82, within=("gb",)), 1.0)],
        10: [(Place("3", "Lyon", 45, 4), 1.0)],
    }
    assert paper.models(steps=20).train("dlsa").scores("otley").argmax() == 5


def test_only_the_convolution_tells_the_order_of_words(site):
    rng = np.random.default_rng(0)
    for n in range(240):
        pair = " ".join(["cod", "eel"][:: 1 if n % 2 else -1])
        site.publish(f"a{n}", f"{pair} w{rng.integers(9)}", place=("Leeds", "Hull")[n % 2] if n < 200 else None)
    shares = []
    for convolution in (False, True):
        scores = site.models(convolution=convolution, steps=150, learning_rate=0.01).train("dlsa").scores("Hull")
        shares.append(np.mean(np.argsort(-scores[200:])[:20] % 2))
    assert shares[0] < 0.75 < 0.9 < shares[1]


def test_a_deep_autoencoder_rebuilds_profiles_better_than_their_mean_does(newspaper):
    paper = newspaper()
    model = paper.models(layers=(256, 128, 64), steps=200).train("alsa")
    x = recipe_for("alsa", model.space.settings).inputs(model.space.articles.take(np.arange(240))).toarray()
    rebuilt = decode(model.parameters, encode(model.parameters, x, sigmoid), sigmoid)
    assert squared_error(rebuilt, x) < 0.5 * squared_error(x.mean(axis=0), x)


def test_only_the_hybrid_loss_trains_a_decoder(newspaper):
    paper = newspaper(stories=40)
    plain, hybrid = (paper.models(steps=5, reconstruction=weight).train("dlsa").parameters for weight in (0, 0.1))
    assert not plain.decoder_biases[0].any()
    assert hybrid.decoder_biases[0].any()


@pytest.mark.parametrize("name", ["alsa", "dlsa"])
def test_the_papers_recipe_is_one_setting_away(newspaper, name):
    recipe = recipe_for(name, TopicSettings(recipe="paper"))
    assert (recipe.optimiser, recipe.learning_rate, recipe.sharpness) == ("sgd", 0.0001, 1)
    assert not any([recipe.length, recipe.dropout, recipe.balance, recipe.centred])
    assert newspaper(stories=40).models(recipe="paper", steps=5).train(name).scores("town1").all()


@pytest.mark.parametrize(
    "wrong", [{"recipe": "mine"}, {"layers": ()}, {"layers": (8, 0)}, {"damping": 1}, {"steps": 0}]
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        TopicSettings(**wrong)


def test_the_manual_gives_each_setting_and_its_default():
    page = (Path(__file__).parents[3] / "docs/methods/topic-models.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `(\w+)` \| `(.+?)` \|", page.partition("## Settings")[2], re.MULTILINE))
    assert listed == {field.name: repr(field.default).replace("'", '"') for field in fields(TopicSettings)}


def test_serving_does_not_import_jax():
    subprocess.run(
        [sys.executable, "-c", "import sys, dateline.papers.lsa; sys.exit('jax' in sys.modules)"], check=True
    )
