"""A plan's runs on this machine."""

import logging
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from alsweep.launchers.local import Local
from alsweep.launchers.slurm import executor_for
from alsweep.storage.run_folder import RunFolder
from alsweep.study.launching.jobs import Runs, run_in_workers
from alsweep.study.launching.monitor import monitoring
from alsweep.study.planning.plan import Plan, PlannedRun, prepare
from alsweep.study.runs.state import assign_to_process
from alsweep.study.tracking.background import mirroring
from alsweep.utils.files import lock
from alsweep.utils.hardware import chosen_device

log = logging.getLogger(__name__)


def run_on_cores(plan: Plan, launcher: Local) -> dict[RunFolder, str]:
    """Carry out the plan. Returns the cause for each run that failed."""
    options, runs = plan.options, plan.to_do
    count = min(launcher.at_a_time(options.threads), len(runs))
    if runs:
        log.info("Running on %s, %d at a time.", _where(runs, options.device), count)
    prepare(runs)
    plan.freeze(runs)
    with _queued_here(runs), mirroring(plan.folders, options.mirror_uri):
        if launcher.submitit is not None:
            _through_submitit(plan, launcher, count)
            return {}
        return carry_out(plan, count)


def carry_out(plan: Plan, count: int) -> dict[RunFolder, str]:
    with monitoring(plan.to_do) as show:
        return run_in_workers([run.folder for run in plan.to_do], count, show)


def _where(runs: Sequence[PlannedRun], wanted: str) -> str:
    on_gpu = sum(run.uses_gpu for run in runs)
    if not on_gpu:
        return "cpu"
    if (device := chosen_device(wanted)) == "cpu":
        return "cpu (no GPU was found)"
    return device if on_gpu == len(runs) else f"{device} and cpu"


def _through_submitit(plan: Plan, launcher: Local, count: int) -> None:
    """submitit's stand-in for a cluster would start all jobs at once, so it gets just one."""
    if not plan.to_do:
        return
    executor = executor_for(plan.options.folder / "jobs", "local", launcher.submitit or {})
    job = executor.submit(Runs([run.folder for run in plan.to_do], count))
    try:
        with monitoring(plan.to_do) as show:
            while not job.done():
                time.sleep(0.5)
                show()
    finally:
        job.cancel()


@contextmanager
def _queued_here(runs: Sequence[PlannedRun]) -> Iterator[None]:
    if not runs:
        yield
        return
    file = runs[0].folder.sweep / "jobs" / f"local-{uuid.uuid4().hex[:12]}.lock"
    try:
        with lock(file):
            for run in runs:
                assign_to_process(run.folder, file)
            yield
    finally:
        file.unlink(missing_ok=True)
