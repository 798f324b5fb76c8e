"""The kernels of the models that learn from negatives, and of session-kNN, beside their NumPy twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from dateline.core.slots import claim
from dateline.recommend.query import fields, pack, unpack
from dateline.recommend.read_next import session_knn
from dateline.recommend.signals import embedding, sections, session_index, visit
from dateline.recommend.signals.readers import STRANGER, Past
from dateline.recommend.signals.trends import HALF_LIVES
from dateline.settings import LiveSettings


def rows(*numbers):
    return np.array(numbers, np.int32)


def situation(*history, past=STRANGER, place=None):
    return unpack(pack(fields(history, past, place, (), 0.0, 0.0)))


def test_a_query_reaches_a_kernel_whole():
    labels = ("device", "phone"), ("referrer", "search")
    flat = fields([4, 2], Past([7], [0.5]), "leeds", labels, 20.0, 10.0, 5.0, 3, {9}, [8, 6])
    found = unpack(pack([*flat, 1.0]))
    assert (found.since, found.site, list(found.seen), list(found.excluded), found.end) == (
        5,
        3,
        [9],
        [8, 6],
        len(flat),
    )
    assert [part.tolist() for part in found[:3]] == [[4, 2], [7], [0.5]]
    assert (found.now, found.time, found.labels[0]) == (20, 10, found.place)
    assert len({*found.labels, found.context}) == 4


def test_negatives_are_drawn_as_often_as_they_were_read_and_never_from_the_visit():
    signal = embedding.Embedding.new(LiveSettings(), seed=0)
    for n in range(900):
        embedding.negatives(signal, rows(), 7)
        embedding.negatives(signal, rows(9), (0, 1, 1, 1, 2, 3)[n % 6])
    draws = [embedding.negatives(signal, rows(2), 3) for _ in range(900)]
    counts = np.bincount(np.concatenate([drawn[1:] for drawn in draws]))
    assert {drawn[0] for drawn in draws} == {3}
    assert counts / counts.sum() == pytest.approx([0.25, 0.75], abs=0.03)


def test_a_step_of_the_map_is_adagrad_on_a_softmax():
    random = np.random.default_rng(0)
    signal = embedding.Embedding.new(LiveSettings(dimensions=6), seed=0)
    label = len(signal.squares[0]) - len(signal.labels.keys)
    slots = [*range(19), label]
    signal.vectors[:, slots] = vectors = random.standard_normal((2, 20, 6), np.float32)
    signal.squares[:, slots] = squares = random.random((2, 20), np.float32)
    parts = np.zeros((6, 4), np.int32)
    parts[:, 0], parts[:, 2] = range(1, 7), range(7, 13)
    features = np.zeros((6, 20))
    features[range(6), parts[:, 0]], features[range(6), parts[:, 2]] = 1, 0.5
    reader = np.eye(20)[19] + 0.7 * 0.5 / np.sqrt(1.5) * features[0] + embedding._FADE * features[1] + features[2]
    point, positions = reader @ vectors[0], features[3:] @ vectors[1]
    errors = 0.8 * (softmax(positions @ point) - [1, 0, 0])
    expected = []
    for side, (sizes, direction) in enumerate([(reader, errors @ positions), (errors @ features[3:], point)]):
        rates = embedding._RATE * sizes / np.sqrt(squares[side] + sizes**2 * (direction @ direction) + 1)
        expected.append((1 - embedding._DECAY * abs(rates))[:, None] * vectors[side] - np.outer(rates, direction))

    signal, asked = signal._replace(parts=parts), situation(1, 2, past=Past([0], [0.5]), place="leeds")
    claim(signal.labels, asked.place, 0.0)
    out = np.zeros(3, np.float32)
    embedding.measure(signal, embedding.reader_vector(signal, asked, asked.labels), rows(3, 4, 5), out)
    embedding.step(signal, asked, rows(3, 4, 5), 0.8)
    assert out == pytest.approx(positions @ point, abs=1e-4)
    assert signal.vectors[:, slots] == pytest.approx(np.array(expected), abs=1e-4)


def test_the_shares_of_sections_are_as_defined():
    out, asked = np.zeros((6, 4), np.float32), situation(0, 3, 1, past=Past([2, 3], [0.25, 0.75]))
    visit.measure(rows(1, 2, 1, 0, 1, 2, 0), asked, rows(4, 5, 6, 2), out)
    assert out[:4].tolist() == [[0, 1, 0, 0], [0.5, 0.5, 0, 0.5], [0.25, 0, 0, 0.25], [0, 0, 0, 1]]


def test_a_sections_lifts_are_counts_over_expected_counts():
    signal, codes = sections.Sections.new().fitted(6), rows(1, 2, 3, 1, 2, 3)
    reads = np.random.default_rng(0).integers([2, 6, 6], size=(200, 3))
    for place, last, row in reads.tolist():
        sections.learn(signal, codes, situation(last, place=str(place)), row, 1.0)
    out = np.zeros((5, 3), np.float32)
    sections.measure(signal, codes, situation(4, place="1"), rows(0, 1, 2), out)
    places, lasts, read = reads.T % 3
    everyone, there, after = (np.bincount(part) for part in (read, read[places == 1], read[lasts == 1]))
    sides = (there, everyone), (everyone, everyone), (after, everyone), (everyone, everyone), (everyone, np.full(3, 2))
    assert out == pytest.approx(np.array([(n + 5) / (m * n.sum() / (m.sum() + 1) + 5) for n, m in sides]), 1e-5)


trajectories = st.lists(st.integers(0, 9), min_size=1, max_size=6, unique=True)


@given(st.lists(trajectories, max_size=12), trajectories)
def test_session_knn_is_stan(sessions, history):
    index = session_index.SessionIndex.new().fitted(10)
    last, expected = [0] * len(sessions), np.zeros((10, len(HALF_LIVES)))
    for step in range(6):  # the sessions interleave
        for n, session in enumerate(sessions):
            if step < len(session):
                last[n] = session_index.add(index, last[n], session[step], 100.0 * step + n)
    fades = session_knn._HISTORY_FADE, session_knn._STEP_FADE, session_knn._BACKWARD
    for n, session in enumerate(sessions):
        if shared := [row for row in history if row in session]:
            likeness = sum(fades[0] ** history[::-1].index(row) for row in shared) / np.sqrt(len(session))
            at = session.index(shared[-1])
            recency = 0.5 ** ((1_000 - 100 * at - n) / HALF_LIVES)
            for step, row in enumerate(session):
                nearness = fades[1] ** (abs(step - at) - 1) * (1 if step > at else fades[2])
                expected[row] += likeness * recency * nearness * (row not in history)
    found = session_index.overlaps(index, rows(*history), 1_000.0)
    assert session_knn._sums(found, np.arange(10, dtype=np.int32), 10) == pytest.approx(expected)
