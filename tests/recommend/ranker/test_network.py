import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from threadpoolctl import threadpool_info, threadpool_limits

from dateline.core.logarithms import exponentials, power_of_two
from dateline.recommend.ranker.layers import batch_gradient, forward, gradient
from dateline.recommend.ranker.network import BatchedRanker, Ranker
from dateline.recommend.ranker.products import product
from dateline.recommend.ranker.replay_buffer import ReplayBuffer, keep
from dateline.recommend.ranker.sampler import Sampler
from dateline.recommend.ranker.soap import Soap


def twin(weights, x):
    hidden, linear = weights[:-1], weights[-1]
    return linear[:-2] @ x + hidden[:, -1] @ np.maximum(hidden[:, :-2] @ x + hidden[:, -2:-1], 0)


@pytest.mark.parametrize("features", [1, 4, 7])
def test_the_kernels_match_numpy_and_finite_differences(features):
    random = np.random.default_rng(features)
    weights, x, errors = (
        random.standard_normal(shape, np.float32) for shape in ((5, features + 2), (features, 19), 19)
    )
    units, scores = forward(weights, x)
    assert scores == pytest.approx(twin(weights, x), abs=1e-4)
    steps = 1e-6 * np.eye(weights.size).reshape(-1, *weights.shape)
    slopes = np.array([errors @ (twin(weights + step, x) - twin(weights - step, x)) / 2e-6 for step in steps])
    assert gradient(weights, x, units, errors).ravel() == pytest.approx(slopes, abs=1e-3)


@pytest.mark.parametrize("kind", [Ranker, BatchedRanker])
def test_it_starts_as_its_prior_and_learns_what_no_line_can(kind):
    random, ranker = np.random.default_rng(0), kind({"a": 1.0, "b": 0.0}, seed=0)
    x = random.standard_normal((2, 10), np.float32)
    assert ranker.scores(x) == pytest.approx(x[0])
    right = []
    for x in random.standard_normal((4_000, 2, 10), np.float32):
        chosen = int((x[0] * x[1]).argmax())
        right.append(ranker.scores(x).argmax() == chosen)
        ranker.learn(x, chosen, 1.0)
    assert np.mean(right[-500:]) > 0.8


@pytest.mark.parametrize("power", [0.7, 1.0])
def test_exponentials_match_numpy(power):
    scores = 500 - np.linspace(0, 40, 999, dtype=np.float32)
    assert exponentials(scores, power) == pytest.approx(np.exp(power * np.maximum(scores - 500, -30)), rel=1e-4)


def test_a_batchs_gradient_is_that_of_its_latest_examples_softmax_losses():
    random, buffer = np.random.default_rng(0), ReplayBuffer.new(3, seed=0)
    weights, examples = random.standard_normal((5, 5), np.float32), random.integers(-24, 24, (14, 3, 9)) / 12
    slopes = []
    for x in examples.astype(np.float32):
        units, scores = forward(weights, x)
        keep(buffer, x, scores, 2, 0.5)
        slopes.append(gradient(weights, x, units, 0.5 * (softmax(scores) - np.eye(9, dtype=np.float32)[2])))
    assert batch_gradient(weights, buffer, 11, 0) == pytest.approx(sum(slopes[-11:]), abs=1e-3)


def test_soap_takes_long_steps_along_a_difference_that_is_a_fortieth_of_the_gradient():
    common, gap = np.random.default_rng(0).standard_normal((2, 1_000, 3), np.float32)
    soap = Soap(3, 2)
    steps = np.array([soap.direction(gradient) for gradient in np.stack([common, common + gap / 20], axis=2)])[500:]
    assert np.std(steps @ [1, -1]) > 0.4 * np.std(steps @ [1, 1])


def test_the_credit_of_the_features_adds_up_to_the_score():
    random, ranker = np.random.default_rng(0), Ranker({"a": 1.0, "b": 0.0, "c": 0.5}, seed=0)
    for x in random.standard_normal((500, 3, 10), np.float32):
        ranker.learn(x, int((x[0] * x[1]).argmax()), 1.0)
    usual = x.mean(axis=1)
    x[2] = usual[2]
    parts = ranker.credit(x, usual)
    assert parts.sum(axis=0) == pytest.approx(ranker.scores(x) - ranker.scores(usual[:, None].copy()), abs=1e-4)
    assert not parts[2].any()


def test_a_busy_site_spends_a_fixed_effort_on_examples():
    sampler = Sampler(first=50, per_hour=360)
    assert sum(sampler.due(second / 10) for second in range(36_000)) == pytest.approx(410, abs=2)
    assert not sampler.due(-10)


def test_learned_weights_outlive_a_new_feature_a_dropped_one_and_a_new_order():
    random, old = np.random.default_rng(0), BatchedRanker({"a": 0.0, "gone": 0.0, "b": 0.0}, seed=0)
    for x in random.standard_normal((800, 3, 10), np.float32):
        old.learn(x, int((x[0] * x[2]).argmax()), 1.0)
    new, (a, b, c) = BatchedRanker({"b": 0.0, "new": 0.5, "a": 0.0}, seed=1), x
    new.load(old.state())
    assert new.scores(np.array([b, c, a])) == pytest.approx(old.scores(np.array([a, 0 * a, b])) + 0.5 * c, abs=1e-4)


def test_soap_finds_its_eigenvectors_on_one_thread(monkeypatch):
    eigh, threads, soap = np.linalg.eigh, set(), Soap(3, 2)

    def noting(matrix):
        threads.update(each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"])
        return eigh(matrix)

    monkeypatch.setattr(np.linalg, "eigh", noting)
    with threadpool_limits(2):
        for _ in range(10):
            soap.direction(np.ones((3, 2), np.float32))
    assert threads <= {1}
    assert soap.state()["steps"][1] > soap.steps


@given(st.integers(0, 20), st.integers(0, 20), st.integers(0, 50), st.booleans())
def test_a_product_matches_numpy_and_no_column_depends_on_the_others(rows, depth, columns, is_transposed):
    random = np.random.default_rng(0)
    left = random.standard_normal((rows, depth + 2), np.float32)[:, :-2]
    right = random.standard_normal((depth, columns), np.float32)
    found = product(left, np.asfortranarray(right) if is_transposed else right)
    np.testing.assert_allclose(found, left @ right, atol=1e-4, strict=True)
    np.testing.assert_array_equal(found[:, 3:], product(left, right[:, 3:].copy()))


def test_powers_of_two_match_numpy_until_they_are_zero():
    exponents = np.linspace(-63.9, 10, 999, dtype=np.float32)
    assert [*map(power_of_two, exponents)] == pytest.approx(np.exp2(exponents), rel=1e-6, abs=0)
    assert [*map(power_of_two, np.array([-64, -1e9, -np.inf], np.float32))] == [0, 0, 0]
