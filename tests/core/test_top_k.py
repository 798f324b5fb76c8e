import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dateline.core.top_k import strongest, top, tournament, winner


@given(st.lists(st.integers(-3, 3) | st.floats(allow_nan=False), max_size=200), st.integers(0, 210))
def test_top_is_a_stable_sort(values, k):
    scores = np.array(values, np.float64)
    assert top(scores, k).tolist() == np.argsort(-scores, kind="stable")[:k].tolist()
    tree = tournament(scores)
    assert [winner(tree, scores) for _ in values[:k]] == top(scores, k).tolist()


@given(st.lists(st.just(0) | st.floats(1e-8, 1.9), max_size=60), st.integers(0, 70))
def test_the_strongest_are_within_seven_percent_of_the_best(values, count):
    values, rows = np.array(values, np.float32), np.arange(len(values), dtype=np.int32)
    kept = strongest(rows, values, count)
    assert len(set(kept)) == len(kept) == min(count, len(rows))
    assert np.delete(values, kept).max(initial=0) <= 1.07 * values[kept].min(initial=2)
