"""Items without their labels: all that encodings, learners and strategies get to see."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from alsweep.core.items import Item, Labels
from alsweep.core.tasks import CLASSIFICATION, TAGGING, Task
from alsweep.core.words import first_words, words_of
from alsweep.utils.arrays import Ints, read_only
from alsweep.utils.files import digest


def words_shown(length: int, size: float) -> int:
    """How many words a prefix of this relative size has."""
    return max(1, math.ceil(round(length * size, 6)))


class Guess(NamedTuple):
    """Another model's labels for an item, and how sure it was."""

    labels: Labels
    confidence: float | None = None


@dataclass(frozen=True, eq=False)
class Texts:
    """Iterating gives each item's words."""

    strings: tuple[str, ...]
    tokens: tuple[tuple[str, ...], ...] | None = None  # sentences to tag come split into words
    topics: tuple[str | None, ...] | None = None  # None if no item has one
    task: Task = CLASSIFICATION
    guesses: tuple[Guess | None, ...] | None = None  # None if no item has one

    @classmethod
    def of(cls, items: Sequence[Item], task: Task) -> "Texts":
        tokens = tuple(item.tokens or () for item in items) if task.labels_words else None
        topics = tuple(item.topic for item in items)
        guesses = tuple(
            None if item.guess is None else Guess(item.guess, item.guess_confidence)
            for item in items
        )
        return cls(
            tuple(item.text for item in items),
            tokens,
            topics if any(topics) else None,
            task,
            guesses if any(guesses) else None,
        )

    def __post_init__(self) -> None:
        if self.tokens is not None:
            object.__setattr__(self, "task", TAGGING)

    def __len__(self) -> int:
        return len(self.strings)

    def __iter__(self) -> Iterator[Sequence[str]]:
        return map(self.words, range(len(self)))

    def words(self, index: int) -> Sequence[str]:
        return words_of(self.strings[index]) if self.tokens is None else self.tokens[index]

    @cached_property
    def lengths(self) -> Ints:
        return read_only(np.array([len(words) for words in self], dtype=np.int64))

    @cached_property
    def positions(self) -> Ints:
        """How many labels each item takes: one per word, or one."""
        return read_only(np.ones(len(self), np.int64)) if self.tokens is None else self.lengths

    @cached_property
    def fingerprint(self) -> str:
        content = hashlib.sha256(json.dumps(self.tokens).encode())
        for text in self.strings:
            content.update(f"{len(text)}:{text}".encode(errors="surrogatepass"))
        return content.hexdigest()

    @cached_property
    def key(self) -> str:
        """What identifies these texts in the cache. Unlike the fingerprint, it covers topics."""
        return digest([self.fingerprint, self.topics])

    @cached_property
    def hashes(self) -> Ints:
        """For each item, 64 bits that stand for its text, words and topic."""
        absent = [None] * len(self)
        items = zip(self.strings, self.tokens or absent, self.topics or absent, strict=True)
        hashes = (hashlib.sha256(json.dumps(item).encode()).digest()[:8] for item in items)
        return np.frombuffer(b"".join(hashes), "<i8")

    def take(self, ids: Iterable[int]) -> "Texts":
        chosen = list(ids)
        tokens = None if self.tokens is None else tuple(self.tokens[i] for i in chosen)
        topics = None if self.topics is None else tuple(self.topics[i] for i in chosen)
        guesses = None if self.guesses is None else tuple(self.guesses[i] for i in chosen)
        return Texts(tuple(self.strings[i] for i in chosen), tokens, topics, self.task, guesses)

    def prefixes(self, size: float = 1.0) -> "Texts":
        """The beginning of each item, as a document."""
        counts = (words_shown(length, size) for length in self.lengths)
        return Texts(tuple(map(first_words, self.strings, counts)))
