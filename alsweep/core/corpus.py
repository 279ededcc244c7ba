"""A corpus in memory: its items, their gold labels, and the splits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Literal, Protocol, TypeAlias

import numpy as np

from alsweep.core.items import Item, Labels
from alsweep.core.spans import UNKNOWN_TAG, is_bio, outside_label, span_kinds
from alsweep.core.tasks import Task
from alsweep.core.texts import Texts
from alsweep.utils.arrays import Ints, bounds_of, read_only
from alsweep.utils.errors import InputError
from alsweep.utils.files import digest

SPLITS = ("pool", "dev", "test", "reserve")
MOST_TEXTS = 2_000_000  # in all splits together; docs/performance.md says what they take

OffsetUnit: TypeAlias = Literal["characters", "utf16", "utf8"]


def check_size(texts: int, holder: str) -> None:
    if texts > MOST_TEXTS:
        raise InputError(
            f"There are {texts:,} texts in {holder}, and alsweep supports {MOST_TEXTS:,} at most. "
            "Use a random sample. `alsweep predict` can then label a file of any size."
        )


@dataclass(frozen=True, eq=False)
class Corpus:
    """Items are numbered through all splits, in the order of SPLITS: their corpus-wide ids."""

    task: Task
    splits: Mapping[str, Sequence[Item]]  # a missing split is empty
    declared_labels: Sequence[str] = ()  # labels that count even if no item has them
    skipped: Mapping[str, int] = field(default_factory=dict)  # rows left out, by reason
    notes: Sequence[str] = ()  # what was read, and whose it is
    warnings: Sequence[str] = ()
    label_names: Mapping[str, str] = field(default_factory=dict)  # labels in plain words
    read: Mapping[str, int] = field(default_factory=dict)  # how many files, rows and spans
    # Files and such that were not read.
    passed_over: Mapping[str, int] = field(default_factory=dict)
    offsets: OffsetUnit | None = None  # the unit of span offsets, if the user has set it

    def __post_init__(self) -> None:
        check_size(sum(map(len, self.splits.values())), "the corpus")

    @cached_property
    def items(self) -> tuple[Item, ...]:
        return tuple(chain.from_iterable(self.splits.get(split, ()) for split in SPLITS))

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {split: len(self.splits.get(split, ())) for split in SPLITS}

    def ids(self, split: str) -> Ints:
        bounds = bounds_of(np.array(list(self.sizes.values())))
        position = SPLITS.index(split)
        return read_only(np.arange(bounds[position], bounds[position + 1]))

    @cached_property
    def id_of(self) -> dict[str, int]:
        """The corpus-wide id for each name that journals use."""
        return {item.id: number for number, item in enumerate(self.items)}

    @cached_property
    def labels(self) -> Labels:
        """Every label, fixed before the first episode. A label's id is its place here."""
        opinions = (label for item in self.items for view in item.opinions for label in view)
        found = {*self.label_counts(self.items), *self.declared_labels, *opinions}
        return tuple(sorted(found - {UNKNOWN_TAG}))

    @property
    def plain_labels(self) -> Labels:
        """Each label's name in plain words, or the label itself where it has none."""
        return tuple(self.label_names.get(label, label) for label in self.labels)

    @cached_property
    def has_spans(self) -> bool:
        """Whether the labels are BIO tags, and so are scored as spans."""
        return self.task.labels_words and is_bio(self.labels)

    @cached_property
    def outside(self) -> str | None:
        """The tag for words in no span, where there is one."""
        return outside_label(self.labels) if self.task.labels_words else None

    @cached_property
    def kinds(self) -> list[str]:
        """What an annotator chooses from: the labels, or the kinds of span."""
        return span_kinds(self.labels) if self.task.labels_words else list(self.labels)

    @cached_property
    def pool_is_labelled(self) -> bool:
        return all(item.labels is not None for item in self.splits["pool"])

    @cached_property
    def has_unknown_tags(self) -> bool:
        return any(UNKNOWN_TAG in (item.labels or ()) for item in self.items)

    @cached_property
    def texts(self) -> Texts:
        return Texts.of(self.items, self.task)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that was read, and not with how the files were saved."""
        annotations = [(item.id, item.labels, item.topic, item.opinions) for item in self.items]
        guesses = [(i.id, i.guess, i.guess_confidence) for i in self.items if i.guess is not None]
        return digest([self.texts.fingerprint, self.sizes, self.labels, annotations, *guesses])

    def label_ids(self, answers: Iterable[Labels | None]) -> Ints:
        return read_only(self.task.label_ids((answer or () for answer in answers), self.labels))

    @staticmethod
    def label_counts(items: Iterable[Item]) -> Counter[str]:
        counts = Counter(chain.from_iterable(item.labels or () for item in items))
        del counts[UNKNOWN_TAG]
        return counts


class Source(Protocol):
    """An option of the `data` group."""

    def load(self) -> Corpus: ...
