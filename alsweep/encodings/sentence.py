"""Sentence vectors from sentence-transformers."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from alsweep.config.identity import content_key
from alsweep.core.needs import Need
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.core.texts import Texts
from alsweep.core.words import first_words, words_of
from alsweep.encodings.base import OnHardware
from alsweep.encodings.one_model import OneModel
from alsweep.encodings.standalone import Encoder, MakesEncoder
from alsweep.utils.arrays import Floats, sum_runs
from alsweep.utils.hardware import Hardware


@dataclass(frozen=True)
class SentenceModel(OneModel, OnHardware, MakesEncoder):
    """The model's own pooling. A text longer than its window is the mean of its parts."""

    tasks: ClassVar = DOCUMENT_TASKS
    provides: ClassVar = (Need.DENSE,)

    def download(self) -> None:
        self._load(Hardware())

    def key(self, texts: Texts, pool: Texts, hardware: Hardware) -> object:
        return [content_key(self), self.checkpoint(hardware).commit, texts.cache_key]

    def rows(self, texts: Texts, pool: Texts, hardware: Hardware) -> Floats:
        return self.encoder(pool, hardware).rows(texts)

    def encoder(self, pool: Texts, hardware: Hardware) -> Encoder:
        return SentenceEncoder(self._load(hardware))

    def _load(self, hardware: Hardware) -> Any:
        from sentence_transformers import SentenceTransformer

        # Not `load`: with the weights here and the pooling's files not, it would guess the pooling.
        return self.checkpoint(hardware).fetch(SentenceTransformer, device=hardware.device)


@dataclass
class SentenceEncoder(Encoder):
    model: Any

    def rows(self, texts: Texts) -> Floats:
        parts = [_parts_that_fit(self.model, text) for text in texts.strings]
        counts = np.array([len(of_text) for of_text in parts])
        vectors = self.model.encode([part for of_text in parts for part in of_text])
        return sum_runs(vectors, counts) / counts[:, None]


def _parts_that_fit(model: Any, text: str) -> list[str]:
    words = words_of(text)
    if len(words) < 2 or len(model.tokenizer(text)["input_ids"]) <= model.max_seq_length:
        return [text]
    first = first_words(text, len(words) // 2)
    halves = (first, " ".join(text.split()).removeprefix(first).lstrip())
    return [part for half in halves for part in _parts_that_fit(model, half)]
