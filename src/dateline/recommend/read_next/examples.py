"""Which reads train the ranker of Read next and tune the baselines, and the lists that they are judged against."""

from collections import OrderedDict
from collections.abc import Sequence

from dateline.core.checkpoint import State
from dateline.recommend.candidates import position_among
from dateline.recommend.query import Query
from dateline.recommend.ranker.sampler import Sampler
from dateline.recommend.read_next.baselines import Baseline
from dateline.recommend.read_next.default import Default, Example
from dateline.recommend.signals.all import Signals
from dateline.settings import LiveSettings

_FIRST_EXAMPLES = 20_000
_ARRIVALS_SHARE, _BASELINES_SHARE = 6, 20
_MOST_WAITING = 400


class Examples:
    """The same candidates and signals serve a list and make an example, so what is learned is what is served."""

    def __init__(self, signals: Signals, model: Default, baselines: Sequence[Baseline], settings: LiveSettings) -> None:
        self.signals, self._model, self._baselines = signals, model, baselines
        self._onward, self._arrivals, self._trials = (
            Sampler(_FIRST_EXAMPLES // share, settings.lessons_per_hour / share)
            for share in (1, _ARRIVALS_SHARE, _BASELINES_SHARE)
        )
        self._waiting: OrderedDict[int, Example] = OrderedDict()
        """By session, an example whose answer will be that session's next read."""

    def state(self) -> State:
        """The samplers, and how each baseline's settings have done."""
        samplers = [sampler.state() for sampler in (self._onward, self._arrivals, self._trials)]
        return {"samplers": samplers, "gains": {type(each).__name__: each.gains for each in self._baselines}}

    def load(self, state: State) -> None:
        """A baseline whose settings have changed starts afresh."""
        for sampler, saved in zip((self._onward, self._arrivals, self._trials), state["samplers"], strict=True):
            sampler.load(saved)
        for baseline in self._baselines:
            if len(gains := state["gains"].get(type(baseline).__name__, ())) == len(baseline.gains):
                baseline.gains = gains

    def wants_one(self, time: float) -> bool:
        """Whether to `prepare` an example after the read at `time`."""
        return self._onward.due(time)

    def prepare(self, session: int, query: Query) -> None:
        """Measure now, as a list would, since counts taken at the next read would know more than any list can."""
        self._waiting[session] = self._example(query)
        if len(self._waiting) > _MOST_WAITING:
            self._waiting.popitem(last=False)

    def forget(self) -> None:
        """Drop the examples that wait, all of them, since each reflects a session and perhaps a reader."""
        self._waiting.clear()

    def for_read(self, session: int | None, is_onward: bool, time: float) -> Example | bool:
        """With a `session`, the example that was prepared for it, if any. With none, whether one is due."""
        if session is not None:
            return self._waiting.pop(session, False)
        return (self._onward if is_onward else self._arrivals).due(time)

    def learn(self, prepared: Example | bool, query: Query, row: int, time: float, weight: float) -> None:
        """Call this with what `for_read` gave, if anything, before the signals have counted the read."""
        self._model.learn(prepared if isinstance(prepared, Example) else self._example(query), row, weight)
        if query.history and self._baselines and self._trials.due(time):
            rows = self._model.proposed(query)
            if (chosen := position_among(rows, row)) >= 0:
                for baseline in self._baselines:
                    if baseline.is_tuned:
                        baseline.learn(query, rows, chosen, weight)

    def _example(self, query: Query) -> Example:
        return self._model.example(query.at(self.signals.time(query.now)))
