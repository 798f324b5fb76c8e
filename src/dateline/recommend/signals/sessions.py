"""What the sessions that are alive have read."""

from collections import OrderedDict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress, pairwise

import numpy as np

from dateline.core.checkpoint import State
from dateline.recommend.request import ContextLabels
from dateline.settings import LiveSettings

LONGEST_TRAJECTORY = 200


@dataclass(slots=True)
class Session:
    """`rows` runs from oldest to newest and holds an article once."""

    serial: int
    rows: list[int]
    time: float
    last_read: int = 0
    """Its number in `SessionIndex`."""
    times: list[float] = field(default_factory=list)
    """When each of `rows` was read."""
    labels: ContextLabels = ()
    """The context of its latest page, with which that page's boxes were asked for."""
    seen: dict[str, set[int]] = field(default_factory=dict)
    """By box, the articles that it has had in view."""
    path: int | None = None
    """Its key among the sessions that can be found by what they have read."""

    def add(self, row: int, time: float) -> None:
        """Coming back to an article makes it the latest again."""
        if row in self.rows:
            at = self.rows.index(row)
            del self.rows[at], self.times[at]
        self.rows.append(row)
        self.times.append(time)
        if len(self.rows) > LONGEST_TRAJECTORY:
            del self.rows[0], self.times[0]
        if time > self.time:
            self.time = time


class Sessions:
    """Sessions end by the reads' own times, so a replay forgets exactly what a live site would."""

    def __init__(self, settings: LiveSettings) -> None:
        self._settings = settings
        self._alive: OrderedDict[str, Session] = OrderedDict()
        self._by_path: dict[int, Session] = {}
        self._idle_seconds, self.serial = 3600 * settings.idle_hours, 0

    def state(self) -> State:
        """The sessions as columns, and all of their reads one after another."""
        alive = list(self._alive.values())
        contexts = {labels: n for n, labels in enumerate(dict.fromkeys(session.labels for session in alive))}
        facts = [(each.serial, each.last_read, contexts[each.labels], len(each.rows)) for each in alive]
        return {
            "ids": list(self._alive),
            "facts": np.array(facts, np.int64),
            "latest": np.array([session.time for session in alive]),
            "rows": np.array([row for session in alive for row in session.rows], np.int32),
            "times": np.array([time for session in alive for time in session.times]),
            "contexts": list(contexts),
            "seen": [[n, box, list(rows)] for n, each in enumerate(alive) for box, rows in each.seen.items()],
            "serial": self.serial,
        }

    def load(self, state: State) -> None:
        """Undo `state`."""
        rows, times, facts = state["rows"].tolist(), state["times"].tolist(), state["facts"].tolist()
        contexts = [tuple(map(tuple, labels)) for labels in state["contexts"]]
        spans = pairwise(accumulate((length for *_, length in facts), initial=0))
        alive = [
            Session(serial, rows[a:b], time, last_read, times[a:b], contexts[context])
            for (serial, last_read, context, _), (a, b), time in zip(
                facts, spans, state["latest"].tolist(), strict=True
            )
        ]
        self._alive, self.serial = OrderedDict(zip(state["ids"], alive, strict=True)), state["serial"]
        for n, box, seen in state["seen"]:
            alive[n].seen[box] = set(seen)
            self.note_path(alive[n])

    def open(self, id: str | None, time: float) -> Session:
        """The session that a read at `time` belongs to. With no id, it is one that nothing remembers."""
        if id is None:
            self.serial += 1
            return Session(self.serial, [], time, 0, [], (), {})
        session = self._alive.get(id)
        if session and session.time >= time - self._idle_seconds:
            self._alive.move_to_end(id)
            self._drop_path(session)
            return session
        if session:
            self.forget([id])
        self.serial += 1
        self._alive[id] = session = Session(self.serial, [], time, 0, [], (), {})
        return session

    def find(self, id: str | None, time: float) -> Session | None:
        """The session that has this id, if it has not been idle too long."""
        session = None if id is None else self._alive.get(id)
        return session if session and session.time >= time - self._idle_seconds else None

    def drop_idle(self, time: float) -> None:
        """Forget the sessions that are idle at `time`, and the oldest of too many."""
        alive, oldest = self._alive, time - self._idle_seconds
        while alive and (len(alive) > self._settings.most_sessions or alive[next(iter(alive))].time < oldest):
            self._drop_path(alive.popitem(last=False)[1])

    def note_path(self, session: Session) -> None:
        """Let `seen` find a session by what it has read."""
        if session.seen and len(session.rows) > 1:
            self._by_path[path := hash(tuple(session.rows))] = session
            session.path = path

    def seen(self, box: str, id: str | None, history: Sequence[int], now: float) -> Collection[int]:
        """What a visit has had in view in a box. With no id, it is the latest visit whose reads are `history`."""
        session = self.find(id, now) if id else self._by_path.get(hash(tuple(history))) if self._by_path else None
        return session.seen.get(box, ()) if session else ()

    def forget(self, ids: Iterable[str]) -> list[Session]:
        """Drop these sessions, and return those that were alive."""
        dropped = [session for id in ids if (session := self._alive.pop(id, None))]
        for session in dropped:
            self._drop_path(session)
        return dropped

    def _drop_path(self, session: Session) -> None:
        if session.path is not None and self._by_path.get(session.path) is session:
            del self._by_path[session.path]

    def expire(self, before: float) -> None:
        """Drop the reads from before a time, and the sessions that have no others."""
        for id in [id for id, session in self._alive.items() if min(session.times, default=session.time) < before]:
            session = self._alive[id]
            self._by_path.pop(session.path or 0, None)
            session.seen.clear()
            if any(kept := [time >= before for time in session.times]):
                session.rows, session.times = list(compress(session.rows, kept)), list(compress(session.times, kept))
            else:
                del self._alive[id]
