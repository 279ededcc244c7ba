"""What the encodings and learners that read with one Hugging Face model have in common."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from alsweep.config.settings import NameOrFolder, Neutral
from alsweep.core.texts import Texts
from alsweep.encodings.base import Pretrained
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.legibility import warning_for
from alsweep.utils.hardware import Hardware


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
        """At the commit that a run began with, if its hardware is given."""
        return Checkpoint.of(self.model, self.model_revision, hardware.commits if hardware else {})

    def checkpoints(self, hardware: Hardware) -> list[Checkpoint]:
        return [self.checkpoint(hardware)]

    def coverage(self, texts: Texts) -> str | None:
        return warning_for(self.checkpoint(), texts, self.if_illegible)
