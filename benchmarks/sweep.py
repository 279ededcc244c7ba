"""A whole command against the same study scripted with small-text."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.measuring import Row, side_by_side

STUDY = (
    "data=sentence_polarity strategy=random,least_confidence,margin "
    "budget.initial=50 budget.batch=50 budget.episodes=25 -m seed=0-9"
)


def rows() -> Iterator[Row]:
    def ours(*settings: str) -> None:
        with tempfile.TemporaryDirectory() as folder:  # with an empty cache, as the script has none
            command = [sys.executable, "-m", "alsweep", *STUDY.split(), f"output_dir={folder}"]
            with_cache = ["env", f"ALSWEEP_CACHE={folder}/cache", *command, *settings]
            subprocess.run(with_cache, check=True, capture_output=True)

    def theirs() -> None:
        command = [sys.executable, "-m", "benchmarks.small_text_study"]
        subprocess.run(command, check=True, capture_output=True)

    off, on, script = side_by_side(lambda: ours("tracking.enabled=false"), ours, theirs)
    work = "3 strategies × 10 seeds on `sentence_polarity`, whole command"
    yield Row(
        work,
        f"{off:.1f} s",
        f"small-text {script:.1f} s",
        f"{script / off:.2f} times as fast",
        "over 1",
    )
    yield Row(
        "the same with MLflow",
        f"{on:.1f} s",
        f"without {off:.1f} s",
        f"{on - off:.1f} s more",
        "10 s",
    )
