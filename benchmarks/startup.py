"""Commands that should answer at once."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.measuring import Row, side_by_side


def rows() -> Iterator[Row]:
    def python(*arguments: str) -> str:
        return subprocess.run([sys.executable, *arguments], capture_output=True, text=True).stderr

    commands = ["--help", "list", "learner.lr=-1"]
    works = [partial(python, "-m", "alsweep", command) for command in commands]
    *times, imports = side_by_side(*works, partial(python, "-c", "import torch, mlflow"))
    for command, time in zip(commands, times, strict=True):
        lines = python("-X", "importtime", "-m", "alsweep", command).splitlines()
        heavy = {"torch", "mlflow"} & {line.rpartition("|")[2].strip() for line in lines}
        imported = f"imports {' and '.join(sorted(heavy)) or 'neither'}"
        against = f"importing torch and MLflow {imports:.1f} s"
        yield Row(f"`alsweep {command}`", f"{time:.2f} s", against, imported)
