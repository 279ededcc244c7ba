import argparse
import os
import platform
import re
from importlib import import_module
from pathlib import Path

from alsweep.utils.errors import InputError
from alsweep.utils.hardware import chosen_precision, limited_threads, usable_cores
from benchmarks.measuring import CPU_TIME, print_table

PARTS = ("encoding", "taggers", "many_runs", "sweep", "precision", "queries", "scaling", "startup")
PARTS += ("tuning", "predicting", "projects")


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Needs Linux, the git history, and aurc, sentence_polarity and trec in "
        "$ALSWEEP_DATA."
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    if data := os.environ.get("ALSWEEP_DATA"):  # other processes work in another folder
        os.environ["ALSWEEP_DATA"] = str(Path(data).absolute())
    print(_machine(), end="\n\n")
    try:
        with limited_threads(1):
            print_table(row for part in parts for row in import_module(f"benchmarks.{part}").rows())
    except InputError as error:
        parser.exit(2, f"Error: {error}\n")


def _machine() -> str:
    described = Path("/proc/cpuinfo").read_text()
    facts = dict(re.findall(r"^(model name|cpu family|model)\s*: (.+)", described, re.MULTILINE))
    return (
        f"{', '.join(f'{name} {value}' for name, value in facts.items()) or platform.machine()}; "
        f"{usable_cores()} cores; auto is {chosen_precision('auto', 'cpu')}; "
        f"Python {platform.python_version()}; "
        f"{'CPU time' if os.environ.get(CPU_TIME) else 'wall clock'}"
    )


if __name__ == "__main__":
    main()
