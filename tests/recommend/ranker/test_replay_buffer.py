import numpy as np
import pytest
from scipy.special import softmax

from dateline.recommend.ranker import replay_buffer
from dateline.recommend.ranker.network import BatchedRanker
from dateline.recommend.ranker.replay_buffer import ReplayBuffer, draw, keep


@pytest.mark.parametrize("candidates", [2, 12, 13, 128])
def test_the_negatives_that_are_kept_stand_for_all_of_them(candidates):
    random, examples = np.random.default_rng(candidates), ReplayBuffer.new(1, seed=0)
    scores = 2 * random.standard_normal(candidates, np.float32)
    signals = (12 * scores.clip(-5, 5)[None]).round() / 12
    for _ in range(2_000):
        keep(examples, signals, scores, 1, 0.3)
    features, stands_for, weights = draw(examples, 4_000, 0)
    features = features.reshape(stands_for.shape)
    assert features[:, 0] == pytest.approx(signals[0, 1])
    assert weights == pytest.approx(0.3)
    assert (stands_for * np.exp(features)).sum(axis=1).mean() == pytest.approx(np.exp(signals).sum(), rel=0.02)


def test_only_the_latest_examples_are_kept_and_a_huge_feature_keeps_its_sign(monkeypatch):
    monkeypatch.setattr(replay_buffer, "_EXAMPLES", 5)
    examples = ReplayBuffer.new(2, seed=0)
    for n in range(8):
        keep(examples, np.array([[n, 0], [-1e6, 0]], np.float32), np.zeros(2, np.float32), 0, 1.0)
    features, stands_for, _ = draw(examples, 200, 0)
    number, huge = features[:: stands_for.shape[1]].T
    assert set(number.round()) == {3, 4, 5, 6, 7}
    assert (huge < -10).all()


def test_the_ranker_finds_the_true_chances_and_leaves_an_unseen_feature_its_prior():
    random, ranker = np.random.default_rng(0), BatchedRanker({"a": 0.0, "b": 0.0, "c": 0.25}, seed=0)
    truth = np.array([1.0, -0.5, 0.25], np.float32)
    for x in random.standard_normal((6_000, 3, 40), np.float32) * np.array([[1], [1], [0]], np.float32):
        ranker.learn(x, int((truth @ x + random.gumbel(size=40)).argmax()), 1.0)
    x = random.standard_normal((3, 40), np.float32)
    assert np.abs(softmax(ranker.scores(x)) - softmax(truth @ x)).sum() < 0.2


def test_a_prior_that_is_far_too_sure_gives_way_as_examples_add_up():
    random, ranker = np.random.default_rng(0), BatchedRanker({"a": 0.2, "b": 2.0}, seed=0)
    for x in random.standard_normal((1_500, 2, 40), np.float32):
        ranker.learn(x, int((x[0] + random.gumbel(size=40)).argmax()), 1.0)
    real, idle = ranker.scores(np.eye(2, dtype=np.float32)) - ranker.scores(np.zeros((2, 1), np.float32))
    assert real > idle
