"""What the encodings, learners and oracles that read with one Hugging Face model have in common."""

import math
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np

from alsweep.config.fields import NameOrFolder, Neutral
from alsweep.core.texts import Texts
from alsweep.encodings.base import Pretrained
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.pieces import Splitter
from alsweep.utils.cache import Arrays, cached_arrays
from alsweep.utils.hardware import Hardware

SAMPLE_ITEMS, SAMPLE_CHARACTERS = 500, 400
MOST_UNKNOWN = 0.1  # of the pieces
MOST_PIECES_PER_LETTER = 0.6  # English takes 0.2 to 0.35, and a script that is spelt out about 1


@dataclass(frozen=True)
class OneModel(Pretrained):
    if_illegible: ClassVar = (
        "Use recipe=multilingual, or set encoding.model to a model for this language."
    )

    model: NameOrFolder
    model_revision: Annotated[str | None, Neutral(None)] = None

    def __post_init__(self) -> None:
        if self.model_revision and Path(self.model).exists():
            raise ValueError(
                f"{self.model} is a folder, and model_revision is for a model on the hub."
            )

    def checkpoint(self, hardware: Hardware | None = None) -> Checkpoint:
        """The model, at the commit that a run began with if that run's hardware is given."""
        return Checkpoint.of(self.model, self.model_revision, hardware.commits if hardware else {})

    def checkpoints(self, hardware: Hardware) -> list[Checkpoint]:
        return [self.checkpoint(hardware)]

    def coverage(self, texts: Texts) -> str | None:
        """A warning if the model's vocabulary does not suit the texts, judged by their pieces."""
        key = [self.checkpoint().key, texts.fingerprint]
        counts = cached_arrays("legibility", key, lambda: _counts(self.checkpoint(), texts))
        pieces, unknown, letters = counts["counts"].tolist()
        if unknown > MOST_UNKNOWN * pieces:
            symptom = f"{unknown / pieces:.0%} of the pieces are unknown to it"
        elif pieces > MOST_PIECES_PER_LETTER * letters:
            symptom = "it spells the words out, letter by letter or byte by byte"
        else:
            return None
        return f"Warning: {self.model} cannot read this corpus well: {symptom}. {self.if_illegible}"


def _counts(checkpoint: Checkpoint, texts: Texts) -> Arrays:
    """Pieces, unknown pieces and letters, over the words of a sample that have letters.

    Any model spells out numbers and lacks some emoji.
    """
    sample = texts.strings[:: math.ceil(len(texts) / SAMPLE_ITEMS)]
    words = [word for text in sample for word in text[:SAMPLE_CHARACTERS].split()]
    words = [word for word in words if any(map(str.isalpha, word))]
    splitter = Splitter.of(checkpoint, "word")
    ids = splitter.split(" ".join(words), words)[0] if words else []
    # A bare mark of a word's beginning spells nothing.
    pieces = [p for p in splitter.tokenizer.convert_ids_to_tokens(ids) if p not in ("▁", "Ġ")]
    unknown, letters = pieces.count(splitter.tokenizer.unk_token), map(_letters, "".join(words))
    return {"counts": np.array([len(pieces), unknown, sum(letters)])}


def _letters(character: str) -> int:
    """An accent is no letter, and a Chinese character or Korean syllable is worth two."""
    if unicodedata.category(character) == "Mn":
        return 0
    return 2 if unicodedata.east_asian_width(character) == "W" else 1
