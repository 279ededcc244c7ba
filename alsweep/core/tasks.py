"""The tasks. Each knows what takes a label, how labels are scored, and how an answer is written."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from alsweep.core.items import Item, Labels
from alsweep.core.scoring import MultilabelScorer, Scorer, SpanScorer
from alsweep.core.spans import UNKNOWN_TAG, is_bio
from alsweep.utils.arrays import Floats, Ints, softmax

UNKNOWN = -1  # the label id of a word whose tag is not known, which is not the tag `O`

_RANDOM = {"warm_start": "random", "strategy": "random"}


class Task(str, ABC):
    """A kind of labelling. It is also a string, its name, so that `task == "tagging"` holds."""

    purpose: ClassVar[str]
    items: ClassVar[str]  # what they are called
    labels_words: ClassVar[bool] = False  # whether a position is a word, or a whole document
    one_label: ClassVar[bool] = True  # whether a position takes just one
    defaults: ClassVar[Mapping[str, str]]  # by group, the option that holds unless one is chosen

    @abstractmethod
    def written(self, answer: Labels) -> str | list[Any]:
        """As journals and exports hold it."""

    def record(self, item: Item) -> dict[str, object]:
        """A labelled item, in the form that `data=file` reads back."""
        return {"id": item.id, "text": item.text, "label": self.written(item.labels or ())}

    def scorer(self, labels: Labels) -> Scorer:
        return Scorer(labels)

    def is_answer(self, answer: Sequence[str], positions: int, labels: Labels) -> bool:
        return len(answer) == positions and set(answer) <= set(labels)

    def label_ids(self, answers: Iterable[Labels], labels: Labels) -> Ints:
        """As learners take them: an entry for each position, one item after another."""
        number = {UNKNOWN_TAG: UNKNOWN} | {label: index for index, label in enumerate(labels)}
        return np.array([number[label] for answer in answers for label in answer], np.int64)

    def answers(self, ids: Ints, bounds: Ints, labels: Labels) -> list[Labels]:
        """The reverse of `label_ids`."""
        names = np.array([*labels, UNKNOWN_TAG], dtype=object)[ids]
        return [tuple(of_item) for of_item in np.split(names, bounds[1:-1])]

    def indicators(self, ids: Ints, label_count: int) -> Floats:
        """A row for each position and a column for each label: 1 where it is known to hold."""
        return (ids[:, None] == np.arange(label_count)).astype(float)

    def frequencies(self, ids: Ints, label_count: int) -> Floats:
        """The probabilities of a model that has seen only these labels, and no text."""
        counts = np.bincount(ids[ids != UNKNOWN], minlength=label_count) + 1
        return counts / counts.sum()

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(scores)

    def decide(self, probabilities: Floats) -> Ints:
        """The likeliest label ids."""
        return probabilities.argmax(axis=1)

    def choices(self, probabilities: Floats) -> Floats:
        """The decisions at each position, as an array of (positions, decisions, outcomes).

        There is one decision among all labels or, where a document takes several, a yes or no for
        each.
        """
        return probabilities[..., None, :]


class _Classification(Task):
    purpose, items = "classifying documents", "documents to classify"
    defaults: ClassVar = _RANDOM | {"learner": "logreg", "encoding": "tfidf"}

    def written(self, answer: Labels) -> str:
        return answer[0]


class _Tagging(Task):
    purpose, items = "tagging words", "sentences to tag"
    labels_words = True
    defaults: ClassVar = _RANDOM | {"learner": "lin_crf", "encoding": "minilm"}

    def written(self, answer: Labels) -> list[str | None]:
        return [None if tag == UNKNOWN_TAG else tag for tag in answer]

    def record(self, item: Item) -> dict[str, object]:
        return {"id": item.id, "tokens": item.tokens, "tags": self.written(item.labels or ())}

    def is_answer(self, answer: Sequence[str], positions: int, labels: Labels) -> bool:
        return super().is_answer(answer, positions, (*labels, UNKNOWN_TAG))

    def scorer(self, labels: Labels) -> Scorer:
        return SpanScorer(labels) if is_bio(labels) else Scorer(labels)


class _Multilabel(Task):
    """A document's label ids are a row of 0 and 1, and each label has a probability of its own."""

    purpose, items = "giving documents several labels", "documents with any number of labels"
    one_label = False
    defaults = _Classification.defaults

    def written(self, answer: Labels) -> list[str]:
        return list(answer)

    def scorer(self, labels: Labels) -> Scorer:
        return MultilabelScorer(labels)

    def is_answer(self, answer: Sequence[str], positions: int, labels: Labels) -> bool:
        return super().is_answer(answer, len(set(answer)), labels)

    def label_ids(self, answers: Iterable[Labels], labels: Labels) -> Ints:
        rows = [[label in answer for label in labels] for answer in answers]
        return np.array(rows, np.int64).reshape(-1, len(labels))

    def answers(self, ids: Ints, bounds: Ints, labels: Labels) -> list[Labels]:
        return [tuple(compress(labels, row)) for row in ids]

    def indicators(self, ids: Ints, label_count: int) -> Floats:
        return ids.astype(float)

    def frequencies(self, ids: Ints, label_count: int) -> Floats:
        return (ids.sum(axis=0) + 1) / (len(ids) + 2)

    def probabilities(self, scores: Floats) -> Floats:
        return (1 + np.tanh(scores / 2)) / 2

    def decide(self, probabilities: Floats) -> Ints:
        return (probabilities > 0.5).astype(np.int64)

    def choices(self, probabilities: Floats) -> Floats:
        return np.stack([1 - probabilities, probabilities], axis=-1)


CLASSIFICATION, TAGGING = _Classification("classification"), _Tagging("tagging")
MULTILABEL = _Multilabel("multilabel")
TaskName: TypeAlias = Literal["tagging", "classification", "multilabel"]
TASKS: dict[str, Task] = {task: task for task in (TAGGING, CLASSIFICATION, MULTILABEL)}
DOCUMENT_TASKS = tuple(task for task in TASKS.values() if not task.labels_words)
