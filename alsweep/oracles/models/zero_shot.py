"""`oracle=zero_shot`: a local entailment model labels documents from the labels' names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from alsweep.config.settings import NameOrFolder
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.needs import Need
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.encodings.one_model import OneModel
from alsweep.oracles.models.annotator import ModelAnnotator, Question
from alsweep.oracles.models.entailment import Entailment, loaded
from alsweep.oracles.models.kept import KeptReplies, Reply
from alsweep.utils.cache import content_digest
from alsweep.utils.errors import InputError

_NAME = "{}"


@dataclass(frozen=True, kw_only=True)
class ZeroShot(ModelAnnotator, OneModel):
    """Each label's name makes a hypothesis, and the text is the premise (Yin et al. 2019)."""

    kind: ClassVar = "zero_shot"
    tasks: ClassVar = DOCUMENT_TASKS
    uses: ClassVar = (Need.PRECISION,)
    if_illegible: ClassVar = "Set oracle.model to a model for this language."

    model: NameOrFolder = "facebook/bart-large-mnli"
    hypothesis: str = "This example is {}."

    def __post_init__(self) -> None:
        super().__post_init__()
        if _NAME not in self.hypothesis:
            raise InputError(
                f"oracle.hypothesis needs {_NAME} where a label's name goes, as in "
                f"\"oracle.hypothesis='This text is about {_NAME}.'\""
            )

    def download(self) -> None:
        loaded(self.checkpoint(), "cpu", "float32")

    def prompt(self, corpus: Corpus) -> object:
        folder = Path(self.model)
        version = content_digest(folder) if folder.exists() else self.model_revision
        return [version, corpus.task, corpus.labels, self._hypotheses(corpus)]

    def ask(self, questions: Sequence[Question], kept: KeptReplies, desk: Desk) -> None:
        corpus, task, checkpoint = desk.corpus, desk.corpus.task, self.checkpoint(desk.hardware)
        model = Entailment(checkpoint, self._hypotheses(corpus), desk.hardware)
        entailed, denied = model.logits([question.item.text for question in questions])
        # One label competes with the other labels; one of several, only with its own denial.
        chances = task.probabilities(entailed if task.one_label else entailed - denied)
        answers = task.answers(task.decide(chances), np.arange(len(chances) + 1), corpus.labels)
        confidences = task.choices(chances).max(axis=-1).prod(axis=-1)
        for question, labels, confidence in zip(questions, answers, confidences, strict=True):
            kept.add(Reply(question.key, labels, round(float(confidence), 6)))

    def _hypotheses(self, corpus: Corpus) -> tuple[str, ...]:
        return tuple(self.hypothesis.replace(_NAME, name) for name in corpus.plain_labels)
