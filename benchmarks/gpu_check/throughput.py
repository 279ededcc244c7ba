"""Runs per hour against plain_tagger.py, with the card to one run and shared by several."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import cache
from itertools import product
from pathlib import Path
from threading import Barrier

from alsweep.budgets.options import Items
from alsweep.core.tasks import TAGGING
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.encodings.hashing import Hashing
from alsweep.loop.components import Components
from alsweep.loop.context import RunContext
from alsweep.loop.episodes import run_episodes
from alsweep.utils.hardware import Hardware, chosen_precision
from benchmarks import plain_tagger as plain
from benchmarks.gpu_check.parts import learner, random_corpus
from benchmarks.measuring import Row
from benchmarks.taggers import plain_sentences

KINDS = ("lin_crf", "bilstm_crf", "bilstm_cnn_crf")
EPISODES = 2
# Sentences in a batch, epochs in a fit, and sentences in dev and in test. Early in a study most of
# an epoch is its dev scoring, and late in it most is training.
EARLY, LATE, TINY = (128, 10, 600), (2100, 2, 600), (4, 1, 4)


def rows(workers: Executor, device: str, several: int, small: bool) -> Iterator[Row]:
    """`workers` has `several` processes, each of which has chosen the device."""
    with multiprocessing.get_context("spawn").Manager() as manager:

        def per_hour(count: int, *arguments: object) -> float:
            start = manager.Barrier(count)
            runs = [workers.submit(_seconds, start, device, *arguments) for _ in range(count)]
            return 3600 * count / max(run.result() for run in runs)

        for (size, count), kind in product([(EARLY, 1), (LATE, 1), (LATE, several)], KINDS):
            size = TINY if small else size
            ours, theirs = (per_hour(count, size, kind, run) for run in (_ours, _plain))
            yield Row(
                f"`{kind}`, up to {EPISODES * size[0]:,} sentences, {count} at a time",
                f"{ours:,.0f} runs an hour",
                f"plain PyTorch {theirs:,.0f}",
                f"{ours / theirs:.1f} times as many",
            )


def _seconds(start: Barrier, device: str, size: tuple, kind: str, run: Callable) -> float:
    try:
        run(kind, _context(kind, device, *TINY))  # compiles, and starts the card's libraries
        (context := _context(kind, device, *size)).prepare()
    finally:
        start.wait()
    started = time.perf_counter()
    run(kind, context)
    return time.perf_counter() - started


def _ours(kind: str, context: RunContext) -> None:
    run_episodes(context, [], lambda episode: None)


def _plain(kind: str, context: RunContext) -> None:
    """The same fits and scores. It too takes its batches at random."""
    ours, batch = context.components.learner, context.components.budget.batch
    pool, dev, test = (plain_sentences(context.gold(split)) for split in ("pool", "dev", "test"))
    for episode in range(1, EPISODES + 1):
        model = plain.Tagger(kind, pool[0].vectors.shape[1], 3).to(context.hardware.device)
        plain.fit(model, pool[: episode * batch], dev, ours.max_epochs)
        plain.macro_f1(model, test)


def _context(kind: str, device: str, batch: int, epochs: int, held_out: int) -> RunContext:
    parts = Hashing(dim=768), learner(kind, max_epochs=epochs)
    components = Components(*parts, budget=Items(batch, batch, EPISODES))
    hardware = Hardware(device, chosen_precision("auto", device))
    return RunContext(components, _corpus(EPISODES * batch, held_out), Path(), hardware)


@cache
def _corpus(pool: int, held_out: int) -> EncodedCorpus:
    return EncodedCorpus(random_corpus(TAGGING, pool, held_out))
