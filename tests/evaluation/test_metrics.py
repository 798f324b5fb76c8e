import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dateline.evaluation import metrics


def test_gains_follow_the_rank_and_stop_at_k():
    lists = np.array([[1, 2, 3, 4]] * 3)
    gains = metrics.gains(lists, np.array([1, 3, 4]), k=3)
    assert gains["HR@3"].tolist() == [1, 1, 0]
    assert gains["MRR@3"].tolist() == [1, 1 / 3, 0]
    assert gains["NDCG@3"].tolist() == [1, 1 / 2, 0]


def test_one_list_for_all_is_narrow_and_a_list_each_is_broad():
    same, apart = np.array([[0, 1]] * 3), np.arange(6).reshape(3, 2)
    reads, sections = np.array([50.0, 46, 1, 1, 1, 1]), np.array([0, 0, 1, 2, 3, 4])
    assert (metrics.coverage(same, 6), metrics.coverage(apart, 6)) == (1 / 3, 1)
    assert (metrics.diversity(same), metrics.diversity(apart)) == (0, 1)
    assert (metrics.variety(same, sections), metrics.variety(apart, sections)) == (0, 2 / 3)
    assert metrics.novelty(same, reads) == pytest.approx(-np.log([0.5, 0.46]).mean() / np.log(100))
    assert metrics.novelty(apart[1:], reads) == 1


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.lists(st.integers(0, 5), max_size=4, unique=True), min_size=1, max_size=6))
def test_every_measure_is_a_fraction_even_of_short_lists(answers):
    lists = np.array([answer + [-1] * (4 - len(answer)) for answer in answers])
    hit, reciprocal, discounted = metrics.gains(lists, np.zeros(len(lists), int), 4).values()
    assert hit.tolist() == [0 in answer for answer in answers]
    assert (reciprocal <= discounted).all()
    measures = [metrics.coverage(lists, 6), metrics.diversity(lists), metrics.novelty(lists, np.arange(6.0))]
    assert all(0 <= value <= 1 for value in [*measures, metrics.variety(lists, np.arange(6) % 3 - 1), *discounted])


def test_the_interval_holds_the_true_lift_about_95_times_in_100():
    rng, held = np.random.default_rng(0), 0
    for _ in range(100):
        found = metrics.lift(1.0 * (rng.random(200) < 0.6), 1.0 * (rng.random(200) < 0.5), np.arange(200))
        held += found.low <= 0.2 <= found.high
    assert 88 <= held < 100


def test_asking_a_session_again_does_not_narrow_the_interval():
    model, baseline = np.random.default_rng(0).random((2, 100))
    sessions = np.arange(100)
    repeated = metrics.lift(model.repeat(9), baseline.repeat(9), sessions.repeat(9))
    assert repeated == pytest.approx(metrics.lift(model, baseline, sessions))


def test_weights_count_in_the_lift():
    model, weights = np.tile([1.0, 3.0], 20), np.tile([3.0, 1.0], 20)
    assert metrics.lift(model, np.ones(40), np.arange(40), weights).value == pytest.approx(0.5)


def test_there_is_no_lift_on_too_little():
    assert metrics.lift(np.ones(100), np.ones(100), np.arange(100) % 19) is None
    assert metrics.lift(np.ones(100), np.eye(100)[0], np.arange(100)) is None
