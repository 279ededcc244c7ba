"""What SLURM's queue says of a user's jobs."""

import os
import re
import shutil
import subprocess

# The reasons that no waiting mends, by a pattern of their names, each with the advice.
_HOPELESS = {
    "PartitionTimeLimit|WallDurationPerJob": "Lower launcher.timeout_min, or choose another "
    "partition; a run that reaches the limit is queued again and goes on.",
    "PerJob|PerNode|MaxMemPerLimit|QOSMin|PartitionConfig|BadConstraints": "Check "
    "launcher.gpus, cpus, mem_gb and constraint against the limits of the partition.",
    "InvalidAccount|InvalidQOS|NotAllowed": "Check launcher.account, qos and partition.",
    "DependencyNeverSatisfied": "A job that it depends on has failed.",
}


def queued_jobs(user: str) -> dict[str, str] | None:
    """Each job with the reason why it waits, or none. None if SLURM does not answer.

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
    jobs = (line.strip().partition(" ") for line in listing.splitlines())
    return {job: "" if reason == "None" else reason for job, _, reason in jobs}


def advice_if_hopeless(reason: str) -> str | None:
    return next((advice for names, advice in _HOPELESS.items() if re.search(names, reason)), None)
