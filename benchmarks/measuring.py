"""What the benchmarks share. Release 1 runs this file too, so it imports little of alsweep."""

import json
import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
KEPT = ROOT / ".bench_cache"  # costly set-up, for the next time; delete it at will
RELEASE_1 = "ada5992"
CPU_TIME = "ALSWEEP_BENCH_CPU_TIME"  # a variable, so that it reaches other processes

Work = Callable[[], object]


class Row(NamedTuple):
    work: str
    ours: str
    against: str
    ratio: str
    target: str = ""


def print_table(rows: Iterable[Row]) -> None:
    print(f"| {' | '.join(Row._fields)} |\n{'|---' * len(Row._fields)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def seconds(work: Work) -> float:
    """By the wall clock, or else the CPU time of this process and of those that it waits for."""
    if isinstance(work, Elsewhere):
        return work()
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
def best_product(precision: str) -> float:
    """The most operations a second that NumPy, PyTorch or oneDNN reaches on large matrices."""
    import torch

    size, dtype = 1536, getattr(torch, precision)
    left, right = torch.randn(2, size, size).to(dtype)
    products = [partial(torch.mm, left, right.T)]
    if precision == "float32":
        products.append(partial(left.numpy().dot, right.numpy()))
    onednn = torch.ops.mkldnn
    if torch.backends.mkldnn.is_available():
        if precision == "bfloat16" and not onednn._is_mkldnn_bf16_supported():
            return 0.0  # emulated, and hundreds of times slower
        packed = onednn._reorder_linear_weight(right, size)
        products.append(partial(onednn._linear_pointwise, left, packed, None, "none", [], ""))
    return 2 * size**3 / min(seconds(product) for _ in range(6) for product in products)


def release_1() -> Path:
    """Its code, from the git history. Where a checkout is asked for, give this or `ROOT`."""
    code = KEPT / RELEASE_1
    if not code.is_dir():
        archive = subprocess.check_output(
            ["git", "archive", RELEASE_1, "alsweep", "conf"], cwd=ROOT
        )
        (unpacked := code.with_suffix(".part")).mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-x"], input=archive, cwd=unpacked, check=True)
        unpacked.rename(code)
    return code


def python(checkout: Path, *arguments: object, **variables: object) -> str:
    """Run Python in a new process with that checkout's alsweep, and give what it printed."""
    done = subprocess.run(**_process(checkout, arguments, variables), capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{done.args} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Elsewhere:
    """Work that another process does at each call, and times."""

    process: subprocess.Popen[str]

    def __call__(self) -> float:
        print(file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


@contextmanager
def elsewhere(
    checkout: Path, prepare: Callable[..., Work], *arguments: object, **variables: object
) -> Iterator[Elsewhere]:
    """The work that `prepare(*arguments)` returns in a process with that checkout's alsweep."""
    call = json.dumps([prepare.__module__, prepare.__name__, arguments])
    serve = ("-c", f"from {__name__} import _serve; _serve()", call)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(**_process(checkout, serve, variables), **pipes) as process:
        if not process.stdout.readline():
            raise RuntimeError(f"{call} failed in {checkout}")
        yield Elsewhere(process)


def _serve() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    module, name, arguments = json.loads(sys.argv[1])
    work = getattr(import_module(module), name)(*arguments)
    print("ready", file=answers, flush=True)
    for _ in sys.stdin:
        print(seconds(work), file=answers, flush=True)


def _process(checkout: Path, arguments: tuple[object, ...], variables: dict) -> dict[str, Any]:
    KEPT.mkdir(exist_ok=True)  # in ROOT, release 1 would take today's conf for a user's
    variables = {"PYTHONPATH": f"{checkout}{os.pathsep}{ROOT}", **variables}
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, *map(str, arguments)]
    return {"args": command, "env": environment, "cwd": KEPT, "text": True}
