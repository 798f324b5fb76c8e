"""Experiments: start, change and end them, and read their verdicts."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from fastapi import Request, Response

from dateline.errors import InputError
from dateline.evaluation.experiments import Result, arm_name
from dateline.server import editing
from dateline.server.newsroom import forms, journal
from dateline.server.newsroom.pages import AUTHOR, guarded, render, see, sentence
from dateline.server.service import Service, service_of
from dateline.server.site import Trial
from dateline.settings.experiments import MOST_ARMS, Arm
from dateline.store import events

router = guarded()

_MOST_SHOWN = 10
_PATIENCE_SECONDS = 0.25
_REST = 20
"""After counting for a second, rest this many before counting the same experiment again."""


class Tallies:
    """A large experiment takes seconds to count. That is done on the side, one at a time, and a page never waits."""

    def __init__(self) -> None:
        self._results: dict[tuple[str, bool], tuple[Result, float]] = {}
        self._counting: asyncio.Task[None] | None = None

    @property
    def is_counting(self) -> bool:
        return self._counting is not None and not self._counting.done()

    async def results(self, service: Service, trials: Sequence[Trial]) -> list[Result | None]:
        """The latest result of each, or None if its first count is still going on."""
        if self._counting is None or self._counting.done():
            self._counting = asyncio.create_task(self._count(service, trials))
        done, _ = await asyncio.wait([self._counting], timeout=_PATIENCE_SECONDS)
        for task in done:
            task.result()
        return [self._results.get(_key(trial), (None,))[0] for trial in trials]

    async def _count(self, service: Service, trials: Sequence[Trial]) -> None:
        for trial in trials:
            if (began := time.monotonic()) >= self._results.get(_key(trial), (None, 0))[1]:
                result = await editing.result_of(service, trial)
                self._results[_key(trial)] = result, began + (time.monotonic() - began) * _REST


_tallies: WeakKeyDictionary[Service, Tallies] = WeakKeyDictionary()


def _key(trial: Trial) -> tuple[str, bool]:
    return trial.experiment.id, trial.ended is None


@router.get("/experiments")
async def page(request: Request) -> Response:
    fields = {"model 0": "default", "box": "next"}
    if trial := service_of(request).site.trials.get(request.query_params.get("change", "")):
        fields = {"name": trial.experiment.name, "box": trial.experiment.box, "replaces": trial.experiment.id}
        for n, arm in enumerate(trial.experiment.arms[1:]):
            fields |= {f"model {n}": arm.model, f"serendipity {n}": f"{100 * arm.serendipity:g}"}
    return await _page(request, fields)


@router.post("/experiments")
async def change(request: Request) -> Response:
    service, fields = service_of(request), dict(request.state.form)
    try:
        if "end" not in fields:
            await _start(service, fields)
        elif (trial := service.site.trials.get(fields["end"])) and trial.ended is None:
            await service.edit(events.ExperimentEnded(trial.experiment.id), author=AUTHOR)
    except InputError as error:
        return await _page(request, fields, 422, error=sentence(error))
    return see(request, "experiments")


async def _start(service: Service, form: Mapping[str, str]) -> None:
    box, name = forms.box(form.get("box")), " ".join(form.get("name", "").split())
    if not (0 < len(name) <= 200 and "\0" not in name):
        raise InputError("the test needs a name; give one of up to 200 letters")
    # A second click on the button, or a colleague's test, must not be ended by accident.
    if (running := service.site.running.get(box)) and running.id != form.get("replaces"):
        raise InputError(f"“{running.name}” is running in that box; end it first, or choose Change on it")
    arms = [
        Arm(model, (forms.number(form.get(f"serendipity {n}", ""), "serendipity", 0, 100) or 0) / 100)
        for n in range(MOST_ARMS - 1)
        if (model := form.get(f"model {n}"))
    ]
    if not arms or len(set(arms)) < len(arms):
        raise InputError("choose at least one list to try against most read, and none twice")
    await editing.start_experiment(service, name, box, arms, AUTHOR)


async def _page(request: Request, fields: Mapping[str, str], status: int = 200, error: str | None = None) -> Response:
    service = service_of(request)
    newest = sorted(service.site.trials.values(), key=lambda trial: (not trial.ended, trial.started), reverse=True)
    trials = [replace(trial) for trial in newest[:_MOST_SHOWN]]
    models: dict[str, list[str]] = {}
    for box in ("next", "near"):
        for model in editing.models_for(service, forms.box(box)):
            models.setdefault(model, []).append(box)
    del models["most-read"]
    tallies = _tallies.setdefault(service, Tallies())
    results = await tallies.results(service, trials)
    return await render(
        request,
        "experiments",
        status,
        error=error,
        trials=list(zip(trials, results, strict=True)),
        is_counting=tallies.is_counting or None in results,
        fields=fields,
        models=[(model, arm_name(Arm(model)), boxes) for model, boxes in models.items()],
        rows=MOST_ARMS - 1,
        journal=await journal.page_of(request),
    )
