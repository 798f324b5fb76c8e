import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dateline.recommend.candidates import Limits, most_voted, sift


@given(st.lists(st.tuples(st.integers(0, 29), st.just(0) | st.floats(1e-6, 0.02))), st.integers(1, 12))
def test_the_eligibility_holds_the_eligible_articles_with_the_most_votes(ballots, count):
    barred, marks = np.array([2, 3], np.int32), np.full(30, -1, np.int32)
    limits = Limits(np.zeros(30), np.arange(30) == 1, np.zeros(0), -np.inf, 0.0, 0.0, barred, marks)
    proposal = np.array([row for row, _ in ballots], np.int32), np.array([vote for _, vote in ballots], np.float32)
    rows = sift(limits, proposal[0], 99)
    assert rows.tolist() == [row for row in dict.fromkeys(proposal[0].tolist()) if row not in (1, 2, 3)]
    halves = tuple((proposal[0][part], proposal[1][part]) for part in (slice(5), slice(5, None)))
    assert most_voted(limits, halves, 99).tolist() == rows.tolist()
    scoped = limits._replace(scope=np.where(np.arange(30) == 20, -np.inf, np.arange(30.0) - 9))
    assert most_voted(scoped, halves, 99).tolist() == rows[(rows >= 9) & (rows != 20)].tolist()
    kept, votes = most_voted(limits, halves, count), np.bincount(*proposal, minlength=30)
    assert len(set(kept)) == len(kept) == min(count, len(rows))
    assert votes[np.setdiff1d(rows, kept)].max(initial=0) <= 1.07 * votes[kept].min(initial=1)
    assert (marks == -1).all()
