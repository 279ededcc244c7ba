"""Carries out the preset in this process, so that each step's CPU time is known."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.grid import parse_overrides
from alsweep.study.planning.plan import Plan, PlannedRun, prepare
from alsweep.study.planning.planner import Planner
from alsweep.study.runs.execution import execute
from alsweep.utils.files import read_json, write_json
from alsweep.utils.hardware import limited_threads

CONF = Path(__file__).parent / "conf"


def planned(overrides: Sequence[str]) -> Plan:
    catalogue = Catalogue([CONF])
    command = parse_overrides(["experiment=peers", *overrides], catalogue)
    return Planner(catalogue).plan(command, multirun=True)


def carry_out(plan: Plan) -> None:
    """Seed by seed, so that the variants take turns and a slow moment hits them alike."""
    seconds = cpu_seconds(plan)
    plan.freeze(plan.to_do)
    with limited_threads(1):
        for run in sorted(plan.to_do, key=lambda run: run.config["seed"]):
            seconds.setdefault(encoding_of(run), _timed(partial(prepare, [run])))
            seconds[run.folder.id] = _timed(partial(execute, run.folder))
            write_json(_file(plan), seconds)


def cpu_seconds(plan: Plan) -> dict[str, float]:
    """By a run's id, and by `encoding_of` for the first run that needed those vectors."""
    return read_json(_file(plan)) or {}


def encoding_of(run: PlannedRun) -> str:
    choices = run.config["identity"]["choices"]
    return f"{choices['data']} {choices['encoding']}"


def _file(plan: Plan) -> Path:
    return plan.options.folder / "cpu-seconds.json"


def _timed(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started
