"""What the benchmarks share."""

import os
import re
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple

from alsweep.loop.context import RunContext

ROOT = Path(__file__).parents[1]
KEPT = ROOT / ".bench_cache"  # costly set-up, for the next time; delete it at will
CPU_TIME = "ALSWEEP_BENCH_CPU_TIME"  # set it on a busy machine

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


def cost_of(*words: object) -> Cost:
    """Of one alsweep command, in a process of its own."""
    command = [sys.executable, "-m", "alsweep", *map(str, words)]
    environment, peak = os.environ | {"PYTHONPATH": str(ROOT)}, 0.0
    with TemporaryFile("w+") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, own_megabytes(process.pid))
            time.sleep(0.02)
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read()}")
    return Cost(ended[2].ru_utime + ended[2].ru_stime, peak)


def own_megabytes(process: int) -> float:
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0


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
