"""How a run stands now. Files cannot say that their writer died, so this also asks the system."""

import getpass
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from alsweep.core.wrappers import Slot
from alsweep.launchers.queue import JobFiles, queued_jobs, wait_of
from alsweep.storage.run_folder import RunFolder
from alsweep.utils.files import is_held, read_json, write_json

StateName: TypeAlias = Literal[
    "finished", "running", "queued", "waiting", "not started", "failed", "died"
]


@dataclass(frozen=True)
class State:
    name: StateName
    cause: str = ""
    log: Path | None = None
    stuck_jobs: tuple[str, ...] = ()  # SLURM's, which it will never start

    @property
    def is_active(self) -> bool:
        return self.name in ("running", "queued")

    @property
    def is_bad(self) -> bool:
        return self.name in ("failed", "died")


def is_done(run: RunFolder, config: Mapping[str, Any]) -> bool:
    """Whether the run has all that this config asks for."""
    summary = run.summary()
    if not summary or summary["status"] != "finished" or run.episode_count() < summary["episodes"]:
        return False
    reached = {"episodes": summary["episodes"], "total": summary.get("total", 0)}
    limits = {name: limit for name in reached if (limit := config["budget"].get(name))}
    is_over = summary["ended"] not in reached or any(limits[n] <= reached[n] for n in limits)
    is_marked = summary.get("test_items", []) == marked_test_items(config.get("oracle"))
    return is_over and is_marked and (summary["full_data"] is not None or not config["full_data"])


def marked_test_items(oracle: Any) -> list[int]:
    """The setting `test_items` of an oracle's node, and of all that it wraps, where it is set."""
    if not isinstance(oracle, Mapping):
        return []
    wrapped = (count for slot in get_args(Slot) for count in marked_test_items(oracle.get(slot)))
    return list(filter(None, [oracle.get("test_items"), *wrapped]))


def assign_to_process(run: RunFolder, lock: Path) -> None:
    """Mark the run as queued for as long as a process holds this lock in the sweep's `jobs`."""
    write_json(run.job, {"lock": lock.name})


def assign_to_slurm(run: RunFolder, job: str, before: Sequence[str]) -> None:
    """`before` has the jobs that do the shared work first."""
    write_json(run.job, {"slurm": job, "user": getpass.getuser(), "before": before})


def states_of(runs: Iterable[RunFolder]) -> dict[RunFolder, State]:
    queue = cache(queued_jobs)  # one question to SLURM for all runs

    def if_queued(run: RunFolder, job: Mapping[str, str]) -> State | None:
        if "slurm" in job:
            wait = wait_of([*job.get("before", ()), job["slurm"]], queue(job["user"]))
            return wait and State("queued", wait.cause, stuck_jobs=wait.stuck_jobs)
        return State("queued") if is_held(run.sweep / "jobs" / job["lock"]) else None

    states = {}
    for run in runs:
        # Read in the order in which a run changes, so that one that ends meanwhile is not "died".
        job = read_json(run.job)
        queued = job and if_queued(run, job)
        states[run] = State("running") if run.is_locked() else _at_rest(run, job, queued)
    return states


def _at_rest(run: RunFolder, job: Mapping[str, str] | None, queued: State | None) -> State:
    summary = run.summary()
    status, message = (summary["status"], summary["message"] or "") if summary else (None, "")
    if status == "finished" and is_done(run, run.config()):
        return State("finished")
    if queued:
        return queued
    if job and "slurm" in job and run.job.exists():
        return _lost_job(run, job["slurm"])
    if status == "failed":
        return State("failed", message, run.log)
    if status == "waiting":
        return State("waiting", message)
    if status == "running":
        return State("died", "Its process was interrupted or killed.", run.log)
    return State("not started")


def _lost_job(run: RunFolder, job: str) -> State:
    files = JobFiles(run.sweep / "jobs", job)
    cause = f"SLURM job {job} left the queue before the run ended.{files.last_words()}"
    return State("died", cause, files.log if files.log.exists() else None)
