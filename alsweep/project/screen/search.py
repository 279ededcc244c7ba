"""Finding unlabelled texts by their words, or by their likeness to a text or a label.

Both go through the corpus in blocks, so their memory does not grow with it.
"""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import regex

from alsweep.core.inputs import Inputs
from alsweep.core.scheme import names_in
from alsweep.core.spans import word_places, words_to_tag
from alsweep.core.texts import Texts
from alsweep.encodings.base import Encoder, as_encoding
from alsweep.storage.store import Store
from alsweep.utils.arrays import Floats, Ints, Matrix, dense
from alsweep.utils.errors import InputError, suggest
from alsweep.utils.kernels import Directions, unit

if TYPE_CHECKING:
    from alsweep.project.learning import Learning

MOST_HITS = 100
_ROWS_PER_BLOCK = 16_384
_SAMPLE = 1000  # items that give the pool's centre, and examples that stand for a label
# Accents, and the vowel points of Hebrew and Arabic, which people do not type in a search.
_OPTIONAL_MARKS = regex.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f]")


class Hits(NamedTuple):
    items: list[int]  # the best first
    total: int | None = None  # of a search by words
    labelled: int = 0  # texts that have the words, and a label already


class Words:
    """A text must hold all of them, also as parts of longer words. Quotation marks join words."""

    def __init__(self, query: str) -> None:
        parts = regex.findall(r'["“„”]([^"“„”]+)["“”]|(\S+)', query)
        self._terms = [_folded(phrase or word) for phrase, word in parts]
        self._whole = [regex.compile(rf"(?<!\w){regex.escape(t)}(?!\w)") for t in self._terms]

    def rank(self, text: str) -> int | None:
        """0 if it has them as whole words, 1 if otherwise, and None if it lacks any."""
        text = _folded(text)
        if not all(map(text.__contains__, self._terms)):
            return None
        return 0 if all(term.search(text) for term in self._whole) else 1


def _folded(text: str) -> str:
    if not text.isascii():
        bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", bare).replace("’", "'")
    return text.casefold()


def by_words(store: Store, query: str) -> Hits:
    words, labelled = Words(query), _labelled(store)
    ranked: tuple[list[int], list[int]] = ([], [])
    total = known = 0
    for item, text in store.scan("SELECT item, text FROM items WHERE +split = 'pool' AND item > ?"):
        if (rank := words.rank(text)) is None:
            continue
        if item in labelled:
            known += 1
            continue
        total += 1
        if len(ranked[rank]) < MOST_HITS:
            ranked[rank].append(item)
    return Hits([*ranked[0], *ranked[1]][:MOST_HITS], total, known)


@dataclass(frozen=True)
class Likeness:
    """The cosine between the encoding's vectors, seen from the pool's centre."""

    learning: "Learning"  # with its texts encoded
    store: Store  # a connection of this thread's

    def to_item(self, item: int) -> Hits:
        id = self.learning.stored.id_of[item]
        return self._nearest(self._mean(self._inputs([id]).rows), np.array([id]))

    def to_text(self, text: str) -> Hits:
        return self._nearest(self._of_text(text), np.array([], np.int64))

    def to_label(self, name: str) -> Hits:
        """To its name and description, and to what has that label so far.

        The ranking is a model's opinion, so the items that are to measure the model are left out.
        """
        labels = self.store.scheme.current
        if not (label := labels.get(name)):
            raise InputError(f"'{name}' is not a label. {suggest(name, labels)}")
        words = f"{label.plain_name or name.replace('_', ' ')}. {label.description}"
        query, examples = self._of_text(words.strip(". ") or name), self._examples(name)
        if examples:  # the name counts for as much as one of them
            query = query + np.sum(examples, axis=0)
        return self._nearest(query, np.flatnonzero(self.learning.context.is_audit), by_word=True)

    def _examples(self, name: str) -> list[Floats]:
        """A vector for each: of the document, or of the words that are marked in the sentence."""
        stored, vectors = self.learning.stored, list[Floats]()
        for item, answer in reversed(self.store.history.answers.items()):
            if name in names_in(answer.marks) and item in stored.id_of and len(vectors) < _SAMPLE:
                text = stored.corpus.items[id := stored.id_of[item]]
                rows = self._inputs([id]).rows
                if text.tokens:
                    spans = [span for span in answer.marks or () if span.label == name]
                    places = word_places(text.text, text.tokens)
                    marked = [any(s.start < b and a < s.end for s in spans) for a, b in places]
                    rows = rows[np.flatnonzero(marked)]
                vectors.append(self._mean(rows))
        return vectors

    def _nearest(self, query: Floats, left_out: Ints, *, by_word: bool = False) -> Hits:
        """A sentence is as near as the mean of its words, or `by_word` as the nearest of them."""
        stored = self.learning.stored
        labelled = np.flatnonzero(np.isin(stored.items, list(_labelled(self.store))))
        pool = self._inputs(np.setdiff1d(stored.corpus.ids("pool"), [*labelled, *left_out]))
        if not len(pool):
            return Hits([])
        scores = []
        for block in pool.chunks(max(1, int(_ROWS_PER_BLOCK / pool.positions.mean()))):
            cosines = self._directions.of(block.rows) @ query.astype(np.float32)
            nearest = np.maximum.reduceat(cosines, block.bounds[:-1])
            scores.append(nearest if by_word else block.item_means(cosines))
        best = np.argsort(-np.concatenate(scores), kind="stable")[:MOST_HITS]
        return Hits(stored.items[pool.ids[best]].tolist())

    def _of_text(self, text: str) -> Floats:
        task = self.learning.stored.corpus.task
        words = (tuple(word.label for word in words_to_tag(text)),) if task.labels_words else None
        return self._mean(self._encoder.rows(Texts((text,), words, task=task)))

    def _mean(self, rows: Matrix) -> Floats:
        return unit(dense(self._directions.of(rows)).mean(axis=0, keepdims=True))[0]

    def _inputs(self, ids: list[int] | Ints) -> Inputs:
        return self.learning.context.inputs(ids)

    @cached_property
    def _directions(self) -> Directions:
        pool = self.learning.stored.corpus.ids("pool")
        return Directions.among(self._inputs(pool[:: 1 + len(pool) // _SAMPLE]).rows)

    @cached_property
    def _encoder(self) -> Encoder:
        context = self.learning.context
        encoding = as_encoding(context.components.encoding)
        return encoding.encoder(context.encoded_corpus.pool, context.hardware)


def _labelled(store: Store) -> set[int]:
    return {item for item, answer in store.history.answers.items() if answer.marks is not None}
