"""Runs on this machine's cores."""

import logging
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from alsweep.config.settings import Count
from alsweep.storage.run_folder import RunFolder
from alsweep.study.launching.monitor import monitoring
from alsweep.study.launching.workers import run_in_workers
from alsweep.study.planning.plan import Plan, PlannedRun, prepare
from alsweep.study.runs.state import assign_to_process
from alsweep.study.tracking.background import mirroring
from alsweep.utils.files import lock
from alsweep.utils.hardware import chosen_device, usable_cores

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Local:
    workers: Count | None = None

    def runs_at_a_time(self, plan: Plan) -> int:
        return self.workers or max(1, usable_cores() // plan.options.threads)

    def launch(self, plan: Plan) -> dict[RunFolder, str]:
        """The cause for each run that failed."""
        options, runs = plan.options, plan.to_do
        device = chosen_device(options.device)
        count = min(self.runs_at_a_time(plan), len(runs))
        if runs:
            reason = " (no GPU was found)" if (options.device, device) == ("auto", "cpu") else ""
            log.info("Running on %s%s, %d at a time.", device, reason, count)
        prepare(runs)
        plan.freeze(runs)
        with _queued_here(runs), mirroring(plan.folders, options.mirror_uri):
            return self.carry_out(plan, count)

    def carry_out(self, plan: Plan, count: int) -> dict[RunFolder, str]:
        with monitoring(plan.to_do) as show:
            return run_in_workers([run.folder for run in plan.to_do], count, show)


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
