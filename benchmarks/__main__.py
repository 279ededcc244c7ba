import argparse
import platform
from importlib import import_module

from alsweep.utils.errors import InputError
from alsweep.utils.hardware import limited_threads, usable_cores

PARTS = ("taggers", "sweep", "queries", "scaling", "startup")


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Needs aurc and sentence_polarity in $ALSWEEP_DATA."
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    print(f"Python {platform.python_version()}, {platform.machine()}, {usable_cores()} cores\n")
    print("| work | ours | against | ratio | target |\n|---|---|---|---|---|")
    try:
        with limited_threads(1):
            for part in parts:
                for row in import_module(f"benchmarks.{part}").rows():
                    print(f"| {' | '.join(row)} |", flush=True)
    except InputError as error:
        parser.exit(2, f"Error: {error}\n")


if __name__ == "__main__":
    main()
