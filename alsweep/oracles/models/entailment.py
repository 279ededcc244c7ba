"""How strongly an entailment model finds that a text implies each of some hypotheses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np

from alsweep.core.texts import Texts
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.item_cache import rows_by_item
from alsweep.encodings.pieces import load_tokenizer
from alsweep.utils.arrays import Floats
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware

MAX_PIECES = 512  # of a text and a hypothesis together; the text is cut to fit
HYPOTHESES_AT_ONCE = 16
_DENIALS = ("contradiction", "not_entailment")


@dataclass(frozen=True)
class Entailment:
    revision: ClassVar = 1

    checkpoint: Checkpoint
    hypotheses: tuple[str, ...]
    hardware: Hardware

    def logits(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """For and against, each with a row for each text and a column for each hypothesis."""
        key = ["entailment", self.revision, self.checkpoint.key, self.hypotheses]
        rows = rows_by_item(
            [*key, self.hardware.precision],
            Texts(tuple(texts)),
            lambda missing: np.stack([self._row(text) for text in missing.strings]),
            f"Labelling with {self.checkpoint.name}",
        )
        entailed, denied = np.split(rows.astype(float), 2, axis=1)
        return entailed, denied

    @cached_property
    def outputs(self) -> list[int]:
        """Which of the model's outputs speak for a hypothesis, and against it."""
        from transformers import AutoConfig

        names = self.checkpoint.load(AutoConfig.from_pretrained).id2label
        place = {name.lower(): int(number) for number, name in names.items()}
        denial = next((name for name in _DENIALS if name in place), None)
        if "entailment" not in place or denial is None:
            raise InputError(
                f"{self.checkpoint.name} is no entailment model: none of its outputs are named "
                "'entailment' and 'contradiction'. Try oracle.model=facebook/bart-large-mnli."
            )
        return [place["entailment"], place[denial]]

    def _row(self, text: str) -> Floats:
        """One text at a time: in a batch, its neighbours' padding would change the rounding."""
        import torch

        tokenizer, model = loaded(self.checkpoint, self.hardware.device, self.hardware.precision)
        parts = []
        for start in range(0, len(self.hypotheses), HYPOTHESES_AT_ONCE):
            hypotheses = list(self.hypotheses[start : start + HYPOTHESES_AT_ONCE])
            pairs = tokenizer(
                [text.encode(errors="replace").decode()] * len(hypotheses),
                hypotheses,
                padding=True,
                truncation="longest_first",
                max_length=min(tokenizer.model_max_length, MAX_PIECES),
                return_tensors="pt",
            )
            with torch.inference_mode():
                parts.append(model(**pairs.to(model.device)).logits[:, self.outputs])
        return torch.cat(parts).T.flatten().float().cpu().numpy()


@lru_cache(maxsize=1)
def loaded(checkpoint: Checkpoint, device: str, precision: str) -> tuple[Any, Any]:
    """The tokenizer and the model, which a worker keeps from one batch and run to the next."""
    from transformers import AutoModelForSequenceClassification

    # A "</s>" in a user's text is then read as text, and not as the end of it.
    tokenizer = checkpoint.load(load_tokenizer, split_special_tokens=True)
    model = checkpoint.load(AutoModelForSequenceClassification.from_pretrained, dtype=precision)
    return tokenizer, model.to(device).eval()
