"""A store's texts and answers as a session takes them, and the way back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alsweep.core.corpus import SPLITS, Corpus
from alsweep.core.items import Item, Labels
from alsweep.core.judgements import Judgement
from alsweep.core.query import Answer, Query
from alsweep.core.scheme import Marks, Scheme
from alsweep.storage.history import Entry, History
from alsweep.storage.store import Store
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError


@dataclass(frozen=True, eq=False)
class StoredCorpus:
    """An *item* is a text's number in the store, and an *id* its corpus-wide one."""

    corpus: Corpus
    scheme: Scheme
    items: Ints  # by id

    @classmethod
    def of(cls, store: Store) -> "StoredCorpus":
        scheme = store.scheme
        splits: dict[str, dict[int, Item]] = {split: {} for split in SPLITS}
        for text in store.texts():
            if text.split in splits:
                splits[text.split][text.item] = text.as_item(scheme)
        if not splits["pool"]:
            raise InputError("The project has no text to label. Check data.path and its splits.")
        corpus = Corpus(
            scheme.task,
            {split: list(items.values()) for split, items in splits.items() if items},
            scheme.tags,
            notes=store.fact("notes", []),
            label_names=scheme.plain_names,
            offsets=store.fact("offsets"),
        )
        return cls(corpus, scheme, np.array([item for of in splits.values() for item in of]))

    @cached_property
    def id_of(self) -> dict[int, int]:
        return {item: id for id, item in enumerate(self.items.tolist())}

    def labels(self, entry: Entry) -> Labels | None:
        if entry.marks is None:
            return None
        item = self.corpus.items[self.id_of[entry.item]]
        return self.scheme.labels_from(entry.marks, item.text, item.tokens)

    def marks(self, id: int, labels: Labels) -> Marks:
        item = self.corpus.items[id]
        return self.scheme.marks_from(labels, item.text, item.tokens)

    def answers(self, history: History) -> list[Answer]:
        """An answer's `episode` only orders it: labels that came with their texts share one."""
        return [
            Answer(
                Query(self.id_of[item], entry.details.get("size", 1.0), entry.cost),
                self.labels(entry),
                history.entries[item][0].number if entry.cost else 0,
                (Judgement(entry.by, entry.role == "model"),),
            )
            for item, entry in list(history.answers.items())
            if item in self.id_of
        ]
