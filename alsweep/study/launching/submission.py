"""Handing jobs to SLURM, as many at a time as the site takes."""

import io
import logging
import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import redirect_stderr
from typing import Any

from submitit.core.utils import FailedJobError

from alsweep.study.launching.executor import executor_for
from alsweep.study.launching.jobs import Runs, SharedWork
from alsweep.study.planning.options import SweepOptions
from alsweep.study.planning.plan import PlannedRun
from alsweep.study.runs.state import assign_to_slurm, is_done
from alsweep.study.tracking.location import is_sqlite
from alsweep.utils.errors import InputError

log = logging.getLogger(__name__)

_AT_THE_CAP = re.compile("(Max|Grp)Submit")  # as in QOSMaxSubmitJobPerUserLimit
_UNSENT_PICKLES = "[0-9a-f]" * 32 + ".pkl"  # submitit renames them once it has a job id


class Submission:
    """`left` holds the runs that are not submitted yet."""

    def __init__(
        self,
        options: SweepOptions,
        settings: Mapping[str, Any],
        runs_per_job: int,
        runs: Sequence[PlannedRun],
        unprepared: Sequence[PlannedRun],
    ) -> None:
        self.folder, self.settings, self.runs_per_job = options.folder, dict(settings), runs_per_job
        self.left, self.unprepared = list(runs), [run.folder for run in unprepared]
        cpus = settings["cpus_per_task"] or options.threads * runs_per_job
        if not settings.get("cpus_per_gpu"):
            self.settings["cpus_per_task"] = cpus
        self.workers, uri = max(1, cpus // options.threads), options.mirror_uri
        self.node_uri = None if uri is None or is_sqlite(uri) else uri  # not safe across nodes
        self.shared_job: str | None = None
        self.array_size = self.array_limit = _array_limit() if runs else 0

    def feed(self) -> None:
        """Submit what fits now. Only trying tells: the cap may count other people's jobs too."""
        # Another command may have taken some meanwhile.
        self.left = [
            run
            for run in self.left
            if not run.folder.job.exists() and not is_done(run.folder, run.config)
        ]
        size, fitted = min(self.array_size, len(self.left)), 0
        while self.left and size:
            try:
                with redirect_stderr(io.StringIO()):  # submitit prints what it also raises
                    if self.unprepared:
                        self._submit_shared_work()
                    fitted += self._submit_array(size)
            except FailedJobError as error:
                _refuse_unless_capped(error)
                for pickle in (self.folder / "jobs").glob(_UNSENT_PICKLES):
                    pickle.unlink()
                size //= 2
        if self.left:
            self.array_size = min(self.array_limit, 2 * fitted + 1)

    def _submit_shared_work(self) -> None:
        executor = executor_for(self.folder, "slurm", self.settings)
        self.shared_job, self.unprepared = executor.submit(SharedWork(self.unprepared)).job_id, []
        log.info("Job %s does the shared work; the runs wait for it.", self.shared_job)

    def _submit_array(self, size: int) -> int:
        runs = [run.folder for run in self.left[: size * self.runs_per_job]]
        starts = range(0, len(runs), self.runs_per_job)
        bundles = [runs[start : start + self.runs_per_job] for start in starts]
        executor = executor_for(self.folder, "slurm", self._after_shared_work())
        jobs = executor.submit_array([Runs(each, self.workers, self.node_uri) for each in bundles])
        for job, bundle in zip(jobs, bundles, strict=True):
            for run in bundle:
                assign_to_slurm(run, job.job_id, self.shared_job)
        del self.left[: len(runs)]
        log.info("Submitted %s: %d job(s).", jobs[0].job_id.partition("_")[0], len(jobs))
        return len(jobs)

    def _after_shared_work(self) -> dict[str, Any]:
        # SLURM forgets a job some minutes after its end, and then refuses to wait for it.
        if not self.shared_job or any(self.folder.glob(f"jobs/{self.shared_job}_0_result.pkl")):
            return self.settings
        # Even if it fails: the runs then say why, where afterok would hold them for ever.
        extra = self.settings["additional_parameters"]
        waits = filter(None, [extra.get("dependency"), f"afterany:{self.shared_job}"])
        return self.settings | {"additional_parameters": extra | {"dependency": ",".join(waits)}}


def _refuse_unless_capped(error: FailedJobError) -> None:
    if not _AT_THE_CAP.search(str(error)):
        raise InputError(
            f"SLURM refused the jobs: {' '.join(str(error).split())}\nCheck the launcher's "
            "partition, account, gpus and mem_gb. Repeating the command submits the rest."
        ) from None


def _array_limit() -> int:
    """The most jobs that this site takes in one array."""
    shown = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True).stdout
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", shown)
    return max(1, min(map(int, limits), default=1000))
