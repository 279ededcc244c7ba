"""Planning 1,000 runs, and repeating their finished sweep with MLflow on."""

from collections.abc import Iterator
from functools import partial

from benchmarks.measuring import KEPT, Row, python, seconds

RUNS = 1000
GRID = (
    "data=demo_documents strategy=random,least_confidence,margin,entropy "
    f"budget.episodes=2 full_data=false -m seed=0-{RUNS // 4 - 1}"
)


def rows() -> Iterator[Row]:
    _alsweep()  # takes minutes the first time, and is kept
    for work, words in [
        (f"`plan` of {RUNS:,} runs", ["plan", "name=new"]),
        ("repeating their finished sweep, with MLflow", []),
    ]:
        yield Row(work, f"{seconds(partial(_alsweep, *words)):.1f} s")


def _alsweep(*words: str) -> None:
    folder = KEPT / "many_runs"
    settings = [*GRID.split(), f"output_dir={folder}"]
    python("-m", "alsweep", *words, *settings, ALSWEEP_CACHE=folder / "cache")
