"""Worker processes that each carry out one run after another.

Unlike the pools of the standard library and joblib, it loses only one run when a worker is killed.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from alsweep.storage.run_folder import RunFolder
from alsweep.study.runs.execution import execute, record_death
from alsweep.utils.errors import OracleError, one_line
from alsweep.utils.hardware import worker_number

SECONDS_BETWEEN_TICKS = 0.5


def run_in_workers(
    runs: Sequence[RunFolder], count: int, tick: Callable[[], None] = lambda: None
) -> dict[RunFolder, str]:
    """The cause for each run that failed: with a full disk, its folder cannot tell."""
    waiting = deque(runs)
    failures: dict[RunFolder, str] = {}
    workers = [_Worker(number) for number in range(min(count, len(runs)))]
    try:
        while waiting or any(worker.run for worker in workers):
            for worker in workers:
                if waiting and not worker.run:
                    worker.start(waiting.popleft())
            busy = {worker.pipe: worker for worker in workers if worker.run}
            for pipe in wait(list(busy), SECONDS_BETWEEN_TICKS):
                failures |= busy[pipe].collect(waiting)  # type: ignore[index]
            tick()
    finally:
        for worker in workers:
            worker.kill()
    return failures


class _Worker:
    pipe: Connection

    def __init__(self, number: int) -> None:
        self.number = number
        self.run: RunFolder | None = None
        self.process: multiprocessing.process.BaseProcess | None = None

    def start(self, run: RunFolder) -> None:
        if self.process is None:
            context = multiprocessing.get_context("spawn")  # a fork would inherit CUDA and threads
            self.pipe, their_end = context.Pipe()
            self.process = context.Process(target=_serve, args=(their_end, self.number))
            # Inherited, so that Ctrl-C reaches this process alone even while the worker starts.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                self.process.start()
            finally:
                signal.signal(signal.SIGINT, handler)
            their_end.close()
        self.run = run
        with suppress(OSError):  # if it has died meanwhile, `collect` finds out
            self.pipe.send(run)

    def collect(self, waiting: deque[RunFolder]) -> dict[RunFolder, str]:
        """The runs that fail: its own, and those that wait to ask an oracle that has failed."""
        run, self.run = self.run, None
        assert run is not None
        try:
            cause, is_the_oracles = self.pipe.recv()
        except (EOFError, OSError):
            record_death(run, cause := self._cause_of_death())
            return {run: cause}
        oracle = is_the_oracles and run.config()["oracle"]
        doomed = [other for other in waiting if oracle and other.config()["oracle"] == oracle]
        for other in doomed:
            waiting.remove(other)
            record_death(other, cause)
        return dict.fromkeys([run, *doomed], cause) if cause else {}

    def kill(self) -> None:
        if self.process and self.process.pid:
            self.process.kill()
            self.process.join()

    def _cause_of_death(self) -> str:
        assert self.process is not None
        self.process.join(5)
        self.kill()
        code, self.process = self.process.exitcode or 0, None
        if code >= 0:
            return f"Its process exited with status {code}."
        hint = ", as happens when memory runs out" if -code == 9 else ""
        return f"Its process was killed by {signal.Signals(-code).name}{hint}."


def _serve(pipe: Connection, number: int) -> None:
    worker_number.set(number)
    # SLURM's warnings go to every process of a job; it is for the parent to act on them.
    if "SLURM_JOB_ID" in os.environ:
        for warning in (signal.SIGUSR2, signal.SIGTERM):
            signal.signal(warning, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        while True:
            run = pipe.recv()
            try:
                execute(run)
            except Exception as error:
                pipe.send((one_line(error), isinstance(error, OracleError)))
            else:
                pipe.send((None, False))


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
