"""Handing jobs to SLURM through submitit, with the settings of Hydra's submitit launcher."""

import io
import logging
import os
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alsweep.config.building import converted
from alsweep.config.fields import Count, Whole
from alsweep.launchers.queue import JobFiles
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.files import write_json

# The settings that submitit takes as they are; the others get the prefix slurm_.
_GENERIC = {
    "name": str,
    "timeout_min": Count,
    "cpus_per_task": Count | None,
    "gpus_per_node": Whole | None,
    "tasks_per_node": Count,
    "mem_gb": Count | None,
    "nodes": Count,
    "stderr_to_stdout": bool,
}
_SLURM_ONLY = {
    "array_parallelism": Count,
    "max_num_timeout": Whole,
    "signal_delay_s": Count,
    "setup": list[str] | None,
}
_AT_THE_CAP = re.compile("(Max|Grp)Submit")  # as in QOSMaxSubmitJobPerUserLimit
_UNSENT_PICKLES = "[0-9a-f]" * 32 + ".pkl"  # submitit renames them once it has a job id
# These say how to reach SLURM, or are the user's own defaults. Other SLURM_ ones describe a job.
_PASSED_ON = ("SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT", "SLURM_MPI_TYPE", "SBATCH_")


class Capped(Exception):
    """The site takes no more jobs for now."""


class Job(ABC):
    """What submitit pickles and a node calls. It must save its work as it goes."""

    @abstractmethod
    def work(self) -> None: ...

    def __call__(self) -> None:
        from submitit import JobEnvironment

        logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s")
        logging.getLogger("alsweep").setLevel(logging.INFO)
        # The models were fetched before submitting; a node without a network would wait in vain.
        os.environ.setdefault("HF_HUB_OFFLINE", "1")
        job = JobEnvironment()
        outcome = JobFiles(job.paths.folder, job.job_id).outcome
        try:
            self.work()
        except Exception as error:
            write_json(outcome, {"failure": one_line(error)})
            raise
        write_json(outcome, {"failure": None})

    def checkpoint(self) -> Any:
        """At the time limit, submitit queues this in the job's place."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


@dataclass(frozen=True)
class Slurm:
    """`launcher=slurm`. `settings` are those of the jobs that can use a GPU."""

    settings: Mapping[str, Any]
    runs_per_job: Count = 1
    wait: bool = True
    cpu_partition: str | None = None

    def __post_init__(self) -> None:
        # SLURM may send the warning up to a minute early.
        if 60 * self.settings["timeout_min"] <= self.settings["signal_delay_s"] + 60:
            least = (self.settings["signal_delay_s"] + 60) // 60 + 1
            raise InputError(
                f"A job is warned {self.settings['signal_delay_s']} s before its time limit, so "
                f"timeout_min={self.settings['timeout_min']} leaves no time to work. "
                f"Use {least} or more."
            )

    def at_a_time(self, threads: int) -> int:
        return self.settings["array_parallelism"] * self.runs_per_job

    @property
    def asks_for_gpus(self) -> bool:
        return _without_gpus(self.settings) != _given(self.settings)

    def submit(
        self,
        folder: Path,
        jobs: Sequence[Job],
        *,
        gpu: bool,
        cpus: int = 1,
        after: str | None = None,
    ) -> list[str]:
        """The ids of the jobs, which form one array. Their files go to `folder`.

        `cpus` holds unless the user has set a number. They start when the job or array `after`
        has ended in any way, since `afterok` would hold them for ever behind one that failed.
        """
        from submitit.core.utils import FailedJobError

        settings = _given(self.settings) if gpu else _without_gpus(self.settings)
        if self.cpu_partition and not gpu:
            settings |= {"partition": self.cpu_partition, "constraint": None}
        if "cpus_per_gpu" not in settings:
            settings.setdefault("cpus_per_task", cpus)
        if after:
            extra = settings.get("additional_parameters", {})
            waits = ",".join(filter(None, [extra.get("dependency"), f"afterany:{after}"]))
            settings["additional_parameters"] = extra | {"dependency": waits}
        try:
            with _outside_any_job(settings), redirect_stderr(io.StringIO()):  # it prints its error
                submitted = executor_for(folder, "slurm", settings).submit_array(jobs)
        except FailedJobError as error:
            for pickle in folder.glob(_UNSENT_PICKLES):
                pickle.unlink()
            if _AT_THE_CAP.search(str(error)):
                raise Capped from None
            raise InputError(self._refusal(error, gpu)) from None
        return [job.job_id for job in submitted]

    def _refusal(self, error: Exception, gpu: bool) -> str:
        advice = "Check the launcher's partition, account, gpus and mem_gb."
        if not gpu:
            advice += " These jobs need no GPU; launcher.cpu_partition says where such jobs go."
        said = " ".join(str(error).split())
        return f"SLURM refused the jobs: {said}\n{advice} Repeating the command submits the rest."


def require_sbatch() -> None:
    if not shutil.which("sbatch"):
        raise InputError(
            "There is no sbatch here. Submit from a login node, or use launcher=local."
        )


def array_limit() -> int:
    """The most jobs that this site takes in one array."""
    shown = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True).stdout
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", shown)
    return max(1, min(map(int, limits), default=1000))


def checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    types = _GENERIC | _SLURM_ONLY
    return {
        name: converted(value, types.get(name, Any), f"The launcher's {name}")
        for name, value in settings.items()
    }


def executor_for(folder: Path, cluster: str, settings: Mapping[str, Any]) -> Any:
    import submitit

    given = _given(settings)
    requeues = given.pop("max_num_timeout", 0)
    executor = submitit.AutoExecutor(folder, cluster, slurm_max_num_timeout=requeues)
    executor.update_parameters(
        **{(k if k in _GENERIC else f"slurm_{k}"): v for k, v in given.items()}
    )
    return executor


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, without those that are left to the site's defaults."""
    return {k: v for k, v in settings.items() if v is not None and (v or "gpu" not in k)}


def _without_gpus(settings: Mapping[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in _given(settings).items() if "gpu" not in name}
    if gres := [each for each in kept.pop("gres", "").split(",") if each and "gpu" not in each]:
        kept["gres"] = ",".join(gres)
    if "additional_parameters" in kept:
        kept["additional_parameters"] = _without_gpus(kept["additional_parameters"])
    return kept


@contextmanager
def _outside_any_job(settings: Mapping[str, Any]) -> Iterator[None]:
    """A job that is submitted from inside another would take on its cores, memory and cards."""
    from submitit.helpers import clean_env

    # sbatch would let SBATCH_PARTITION and its like overrule the settings.
    overruling = [f"SBATCH_{name.upper()}" for name in settings]
    kept = {k: v for k, v in os.environ.items() if k.startswith(_PASSED_ON) and k not in overruling}
    with clean_env(["CUDA_VISIBLE_DEVICES"]):
        os.environ.update(kept)
        yield
