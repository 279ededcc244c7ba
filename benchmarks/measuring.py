"""What the benchmarks share."""

import os
import re
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple

from alsweep.loop.context import RunContext

ROOT = Path(__file__).parents[1]
KEPT = ROOT / ".bench_cache"  # costly set-up, for the next time; delete it at will
CPU_TIME = "ALSWEEP_BENCH_CPU_TIME"  # set it on a busy machine
SECONDS_BETWEEN_LOOKS = 0.05  # at another process's memory
_ENDED = (FileNotFoundError, ProcessLookupError)

Work = Callable[[], object]


class Row(NamedTuple):
    work: str
    ours: str
    against: str = ""
    ratio: str = ""


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float  # at the peak, without the files that are mapped into memory

    def __str__(self) -> str:
        return f"{self.cpu_seconds:.1f} CPU seconds and {self.megabytes:,.0f} MB"


def cost_of(*words: object, watch: Callable[[Cost], None] = lambda _: None) -> Cost:
    """Of one alsweep command in a process of its own, with the workers that it starts.

    `watch` is told again and again of the time so far, and of the memory at that moment.
    """
    command = [sys.executable, "-m", "alsweep", *map(str, words)]
    environment, peak = os.environ | {"PYTHONPATH": str(ROOT)}, 0.0
    with TemporaryFile("w+") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            watch(now := _so_far(process.pid))
            peak = max(peak, now.megabytes)
            time.sleep(SECONDS_BETWEEN_LOOKS)
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read()}")
    return Cost(ended[2].ru_utime + ended[2].ru_stime, peak)


def cost_in(process: int, work: Work) -> Cost:
    """Of work that a running process or its workers do. The memory is all that they hold."""
    started, peak = _so_far(process)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(work)
        while not wait([result], SECONDS_BETWEEN_LOOKS).done:
            peak = max(peak, _so_far(process).megabytes)
    result.result()
    return Cost(_so_far(process).cpu_seconds - started, peak)


def family_of(process: int) -> list[int]:
    """The process, and then its descendants."""
    children: list[str] = []
    with suppress(*_ENDED):
        lists = Path(f"/proc/{process}/task").glob("*/children")
        children = [child for file in lists for child in file.read_text().split()]
    return [process, *(each for child in children for each in family_of(int(child)))]


def cpu_seconds(processes: Iterable[int]) -> float:
    stats = (stat.rpartition(")")[2].split() for stat in _read(processes, "stat"))
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def megabytes(processes: Iterable[int], measure: str = "RssAnon") -> float:
    """Of them together. `measure` names a line of Linux's status file."""
    statuses = "".join(_read(processes, "status"))
    return sum(map(int, re.findall(rf"{measure}:\s*(\d+)", statuses))) * 1024 / 1e6


def _so_far(process: int) -> Cost:
    return Cost(cpu_seconds(family := family_of(process)), megabytes(family))


def _read(processes: Iterable[int], name: str) -> Iterator[str]:
    for process in processes:
        with suppress(*_ENDED):
            yield Path(f"/proc/{process}/{name}").read_text()


def print_table(rows: Iterable[Row]) -> str:
    """In Markdown, each row as it comes. Returns all that it printed."""
    lines = [f"| {' | '.join(Row._fields)} |", f"{'|---' * len(Row._fields)}|"]
    print(*lines, sep="\n")
    for row in rows:
        lines.append(f"| {' | '.join(row)} |")
        print(lines[-1], flush=True)
    return "\n".join(lines)


def against_peer(work: str, ours: float, peer: str, theirs: float) -> Row:
    return Row(
        work, f"{ours:.3g} s", f"{peer} {theirs:.3g} s", f"{theirs / ours:.1f} times as fast"
    )


def against_limit(operations_per_second: float, precision: str) -> Row:
    rate, best = operations_per_second / 1e9, _best_product(precision) / 1e9
    limit = f"the best matrix product {best:.0f} GFLOP/s"
    return Row("the same", f"{rate:.0f} GFLOP/s", limit, f"{rate / best:.0%} of it")


def context_for(overrides: str) -> RunContext:
    """Of the run that the command line makes of these settings."""
    from alsweep.composing.catalogue import Catalogue
    from alsweep.composing.grid import parse_overrides
    from alsweep.study.planning.planner import Planner

    plan = Planner().plan(parse_overrides(overrides.split(), Catalogue()), multirun=False)
    return plan.runs[0].context


def seconds(work: Work) -> float:
    """By the wall clock, or else the CPU time of this process and of those that it waits for."""
    clock = _cpu_time if os.environ.get(CPU_TIME) else time.perf_counter
    started = clock()
    work()
    return clock() - started


def _cpu_time() -> float:
    return time.process_time() + os.times().children_user + os.times().children_system


def side_by_side(*works: Work, rounds: int = 3) -> list[float]:
    """Each one's median time. They take turns, so that a slow moment hits them alike."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [median(of_work) for of_work in zip(*times, strict=True)]


def peak_megabytes(work: Work) -> float:
    """What Python and NumPy allocate during the work, on top of what there was."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@cache
def _best_product(precision: str) -> float:
    """The most operations a second that NumPy, PyTorch or oneDNN reaches on large matrices."""
    import torch

    size, dtype = 1536, getattr(torch, precision)
    left, right = torch.randn(2, size, size).to(dtype)
    products = [partial(torch.mm, left, right.T)]
    if precision == "float32":
        products.append(partial(left.numpy().dot, right.numpy()))
    onednn = torch.ops.mkldnn
    if torch.backends.mkldnn.is_available():
        packed = onednn._reorder_linear_weight(right, size)
        products.append(partial(onednn._linear_pointwise, left, packed, None, "none", [], ""))
    return 2 * size**3 / min(seconds(product) for _ in range(6) for product in products)


def python(*arguments: object, **variables: object) -> str:
    """Run this checkout's code in a new process, and give what it printed."""
    variables = {"PYTHONPATH": ROOT, **variables}
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=environment, cwd=ROOT, text=True, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{done.args} failed:\n{done.stdout}{done.stderr}")
    return done.stdout
