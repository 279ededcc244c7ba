"""A plan's runs as SLURM arrays: first the work that they share, then as many as the site takes."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from filelock import FileLock

from alsweep.core.needs import Need, uses_gpu
from alsweep.launchers import queue
from alsweep.launchers.encoding import Parcel, ToEncode, jobs_worth, submit_after_shares
from alsweep.launchers.slurm import Capped, Slurm, array_limit, require_sbatch
from alsweep.loop.context import RunContext
from alsweep.storage.run_folder import RunFolder
from alsweep.study.launching.jobs import Runs, SharedWork
from alsweep.study.launching.monitor import monitoring
from alsweep.study.planning.plan import Plan, PlannedRun, with_distinct_shared_work
from alsweep.study.planning.sweep_options import SweepOptions
from alsweep.study.runs.state import State, assign_to_slurm, is_done, states_of
from alsweep.study.tracking.background import mirroring
from alsweep.study.tracking.location import is_sqlite
from alsweep.utils.cache import is_cached
from alsweep.utils.errors import InputError
from alsweep.utils.files import lock
from alsweep.utils.wording import counted

log = logging.getLogger(__name__)


def run_on_cluster(plan: Plan, slurm: Slurm) -> None:
    if plan.to_do:
        require_sbatch()
    with _submitting(plan):
        submission = _submission(plan, slurm)
        submission.feed()
    if left := len(submission.left):
        then = "They follow as jobs end." if slurm.wait else "Repeat the command to submit them."
        log.info("The site caps submitted jobs, so %s left. %s", _runs_are(left), then)
    if slurm.wait:
        _watch(plan, submission)


class Submission:
    """`left` holds the runs that are not submitted yet, and those that use a GPU come first."""

    def __init__(
        self,
        options: SweepOptions,
        slurm: Slurm,
        runs: Sequence[PlannedRun],
        unprepared: Sequence[PlannedRun],
    ) -> None:
        self.folder, self.slurm = options.folder / "jobs", slurm
        self.left = sorted(runs, key=lambda run: not run.uses_gpu)
        self.cpus = slurm.settings["cpus_per_task"] or options.threads * slurm.runs_per_job
        self.workers, uri = max(1, self.cpus // options.threads), options.mirror_uri
        self.node_uri = None if uri is None or is_sqlite(uri) else uri  # not safe across nodes
        self.shared_work, self.shares = self._shared_work(unprepared)
        self.before: list[str] = []  # the array that encodes, and the job of the shared work
        self.array_size = self.array_limit = array_limit() if runs else 0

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
                if self.shared_work.runs and not self.before:
                    self._submit_shared_work()
                fitted += self._submit_array(size)
            except Capped:
                size //= 2
        if self.left:
            self.array_size = min(self.array_limit, 2 * fitted + 1)

    def _shared_work(self, unprepared: Sequence[PlannedRun]) -> tuple[SharedWork, int]:
        """The job for the work that runs share, and the number of jobs that should encode before
        it.
        """
        parcels: dict[RunFolder, Parcel | None] = {}
        shares: dict[Parcel, int] = {}
        on_gpu = False
        for run in unprepared:
            work, components = _to_encode(run), run.context.components
            on_gpu |= uses_gpu(components.clustered_encoding)
            parcels[run.folder] = None
            if components.reads_encoding and not work.cached_precision():
                on_gpu |= work.uses_gpu
                parcel = work.parcel_in(self.folder)
                if parcel not in shares and (jobs := jobs_worth(work, parcel, self.slurm)) > 1:
                    parcel.write(work)
                    shares[parcel] = jobs
                parcels[run.folder] = parcel if parcel in shares else None
        on_gpu &= all(run.config["device"] != "cpu" for run in unprepared)
        return SharedWork(parcels, on_gpu), sum(shares.values())

    def _submit_shared_work(self) -> None:
        job = self.shared_work
        parcels = list(dict.fromkeys(filter(None, job.runs.values())))
        self.before = submit_after_shares(
            self.slurm, self.folder, parcels, self.shares, job, gpu=job.uses_gpu, cpus=self.cpus
        )
        log.info("Job %s does the shared work; the runs wait for it.", self.before[-1])

    def _submit_array(self, size: int) -> int:
        gpu, per_job = self.left[0].uses_gpu, self.slurm.runs_per_job
        alike = takewhile(lambda run: run.uses_gpu == gpu, self.left[: size * per_job])
        runs = [run.folder for run in alike]
        bundles = [runs[start : start + per_job] for start in range(0, len(runs), per_job)]
        shared = queue.JobFiles(self.folder.absolute(), self.before[-1]) if self.before else None
        encoded_by = shared if self.shared_work.uses_gpu and self.slurm.asks_for_gpus else None
        jobs = self.slurm.submit(
            self.folder,
            [Runs(bundle, self.workers, self.node_uri, encoded_by) for bundle in bundles],
            gpu=gpu,
            cpus=self.cpus,
            # SLURM forgets a job some minutes after its end, and then refuses to wait for it.
            after=shared.job if shared and not shared.outcome.exists() else None,
        )
        for job, bundle in zip(jobs, bundles, strict=True):
            for run in bundle:
                assign_to_slurm(run, job, self.before)
        del self.left[: len(runs)]
        cards = " with a GPU" if gpu and self.slurm.asks_for_gpus else ""
        log.info("Submitted %s: %d job(s)%s.", queue.array_of(jobs[0]), len(jobs), cards)
        return len(jobs)


def _submission(plan: Plan, slurm: Slurm) -> Submission:
    """Prepare the runs that no job has yet: freeze them, and fetch their models."""
    states = states_of(run.folder for run in plan.to_do)
    stuck = _cancel_stuck(states)  # this command's settings may do better
    active = {run for run, state in states.items() if state.is_active and run not in stuck}
    new = [run for run in plan.to_do if plan.options.fresh or run.folder not in active]
    if len(new) < len(plan.to_do):
        log.info("%s queued or running already.", _runs_are(len(active)))
    shared = with_distinct_shared_work(new)
    unprepared = [run for run in shared if not _is_prepared(run)]
    for run in shared:
        _fetch_models(run.context, download=run in unprepared)
    plan.freeze(new)
    for run in new:
        run.folder.job.unlink(missing_ok=True)
    return Submission(plan.options, slurm, new, unprepared)


def _to_encode(run: PlannedRun) -> ToEncode:
    corpus, begun = run.context.encoded_corpus, run.begun
    return ToEncode(
        run.context.components.encoding,
        corpus.texts,
        corpus.pool,
        run.config["device"],
        begun["precision"] if begun else run.config["precision"],
        begun["model_commits"] if begun else {},
    )


def _is_prepared(run: PlannedRun) -> bool:
    work = _to_encode(run)
    return any(
        is_cached(replace(run.context, hardware=work.on(precision)).prepare)
        for precision in work.precisions
    )


def _fetch_models(context: RunContext, *, download: bool) -> None:
    """Download models and warn here: nodes may be offline, and nobody reads their logs."""
    components = context.components
    encodings: list[object] = [components.encoding, components.clustered_encoding]
    for reader in components.pretrained:
        if download or components.needs(Need.TEXT) or reader not in encodings:
            reader.download()
        if warning := reader.coverage(context.encoded_corpus.texts):
            log.warning(warning)


def _submitting(plan: Plan) -> FileLock:
    return lock(plan.options.folder / "jobs" / ".submit.lock")


def _watch(plan: Plan, submission: Submission) -> None:
    """Wait for the runs by watching their folders. SLURM is polled only to find dead jobs."""
    if plan.to_do:
        log.info("Waiting. Ctrl-C or closing this shell leaves the submitted jobs running.")
    lost: set[RunFolder] = set()
    reasons, next_poll = {""}, time.monotonic() + queue.SECONDS_TO_FIRST_POLL

    def in_flight() -> set[RunFolder]:
        return {run.folder for run in plan.to_do if run.folder.job.exists()} - lost

    with mirroring(plan.folders, plan.options.mirror_uri), monitoring(plan.to_do) as show:
        while (before := in_flight()) or submission.left:
            time.sleep(queue.SECONDS_BETWEEN_LOOKS)
            show()
            if polls := time.monotonic() >= next_poll:
                states = states_of(before)
                next_poll = time.monotonic() + queue.SECONDS_BETWEEN_POLLS
                lost |= {run for run, state in states.items() if not state.is_active}
                if stuck := _cancel_stuck(states):
                    raise InputError(f"{states[stuck[0]].cause}\nThose jobs have been cancelled.")
                for reason in {s.cause for s in states.values() if s.name == "queued"} - reasons:
                    log.info("Jobs are waiting. %s", reason)
                    reasons.add(reason)
            if submission.left and (polls or in_flight() < before):
                with _submitting(plan):
                    submission.feed()


def _cancel_stuck(states: Mapping[RunFolder, State]) -> list[RunFolder]:
    """Cancel the jobs that SLURM will never start, and return their runs."""
    stuck = [run for run, state in states.items() if state.stuck_jobs]
    queue.cancel({job for run in stuck for job in states[run].stuck_jobs})
    for run in stuck:
        run.job.unlink(missing_ok=True)
    return stuck


def _runs_are(count: int) -> str:
    return f"{counted(count, 'run')} {'is' if count == 1 else 'are'}"
