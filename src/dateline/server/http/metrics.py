"""Prometheus metrics, summed over the workers of one server."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

_MOST_ROUTES = 32
_STATUSES = ("2xx", "3xx", "4xx", "429", "5xx")
_BOUNDS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5)
_WIDTH = len(_STATUSES) + len(_BOUNDS) + 2

CELLS = _MOST_ROUTES * _WIDTH
"""For each route: requests by status, requests by time taken, and the sum of those times."""


class Meter:
    """Every worker has cells of its own, and names the same `routes`. Any others are counted together."""

    def __init__(self, cells: Sequence[Any], worker: int, routes: Sequence[str]) -> None:
        assert len(routes) < _MOST_ROUTES
        self._all, self._own = cells, cells[worker]
        self._starts = {route: number * _WIDTH for number, route in enumerate([*routes, "other"])}

    def record(self, route: str, status: int, seconds: float) -> None:
        """Count a request."""
        cells, start = self._own, self._starts[route if route in self._starts else "other"]
        cells[start + (3 if status == 429 else 4 if status >= 500 else status // 100 - 2)] += 1
        cells[start + len(_STATUSES) + bisect_left(_BOUNDS, seconds)] += 1
        cells[start + _WIDTH - 1] += seconds

    def exposition(self, gauges: Mapping[str, tuple[str, float]]) -> tuple[bytes, str]:
        """The text that Prometheus reads, and its media type. `gauges` gives a description and a value by name."""
        from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
        from prometheus_client.registry import Collector

        totals, starts = [sum(cells) for cells in zip(*self._all, strict=True)], self._starts

        class Metrics(Collector):
            def collect(self) -> Iterator[Metric]:
                requests = CounterMetricFamily("dateline_requests", "Requests answered", labels=["route", "status"])
                times = HistogramMetricFamily("dateline_request_seconds", "Time to answer", labels=["route"])
                for route, start in starts.items():
                    cells = totals[start : start + _WIDTH]
                    for status, count in zip(_STATUSES, cells, strict=False):
                        requests.add_metric([route, status], count)
                    buckets = zip([*map(str, _BOUNDS), "+Inf"], accumulate(cells[len(_STATUSES) : -1]), strict=True)
                    times.add_metric([route], list(buckets), cells[-1])
                yield from (requests, times)
                yield from (GaugeMetricFamily(f"dateline_{name}", *gauge) for name, gauge in gauges.items())

        return generate_latest(Metrics()), CONTENT_TYPE_LATEST
