"""Sentence vectors from sentence-transformers."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from alsweep.config.settings import NameOrFolder
from alsweep.core.needs import Need
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.core.texts import Texts
from alsweep.encodings.base import Pretrained
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.utils.arrays import Floats, sum_runs


@dataclass(frozen=True)
class SentenceModel(Pretrained):
    """The model's own pooling. A text longer than its window is the mean of its parts."""

    tasks: ClassVar = DOCUMENT_TASKS
    provides: ClassVar = (Need.DENSE,)

    model: NameOrFolder

    def checkpoints(self) -> list[Checkpoint]:
        return [Checkpoint.of(self.model)]

    def download(self) -> None:
        self._load("cpu")

    def encode(self, texts: Texts, pool: Texts, device: str) -> Floats:
        model = self._load(device)
        parts = [_parts_that_fit(model, text) for text in texts.strings]
        counts = np.array([len(of_text) for of_text in parts])
        vectors = model.encode([part for of_text in parts for part in of_text])
        return sum_runs(vectors, counts) / counts[:, None]

    def _load(self, device: str) -> Any:
        from sentence_transformers import SentenceTransformer

        return Checkpoint.of(self.model).load(SentenceTransformer, device=device)


def _parts_that_fit(model: Any, text: str) -> list[str]:
    words = text.split()
    if len(words) < 2 or len(model.tokenizer(text)["input_ids"]) <= model.max_seq_length:
        return [text]
    halves = (words[: len(words) // 2], words[len(words) // 2 :])
    return [part for half in halves for part in _parts_that_fit(model, " ".join(half))]
