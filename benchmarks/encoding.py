"""Encoding AURC's sentences with BERT base, against transformers and the best matrix product."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer, logging

from alsweep.core.texts import Texts
from alsweep.loop.context import RunContext
from alsweep.utils.hardware import Hardware, chosen_precision
from benchmarks.measuring import Row, against_limit, against_peer, context_for, side_by_side

MODEL = "google-bert/bert-base-cased"
OPERATIONS_PER_PIECE = 12 * 2 * 12 * 768**2  # twelve layers' products, without the attention
SENTENCES, BATCH = 120, 32


def rows() -> Iterator[Row]:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    context = context_for("data=aurc encoding=bert_base")
    texts = replace(context.corpus.texts.take(np.arange(SENTENCES)), topics=None)
    pieces = _with_transformers(texts)  # also downloads
    for precision in dict.fromkeys(["float32", chosen_precision("auto", "cpu")]):
        encode = partial(_ours, replace(context, hardware=Hardware("cpu", precision)), texts)
        ours, theirs = side_by_side(encode, partial(_with_transformers, texts))
        work = f"encoding {pieces:,} word pieces with `bert_base`, {precision}"
        yield against_peer(work, ours, "transformers", theirs)
        yield against_limit(pieces * OPERATIONS_PER_PIECE / ours, precision)


def _ours(context: RunContext, texts: Texts) -> object:
    """From loading the model to the vectors, with an empty cache."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, ALSWEEP_CACHE=folder):
        return context.new_inputs(texts).rows


@torch.inference_mode()
def _with_transformers(texts: Texts) -> int:
    """In float32, with sentences of like length padded to a batch. Returns the count of pieces."""
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    sentences, pieces = sorted(map(list, texts), key=len), 0
    for start in range(0, len(sentences), BATCH):
        some = sentences[start : start + BATCH]
        batch = tokenizer(some, is_split_into_words=True, padding=True, return_tensors="pt")
        model(**batch)
        pieces += int(batch["attention_mask"].sum())
    return pieces
