"""A whole command against the same study scripted with small-text, each on one core."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from benchmarks.measuring import Row, against_peer, python, seconds, side_by_side

STUDY = (
    "data=sentence_polarity strategy=random,least_confidence,margin "
    "budget.initial=50 budget.batch=50 budget.episodes=25 -m seed=0-9"
)


def rows(rounds: int = 2) -> Iterator[Row]:
    theirs = partial(python, "-m", "benchmarks.small_text_study")
    with _on_one_core():
        off, script = side_by_side(partial(_ours, "tracking.enabled=false"), theirs, rounds=rounds)
        on = seconds(_ours)
    work = "3 strategies × 10 seeds on `sentence_polarity`, whole command"
    yield against_peer(work, off, "small-text", script)
    yield Row("the same with MLflow", f"{on:.3g} s")


def _ours(*settings: str) -> None:
    with tempfile.TemporaryDirectory() as folder:  # with an empty cache, as the script has none
        arguments = [*STUDY.split(), f"output_dir={folder}", *settings]
        python("-m", "alsweep", *arguments, ALSWEEP_CACHE=f"{folder}/cache")


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Processes that start meanwhile inherit this."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
