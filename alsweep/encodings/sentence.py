"""Sentence vectors from sentence-transformers."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, ClassVar

import numpy as np

from alsweep.config.fields import Neutral
from alsweep.core.needs import Need
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.core.texts import Texts
from alsweep.core.words import first_words, words_of
from alsweep.encodings.base import Encoder, Encoding
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.one_model import OneModel
from alsweep.encodings.shards import Shards
from alsweep.utils.arrays import Floats, sum_runs
from alsweep.utils.hardware import Hardware


@dataclass(frozen=True)
class SentenceModel(OneModel, Encoding):
    """A sentence encoder (Reimers and Gurevych 2019) with its own pooling, or a model2vec model.

    A text that is longer than the model's window is the mean of its parts.
    """

    tasks: ClassVar = DOCUMENT_TASKS
    uses: ClassVar = (Need.GPU,)
    provides: ClassVar = (Need.DENSE,)

    prefix: Annotated[str | None, Neutral(None)] = None

    def download(self) -> None:
        load_sentence_model(self.checkpoint(), "cpu")

    def coverage(self, texts: Texts) -> str | None:
        return None if self.checkpoint().is_static else super().coverage(texts)

    def key(self, hardware: Hardware) -> object:
        return [super().key(hardware), self.checkpoint(hardware).key]

    def encoder(self, pool: Texts, hardware: Hardware) -> Encoder:
        model = load_sentence_model(self.checkpoint(hardware), hardware.device)
        return SentenceEncoder(model, self.prefix)

    def rows(self, texts: Texts, pool: Texts, hardware: Hardware) -> Floats:
        return self.shards(texts, hardware)[0].rows()

    def shards(self, texts: Texts, hardware: Hardware) -> list[Shards]:
        encoder = cache(lambda: self.encoder(texts, hardware))  # the cache may have every text
        key, what = self.key(hardware), f"Encoding with {self.model}"
        return [Shards(key, Texts(texts.strings), lambda shard: encoder().rows(shard), what)]


@dataclass
class SentenceEncoder(Encoder):
    model: Any
    prefix: str | None = None

    def rows(self, texts: Texts) -> Floats:
        prompt = f"{self.prefix.rstrip()} " if self.prefix else None
        parts = [self._parts_that_fit(text, prompt or "") for text in texts.strings]
        counts = np.array([len(of_text) for of_text in parts])
        vectors = self.model.encode([part for of_text in parts for part in of_text], prompt=prompt)
        return sum_runs(vectors, counts) / counts[:, None]

    def _parts_that_fit(self, text: str, prompt: str) -> list[str]:
        words, window = words_of(text), self.model.max_seq_length
        if window == math.inf or len(words) < 2:
            return [text]
        if len(self.model.tokenizer(prompt + text)["input_ids"]) <= window:
            return [text]
        first = first_words(text, len(words) // 2)
        halves = (first, " ".join(text.split()).removeprefix(first).lstrip())
        return [part for half in halves for part in self._parts_that_fit(half, prompt)]


def load_sentence_model(checkpoint: Checkpoint, device: str) -> Any:
    # Fetched first: if this file is merely not here, the library guesses the pooling.
    modules = checkpoint.settings("modules.json") or [{"path": ""}]
    from sentence_transformers import SentenceTransformer

    model = checkpoint.load(SentenceTransformer, device=device)
    if inner := model.transformers_model:  # loaded again, to learn whether weights were missing
        checkpoint.model(type(inner), unread=("pooler",), subfolder=modules[0]["path"])
    return model
