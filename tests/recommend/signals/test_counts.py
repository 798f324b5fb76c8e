"""The counting kernels, against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dateline.core.logarithms import take_logs
from dateline.recommend.query import Candidates
from dateline.recommend.signals import count_table, trends
from dateline.recommend.signals.count_table import ANY, Column, CountTable, Plan, Role
from dateline.recommend.signals.trends import COLUMNS, HALF_LIVES, SCALES, Trends

ROWS = np.arange(8, dtype=np.int32)
events = st.lists(
    st.tuples(st.integers(0, 7), st.floats(0, 3e5), st.floats(0.1, 1), st.booleans()), min_size=1, max_size=60
)


def decayed(events, half_life, now, flagged_only):
    counts = np.zeros(len(ROWS))
    for row, time, weight, flag in events:
        counts[row] += weight * 2 ** ((time - now) / half_life) * (flag or not flagged_only)
    return counts


@given(events)
def test_trends_are_decayed_counts_in_whatever_order_reads_arrive(events):
    counts, now = Trends.new().fitted(8), max(event[1] for event in events) + 60
    for event in events:
        trends.learn(counts, *event)
    expected = np.array([decayed(events, life, now, onward) for onward in (False, True) for life in HALF_LIVES])
    assert trends.decayed(counts, ROWS, now) == pytest.approx(expected, rel=1e-3, abs=1e-6)
    column = trends.column_of(counts, COLUMNS.index("onward 3 h"), ROWS, now)
    assert column == pytest.approx([*expected[10], expected[10].sum()], rel=1e-3, abs=1e-6)


def test_the_most_read_at_each_scale_stay_leaders_and_the_leaders_stay_few():
    random, counts = np.random.default_rng(0), Trends.new().fitted(5_000)
    for second in range(20_000):
        row = 7 if second < 300 else 8 if second % 50 == 0 else int(random.integers(10, 5_000))
        trends.learn(counts, row, 5.0 * second, 1.0, second % 4 == 0)
    leaders, votes = trends.propose(counts)
    assert len(set(leaders)) == len(leaders) < 1_000
    assert {7, 8, row} <= set(leaders)
    assert leaders[votes.argmax()] == 8


@given(events, st.sampled_from([3, 8]))
def test_a_table_is_exact_until_full_and_then_never_too_high(events, width):
    columns = Column("flagged", 1, "reads 40 min"), Column("all", ANY, "reads 2 d")
    plan, now = Plan.of(columns, [Role(0)], keep_by="3 h"), max(event[1] for event in events)
    table = CountTable.new(plan, keys=2, width=width)
    for row, time, weight, flag in events:
        count_table.add(table, plan, 99, row, int(flag), weight, time)
    lives = [HALF_LIVES[SCALES.index(scale)] for scale in ("40 min", "2 d")]
    expected = np.array([decayed(events, lives[0], now, True), decayed(events, lives[1], now, False)])
    found = np.array([count_table.column_under(table, plan, 99, column, ROWS, now) for column in range(2)])
    counts, totals = found[:, :-1], found[:, -1]
    assert totals == pytest.approx(expected.sum(axis=1), rel=1e-3, abs=1e-6)
    assert (counts <= expected * 1.001 + 1e-6).all()
    if width == len(ROWS):
        assert counts == pytest.approx(expected, rel=1e-3, abs=1e-6)


@given(events)
def test_a_tables_lifts_and_votes_follow_from_its_counts(events):
    columns = Column("flagged", 1, "reads 40 min", vote=0.5), Column("all", ANY, "reads 2 d")
    roles = Role(1, vote=2), Role(1, 0.5), Role(0)
    plan, now = Plan.of(columns, roles, keep_by="3 h"), max(event[1] for event in events)
    table = CountTable.new(plan, keys=2, width=8)
    for row, time, weight, flag in events:
        count_table.add(table, plan, row % 2, row, int(flag), weight, time)
    even, odd = np.array([[count_table.column_under(table, plan, key, n, ROWS, now) for n in (0, 1)] for key in (0, 1)])
    counts, rows = even + 0.5 * odd, ROWS[[5, 2, 3]]
    shares = np.random.default_rng(0).random((len(COLUMNS), 3), np.float32)
    position, out = np.array([-1, -1, 1, 2, -1, 0, -1, -1], np.int32), np.zeros((6, 3), np.float32)
    count_table.lifts(table, plan, np.array([0, 1, 99]), Candidates(rows, position, shares), now, out)
    expected = counts[:, -1:] * shares[[COLUMNS.index(column.like) for column in columns]]
    assert out[:3] == pytest.approx(1)
    assert out[3:5] == pytest.approx((counts[:, rows] + 1) / (expected + 1), rel=1e-3)
    votes = np.bincount(*count_table.votes_of(table, plan, np.array([0]), now, 2e-5), minlength=8)
    assert votes == pytest.approx(even[0, :-1] / (even[0, -1] + 5), abs=1e-4)


def test_the_quick_logarithm_is_numpys():
    features = np.geomspace(1e-30, 1e30, 10_000, dtype=np.float32).reshape(4, -1)
    expected = np.log(features)
    take_logs(features)
    assert features == pytest.approx(expected, abs=2e-5)


def test_a_key_that_takes_anothers_slot_starts_from_nothing():
    plan = Plan.of([Column("all", ANY, "reads 2 d")], [Role(0)], keep_by="3 h")
    table = CountTable.new(plan, keys=1, width=8)
    for key, row in (1, 2), (1, 3), (2, 4):
        count_table.add(table, plan, key, row, ANY, 1.0, 0.0)
    counts = [count_table.column_under(table, plan, key, 0, ROWS, 0.0).tolist() for key in (1, 2)]
    assert counts == [[0] * 9, [0, 0, 0, 0, 1, 0, 0, 0, 1]]
