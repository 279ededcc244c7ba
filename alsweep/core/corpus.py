"""A corpus in memory: its items, their gold labels, and the splits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Protocol

import numpy as np

from alsweep.core.items import Item, Labels
from alsweep.core.spans import is_bio
from alsweep.core.texts import Task, Texts
from alsweep.utils.arrays import Ints, bounds_of, read_only
from alsweep.utils.storage import digest

SPLITS = ("pool", "dev", "test", "reserve")


@dataclass(frozen=True, eq=False)
class Corpus:
    """Items are numbered through all splits, in the order of SPLITS: their corpus-wide ids."""

    task: Task
    splits: Mapping[str, Sequence[Item]]  # a missing split is empty
    declared_labels: Sequence[str] = ()  # labels that count even if no item has them
    skipped: Mapping[str, int] = field(default_factory=dict)  # rows left out, by reason
    notes: Sequence[str] = ()  # what was read, and whose it is
    warnings: Sequence[str] = ()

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
        return tuple(sorted({*self.label_counts(self.items), *self.declared_labels, *opinions}))

    @cached_property
    def has_spans(self) -> bool:
        """Whether the labels are BIO tags, and so are scored as spans."""
        return self.task == "tagging" and is_bio(self.labels)

    @cached_property
    def pool_is_labelled(self) -> bool:
        return all(item.labels is not None for item in self.splits["pool"])

    @cached_property
    def texts(self) -> Texts:
        tokens = tuple(item.tokens or () for item in self.items) if self.task == "tagging" else None
        return Texts(tuple(item.text for item in self.items), tokens)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that was read, and not with how the files were saved."""
        annotations = [(item.id, item.labels, item.topic, item.opinions) for item in self.items]
        return digest([self.texts.fingerprint, self.sizes, self.labels, annotations])

    def label_ids(self, labels: Iterable[Labels | None]) -> Ints:
        """The ids of these items' labels, one after another."""
        number = {label: index for index, label in enumerate(self.labels)}
        flat = [number[label] for of_item in labels for label in of_item or ()]
        return read_only(np.array(flat, dtype=np.int64))

    @staticmethod
    def label_counts(items: Iterable[Item]) -> Counter[str]:
        return Counter(chain.from_iterable(item.labels or () for item in items))


class Source(Protocol):
    """An option of the `data` group."""

    def load(self) -> Corpus: ...
