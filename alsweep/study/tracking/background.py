"""Mirroring while a sweep runs, in a thread that the sweep can always leave behind."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from alsweep.storage.run_folder import RunFolder
from alsweep.study.tracking.location import is_sqlite
from alsweep.study.tracking.mirror import Mirror
from alsweep.utils.errors import one_line
from alsweep.utils.wording import without_passwords

log = logging.getLogger(__name__)

SECONDS_BETWEEN_PASSES = 5
# How long the last pass may go without progress. A new SQLite file takes a while to set up.
SERVER_PATIENCE, SQLITE_PATIENCE, INTERRUPTED_PATIENCE = 20, 120, 5


@contextmanager
def mirroring(runs: Sequence[RunFolder], uri: str | None) -> Iterator[None]:
    if uri is None:
        yield
        return
    thread = _MirrorThread(runs, uri)
    thread.start()
    patience = INTERRUPTED_PATIENCE
    try:
        yield
        patience = SQLITE_PATIENCE if is_sqlite(uri) else SERVER_PATIENCE
    finally:  # also after Ctrl-C, or the runs that it ended would stay "Running"
        trouble = thread.close(patience)
    if trouble:
        log.warning(
            without_passwords(
                f"MLflow at {uri} is not up to date: {trouble[:200]}\n"
                "The results are safe in the run folders; `alsweep sync` catches up."
            )
        )


class _MirrorThread(threading.Thread):
    def __init__(self, runs: Sequence[RunFolder], uri: str) -> None:
        super().__init__(daemon=True)
        self.runs, self.uri = runs, uri
        self.closing, self.abandoned = threading.Event(), False
        self.last_progress = time.monotonic()
        self.trouble: str | None = None

    def close(self, patience: float) -> str | None:
        """Wait for a last pass. The result says what went wrong, if anything did."""
        self.closing.set()
        self.last_progress = time.monotonic()
        try:
            while self.is_alive() and time.monotonic() - self.last_progress < patience:
                self.join(0.1)
        finally:
            self.abandoned = True
        return "it does not answer" if self.is_alive() else self.trouble

    def run(self) -> None:
        mirror = Mirror(self.uri)
        while not self.abandoned:
            is_last = self.closing.is_set()
            try:
                for _ in mirror.syncing(self.runs):
                    if self.abandoned:
                        return
                    self.last_progress = time.monotonic()
                self.trouble = None
            except Exception as error:
                self.trouble = one_line(error)
            if is_last:
                return
            self.closing.wait(SECONDS_BETWEEN_PASSES)
