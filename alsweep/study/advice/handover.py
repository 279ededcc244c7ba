"""The command that starts a project as advised."""

import shlex
from itertools import count
from pathlib import Path

from alsweep.core.needs import Need
from alsweep.storage.factors import group_of
from alsweep.study.advice.candidates import Candidate
from alsweep.study.advice.request import AdviceRequest

# What describes the user's data, annotators and machine, and not the simulation.
_CARRIED = ("data", "budget", "price", "stop", "goal", "device", "precision", "threads")
_OF_THE_SIMULATION = (
    *("data.dev", "data.test", "data.reserve", "data.split_seed"),
    *("budget.initial", "budget.batch", "budget.episodes", "budget.total"),
)


def project_command(request: AdviceRequest, chosen: Candidate, total: float | None) -> str:
    """`total` is how far the simulation went, if there was one."""
    components = chosen.first_run.context.components
    groups = _CARRIED if components.needs(Need.GOLD) else (*_CARRIED, "oracle")
    # The user's own words where possible: writing a value anew may not give it back.
    typed = {next(iter(request.parsed([word]))): word for word in request.overrides}
    carried = [
        word
        for key, word in typed.items()
        if group_of(key) in groups and key not in _OF_THE_SIMULATION
    ]
    method = [
        typed[key] if request.given.get(key) == [value] else word
        for (key, value), word in zip(chosen.settings.items(), chosen.overrides, strict=True)
    ]
    budget = (
        [f"budget.batch={components.budget.batch}", f"budget.total={total:.0f}"] if total else []
    )
    folders = [f"--config-dir={folder}" for folder in request.config_dirs]
    words = [request.path_override, *carried, *method, *budget, *folders]
    return shlex.join(["alsweep", "project", "new", _free_folder(request.stem), *words])


def _free_folder(stem: str) -> str:
    names = (f"{stem}-project" + f"-{number}" * (number > 1) for number in count(1))
    return next(name for name in names if not Path(name).exists())
