"""Worker processes on this machine, which each carry out one task after another.

Unlike the pools of the standard library and joblib, this loses one task when a worker is killed.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, NamedTuple, TypeVar

from alsweep.config.fields import Count
from alsweep.utils.hardware import usable_cores, worker_number

Task = TypeVar("Task")
Result = TypeVar("Result")

SECONDS_BETWEEN_TICKS = 0.5
PROCESSES = multiprocessing.get_context("spawn")  # a fork would inherit CUDA and threads


@dataclass(frozen=True)
class Local:
    """`launcher=local`."""

    workers: Count | None = None
    submitit: Mapping[str, Any] | None = None  # with hydra/launcher=submitit_local, its settings

    def at_a_time(self, threads: int) -> int:
        return self.workers or max(1, usable_cores() // threads)


class Death(NamedTuple):
    """In place of a result, for a task whose process ended."""

    cause: str


def in_workers(
    work: Callable[[Task], Result], waiting: deque[Task], count: int, tick: Callable[[], None]
) -> Generator[tuple[Task, Result | Death], None, None]:
    """Each task as it ends. The caller may take tasks out of `waiting`, and must close this."""
    workers: list[_Worker[Task]] = [_Worker(work, n) for n in range(min(count, len(waiting)))]
    try:
        while waiting or any(worker.task for worker in workers):
            for worker in workers:
                if waiting and not worker.task:
                    worker.start(waiting.popleft())
            busy = [worker for worker in workers if worker.task]
            ready = wait([worker.pipe for worker in busy], SECONDS_BETWEEN_TICKS)
            yield from (worker.collect() for worker in busy if worker.pipe in ready)
            tick()
    finally:
        for worker in workers:
            worker.kill()


class _Worker(Generic[Task]):
    pipe: Connection

    def __init__(self, work: Callable[[Task], Any], number: int) -> None:
        self.work, self.number = work, number
        self.task: Task | None = None
        self.process: multiprocessing.process.BaseProcess | None = None

    def start(self, task: Task) -> None:
        if self.process is None:
            self.pipe, their_end = PROCESSES.Pipe()
            arguments = self.work, their_end, self.number
            self.process = PROCESSES.Process(target=_serve, args=arguments)
            with _ignoring_ctrl_c():
                self.process.start()
            their_end.close()
        self.task = task
        with suppress(OSError):  # if it has died meanwhile, `collect` finds out
            self.pipe.send(task)

    def collect(self) -> tuple[Task, Any]:
        task, self.task = self.task, None
        assert task is not None
        try:
            return task, self.pipe.recv()
        except (EOFError, OSError):
            return task, Death(self._cause_of_death())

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


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """A new process inherits this, so Ctrl-C passes it by even while it starts."""
    if threading.current_thread() is not threading.main_thread():  # only that may set a handler
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _serve(work: Callable[[Any], Any], pipe: Connection, number: int) -> None:
    worker_number.set(number)
    # Ctrl-C and SLURM's warnings go to every process; it is for the parent to act on them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if "SLURM_JOB_ID" in os.environ:
        for warning in (signal.SIGUSR2, signal.SIGTERM):
            signal.signal(warning, signal.SIG_IGN)
    end_with_parent()
    with suppress(EOFError, BrokenPipeError):
        while True:
            pipe.send(work(pipe.recv()))


def end_with_parent() -> None:
    """This process exits when the one that started it ends, even if that is killed."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
