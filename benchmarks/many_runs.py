"""Planning 1,000 runs, and repeating their finished sweep with MLflow on, against release 1.

Each release first finishes a sweep of its own, which is kept. Run this module to do only that.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.measuring import KEPT, ROOT, Row, python, release_1, side_by_side

RUNS = 1000
GRID = (
    "data=demo_documents strategy=random,least_confidence,margin,entropy "
    "budget.episodes=2 full_data=false -m"
)


def rows(count: int = RUNS) -> Iterator[Row]:
    finish_sweeps(count)
    for work, words in [
        (f"`plan` of {count:,} runs", ["plan", "name=new"]),
        ("repeating their finished sweep, with MLflow", []),
    ]:
        commands = (partial(_alsweep, checkout, count, *words) for checkout in (ROOT, release_1()))
        ours, before = side_by_side(*commands, rounds=1)
        ratio = f"{before / ours:.1f} times as fast"
        yield Row(work, f"{ours:.1f} s", f"release 1 {before:.1f} s", ratio, "5")


def finish_sweeps(count: int = RUNS) -> None:
    """Today's is always repeated once, since a change to the code may leave it work to do."""
    mark = _folder(release_1(), count) / "finished"
    checkouts = [ROOT] if mark.exists() else [ROOT, release_1()]
    with ThreadPoolExecutor() as threads:
        list(threads.map(partial(_alsweep, count=count), checkouts))
    mark.touch()


def _alsweep(checkout: Path, count: int, *words: str) -> None:
    folder = _folder(checkout, count)
    grid = [*GRID.split(), f"seed=0-{count // 4 - 1}", f"output_dir={folder}"]
    python(checkout, "-m", "alsweep", *words, *grid, ALSWEEP_CACHE=folder / "cache")


def _folder(checkout: Path, count: int) -> Path:
    return KEPT / f"{count}-runs-of-{'today' if checkout == ROOT else 'release-1'}"


if __name__ == "__main__":
    finish_sweeps()
