"""How often a live experiment is wrong, and how soon it is right, on generated sessions.

    python benchmarks/experiments.py

Sessions are overdispersed: most see one box and a few see dozens, and each has its own readiness to click, which is
higher in long sessions. Every test is looked at after every batch, and stops at its first verdict. A z-test on boxes,
looked at as often, is shown for comparison.
"""

import argparse
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np

from dateline.evaluation.experiments import judge
from dateline.settings.experiments import CONTROL, Arm, Experiment
from dateline.store.outcomes import MOST_PER_SESSION, Sums

START = datetime(2024, 3, 4, tzinfo=UTC)


def sessions(rng, count, lift):
    """Each session's boxes seen, clicks and reads. The click rate is about 5%, times 1 + `lift`."""
    keenness = rng.lognormal(0, 0.9, count)
    seen = np.minimum(1 + rng.poisson(0.7 * keenness), MOST_PER_SESSION)
    readiness = np.minimum(0.04 * np.sqrt(keenness) * rng.gamma(0.5, 2, count), 0.8)
    clicks = rng.binomial(seen, readiness * (1 + lift))
    return seen, clicks, np.minimum(seen + rng.poisson(0.3 * keenness), MOST_PER_SESSION)


def running_sums(rng, sizes, lift):
    """An arm's sums after each batch."""
    seen, clicks, reads = sessions(rng, sizes.sum(), lift)
    terms = np.ones_like(seen), seen, clicks, reads, seen**2, clicks**2, reads**2, seen * clicks
    return [Sums(*row) for row in np.cumsum(terms, axis=1)[:, np.cumsum(sizes) - 1].T.tolist()]


def fixed_size(rng, lift):
    """The sessions in each arm that give a test looked at once a power of 80%, at 5% on two sides."""
    variance = 0
    for arm in (0, lift):
        seen, clicks, _ = sessions(rng, 2_000_000, arm)
        variance += np.var(clicks / clicks.mean() - seen / seen.mean())
    return round(variance * ((1.96 + 0.8416) / np.log1p(lift)) ** 2)


def naive(control, arm):
    rate = (control.clicks + arm.clicks) / (control.seen + arm.seen)
    spread = np.sqrt(rate * (1 - rate) * (1 / control.seen + 1 / arm.seen))
    return abs(arm.clicks / arm.seen - control.clicks / control.seen) > 1.96 * spread


def one_test(rng, lifts, per_arm, looks):
    """What became of one experiment, as a set of labels."""
    arms = [CONTROL, *(Arm(serendipity=n / 10) for n in range(len(lifts)))]
    experiment = Experiment("test", "Test", arms=arms)
    sizes = rng.multinomial(per_arm * len(arms) // looks, [1 / len(arms)] * len(arms), looks).T
    history = list(zip(*map(running_sums, [rng] * len(arms), sizes, [0, *lifts]), strict=True))
    results = [
        judge(experiment, dict(enumerate(sums)), 0, START, START + timedelta(hours=1), ended=True) for sums in history
    ]
    intervals = [(arm.click_lift, lift) for r in results for arm, lift in zip(r.arms[1:], lifts, strict=True)]
    found = {
        next((result.status for result in results if result.status != "waiting"), "waiting"): True,
        "always covered": all(found.low <= lift <= found.high for found, lift in intervals if found),
        "z-test on boxes": any(naive(sums[0], arm) for sums in history for arm in sums[1:]),
    }
    return {label for label, happened in found.items() if happened}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=1_000)
    parser.add_argument("--looks", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    size = fixed_size(rng, 0.1)
    print(f"A test of fixed size needs {size:,} sessions in each arm to find a lift of 10%.")
    for name, lifts, times in (("A/A", [0], 4), ("A/A/A/A", [0, 0, 0], 2), ("a lift of 10%", [0.1], 2)):
        counts = Counter()
        for _ in range(options.tests):
            counts.update(one_test(rng, lifts, times * size, options.looks))
        shares = ", ".join(f"{label} {count / options.tests:.1%}" for label, count in sorted(counts.items()))
        print(f"{name}, up to {times} times that size: {shares}", flush=True)


if __name__ == "__main__":
    main()
