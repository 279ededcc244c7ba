"""A store's texts and answers as a session takes them, and the way back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alsweep.core.corpus import SPLITS, Corpus
from alsweep.core.items import Item, Labels
from alsweep.core.parts import Part
from alsweep.core.query import Answer, Judgement, Query
from alsweep.core.scheme import Marks, Scheme
from alsweep.core.spans import UNKNOWN_TAG, runs_of, word_places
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

    def part(self, query: Query) -> Part | None:
        """The query's part in characters, or None if the query is for the whole item."""
        item = self.corpus.items[query.item]
        if not query.is_part or len(tokens := item.tokens or ()) == len(tokens[query.words]):
            return None
        places = word_places(item.text, tokens)[query.words]
        return places[0][0], places[-1][1]

    def answers(self, history: History) -> list[Answer]:
        """An answer's `episode` only orders it: labels that came with their texts share one."""
        return [
            answer
            for item, entry in list(history.answers.items())
            if item in self.id_of
            for answer in self._answers(entry, history)
        ]

    def _answers(self, entry: Entry, history: History) -> Iterator[Answer]:
        """The entry as one answer, or as one for each stretch of judged words."""
        query = Query(self.id_of[entry.item], entry.details.get("size", 1.0), entry.cost)
        episode = history.entries[entry.item][0].number if entry.cost else 0
        labels = self.labels(entry)
        whole = Answer(query, labels, episode, (Judgement(entry.by, entry.role == "model"),))
        if labels is None or UNKNOWN_TAG not in labels:
            yield whole
            return
        for start, end in runs_of(tag != UNKNOWN_TAG for tag in labels):
            query = replace(query, start=start, end=end)
            yield replace(whole, query=query, labels=labels[start:end])
            query = replace(query, cost=0)  # the first bears the cost of all
        if history.is_closed(entry.item):
            yield replace(whole, query=replace(query, start=0, end=len(labels)), labels=None)
