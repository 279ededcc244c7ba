import argparse
import os
import platform
import re
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from alsweep.utils.errors import InputError
from alsweep.utils.hardware import chosen_precision, limited_threads
from benchmarks.measuring import CPU_TIME, ROOT, print_table

ON_THE_PAGE = ("taggers", "encoding", "sweep", "queries", "startup")
OTHERS = (
    "many_runs",
    "precision",
    "scaling",
    "tuning",
    "predicting",
    "projects",
    "guarantee",
    "spans",
    "screen",
    "million",
)
PAGE = ROOT / "docs" / "performance.md"
MARK = "<!-- make bench -->"  # stands before the page's table and after it


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Needs Linux, and aurc, sentence_polarity and trec in $ALSWEEP_DATA."
    )
    parser.add_argument(
        "parts",
        nargs="*",
        help=f"any of {', '.join(ON_THE_PAGE + OTHERS)}. With none, it measures the first "
        f"{len(ON_THE_PAGE)} and writes their table into {PAGE.relative_to(ROOT)}",
    )
    named = parser.parse_args().parts
    if unknown := set(named) - {*ON_THE_PAGE, *OTHERS}:
        parser.error(f"there is no part {unknown.pop()}")
    if data := os.environ.get("ALSWEEP_DATA"):  # other processes may work in another folder
        os.environ["ALSWEEP_DATA"] = str(Path(data).absolute())
    print(machine := _machine(), end="\n\n")
    try:
        with limited_threads(1):
            parts = (import_module(f"benchmarks.{part}") for part in named or ON_THE_PAGE)
            table = print_table(row for part in parts for row in part.rows())
    except InputError as error:
        parser.exit(2, f"Error: {error}\n")
    if not named:
        before, _, after = PAGE.read_text(encoding="utf-8").split(MARK)
        PAGE.write_text(f"{before}{MARK}\n{machine}\n\n{table}\n\n{MARK}{after}", encoding="utf-8")


def _machine() -> str:
    described = Path("/proc/cpuinfo").read_text()
    facts = dict(re.findall(r"^(model name|cpu family|model)\s*: (.+)", described, re.MULTILINE))
    return (
        f"Measured in {'CPU' if os.environ.get(CPU_TIME) else 'wall-clock'} time on "
        f"{facts.get('model name', platform.machine())} (family {facts.get('cpu family')}, model "
        f"{facts.get('model')}), where `precision=auto` is {chosen_precision('auto', 'cpu')}, with "
        f"Python {platform.python_version()} and PyTorch {version('torch')}."
    )


if __name__ == "__main__":
    main()
