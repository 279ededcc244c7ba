"""Encoding a corpus with a launcher. On SLURM, a large corpus is shared out among an array.

The array's jobs only store shards. One more job waits for them, encodes whatever shards a killed
job left out, and assembles the matrix.
"""

import getpass
import logging
import os
import pickle
import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

from alsweep.core.needs import Need, states, uses_gpu
from alsweep.core.texts import Texts
from alsweep.encodings.base import Pretrained, as_encoding, encoded
from alsweep.launchers import queue
from alsweep.launchers.choice import Launcher
from alsweep.launchers.slurm import Capped, Job, Slurm, array_limit, require_sbatch
from alsweep.utils.cache import is_cached
from alsweep.utils.errors import InputError
from alsweep.utils.files import digest, lock, read_json, replacing, shared_json, write_json
from alsweep.utils.hardware import (
    Hardware,
    Precision,
    chosen_device,
    chosen_precision,
    limited_threads,
    usable_cores,
)
from alsweep.utils.progress_bar import progress

log = logging.getLogger(__name__)

# The least work for a job of the array: with BERT base, some minutes on a core.
CHARACTERS_PER_JOB, CHARACTERS_PER_GPU_JOB = 1_000_000, 10_000_000


@dataclass(frozen=True)
class ToEncode:
    """Texts, their encoding, and the user's settings for `device` and `precision`."""

    encoding: Any
    texts: Texts
    pool: Texts
    device: str = "auto"
    precision: Precision | Literal["auto"] = "auto"
    commits: dict[str, str] = field(default_factory=dict)

    @property
    def uses_gpu(self) -> bool:
        return self.device != "cpu" and uses_gpu(self.encoding)

    @property
    def precisions(self) -> tuple[Precision, ...]:
        """The precisions that the setting can resolve to. Only the node knows what `auto` means."""
        if not states(self.encoding, Need.PRECISION, "uses", "needs"):
            return ("float32",)
        return get_args(Precision) if self.precision == "auto" else (self.precision,)

    def hardware_here(self) -> Hardware:
        device = chosen_device(self.device) if self.uses_gpu else "cpu"
        wanted = self.precision if len(self.precisions) > 1 else self.precisions[0]
        return Hardware(device, chosen_precision(wanted, device), self.commits)

    def on(self, precision: Precision, device: str = "cpu") -> Hardware:
        return Hardware(device, precision, self.commits)

    def encode(self, hardware: Hardware) -> None:
        encoded(self.encoding, self.texts, self.pool, hardware)

    def cached_precision(self) -> Precision | None:
        return next(
            (p for p in self.precisions if is_cached(partial(self.encode, self.on(p)))), None
        )

    def characters_left(self, precision: Precision) -> int:
        shards = as_encoding(self.encoding).shards(self.texts, self.on(precision))
        return sum(each.characters_left() for each in shards)

    def parcel_in(self, folder: Path) -> "Parcel":
        key = as_encoding(self.encoding).key(self.on(self.precisions[0]))
        name = digest([key, self.precisions, self.texts.key, self.pool.key])[:12]
        return Parcel(
            folder.absolute() / f"encoding-{name}.pkl", tuple(map(os.path.abspath, sys.path))
        )


@dataclass(frozen=True)
class Parcel:
    """A `ToEncode` in one file, which all its jobs read. The job that finishes it deletes it."""

    file: Path
    import_from: tuple[str, ...]  # where the submitter finds the user's own classes

    def write(self, work: ToEncode) -> None:
        with replacing(self.file) as file:
            pickle.dump(work, file)

    def settle(self, precision: Precision) -> Precision:
        """The first that any job proposes, since nodes may have cards of different kinds."""
        return shared_json(self.file.with_suffix(".json"), lambda: precision)

    def encode_share(self, job: int, jobs: int) -> None:
        if self.file.exists():  # or else the jobs of another command were quicker
            work, hardware = self._opened()
            for shards in as_encoding(work.encoding).shards(work.texts, hardware):
                shards.complete(job, jobs)

    def finish(self) -> Precision:
        if self.file.exists():
            work, hardware = self._opened()
            work.encode(hardware)
            self.file.unlink(missing_ok=True)
        return read_json(self.file.with_suffix(".json"))

    def _opened(self) -> tuple[ToEncode, Hardware]:
        sys.path += [place for place in self.import_from if place not in sys.path]
        with self.file.open("rb") as file:
            work: ToEncode = pickle.load(file)
        here = work.hardware_here()
        return work, work.on(self.settle(here.precision), here.device)


@dataclass
class _Share(Job):
    parcels: Sequence[Parcel]
    job: int
    jobs: int

    def work(self) -> None:
        with on_the_jobs_cores():
            for parcel in self.parcels:
                parcel.encode_share(self.job, self.jobs)


@dataclass
class _Finish(Job):
    parcel: Parcel

    def work(self) -> None:
        with on_the_jobs_cores():
            self.parcel.finish()


def on_the_jobs_cores() -> AbstractContextManager[None]:
    """Limit threads to the job's cores, in case SLURM does not confine the job to them."""
    return limited_threads(int(os.environ.get("SLURM_CPUS_PER_TASK") or usable_cores()))


def jobs_worth(work: ToEncode, parcel: Parcel, slurm: Slurm) -> int:
    """How many jobs should share the encoding. One that is half done keeps its precision."""
    left = {precision: work.characters_left(precision) for precision in work.precisions}
    nearest = min(left, key=left.__getitem__)
    if left[nearest] < max(left.values()) / 2:
        parcel.settle(nearest)
    on_gpus = work.uses_gpu and slurm.asks_for_gpus
    return left[nearest] // (CHARACTERS_PER_GPU_JOB if on_gpus else CHARACTERS_PER_JOB)


def submit_after_shares(
    slurm: Slurm,
    folder: Path,
    parcels: Sequence[Parcel],
    jobs: int,
    last: Job,
    *,
    gpu: bool,
    cpus: int = 1,
) -> list[str]:
    """An array of up to `jobs` for the parcels, and `last`. Gives the ids of both, or of `last`."""
    submit = partial(slurm.submit, folder, gpu=gpu, cpus=cpus)
    jobs = min(jobs, slurm.settings["array_parallelism"], array_limit())
    while jobs > 1:
        array: list[str] = []
        try:
            array = [queue.array_of(submit([_Share(parcels, n, jobs) for n in range(jobs)])[0])]
            chain = array + submit([last], after=array[0])
        except Capped:
            queue.cancel(array)
            jobs //= 2
        else:
            log.info("Array %s encodes the corpus in %d jobs.", array[0], jobs)
            return chain
    return submit([last])


def encode_with(launcher: Launcher, work: ToEncode, folder: Path) -> Precision:
    """Returns when the vectors are cached, with their precision. Jobs' files go to `folder`.

    Interrupting it leaves any jobs running, and the next call waits for those.
    """
    if precision := work.cached_precision():
        return precision
    if not isinstance(launcher, Slurm):
        work.encode(hardware := work.hardware_here())
        return hardware.precision
    if not launcher.wait:
        raise InputError("The next step needs the vectors, so this needs launcher.wait=true.")
    require_sbatch()
    chain = _submitted(launcher, work, folder)
    log.info("Waiting for job %s. Ctrl-C leaves it running.", chain[-1])
    failure = _waited_for(chain, work, folder)
    if precision := work.cached_precision():
        return precision
    raise InputError(
        f"The corpus is not encoded. {failure} Repeat the command to encode the rest."
        if failure
        else "The corpus was encoded, but the cache here lacks it. Set ALSWEEP_CACHE to a folder "
        "that the nodes share with this machine."
    )


def _submitted(slurm: Slurm, work: ToEncode, folder: Path) -> list[str]:
    parcel = work.parcel_in(folder)
    record = parcel.file.with_suffix(".jobs")
    with lock(folder / ".submit.lock"):
        chain = read_json(record)
        if chain and (wait := queue.wait_of(chain, queue.queued_jobs(getpass.getuser()))):
            if not wait.stuck_jobs:
                return chain
            queue.cancel(wait.stuck_jobs)  # today's settings may do better
        if isinstance(work.encoding, Pretrained):
            work.encoding.download()
        jobs, last = jobs_worth(work, parcel, slurm), _Finish(parcel)
        parcel.write(work)
        try:
            chain = submit_after_shares(slurm, folder, [parcel], jobs, last, gpu=work.uses_gpu)
        except Capped:
            raise InputError(
                "The site caps submitted jobs, and takes no more now. Try again later."
            ) from None
        write_json(record, chain)
    return chain


def _waited_for(chain: Sequence[str], work: ToEncode, folder: Path) -> str | None:
    """Why the last job failed, if it did."""
    last, encoding = queue.JobFiles(folder, chain[-1]), as_encoding(work.encoding)
    watched = [encoding.shards(work.texts, work.on(each)) for each in work.precisions]
    next_poll = time.monotonic() + queue.SECONDS_TO_FIRST_POLL
    with progress("Encoding", total=len(work.texts) * len(watched[0]) or 1) as bar:
        while not last.outcome.exists():
            time.sleep(queue.SECONDS_BETWEEN_LOOKS)
            bar.update(max(sum(each.done() for each in shards) for shards in watched) - bar.n)
            if time.monotonic() >= next_poll:
                next_poll = time.monotonic() + queue.SECONDS_BETWEEN_POLLS
                if not (wait := queue.wait_of(chain, queue.queued_jobs(getpass.getuser()))):
                    break
                if wait.stuck_jobs:
                    queue.cancel(wait.stuck_jobs)
                    raise InputError(f"{wait.cause}\nThose jobs have been cancelled.")
    return last.failure()
