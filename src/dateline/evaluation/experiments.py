"""What a live experiment has shown so far. Every statement holds however often one looks.

The unit is the session, since one session's boxes are alike. A rate is a ratio of two sums over sessions, and the
delta method gives the variance of its logarithm. The interval around a log lift is Robbins's normal-mixture confidence
sequence, which covers the truth at every look at once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import expm1, lgamma, log, log1p, sqrt
from typing import Any, Literal, NamedTuple

from dateline.evaluation.metrics import Lift
from dateline.settings.experiments import Arm, Experiment
from dateline.store.outcomes import Sums

ERROR = 0.05
"""The chance that any arm's interval ever misses its true lift in click rate."""
SPLIT_ERROR = 0.001
"""The chance that a fair split is ever called uneven."""
NEGLIGIBLE = 0.03
"""A lift known to be smaller than this, either way, is a tie."""
FEWEST_SESSIONS = 100
"""In each arm, before a variance is trusted."""

# The sizes of log lift that the sequence is tightest for, and each one's share of the error. The second lets a
# landslide be called early.
_EXPECTED = 0.1
_MIXTURES = ((_EXPECTED, 0.92), (1.0, 0.08))
_SPLIT_PRIOR = 200
NO_CONSENT = (
    "Nobody can take part yet: no page has reported a reader's consent, "
    "so have your consent banner call Dateline.push({consent: true})."
)
_FEWEST_LEFT_OUT = 3
_CLICKS_MISSED = 30
_LONGEST_FORECAST = 90

_NAMES = {
    "default": "Dateline",
    "most-read": "Most read",
    "also-read": "Also read",
    "session-knn": "Like sessions",
    "similar": "Similar stories",
    "distance": "Nearest first",
}

Status = Literal["waiting", "winner", "control", "tie", "faulty"]


class Gap(NamedTuple):
    """The logarithm of an arm's rate over the control's, and its variance."""

    mean: float
    variance: float

    def lift(self, error: float) -> Lift:
        reach = _reach(self.variance, error)
        return Lift(expm1(self.mean), expm1(self.mean - reach), expm1(self.mean + reach))


@dataclass(frozen=True, slots=True)
class ArmResult:
    """A lift is None for the control, and while there is too little to go on."""

    arm: Arm
    sums: Sums
    click_lift: Lift | None = None
    reading_lift: Lift | None = None

    @property
    def name(self) -> str:
        return arm_name(self.arm)

    @property
    def click_rate(self) -> float | None:
        return self.sums.clicks / self.sums.seen if self.sums.seen else None

    @property
    def articles_per_session(self) -> float | None:
        return self.sums.reads / self.sums.sessions if self.sums.sessions else None

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "model": self.arm.model,
            "serendipity": self.arm.serendipity,
            **{name: getattr(self.sums, name) for name in ("sessions", "seen", "clicks", "reads")},
            "click_rate": self.click_rate,
            "click_rate_lift": self.click_lift and self.click_lift._asdict(),
            "articles_per_session": self.articles_per_session,
            "articles_per_session_lift": self.reading_lift and self.reading_lift._asdict(),
        }


@dataclass(frozen=True, slots=True)
class Result:
    """`arms` begin with the control. `left_out` is the share of seen boxes whose readers gave no consent."""

    arms: tuple[ArmResult, ...]
    status: Status
    verdict: str
    even_split: bool
    left_out: float
    winner: int | None = None
    days_left: int | None = None

    def as_json(self) -> dict[str, Any]:
        """The result as plain values."""
        facts = ("status", "verdict", "winner", "days_left", "even_split", "left_out")
        return {name: getattr(self, name) for name in facts} | {"arms": [arm.as_json() for arm in self.arms]}


def arm_name(arm: Arm) -> str:
    """What an editor calls it."""
    name = _NAMES.get(arm.model, arm.model)
    return f"{name} with {arm.serendipity * 100:g}% serendipity" if arm.serendipity else name


def judge(
    experiment: Experiment,
    totals: Mapping[int, Sums],
    left_out: int,
    started: datetime,
    until: datetime,
    *,
    ended: bool = False,
) -> Result:
    """Compare each arm with the control. Click rate decides, and articles per session is reported beside it.

    `left_out` counts the boxes seen without consent, and `until` is now or, if `ended`, the experiment's end.
    """
    sums = [totals.get(n, Sums()) for n in range(len(experiment.arms))]
    error = ERROR / (len(sums) - 1)
    gaps = [_click_gap(ours, sums[0]) for ours in sums[1:]]
    arms = [ArmResult(experiment.arms[0], sums[0])]
    for arm, ours, clicks in zip(experiment.arms[1:], sums[1:], gaps, strict=True):
        reading = _reading_gap(ours, sums[0])
        arms.append(ArmResult(arm, ours, clicks and clicks.lift(error), reading and reading.lift(error)))
    even = is_even([ours.sessions for ours in sums])
    share = left_out / max(left_out + sum(ours.seen for ours in sums), 1)

    if fault := _fault(arms, even):
        return Result(tuple(arms), "faulty", fault, even, share)
    if decision := _decision(arms):
        status, verdict, winner = decision
        return Result(tuple(arms), status, verdict, even, share, winner)
    if not ended and lacks_consent(left_out, sum(ours.seen for ours in sums)):
        return Result(tuple(arms), "waiting", NO_CONSENT, even, share)
    days = None if ended else _days_left(gaps, error, until - started)
    return Result(tuple(arms), "waiting", _waiting(days, ended), even, share, days_left=days)


def lacks_consent(left_out: int, seen: int) -> bool:
    """Whether boxes are being seen, and all of them by readers who cannot take part."""
    return left_out >= _FEWEST_LEFT_OUT and not seen


def is_even(sessions: Sequence[int]) -> bool:
    """Whether equal shares could have given these counts.

    The Bayes factor of a Dirichlet prior against equal shares is a martingale, so by Ville's inequality a fair split
    ever takes it past 1/p with a chance of at most p.

    >>> is_even([5_040, 4_960]), is_even([5_300, 4_700])
    (True, False)
    """
    total, prior = sum(sessions), _SPLIT_PRIOR * len(sessions)
    evidence = sum(lgamma(_SPLIT_PRIOR + count) - lgamma(_SPLIT_PRIOR) for count in sessions)
    return evidence + lgamma(prior) - lgamma(prior + total) + total * log(len(sessions)) < -log(SPLIT_ERROR)


def _reach(variance: float, error: float) -> float:
    """Half the width of the confidence sequence. Each mixture is valid at its share of the error, so the least is."""
    return min(
        sqrt(variance * (1 + variance / size**2) * (log1p(size**2 / variance) - 2 * log(error * share)))
        for size, share in _MIXTURES
    )


def _click_gap(ours: Sums, control: Sums) -> Gap | None:
    if min(ours.sessions, control.sessions) < FEWEST_SESSIONS or not (ours.clicks and control.clicks):
        return None
    variance = sum(
        arm.clicks_squared / arm.clicks**2
        - 2 * arm.seen_by_clicks / (arm.clicks * arm.seen)
        + arm.seen_squared / arm.seen**2
        for arm in (ours, control)
    )
    return _gap(ours.clicks / ours.seen, control.clicks / control.seen, variance)


def _reading_gap(ours: Sums, control: Sums) -> Gap | None:
    if min(ours.sessions, control.sessions) < FEWEST_SESSIONS or not (ours.reads and control.reads):
        return None
    variance = sum(arm.reads_squared / arm.reads**2 - 1 / arm.sessions for arm in (ours, control))
    return _gap(ours.reads / ours.sessions, control.reads / control.sessions, variance)


def _gap(ours: float, control: float, variance: float) -> Gap | None:
    """Sessions that are all alike say nothing of how sessions vary."""
    return Gap(log(ours / control), variance) if variance > 1e-12 else None


def _fault(arms: Sequence[ArmResult], even: bool) -> str | None:
    if not even:
        fewest = min(arms, key=lambda arm: arm.sums.sessions)
        return (
            f"These figures cannot be trusted: fewer readers saw {fewest.name} than chance allows, "
            "so check that its box is never empty and that no cache shares lists between readers."
        )
    if max(arm.sums.clicks for arm in arms) >= _CLICKS_MISSED:
        for arm in arms:
            if not arm.sums.clicks:
                return f"Nobody has clicked on {arm.name}, so check that its links work."
    return None


def _decision(arms: Sequence[ArmResult]) -> tuple[Status, str, int | None] | None:
    control = arms[0].name
    lifts = {n: arm.click_lift for n, arm in enumerate(arms) if arm.click_lift}
    if better := [n for n, lift in lifts.items() if lift.low > 0]:
        best = max(better, key=lambda n: lifts[n].value)
        lift, reading = lifts[best], arms[best].reading_lift
        verdict = (
            f"{arms[best].name} beats {control}: readers click it {_size(lift.value)} more often "
            f"(between {_size(lift.low)} and {_size(lift.high)})"
        )
        if reading and reading.high < 0:
            verdict += f", but they read {_size(reading.value)} fewer articles in a visit"
        return "winner", f"{verdict}.", best
    if len(lifts) < len(arms) - 1:
        return None
    if all(lift.high < 0 for lift in lifts.values()):
        best = max(lifts, key=lambda n: lifts[n].value)
        lift = lifts[best]
        gap = f"{_size(lift.value)} less often (between {_size(lift.high)} and {_size(lift.low)})"
        return "control", f"{control} wins: readers click {arms[best].name} {gap}.", 0
    if all(lift.high < 0 or -NEGLIGIBLE < lift.low < lift.high < NEGLIGIBLE for lift in lifts.values()):
        return "tie", f"It is a tie: nothing here is even {NEGLIGIBLE:.0%} better than {control}.", None
    return None


def _size(lift: float) -> str:
    return f"{abs(lift):.{0 if abs(lift) >= 0.1 else 1}%}"


def _days_left(gaps: Sequence[Gap | None], error: float, elapsed: timedelta) -> int | None:
    """Until the leading arm is decided, if traffic and its lift stay as they are."""
    unsettled = [gap for gap in gaps if gap and gap.lift(error).high >= 0]
    if not unsettled:
        return None
    mean, variance = max(unsettled)
    # An early estimate is mostly noise, so it is drawn towards the size of lift that is expected.
    trust = _EXPECTED**2 / (_EXPECTED**2 + variance)
    wanted = max(sqrt((trust * mean) ** 2 + trust * variance), NEGLIGIBLE - abs(mean))
    days = max(elapsed / timedelta(days=1), 1e-6)
    enough = (more for more in range(1, _LONGEST_FORECAST + 1) if _reach(variance / (1 + more / days), error) <= wanted)
    return next(enough, _LONGEST_FORECAST + 1)


def _waiting(days: int | None, ended: bool) -> str:
    if ended:
        return "It ended before there were enough readers to tell."
    if days is None:
        return "Not enough readers yet: it is too early to say how long this will take."
    if days > _LONGEST_FORECAST:
        return "Not enough readers yet: at this traffic, more than three months."
    return f"Not enough readers yet: about {days} more {'day' if days == 1 else 'days'}."
