"""The compiled loop against Algorithm 1 written out with the paper's matrices."""

from itertools import count

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dateline.papers.warp import MODELS, Trajectories, train
from dateline.papers.warp.encoders import LONGEST_TRAJECTORY, encoder_of
from dateline.papers.warp.kernel import Step, descend
from dateline.papers.warp.samples import Samples, pick
from dateline.settings import WarpSettings

NONE_KNOWN = np.zeros(0, np.int32)
sessions = st.lists(st.lists(st.integers(0, 30), min_size=2, max_size=7, unique=True), min_size=1, max_size=12)


def interleaved(trajectories):
    """Every session's first read, then every second read, and so on."""
    reads = [(session, row, step) for session, rows in enumerate(trajectories) for step, row in enumerate(rows)]
    return Trajectories.of(*zip(*reads, strict=True))


def encode(name, past, n):
    """r, ending in the component that is always one."""
    a = np.eye(n)
    before_last = a[past[-2]] if len(past) > 1 else np.zeros(n)
    blocks = {"1-gram": [a[past[-1]]], "2-gram": [a[past[-1]], before_last], "whole-t": [a[past].sum(axis=0)]}
    return np.concatenate([*blocks[name], [1]])


def twin(name, W, A, samples, rates, step, state):
    """Algorithm 1 in double precision, with W of k by |R| and A of k by |N|."""
    W_squares, A_squares = np.ones(W.shape[1]), np.ones(A.shape[1])

    def draw(count):
        nonlocal state
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        return int((state >> 11) / 2**53 * count)

    def move(M, squares, columns, gradient, L, rate):
        squares[columns] += L**2
        rate = rate if step.exact else rate / np.sqrt(squares[columns])
        M[:, columns] -= rate * (gradient + 2 * step.regularisation * M[:, columns])
        M[:, columns] /= np.maximum(1, np.linalg.norm(M[:, columns], axis=0) / step.max_norm)

    for (start, cut, stop), rate in zip(samples.spans, rates, strict=True):
        r = encode(name, samples.reads[start:cut][-step.memory :], A.shape[1])
        read = int(cut) + draw(int(stop - cut if step.exact else min(stop - cut, 5)))
        a, session, reader = samples.reads[read], samples.reads[start:stop], W @ r
        articles = A.shape[1] if step.exact else int(samples.alive[read])
        negatives = articles - 1 - len(session) if step.exact else articles
        f, drawn = reader @ A, (b for _ in count() for b in [draw(articles) for _ in range(4)])
        drawn = (b for b in drawn if not (step.exact and b in session))
        for N in range(1, (negatives if step.exact else min(step.max_draws, articles)) + 1):
            if (b := next(drawn)) not in session and f[b] > f[a] - 1:
                L = sum(1 / j for j in range(1, negatives // N + 1))
                move(W, W_squares, np.flatnonzero(r), L * (A[:, [b]] - A[:, [a]]), L, rate)
                move(A, A_squares, [a, b], L * np.column_stack((-reader, reader)), L, rate)
                break


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    name=st.sampled_from(MODELS),
    trajectories=sessions,
    k=st.sampled_from([1, 5, 32, 43]),
    max_draws=st.sampled_from([1, 4, 1000]),
    max_norm=st.sampled_from([0.7, 50]),
    seed=st.integers(0, 2**63 - 1),
    exact=st.booleans(),
)
def test_the_kernel_equals_its_twin(name, trajectories, k, max_draws, max_norm, seed, exact):
    samples, encoder = Samples.of(interleaved(trajectories), NONE_KNOWN), encoder_of(name)
    n, random = len(samples.rows), np.random.default_rng(seed)
    W, A = (random.normal(0, k**-0.5, (size, k)).astype(np.float32) for size in (encoder.blocks * n + 1, n))
    rates = np.linspace(0.3, 0.1, len(samples), dtype=np.float32) / (10 if exact else 1)
    memory = encoder.memory if exact else min(encoder.memory, 3)
    step = Step(memory, n * encoder.ordered, max_draws, np.float32(0.05), np.float32(max_norm), exact)
    expected_W, expected_A = W.T.astype(float), A.T.astype(float)
    twin(name, expected_W, expected_A, samples, rates, step, seed)

    squares = np.ones(len(W), np.float32), np.ones(n, np.float32)
    harmonic = np.append(0, np.cumsum(1 / np.arange(1, n + 1))).astype(np.float32)
    descend(W, A, *squares, samples.reads, samples.alive, samples.spans, rates, harmonic, step, np.array([seed]))

    np.testing.assert_allclose(W.T, expected_W, atol=1e-4)
    np.testing.assert_allclose(A.T, expected_A, atol=1e-4)


def test_the_kernel_releases_the_gil():
    assert descend.targetoptions["nogil"]


@settings(derandomize=True, deadline=None)
@given(sessions)
def test_the_samples_are_every_cut_of_every_session(trajectories):
    samples = Samples.of(interleaved(trajectories), NONE_KNOWN)
    rows = samples.rows[samples.reads].tolist()
    found = [(rows[start:cut], rows[cut:stop]) for start, cut, stop in samples.spans]
    assert found == [(reads[:cut], reads[cut:]) for reads in trajectories for cut in range(1, len(reads))]


def test_an_article_is_a_negative_only_once_it_has_been_read():
    samples = Samples.of(Trajectories.of([0, 0, 1, 1], [9, 4, 9, 2], times=[0, 1, 2, 3]), NONE_KNOWN)
    assert [samples.rows[:alive].tolist() for alive in samples.alive] == [[9], [9, 4], [9, 4], [9, 4, 2]]


def test_only_the_end_of_a_crawl_is_kept():
    samples = Samples.of(interleaved([range(5_000)]), NONE_KNOWN)
    assert len(samples) == LONGEST_TRAJECTORY - 1
    assert samples.spans[:, 0].min() == 5_000 - LONGEST_TRAJECTORY


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=30), st.integers(1, 500))
def test_samples_are_picked_as_often_as_their_chances_say(weights, count):
    chances = np.array(weights) / sum(weights)
    picked = pick(chances, count, np.random.default_rng(count))
    assert len(picked) == count
    assert np.abs(np.bincount(picked, minlength=len(chances)) - chances * count).max() <= 1


def test_the_likelier_samples_tend_to_come_later():
    picked = pick(np.repeat([1, 20], 500) / 10_500, 10_500, np.random.default_rng(0))
    assert picked[:400].max() < 500 <= picked[-9_000:].min()
    assert len(set(picked[-500:])) > 250


def test_the_papers_recipe_learns_with_no_origin():
    pairs = interleaved([(n % 10, 10 + n % 10) for n in range(400)])
    model = train("1-gram", pairs, WarpSettings(recipe="paper", epochs=10), seed=0)
    assert not model.origin.any()
    rows = np.arange(20, dtype=np.int32)
    assert [model.scores(rows[[n]], rows[10:]).argmax() for n in range(10)] == list(range(10))
