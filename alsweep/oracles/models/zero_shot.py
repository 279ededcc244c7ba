"""`oracle=zero_shot`: a local entailment model labels documents from the labels' names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from alsweep.config.fields import NameOrFolder
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.needs import Need
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.core.texts import Texts
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.one_model import OneModel
from alsweep.encodings.pieces import load_tokenizer
from alsweep.encodings.shards import Shards
from alsweep.oracles.models.annotator import CachedAnnotator, Question, Reply, ReplyCache
from alsweep.utils.arrays import Floats
from alsweep.utils.cache import content_digest
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware

MAX_PIECES = 512  # of a window of the text and a hypothesis together
PAIRS_AT_ONCE = 16
_DENIALS = ("contradiction", "not_entailment")
_NAME = "{}"


@dataclass(frozen=True, kw_only=True)
class ZeroShot(CachedAnnotator, OneModel):
    """Each label's name makes a hypothesis, and the text is the premise (Yin et al. 2019).

    A long text is read in overlapping windows. For each label, the window that speaks most for it
    counts.
    """

    kind: ClassVar = "zero_shot"
    revision: ClassVar = 2
    tasks: ClassVar = DOCUMENT_TASKS
    uses: ClassVar = (Need.GPU, Need.PRECISION)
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

    def prompt_key(self, corpus: Corpus) -> object:
        folder = Path(self.model)
        version = content_digest(folder) if folder.exists() else self.model_revision
        return [self.revision, version, corpus.task, corpus.labels, self._hypotheses(corpus)]

    def ask(self, questions: Sequence[Question], cache: ReplyCache, desk: Desk) -> None:
        corpus, task, checkpoint = desk.corpus, desk.corpus.task, self.checkpoint(desk.hardware)
        model = Entailment(checkpoint, self._hypotheses(corpus), desk.hardware)
        entailed, denied = model.logits([question.item.text for question in questions])
        # One label competes with the other labels; one of several, only with its own denial.
        chances = task.probabilities(entailed if task.one_label else entailed - denied)
        answers = task.answers(task.decide(chances), np.arange(len(chances) + 1), corpus.labels)
        confidences = task.choices(chances).max(axis=-1).prod(axis=-1)
        for question, labels, confidence in zip(questions, answers, confidences, strict=True):
            cache.add(Reply(question.key, labels, round(float(confidence), 6)))

    def _hypotheses(self, corpus: Corpus) -> tuple[str, ...]:
        return tuple(self.hypothesis.replace(_NAME, name) for name in corpus.plain_labels)


@dataclass(frozen=True)
class Entailment:
    """How strongly a model finds that a text implies each of some hypotheses."""

    checkpoint: Checkpoint
    hypotheses: tuple[str, ...]
    hardware: Hardware

    def logits(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """The logits for and against each hypothesis, each as (texts, hypotheses)."""
        key = ["entailment", ZeroShot.revision, self.checkpoint.key, self.hypotheses]
        rows = Shards(
            [*key, self.hardware.precision],
            Texts(tuple(texts)),
            lambda missing: np.stack([self._row(text) for text in missing.strings]),
            f"Labelling with {self.checkpoint.name}",
        ).rows()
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

        outputs = self.outputs  # first, since it best explains a model of another kind
        tokenizer, model = loaded(self.checkpoint, self.hardware.device, self.hardware.precision)
        limit = min(tokenizer.model_max_length, MAX_PIECES)
        if max(map(len, tokenizer(list(self.hypotheses))["input_ids"])) > limit // 2:
            raise InputError(
                f"oracle.hypothesis and a label's name may take {limit // 2} word pieces together, "
                "since the model must also read the text. Shorten them."
            )
        pairs = tokenizer(
            [text.encode(errors="replace").decode()] * len(self.hypotheses),
            list(self.hypotheses),
            padding=True,
            truncation="only_first",
            max_length=limit,
            stride=limit // 8,
            return_overflowing_tokens=True,
            return_tensors="pt",
        )
        hypothesis_of = pairs.pop("overflow_to_sample_mapping").numpy()
        parts = []
        for start in range(0, len(hypothesis_of), PAIRS_AT_ONCE):
            some = {k: v[start : start + PAIRS_AT_ONCE].to(model.device) for k, v in pairs.items()}
            with torch.inference_mode():
                parts.append(model(**some).logits[:, outputs])
        logits = torch.cat(parts).float().cpu().numpy()
        by_hypothesis = (logits[hypothesis_of == n] for n in range(len(self.hypotheses)))
        best = [windows[np.argmax(windows[:, 0] - windows[:, 1])] for windows in by_hypothesis]
        return np.transpose(best).flatten()


@lru_cache(maxsize=1)
def loaded(checkpoint: Checkpoint, device: str, precision: str) -> tuple[Any, Any]:
    """The tokenizer and the model, which a worker keeps from one batch and run to the next."""
    from transformers import AutoModelForSequenceClassification

    # A "</s>" in a user's text is then read as text, and not as the end of it.
    tokenizer = checkpoint.load(load_tokenizer, split_special_tokens=True)
    model = checkpoint.model(AutoModelForSequenceClassification, dtype=precision)
    return tokenizer, model.to(device).eval()
