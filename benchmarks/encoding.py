"""Encoding AURC's sentences with BERT base, against release 1 and the best matrix product."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.measuring import (
    KEPT,
    ROOT,
    Row,
    Work,
    best_product,
    elsewhere,
    python,
    release_1,
    seconds,
    side_by_side,
)

MODEL = "google-bert/bert-base-cased"
OPERATIONS_PER_PIECE = 12 * 2 * 12 * 768**2  # twelve layers' products, without the attention
SAMPLE, WHOLE = 120, 1500  # sentences


def rows() -> Iterator[Row]:
    from alsweep.utils.hardware import chosen_precision
    from benchmarks.scaling import context_for

    context = context_for("data=aurc encoding=bert_base")
    context.components.encoding.download()
    items = context.corpus.items[:WHOLE]
    automatic = chosen_precision("auto", "cpu")
    yield from _encoding([item.tokens for item in items[:SAMPLE]], automatic)
    yield _whole_command(items, automatic)


def _encoding(sentences: list[tuple[str, ...]], automatic: str) -> Iterator[Row]:
    from alsweep.encodings.checkpoints import Checkpoint
    from alsweep.encodings.pieces import Splitter

    precisions = list(dict.fromkeys([automatic, "float32"]))
    with ExitStack() as stack:
        cases = [(release_1(), None), *((ROOT, precision) for precision in precisions)]
        works = [
            stack.enter_context(elsewhere(checkout, encoding_of, sentences, precision))
            for checkout, precision in cases
        ]
        old, *new = side_by_side(*works, rounds=2)
    windows = Splitter.of(Checkpoint.of(MODEL), "word").windows(_texts(sentences), 512)
    pieces = sum(len(window.pieces) for window in windows)
    for precision, time in zip(precisions, new, strict=True):
        work = f"encoding {pieces:,} pieces with `bert_base`, {precision}"
        target = "3.5" if precision == "bfloat16" else "1"
        ratio = f"{old / time:.1f} times as fast"
        yield Row(work, f"{time:.1f} s", f"release 1 {old:.1f} s", ratio, target)
        reached, best = pieces * OPERATIONS_PER_PIECE / time, best_product(precision)
        against = f"the best product {best / 1e9:.0f} GFLOP/s"
        yield Row(
            "the same", f"{reached / 1e9:.0f} GFLOP/s", against, f"{reached / best:.0%}", "50%"
        )


def encoding_of(sentences: list[list[str]], precision: str | None) -> Work:
    """From loading the model to the rows, with an empty cache. Release 1 has no precision."""
    from alsweep.encodings.transformer import Transformer

    def work(texts: Any) -> None:
        with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, ALSWEEP_CACHE=folder):
            if precision:
                from alsweep.utils.hardware import Hardware

                Transformer(MODEL).rows(texts, texts, Hardware("cpu", precision))
            else:
                Transformer(MODEL).encode(texts, texts, "cpu")

    work(_texts(sentences[:1]))  # imports
    return partial(work, _texts(sentences))


def _texts(sentences: Any) -> Any:
    from alsweep import Texts

    return Texts(tuple(map(" ".join, sentences)), tuple(map(tuple, sentences)))


def _whole_command(items: Any, precision: str) -> Row:
    KEPT.mkdir(exist_ok=True)
    lines = (
        "".join(f"{word}\t{tag}\n" for word, tag in zip(item.tokens, item.labels, strict=True))
        for item in items
    )
    (file := KEPT / "sentences.conll").write_text("\n".join(lines), encoding="utf-8")

    def command(checkout: Path, encoding: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            overrides = ["data=file", f"data.path={file}", f"encoding={encoding}", "device=cpu"]
            overrides += ["budget.episodes=1", "full_data=false", "tracking.enabled=false"]
            python(
                checkout, "-m", "alsweep", *overrides, f"output_dir={folder}", ALSWEEP_CACHE=folder
            )

    times = []
    for checkout in (ROOT, release_1()):
        command(checkout, "hashing")  # compiles the tagger
        times.append(seconds(partial(command, checkout, "bert_base")))
    new, old = times
    work = f"a whole command that encodes {len(items):,} sentences, {precision}"
    ratio, target = f"{old / new:.1f} times as fast", "3" if precision == "bfloat16" else "1"
    return Row(work, f"{new:.0f} s", f"release 1 {old:.0f} s", ratio, target)
