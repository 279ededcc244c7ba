"""What the benchmarks share."""

import time
import tracemalloc
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from alsweep.loop.context import RunContext
from alsweep.planning.catalogue import Catalogue
from alsweep.planning.grid import parse_overrides
from alsweep.planning.planner import Planner


class Row(NamedTuple):
    work: str
    ours: str
    against: str
    ratio: str
    target: str = ""


def context_for(overrides: str) -> RunContext:
    command = parse_overrides(overrides.split(), Catalogue())
    return Planner().plan(command, multirun=False).runs[0].context


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def side_by_side(*works: Callable[[], object], rounds: int = 3) -> list[float]:
    """Each one's median time. They take turns, so that a slow moment hits them alike."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [median(of_work) for of_work in zip(*times, strict=True)]


def peak_megabytes(work: Callable[[], object]) -> float:
    """What Python and NumPy allocate during the work, on top of what there was."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
