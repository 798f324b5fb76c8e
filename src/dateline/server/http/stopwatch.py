"""The processor time of short jobs, with few looks at the thread's own clock.

Each look lets the system switch to another process. On a busy machine, one for each request cost a third of the time.
"""

import time

_SHORT_SECONDS, _STALE_SECONDS = 0.005, 0.05


class Stopwatch:
    """A short job is taken to have had the processor throughout."""

    def __init__(self) -> None:
        self._looked_at, self._clock = -float("inf"), 0.0

    def start(self) -> float:
        """Returns the `time.perf_counter`."""
        if (now := time.perf_counter()) - self._looked_at > _STALE_SECONDS:
            self._looked_at, self._clock = now, time.thread_time()
        return now

    def share(self, seconds: float) -> float:
        """How much of the `seconds` since `start` this thread has run for, at most."""
        if seconds < _SHORT_SECONDS:
            self._clock += seconds
            return 1.0
        before, self._looked_at, self._clock = self._clock, time.perf_counter(), time.thread_time()
        return min(max((self._clock - before) / seconds, 0.0), 1.0)
