"""Every strategy and warm start on ten times the pool: the growth of a query's time and memory."""

import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import yaml

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.compatibility import check_compatible
from alsweep.config.building import build
from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.query import Answer
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.loop.context import RunContext
from alsweep.utils.errors import InputError
from alsweep.warm_starts.clustered import Clustered
from alsweep.warm_starts.projection import project
from benchmarks.measuring import Row, context_for, peak_megabytes, seconds

CASES = {
    "sentences": ("data=aurc encoding=hashing", 4_200),
    "documents": ("data=sentence_polarity budget=prefix oracle=abstaining learner=mlp", 10_000),
}
Measures = dict[str, tuple[float, float]]  # seconds and megabytes


def rows() -> Iterator[Row]:
    for unit, (overrides, usual) in CASES.items():
        context = context_for(f"{overrides} learner.max_epochs=10")
        with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, ALSWEEP_CACHE=folder):
            small, large = (
                _measured(
                    RunContext(
                        context.components,
                        EncodedCorpus(_grown(context.corpus, size)),
                        Path(folder),
                    )
                )
                for size in (usual, 10 * usual)
            )
        for name, (time, peak) in large.items():
            yield Row(
                f"`{name}`, {10 * usual:,} {unit}",
                f"{time:.3g} s, {peak:.3g} MB",
                f"a tenth: {small[name][0]:.3g} s, {small[name][1]:.3g} MB",
                f"time × {time / small[name][0]:.1f}, memory × {peak / small[name][1]:.1f}",
            )


def _grown(corpus: Corpus, size: int) -> Corpus:
    """New items from the first half of one pool item and the second half of another."""
    rng, pool = np.random.default_rng(0), corpus.splits["pool"]

    def spliced(number: int) -> Item:
        first, second = (pool[place] for place in rng.integers(len(pool), size=2))
        head, tail = (item.tokens or tuple(item.text.split()) for item in (first, second))
        a, b = len(head) // 2, len(tail) // 2
        words = head[:a] + tail[b:]
        if first.tokens and first.labels and second.labels:
            return Item(str(number), " ".join(words), first.labels[:a] + second.labels[b:], words)
        return Item(str(number), " ".join(words), first.labels)

    return Corpus(corpus.task, {**corpus.splits, "pool": [spliced(n) for n in range(size)]})


def _measure(work: Callable[[], object]) -> tuple[float, float]:
    first = seconds(work)  # it may compile, or do work that a sweep shares
    best = min([first, *(seconds(work) for _ in range(1 if first > 1 else 5))])
    return best, peak_megabytes(work)


def _measured(context: RunContext) -> Measures:
    rng, options = np.random.default_rng(0), Catalogue().options
    answers = [Answer(context.allowance.query(n), context.desk.gold(n), 0) for n in range(256)]
    pool = context.pool(answers, context.fit(context.examples(answers)), 1)
    points = context.cluster_map.points  # also compiles UMAP

    def once(work: Callable[[], object]) -> tuple[float, float]:
        peaks: list[float] = []
        return seconds(lambda: peaks.append(peak_megabytes(work))), peaks[0]

    measures = {"UMAP": once(lambda: project(context.inputs(context.corpus.ids("pool")).vectors))}
    for group in ("warm_start", "strategy"):
        for name, file in options[group].items():
            made = build(yaml.safe_load(file.read_text()), group) if name != "replay" else None
            if isinstance(made, Clustered):
                measures[name] = once(lambda made=made: made.cluster(points, made.tune(points)))
            elif group == "strategy" and made and _suits(context, made):
                select = partial(made.select, allowance=context.allowance, rng=rng)
                measures[name] = _measure(lambda select=select: select(replace(pool)))
    return measures


def _suits(context: RunContext, strategy: object) -> bool:
    candidate = replace(context, components=replace(context.components, strategy=strategy))
    try:
        check_compatible(candidate, dict.fromkeys(["data", *context.components.by_group], ""))
    except InputError:
        return False
    return True
