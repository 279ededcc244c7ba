"""What the named corpora of documents have in common."""

import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeAlias

from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Item, Labels
from alsweep.core.splitting import Splitting
from alsweep.core.tasks import CLASSIFICATION, Task
from alsweep.data.label_names import NamesLabels
from alsweep.utils.errors import InputError

Edits: TypeAlias = Sequence[tuple[str, str]]  # patterns, and what replaces each in every text

_PLAIN_WORDS = {"neg": "negative", "pos": "positive", "auto": "cars"}


def edited(text: str, edits: Edits) -> str:
    for pattern, replacement in edits:
        text = re.sub(pattern, replacement, text)
    return text.strip()


class Document(NamedTuple):
    text: str
    label: str | Labels | None  # None where the paper discards the document
    split: str = "pool"


@dataclass(frozen=True)
class NamedDocuments(Splitting, NamesLabels, ABC):
    path: Path

    task: ClassVar[Task] = CLASSIFICATION
    edits: ClassVar[Edits] = ()

    @abstractmethod
    def documents(self) -> Iterator[Document]: ...

    @abstractmethod
    def credit(self) -> str: ...

    def plain_names(self, labels: Labels) -> Mapping[str, str]:
        return {label: _PLAIN_WORDS.get(label, label) for label in labels}

    def load(self) -> Corpus:
        ids = ContentIds()
        given = defaultdict(list)
        skipped: Counter[str] = Counter()
        for raw, label, split in self.documents():
            if not (text := edited(raw, self.edits)):
                skipped["without text"] += 1
            elif label is None:
                skipped["in none of the paper's classes"] += 1
            else:
                labels = (label,) if isinstance(label, str) else label
                given[split].append(Item(ids.next(text), text, labels))
        if len(Corpus.label_counts(given["pool"])) < 2:
            raise InputError(
                f"{self.path} holds training documents of fewer than two classes. "
                "Set data.path to a whole copy of the corpus."
            )
        splits = self.complete({split: self.shuffled(items) for split, items in given.items()})
        corpus = Corpus(self.task, splits, skipped=skipped, notes=[self.credit()])
        return self.with_label_names(replace(corpus, label_names=self.plain_names(corpus.labels)))
