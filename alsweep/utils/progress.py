"""Progress of long work, on a terminal and in a log alike."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 15


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def tracked(steps: Sequence[T], what: str) -> Iterator[T]:
    """Yield the steps, and now and then say how far the work is."""
    started = last_line = time.monotonic()
    for done, step in enumerate(steps):
        now = time.monotonic()
        if now - last_line > SECONDS_BETWEEN_LINES:
            left = (now - started) / done * (len(steps) - done)
            log.info("%s: %.0f%%, %s left", what, 100 * done / len(steps), duration(left))
            last_line = now
        yield step
