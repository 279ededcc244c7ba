"""Progress of long work: a bar on a terminal, and now and then a plain line in a log."""

import logging
import multiprocessing
import sys
import threading
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 15

# tqdm's own lock is a semaphore, which a worker leaks when it is ended.
tqdm.set_lock(threading.RLock())


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def progress(what: str, steps: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """Quick work shows nothing. The options are tqdm's."""
    # A worker shares the terminal, but what it says belongs in its run's log.
    if sys.stderr.isatty() and multiprocessing.parent_process() is None:
        style: dict[str, Any] = {"delay": 1, "dynamic_ncols": True}
        style |= {"bar_format": "{l_bar}{bar:20}| {elapsed}, {remaining} left{postfix}"}
    else:
        style = dict.fromkeys(["delay", "mininterval", "maxinterval"], SECONDS_BETWEEN_LINES)
        style |= {"bar_format": "{desc}: {percentage:.0f}%, {remaining} left{postfix}"}
        style |= {"file": _Log(), "position": 0}
    return tqdm(steps, what, leave=False, miniters=0, **style | options)


class TerminalHandler(logging.StreamHandler):  # type: ignore[type-arg]
    """Writes messages above any bar."""

    def emit(self, record: logging.LogRecord) -> None:
        with tqdm.external_write_mode(self.stream):
            super().emit(record)


class _Log:
    def write(self, text: str) -> None:
        if line := text.strip():
            log.info(line)
