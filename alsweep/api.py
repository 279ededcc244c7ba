"""Experiments and their results from Python, as in a notebook."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from alsweep.composing.frozen import plain
from alsweep.composing.grid import Axes, parse_overrides
from alsweep.config.building import TARGET, node_for
from alsweep.config.groups import GROUP_NAMES
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.launching.launch import launch
from alsweep.study.planning.plan import prepare
from alsweep.study.planning.planner import Planner
from alsweep.study.runs.execution import execute
from alsweep.study.runs.hydra_jobs import command_hooks
from alsweep.study.runs.state import states_of
from alsweep.study.tracking.background import mirroring
from alsweep.utils.errors import InputError
from alsweep.utils.wording import counted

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
    if plan.has_auto_seeds:
        raise InputError("seed=auto is for comparisons. Use alsweep.sweep.")
    with command_hooks(plan.hydra_config):
        prepare(plan.to_do)
        plan.freeze(plan.to_do)
        with mirroring(plan.folders, plan.options.mirror_uri):
            for planned in plan.to_do:
                execute(planned.folder)
    return _frame(plan.folders)


def sweep(settings: Mapping[str, Any] | None = None, /, **keywords: Any) -> "DataFrame":
    """Carry out a grid with its launcher, and return its episodes as `load_results` does.

    It takes what `run` takes, and tries every value of a list or a range. To give one setting a
    list, put that in a list. If runs fail, it raises RuntimeError once the others have finished.
    """
    planner = Planner()
    command: Axes = {}
    for key, value in {**(settings or {}), **keywords}.items():
        if isinstance(value, str) and key in ("seed", *GROUP_NAMES):
            command |= parse_overrides([f"{key}={value}"], planner.catalogue)
        else:
            values = value if isinstance(value, list | tuple | range) else [value]
            command[key] = [plain(node_for(each)) for each in values]
    if f"'{TARGET}': '__main__." in repr(command):
        raise InputError(
            "Other processes cannot import a class that a notebook or the main script defines. "
            "Move it to a module, or use alsweep.run for each run."
        )
    plan = planner.plan(command, multirun=True)
    with _without_main():
        plan, _ = launch(plan)
    if bad := [f"{run.id}: {s.cause}" for run, s in states_of(plan.folders).items() if s.is_bad]:
        raise RuntimeError(f"{counted(len(bad), 'run')} failed, such as {bad[0]}")
    return _frame(plan.folders)


def compare(
    folder: str | os.PathLike[str] = "multirun/default",
    *,
    baseline: str | None = None,
    split: str = "test",
    metric: str = "f1",
    axis: str | None = None,
    variants: Iterable[str] | Mapping[str, str | None] | None = None,
    at: Iterable[float] | None = None,
) -> dict[str, "DataFrame"]:
    """The report's tables, by the names of its CSV files. The options are the report's.

    `variants` picks and orders them; as a mapping it also gives their new names.
    """
    from pandas import DataFrame

    from alsweep.study.report.exports import exports
    from alsweep.study.report.report_options import ReportOptions, budgets, picks
    from alsweep.study.report.verdict import judge

    options = ReportOptions(baseline, split, metric, axis, picks(variants), budgets(at))
    tables = exports(judge(_runs_in(folder), options))
    return {name: DataFrame(table.rows, columns=table.header) for name, table in tables.items()}


def load_results(folder: str | os.PathLike[str] = "multirun/default") -> "DataFrame":
    """A row for each episode of each run in a sweep's folder, or in one run's."""
    return _frame(_runs_in(folder))


def _runs_in(folder: str | os.PathLike[str]) -> list[RunFolder]:
    if not (runs := find_runs(Path(folder).expanduser())):
        raise InputError(f"There are no runs in {folder}. Name a sweep's folder.")
    return runs


@contextmanager
def _without_main() -> Iterator[None]:
    """A new worker would otherwise run the user's script again."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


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
            totals = ("episode", "labeled", "abstained", "tokens", "judged", "cost", "price")
            rows.append(
                about
                | {"goal": "model"}
                | identity["choices"]
                | {key: line[key] for key in totals if key in line}
                | _by_split({"dev": episode["dev"], "test": episode["test"]}, "")
                | full_data
                | {f"goal_{key}": value for key, value in summary.get("goal", {}).items()}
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
