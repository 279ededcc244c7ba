"""Job arrays on a SLURM cluster, with the settings of Hydra's submitit launcher."""

import logging
import re
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from alsweep.config.settings import Count
from alsweep.encodings.base import Pretrained
from alsweep.launchers.executor import executor_for
from alsweep.launchers.monitor import monitoring
from alsweep.planning.plan import Plan, PlannedRun, with_distinct_shared_work
from alsweep.results.folder import RunFolder
from alsweep.runs.state import assign_to_slurm, states_of
from alsweep.tracking.background import mirroring
from alsweep.tracking.location import is_sqlite
from alsweep.utils.cache import is_cached
from alsweep.utils.errors import InputError
from alsweep.utils.storage import lock

T = TypeVar("T")

log = logging.getLogger(__name__)

SECONDS_BETWEEN_POLLS = 5


@dataclass(frozen=True)
class Slurm:
    settings: Mapping[str, Any]
    runs_per_job: Count = 1
    wait: bool = True

    def __post_init__(self) -> None:
        # SLURM may send the warning up to a minute early.
        if 60 * self.settings["timeout_min"] <= self.settings["signal_delay_s"] + 60:
            least = (self.settings["signal_delay_s"] + 60) // 60 + 1
            raise InputError(
                f"A job is warned {self.settings['signal_delay_s']} s before its time limit, so "
                f"timeout_min={self.settings['timeout_min']} leaves no time to work. "
                f"Use {least} or more."
            )

    def runs_at_a_time(self, plan: Plan) -> int:
        return self.settings["array_parallelism"] * self.runs_per_job

    def launch(self, plan: Plan) -> dict[RunFolder, str]:
        if plan.to_do and not shutil.which("sbatch"):
            raise InputError(
                "There is no sbatch here. Submit from a login node, or use launcher=local."
            )
        with lock(plan.options.folder / "jobs" / ".submit.lock"):
            states = states_of(run.folder for run in plan.to_do)
            new = [
                run for run in plan.to_do if plan.options.fresh or not states[run.folder].is_active
            ]
            if len(new) < len(plan.to_do):
                log.info("%d runs are queued or running already.", len(plan.to_do) - len(new))
            unprepared = [
                run for run in with_distinct_shared_work(new) if not is_cached(run.context.prepare)
            ]
            for encoding in [encoding for run in unprepared for encoding in run.context.encodings]:
                if isinstance(encoding, Pretrained):
                    encoding.download()
            plan.freeze(new)
            self._submit(plan, new, unprepared)
        if self.wait:
            self._watch(plan)
        return {}

    def _submit(
        self, plan: Plan, runs: Sequence[PlannedRun], unprepared: Sequence[PlannedRun]
    ) -> None:
        from submitit.core.utils import FailedJobError

        from alsweep.launchers.jobs import Runs, SharedWork

        options, settings = plan.options, dict(self.settings)
        cpus = settings["cpus_per_task"] or options.threads * self.runs_per_job
        if not settings.get("cpus_per_gpu"):
            settings["cpus_per_task"] = cpus
        uri = options.mirror_uri
        node_uri = None if uri is None or is_sqlite(uri) else uri  # SQLite is not safe across nodes
        bundles = _chunks([run.folder for run in runs], self.runs_per_job)
        try:
            if unprepared:
                work = SharedWork([run.folder for run in unprepared])
                first = executor_for(options.folder, "slurm", settings).submit(work).job_id
                log.info("Job %s does the shared work; the runs wait for it.", first)
                # Even if it fails: the runs then say why, where afterok would hold them for ever.
                extra = settings["additional_parameters"]
                earlier = [extra["dependency"]] if "dependency" in extra else []
                settings["additional_parameters"] = extra | {
                    "dependency": ",".join([*earlier, f"afterany:{first}"])
                }
            for array in _chunks(bundles, _array_limit()) if bundles else ():
                work_list = [
                    Runs(bundle, max(1, cpus // options.threads), node_uri) for bundle in array
                ]
                jobs = executor_for(options.folder, "slurm", settings).submit_array(work_list)
                for job, bundle in zip(jobs, array, strict=True):
                    for run in bundle:
                        assign_to_slurm(run, job.job_id)
                log.info("Submitted %s: %d job(s).", jobs[0].job_id.partition("_")[0], len(jobs))
        except FailedJobError as error:
            raise InputError(
                f"SLURM refused the jobs: {' '.join(str(error).split())}\nCheck the launcher's "
                "partition, account, gpus and mem_gb. Repeating the command submits the rest."
            ) from None

    def _watch(self, plan: Plan) -> None:
        active = [run.folder for run in plan.to_do]
        if active:
            log.info("Waiting. Ctrl-C or closing this shell leaves the jobs running.")
        with mirroring(plan.folders, plan.options.mirror_uri), monitoring(plan.to_do) as show:
            while active:
                time.sleep(SECONDS_BETWEEN_POLLS)
                active = [run for run, state in states_of(active).items() if state.is_active]
                show()


def _chunks(values: Sequence[T], size: int) -> list[Sequence[T]]:
    return [values[start : start + size] for start in range(0, len(values), size)]


def _array_limit() -> int:
    """The most jobs that this site takes in one array."""
    shown = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True).stdout
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", shown)
    return max(1, min(map(int, limits), default=1000))
