"""Experiments and their results from Python, as in a notebook."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alsweep.config.building import node_for
from alsweep.planning.plan import prepare
from alsweep.planning.planner import Planner
from alsweep.results.folder import RunFolder, find_runs
from alsweep.runs.config import plain
from alsweep.runs.execution import execute
from alsweep.runs.hydra_hooks import command_hooks
from alsweep.tracking.background import mirroring
from alsweep.utils.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame


def run(settings: Mapping[str, Any] | None = None, /, **keywords: Any) -> "DataFrame":
    """Carry out an experiment in this process, and return its episodes as `load_results` does.

    The keys are those of the command line; dotted ones go in `settings`. A group takes an option's
    name or an object of your own. What is finished is not run again.
    """
    given = {**(settings or {}), **keywords}
    command = {key: [plain(node_for(value))] for key, value in given.items()}
    plan = Planner().plan(command, multirun=False)
    with command_hooks(plan.hydra_config):
        prepare(plan.to_do)
        plan.freeze(plan.to_do)
        with mirroring(plan.folders, plan.options.mirror_uri):
            for planned in plan.to_do:
                execute(planned.folder)
    return _frame(plan.folders)


def load_results(folder: str | os.PathLike[str] = "multirun/default") -> "DataFrame":
    """A row for each episode of each run in a sweep's folder, or in one run's."""
    if not (runs := find_runs(Path(folder).expanduser())):
        raise InputError(f"There are no runs in {folder}. Name a sweep's folder.")
    return _frame(runs)


def _frame(runs: list[RunFolder]) -> "DataFrame":
    from pandas import DataFrame

    rows = []
    for folder in runs:
        if (summary := folder.summary()) is None:
            continue
        identity = folder.identity()
        about = {"run": folder.id, "status": summary["status"], "seed": identity["seed"]}
        full_data = _by_split(summary["full_data"] or {}, "full_data_")
        for episode in folder.episodes():
            line: Any = episode
            totals = ("episode", "labeled", "abstained", "tokens", "cost", "price")
            rows.append(
                about
                | identity["choices"]
                | {key: line[key] for key in totals if key in line}
                | _by_split({"dev": episode["dev"], "test": episode["test"]}, "")
                | full_data
                | {f"seconds_{part}": seconds for part, seconds in episode["seconds"].items()}
                | identity["settings"]
            )
    return DataFrame(rows)


def _by_split(scores: Mapping[str, Mapping[str, float] | None], prefix: str) -> dict[str, float]:
    return {
        f"{prefix}{split}_{name}": value
        for split, of_split in scores.items()
        for name, value in (of_split or {}).items()
    }
