"""A model annotator whose every answer the tests know."""

from dataclasses import dataclass
from typing import ClassVar

from alsweep.core.tasks import TASKS
from alsweep.oracles.models.annotator import CachedAnnotator, Reply


@dataclass(frozen=True, kw_only=True)
class Scripted(CachedAnnotator):
    """By a text's length modulo 10: below `wrong` it errs, below `unsure` it has doubts, and at
    `silent` it abstains.
    """

    kind: ClassVar = "scripted"
    tasks: ClassVar = tuple(TASKS.values())

    model: str = "script"
    wrong: int = 0
    unsure: int = 0
    silent: int = -1

    def prompt_key(self, corpus):
        return [self.wrong, self.unsure, self.silent]

    def ask(self, questions, cache, desk):
        corpus = desk.corpus
        for question in questions:
            digit, labels = digit_of(question.item), desk.gold(corpus.id_of[question.item.id])
            if digit < self.wrong:
                labels = (corpus.labels[corpus.labels.index(labels[0]) - 1],) * len(labels)
            confidence = 0.6 if digit < self.unsure else 0.9
            abstains = digit == self.silent
            cache.add(Reply(question.key, None if abstains else labels, confidence, abstains))


def digit_of(item):
    return len(item.text) % 10
