"""What a sweep gives to workers and nodes. A job holds paths; the rest is in frozen configs."""

import logging
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from alsweep.launchers.encoding import Parcel, on_the_jobs_cores
from alsweep.launchers.local import Death, in_workers
from alsweep.launchers.queue import JobFiles
from alsweep.launchers.slurm import Job
from alsweep.storage.run_folder import RunFolder
from alsweep.study.runs.execution import context_of, do_shared_work, execute, record_death
from alsweep.study.tracking.background import mirroring
from alsweep.utils.errors import InputError, OracleError, one_line

log = logging.getLogger(__name__)


@dataclass
class SharedWork(Job):
    """The job that encodes and clusters. A run has a parcel if an array job encodes its corpus."""

    runs: Mapping[RunFolder, Parcel | None]
    uses_gpu: bool

    def work(self) -> None:
        with on_the_jobs_cores():
            for run, parcel in self.runs.items():
                config = run.config() | ({} if self.uses_gpu else {"device": "cpu"})
                if parcel:
                    config["precision"] = parcel.finish()
                do_shared_work(context_of(run, config, is_encoded=not self.uses_gpu))


@dataclass
class Runs(Job):
    runs: Sequence[RunFolder]
    workers: int
    tracking_uri: str | None = None
    encoded_by: JobFiles | None = None  # a job with a GPU, whose work must not fall to these cores

    def work(self) -> None:
        with mirroring(self.runs, self.tracking_uri):
            if self.encoded_by and (failure := self.encoded_by.failure()):
                for run in self.runs:
                    record_death(run, f"The corpus is not encoded. {failure}")
                raise InputError(failure)
            failures = run_in_workers(self.runs, self.workers)
        for run, cause in failures.items():
            log.error("%s failed: %s", run.id, cause)


def run_in_workers(
    runs: Sequence[RunFolder], count: int, tick: Callable[[], None] = lambda: None
) -> dict[RunFolder, str]:
    """Carry out the runs. Returns each failure's cause, which a full disk would not record."""
    waiting, failures = deque(runs), {}
    with closing(in_workers(_attempt, waiting, count, tick)) as ended:
        for run, outcome in ended:
            if isinstance(outcome, Death):
                record_death(run, outcome.cause)
                failures[run] = outcome.cause
            elif outcome:
                failures[run] = cause = str(outcome)
                # The runs that wait to ask the same oracle would fail in the same way.
                oracle = isinstance(outcome, OracleError) and run.config()["oracle"]
                for other in [
                    each for each in waiting if oracle and each.config()["oracle"] == oracle
                ]:
                    waiting.remove(other)
                    record_death(other, cause)
                    failures[other] = cause
    return failures


def _attempt(run: RunFolder) -> InputError | None:
    """Carry out the run. A failure is returned as an InputError, which can always be pickled."""
    try:
        execute(run)
    except Exception as error:
        return (OracleError if isinstance(error, OracleError) else InputError)(one_line(error))
    return None
