"""What the three models learn from generated sessions, and how a trained map answers."""

from dataclasses import replace

import numpy as np
import pytest

from dateline.errors import InputError, TrainingError
from dateline.papers.warp import MODELS, RecentReads, Trajectories, admit, grid_search, train
from dateline.papers.warp.search import halves
from dateline.settings import WarpSettings

DEFAULTS = WarpSettings()
ARTICLES, SECTION = 200, 10


def rows(*numbers):
    return np.array(numbers, np.int32)


def logged(sessions):
    reads = [(session, row) for session, trajectory in enumerate(sessions) for row in trajectory]
    return Trajectories.of(*zip(*reads, strict=True), times=range(len(reads)))


def loyal(count, seed=0):
    """Each reader stays in one section."""
    random = np.random.default_rng(seed)
    return [random.integers(ARTICLES // SECTION) * SECTION + random.permutation(SECTION)[:7] for _ in range(count)]


def aimless(count, seed=0):
    random = np.random.default_rng(seed)
    return [random.permutation(ARTICLES)[:7] for _ in range(count)]


def best(model, history, k=5):
    candidates = np.setdiff1d(model.rows, history)
    return candidates[np.argsort(-model.scores(rows(*history), candidates))[:k]].tolist()


def precision(model, sessions):
    return np.mean([np.isin(best(model, reads[:2]), reads[2:]).mean() for reads in sessions])


@pytest.fixture(scope="module")
def model():
    return train("whole-t", logged(loyal(2_000)), DEFAULTS, seed=0)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", MODELS)
def test_a_planted_taste_is_learned(name, threads):
    trained = train(name, logged(loyal(2_000)), replace(DEFAULTS, threads=threads), seed=0)
    assert precision(trained, loyal(300, seed=1)) > 0.58  # the best possible is 5/8


@pytest.mark.parametrize("name", MODELS)
def test_nothing_is_learned_from_noise(name):
    assert (
        precision(train(name, logged(aimless(2_000)), DEFAULTS, seed=0), aimless(300, seed=1)) < 0.04
    )  # chance: 0.025


def test_only_the_two_gram_tells_the_order_of_reads():
    log = logged([(0, 1, 2), (1, 0, 3), (4, 5, 6), (5, 4, 7)] * 300)
    one, two, whole = (train(name, log, DEFAULTS, seed=0) for name in MODELS)
    assert (best(two, [0, 1], 1), best(two, [1, 0], 1)) == ([2], [3])
    np.testing.assert_array_equal(one.reader_vector(rows(0, 1)), one.reader_vector(rows(4, 1)))
    np.testing.assert_array_equal(two.reader_vector(rows(4, 0, 1)), two.reader_vector(rows(0, 1)))
    np.testing.assert_allclose(whole.reader_vector(rows(4, 0, 1)), whole.reader_vector(rows(1, 4, 0)), atol=1e-6)
    assert not np.allclose(whole.reader_vector(rows(4, 0, 1)), whole.reader_vector(rows(0, 1)))


def test_recent_reads_count_for_more():
    log = logged(aimless(200) + [(0, 1)] * 1_500 + [(0, 2)] * 500)
    assert best(train("1-gram", log, DEFAULTS, seed=0), [0], 1) == [2]


def test_a_reader_with_no_history_gets_what_most_go_on_to_read():
    log = logged([(*reads[:2], 500) for reads in aimless(1_000)])
    assert best(train("whole-t", log, DEFAULTS, seed=0), [], 1) == [500]


def test_a_seed_repeats_exactly(model):
    again, other = (train("whole-t", logged(loyal(2_000)), DEFAULTS, seed) for seed in (0, 1))
    assert (again.W.tobytes(), again.A.tobytes()) == (model.W.tobytes(), model.A.tobytes())
    assert not np.allclose(other.A, model.A)


def test_every_column_lies_in_the_ball():
    trained = train("2-gram", logged(loyal(300)), replace(DEFAULTS, max_norm=0.5), seed=0)
    for columns in (trained.origin, trained.W, trained.A):
        assert np.linalg.norm(columns, axis=-1).max() <= 0.5001


def test_regularisation_shrinks_the_map():
    log, loose = logged(loyal(300)), replace(DEFAULTS, max_norm=10)
    free, held = (train("1-gram", log, replace(loose, regularisation=nu), seed=0) for nu in (0, 0.5))
    assert np.linalg.norm(held.A) < 0.9 * np.linalg.norm(free.A)


@pytest.mark.parametrize("candidates", [rows(), rows(3, 999, 40), np.arange(1_000, dtype=np.int32)])
def test_scores_are_the_inner_products_of_the_public_vectors(model, candidates):
    expected = model.article_vectors(candidates) @ model.reader_vector(rows(1, 2))
    np.testing.assert_allclose(model.scores(rows(1, 2), candidates), expected, atol=1e-5)


def test_an_unread_article_scores_as_the_average_one_and_moves_no_reader(model):
    assert model.knows(rows(199, 200, 10**6)).tolist() == [True, False, False]
    assert model.scores(rows(1), rows(10**6))[0] == pytest.approx(model.scores(rows(1), model.rows).mean(), abs=1e-5)
    np.testing.assert_array_equal(model.reader_vector(rows(1, 10**6)), model.reader_vector(rows(1)))


def test_a_map_cannot_be_changed(model):
    with pytest.raises(ValueError, match="read-only"):
        model.A[0] = 0


@pytest.mark.parametrize("name", MODELS)
def test_a_new_story_is_admitted_among_its_kind_and_nothing_else_moves(name):
    before = train(name, logged(loyal(2_000)), DEFAULTS, seed=0)
    later = [np.insert(reads, reads[1] % 4, 777) if reads[0] < SECTION else reads for reads in loyal(600, seed=2)]
    after = admit(before, logged(loyal(2_000) + later), DEFAULTS, seed=0)
    assert 777 in best(after, [0, 1], 9)
    assert 777 not in best(after, [50, 51], 8)
    assert max(best(after, [777])) < SECTION
    assert not before.knows(rows(777))[0]
    np.testing.assert_array_equal(after.article_vectors(before.rows), before.A)
    np.testing.assert_array_equal(after.reader_vector(rows(0, 1)), before.reader_vector(rows(0, 1)))


def test_admitting_nothing_new_costs_nothing(model):
    assert admit(model, logged(loyal(50, seed=3)), DEFAULTS, seed=0) is model
    assert admit(model, RecentReads(DEFAULTS).trajectories(), DEFAULTS, seed=0) is model


@pytest.mark.parametrize("search", [False, True])
@pytest.mark.parametrize("log", [RecentReads(DEFAULTS).trajectories(), logged([(1,), (2,)])])
def test_no_session_of_two_reads_is_an_error(log, search):
    with pytest.raises(TrainingError, match="nothing to learn from"):
        train("whole-t", log, replace(DEFAULTS, search=search), seed=0)


def test_divergence_is_an_error():
    with pytest.raises(TrainingError, match="diverged"):
        train("whole-t", logged(loyal(100)), replace(DEFAULTS, learning_rate=1e30), seed=0)


def test_an_unknown_model_or_a_bad_setting_is_refused():
    with pytest.raises(InputError, match="choose from 1-gram"):
        train("3-gram", logged(loyal(5)), DEFAULTS, seed=0)
    with pytest.raises(InputError, match="threads"):
        WarpSettings(threads=0)


def test_the_search_passes_over_settings_that_fail_or_diverge():
    poor = replace(DEFAULTS, dimensions=1)
    grid = {"dimensions": [1, 32], "learning_rate": [1e30, 1e-9, DEFAULTS.learning_rate]}
    assert grid_search("whole-t", logged(loyal(1_000)), poor, seed=0, grid=grid) == DEFAULTS


def test_a_setting_turns_the_search_on():
    stages = set()
    poor = replace(DEFAULTS, dimensions=1, search=True)
    trained = train("1-gram", logged(loyal(200)), poor, seed=0, progress=lambda stage, *_: stages.add(stage))
    assert trained.A.shape[1] > 1
    assert stages == {"searching settings for 1-gram", "training 1-gram"}


def test_the_halves_share_no_session_and_have_the_same_lengths():
    sessions = [range(10 * n, 10 * n + 2 + n % 3) for n in range(60)]
    training, tests = halves(logged(sessions))
    assert not np.isin(np.concatenate(tests), training.rows).any()
    assert sorted(np.unique(training.sessions, return_counts=True)[1]) == sorted(map(len, tests))


def recent(times, **changes):
    reads = RecentReads(replace(DEFAULTS, **changes))
    for row, time in enumerate(times):
        reads.add(row // 3, row, time)
    return reads


def test_a_busy_site_keeps_four_hours_in_bounded_memory():
    reads = recent(range(100_000))
    assert reads.trajectories().rows.tolist() == list(range(100_000 - 4 * 3600 - 1, 100_000))
    assert len(reads) < 2 * 4 * 3600


def test_a_quiet_site_reaches_further_back_and_a_flood_is_cut():
    assert len(recent(range(0, 5_000 * 600, 600), fewest_reads=700).trajectories()) == 700
    assert recent([0] * 5_000, most_reads=3).trajectories().rows.tolist() == [4_997, 4_998, 4_999]


def test_late_reads_are_put_in_order_and_one_wrong_date_forgets_nothing():
    assert recent([2, 1, 4e9, 3], fewest_reads=0).trajectories().rows.tolist() == [1, 0, 3, 2]


def test_trajectories_are_a_copy():
    reads = recent([0, 1])
    taken = reads.trajectories()
    reads.add(0, 2, 2)
    assert len(taken) == 2
