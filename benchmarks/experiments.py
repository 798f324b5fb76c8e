"""How often a live experiment is wrong, and how soon it is right, on generated sessions.

    python benchmarks/experiments.py

Sessions are overdispersed: most see one box and a few see dozens, and each has its own readiness to click, which is
higher in long sessions. Every test is looked at after every batch, and stops at its first verdict. A z-test on boxes,
looked at as often, is shown for comparison.

Engaged time is log-normal for each click, and longer for some readers. A goal is reached by one session in 200. By
page view, each box of a session draws its own arm, so that one reader is in both.

A tie takes millions of units, so with --ties each test runs until it has a verdict, and draws its units in groups from
a pool. The arms are equal, when a tie is right, or their pools differ by just the lift that a tie rules out.
"""

import argparse
from collections import Counter
from datetime import UTC, datetime

import numpy as np

from dateline.evaluation.experiments import NEGLIGIBLE, judge
from dateline.settings.experiments import CONTROL, Arm, Experiment
from dateline.store.outcomes import MOST_PER_SESSION, MOST_SECONDS, Sums

START = datetime(2024, 3, 4, tzinfo=UTC)
DESIGNS = ("clicks", False), ("time", False), ("goal", False), ("clicks", True), ("time", True)
"""Each metric, and whether arms go by page view."""
LIFTS = {"clicks": 0.1, "time": 0.2, "goal": 0.4}
GROUP, GROUPS = 200, 25_000


def readers(rng, count):
    """Each session's keenness, boxes seen, and chance of clicking one, which is about 5%."""
    keenness = rng.lognormal(0, 0.9, count)
    seen = np.minimum(1 + rng.poisson(0.7 * keenness), MOST_PER_SESSION)
    return keenness, seen, np.minimum(0.04 * np.sqrt(keenness) * rng.gamma(0.5, 2, count), 0.8)


def units(rng, count, lifts, metric, by_view):
    """For each of `count` sessions or page views, its arm and the terms of `Sums`. A lift acts on `metric` alone."""
    keenness, seen, readiness = readers(rng, count)
    if by_view:
        keenness, readiness = (np.repeat(each, seen)[:count] for each in (keenness, readiness))
        seen = np.ones(count, int)
    arm = rng.integers(len(lifts), size=count)
    times = {name: 1 + np.array(lifts)[arm] * (name == metric) for name in ("clicks", "time", "goal")}
    clicks, none = rng.binomial(seen, readiness * times["clicks"]), np.zeros(count, int)
    of = np.repeat(np.arange(count), clicks)
    spent = rng.lognormal(3.3, 1.1, len(of)) * keenness[of] ** 0.3 * times["time"][of]
    seconds = np.minimum(np.bincount(of, spent, count).round().astype(int), MOST_SECONDS)
    goals = none if by_view else rng.random(count) < 0.0033 * keenness * times["goal"]
    reads = none if by_view else seen
    terms = none + 1, seen, clicks, reads, seen**2, clicks**2, reads**2, seen * clicks
    return arm, (*terms, seconds, seconds**2, seen * seconds, seconds > 0, goals, none + by_view)


def history(rng, lifts, metric, by_view, per_arm, looks):
    """The arms' sums at each look."""
    count = per_arm * len(lifts)
    arm, terms = units(rng, count, lifts, metric, by_view)
    cell = np.arange(count) * looks // count * len(lifts) + arm
    sums = np.stack([np.bincount(cell, term, looks * len(lifts)) for term in terms], axis=1).astype(int)
    return [[Sums(*row) for row in look] for look in sums.reshape(looks, len(lifts), -1).cumsum(axis=0).tolist()]


def naive(control, arm):
    rate = (control.clicks + arm.clicks) / (control.seen + arm.seen)
    spread = np.sqrt(rate * (1 - rate) * (1 / control.seen + 1 / arm.seen))
    return abs(arm.clicks / arm.seen - control.clicks / control.seen) > 1.96 * spread


def experiment_of(metric, tried):
    arms = [CONTROL, *(Arm(serendipity=n / 10) for n in range(tried))]
    return Experiment("test", "Test", arms=arms, metric=metric, goal="goal" if metric == "goal" else None)


def one_test(rng, lifts, metric, by_view, per_arm, looks):
    """What became of one experiment, as a set of labels."""
    experiment = experiment_of(metric, len(lifts))
    looked = history(rng, [0, *lifts], metric, by_view, per_arm, looks)
    results = [judge(experiment, dict(enumerate(sums)), 0, START, START, ended=True) for sums in looked]
    intervals = [(arm.lift(metric), lift) for r in results for arm, lift in zip(r.arms[1:], lifts, strict=True)]
    found = {
        next((result.status for result in results if result.status != "waiting"), "waiting"): True,
        "always covered": all(found.low <= lift <= found.high for found, lift in intervals if found),
        "z-test on boxes": metric == "clicks" and any(naive(sums[0], arm) for sums in looked for arm in sums[1:]),
    }
    return {label for label, happened in found.items() if happened}


def pool(rng, lift, metric, by_view):
    """The terms of `Sums` for each of many groups of units. Shuffled, or a reader's page views would share an arm."""
    parts = (np.stack(units(rng, GROUP * GROUPS // 25, [lift], metric, by_view)[1], axis=1) for _ in range(25))
    return np.concatenate([rng.permutation(part).reshape(-1, GROUP, part.shape[1]).sum(axis=1) for part in parts])


def lifted(base, better, metric):
    """`base`, with as few of its groups replaced from `better` as lift its rate by `NEGLIGIBLE`."""
    sums = Sums(*(base.sum(axis=0) + (better - base).cumsum(axis=0)).T)
    rates = {"clicks": sums.clicks, "time": sums.seconds, "goal": sums.goals}[metric]
    rates = rates / (sums.units if metric == "goal" else sums.seen)
    count = np.flatnonzero(rates >= (1 + NEGLIGIBLE) * rates[0])[0] + 1
    return np.concatenate([better[:count], base[count:]])


def first_verdict(rng, pools, metric):
    """With the units in each arm by then. It looks whenever they have grown by a twentieth."""
    experiment, sums, groups = experiment_of(metric, 1), np.zeros((2, pools[0].shape[1]), int), 0
    while True:
        groups += (more := max(1, groups // 20))
        sums += [each[rng.integers(len(each), size=more)].sum(axis=0) for each in pools]
        totals = {arm: Sums(*row) for arm, row in enumerate(sums.tolist())}
        if (status := judge(experiment, totals, 0, START, START, ended=True).status) != "waiting":
            return status, groups * GROUP


def ties(options):
    for number, (metric, by_view) in enumerate(DESIGNS):
        rng = np.random.default_rng([options.seed, number])
        base, better = (pool(rng, lift, metric, by_view) for lift in (0, 3 * NEGLIGIBLE))
        for truth, other in (("A/A", base), (f"a lift of {NEGLIGIBLE:.0%}", lifted(base, better, metric))):
            verdicts, sizes = zip(
                *(first_verdict(rng, (base, other), metric) for _ in range(options.tests)), strict=True
            )
            name = f"{metric} by {'page view' if by_view else 'visit'}, {truth}"
            print(
                f"{name}: {shares(Counter(verdicts), options.tests)}; median {np.median(sizes):,.0f} in an arm",
                flush=True,
            )


def shares(counts, tests):
    return ", ".join(f"{label} {count / tests:.1%}" for label, count in sorted(counts.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=400)
    parser.add_argument("--looks", type=int, default=100)
    parser.add_argument("--size", type=int, default=30_000, help="sessions or page views in each arm")
    parser.add_argument("--only", default="", help="the kinds of test whose names have this")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ties", action="store_true", help="run each test until it has a verdict")
    options = parser.parse_args()
    if options.ties:
        ties(options)
        return
    kinds = [(lifts, metric, by_view) for metric, by_view in DESIGNS for lifts in ([0], [LIFTS[metric]])]
    for number, (lifts, metric, by_view) in enumerate([*kinds, ([0, 0, 0], "clicks", False)]):
        truth = f"a lift of {lifts[0]:.0%}" if lifts[0] else "A" + "/A" * len(lifts)
        if options.only not in (name := f"{metric} by {'page view' if by_view else 'visit'}, {truth}"):
            continue
        rng, counts = np.random.default_rng([options.seed, number]), Counter()
        for _ in range(options.tests):
            counts.update(one_test(rng, lifts, metric, by_view, options.size, options.looks))
        print(f"{name}: {shares(counts, options.tests)}", flush=True)


if __name__ == "__main__":
    main()
