"""Job arrays on a SLURM cluster, with the settings of Hydra's submitit launcher."""

import logging
import shutil
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, get_args

from filelock import FileLock

from alsweep.config.settings import Count
from alsweep.core.needs import Need
from alsweep.loop.context import RunContext
from alsweep.storage.run_folder import RunFolder
from alsweep.study.launching.monitor import monitoring
from alsweep.study.planning.plan import Plan, PlannedRun, with_distinct_shared_work
from alsweep.study.runs.state import State, states_of
from alsweep.study.tracking.background import mirroring
from alsweep.utils.cache import is_cached
from alsweep.utils.errors import InputError
from alsweep.utils.files import lock
from alsweep.utils.hardware import Hardware, Precision
from alsweep.utils.wording import counted

if TYPE_CHECKING:
    from alsweep.study.launching.submission import Submission

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LOOKS = 2  # at the journals
SECONDS_TO_FIRST_POLL, SECONDS_BETWEEN_POLLS = 6, 30  # of squeue, which burdens the controller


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
        with _submitting(plan):
            submission = self._submission(plan)
            submission.feed()
        if left := len(submission.left):
            then = "They follow as jobs end." if self.wait else "Repeat the command to submit them."
            log.info("The site caps submitted jobs, so %s left. %s", _runs_are(left), then)
        if self.wait:
            _watch(plan, submission)
        return {}

    def _submission(self, plan: Plan) -> "Submission":
        """Of the runs that no job will carry out. They are frozen, and their models fetched."""
        from alsweep.study.launching.submission import Submission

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
        return Submission(plan.options, self.settings, self.runs_per_job, new, unprepared)


def _fetch_models(context: RunContext, *, download: bool) -> None:
    """The nodes may have no network, and nobody reads what they say."""
    for reader in context.components.pretrained:
        if download or context.components.needs(Need.TEXT):  # for which nothing is prepared
            reader.download()
        if warning := reader.coverage(context.encoded_corpus.texts):
            log.warning(warning)


def _is_prepared(run: PlannedRun) -> bool:
    """What `precision=auto` comes to is known only on the node, so either will do."""
    wanted = run.config["precision"]
    return any(
        is_cached(replace(run.context, hardware=Hardware(precision=precision)).prepare)
        for precision in (get_args(Precision) if wanted == "auto" else [wanted])
    )


def _submitting(plan: Plan) -> FileLock:
    return lock(plan.options.folder / "jobs" / ".submit.lock")


def _watch(plan: Plan, submission: "Submission") -> None:
    """A run that ends says so in its folder. SLURM is asked only for those that cannot."""
    if plan.to_do:
        log.info("Waiting. Ctrl-C or closing this shell leaves the submitted jobs running.")
    lost: set[RunFolder] = set()
    reasons, next_poll = {""}, time.monotonic() + SECONDS_TO_FIRST_POLL

    def in_flight() -> set[RunFolder]:
        return {run.folder for run in plan.to_do if run.folder.job.exists()} - lost

    with mirroring(plan.folders, plan.options.mirror_uri), monitoring(plan.to_do) as show:
        while (before := in_flight()) or submission.left:
            time.sleep(SECONDS_BETWEEN_LOOKS)
            show()
            if polls := time.monotonic() >= next_poll:
                states = states_of(before)
                next_poll = time.monotonic() + SECONDS_BETWEEN_POLLS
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
    """The runs whose jobs could never have started."""
    stuck = [run for run, state in states.items() if state.stuck_jobs]
    if stuck:
        jobs = {job for run in stuck for job in states[run].stuck_jobs}
        subprocess.run(["scancel", "--quiet", *jobs], check=False)
    for run in stuck:
        run.job.unlink(missing_ok=True)
    return stuck


def _runs_are(count: int) -> str:
    return f"{counted(count, 'run')} {'is' if count == 1 else 'are'}"
