"""What became of submitted jobs: by SLURM's queue, and by the files that they leave."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from alsweep.utils.files import read_json

SECONDS_BETWEEN_LOOKS = 2  # at files
SECONDS_TO_FIRST_POLL, SECONDS_BETWEEN_POLLS = 6, 30  # of squeue, which burdens the controller

# The reasons that no waiting mends, by a pattern of their names, each with the advice.
# InvalidAccount is none: SLURM 23.11 without accounting gives it for any job that waits.
_HOPELESS = {
    "PartitionTimeLimit|WallDurationPerJob": "Lower launcher.timeout_min, or choose another "
    "partition; a run that reaches the limit is queued again and goes on.",
    "PerJob|PerNode|MaxMemPerLimit|PartitionConfig|BadConstraints": "Check "
    "launcher.gpus, cpus, mem_gb and constraint against the limits of the partition.",
    "QOSMin": "Check launcher.gpus, cpus and mem_gb. If the partition takes no job without a GPU, "
    "set launcher.cpu_partition.",
    "InvalidQOS|NotAllowed": "Check launcher.account, qos and partition.",
    "DependencyNeverSatisfied": "A job that it depends on has failed.",
}


class Wait(NamedTuple):
    """Why a job in the queue has not ended."""

    cause: str  # empty if it is running, or SLURM gives no reason
    stuck_jobs: tuple[str, ...] = ()  # those that SLURM will never start


def queued_jobs(user: str) -> dict[str, str] | None:
    """Each job and each array, with the reason why it waits. None if SLURM does not answer.

    squeue, unlike sacct, works without an accounting database.
    """
    if not shutil.which("squeue"):
        return {}
    command = ["squeue", "--noheader", "--array", "--all", "--format=%i %r", f"--user={user}"]
    unfiltered = {name: value for name, value in os.environ.items() if name[:7] != "SQUEUE_"}
    try:
        listing = subprocess.check_output(
            command, env=unfiltered, stderr=subprocess.DEVNULL, text=True, timeout=60
        )
    except subprocess.SubprocessError:
        return None
    queue: dict[str, str] = {}
    for job, _, reason in (line.strip().partition(" ") for line in listing.splitlines()):
        queue[job] = "" if reason == "None" else reason
        queue.setdefault(array_of(job), queue[job])
    return queue


def array_of(job: str) -> str:
    """The id of the job's array, or its own if it is in none."""
    return job.partition("_")[0]


def wait_of(chain: Sequence[str], queue: Mapping[str, str] | None) -> Wait | None:
    """Why the last job of a chain of dependent jobs is waiting. None once it has left the queue."""
    if queue is None:
        return Wait("")
    if chain[-1] not in queue:
        return None
    jobs = tuple(job for job in chain if job in queue)
    for reason in map(queue.__getitem__, jobs):
        for names, advice in _HOPELESS.items():
            if re.search(names, reason):
                return Wait(f"SLURM will never start it ({reason}). {advice}", jobs)
    reason = queue[jobs[0]] or queue[jobs[-1]]
    return Wait(reason and f"SLURM gives the reason {reason}.")


def cancel(jobs: Iterable[str]) -> None:
    if jobs := list(jobs):
        subprocess.run(["scancel", "--quiet", *jobs], check=False)


class JobFiles(NamedTuple):
    """What a job leaves in the folder that it was submitted with."""

    folder: Path
    job: str

    @property
    def log(self) -> Path:
        return self.folder / f"{self.job}_0_log.err"

    @property
    def outcome(self) -> Path:
        """It exists once the job has returned or raised."""
        return self.folder / f"{self.job}_outcome.json"

    def last_words(self) -> str:
        text = self.log.read_text(errors="replace").strip() if self.log.exists() else ""
        return text and f" Its last words: {text.splitlines()[-1].strip()}"

    def failure(self) -> str | None:
        """Why a job that has ended did not do its work."""
        if (outcome := read_json(self.outcome)) is None:
            return f"SLURM job {self.job} left the queue before it ended.{self.last_words()}"
        return outcome["failure"] and f"SLURM job {self.job} failed: {outcome['failure']}"
