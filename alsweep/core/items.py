"""An item of a corpus, and ids for items that come without one."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from alsweep.utils.arrays import Floats

Labels: TypeAlias = tuple[str, ...]  # one for each word of a sentence, or those of a document


@dataclass(frozen=True, slots=True)
class Item:
    id: str  # unique in the corpus; journals name the item by it
    text: str
    labels: Labels | None  # None only in a pool that is still to be labelled
    tokens: tuple[str, ...] | None = None  # a sentence's words; None for a document
    topic: str | None = None
    opinions: tuple[Labels, ...] = ()  # what single annotators said, where that is known
    guess: Labels | None = None  # another model's labels: a hint, and never gold
    guess_confidence: float | None = None  # how sure that model was, from 0 to 1

    def __reduce__(self) -> tuple[object, ...]:  # pickles several times as fast as the default
        guessed = (self.guess, self.guess_confidence)
        return Item, (
            self.id,
            self.text,
            self.labels,
            self.tokens,
            self.topic,
            self.opinions,
            *guessed,
        )


class ContentIds:
    """Names items by their text, so that sorting a file or adding to it renames nothing."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def next(self, text: str) -> str:
        name = content_name(text)
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}-{self._uses[name]}"


def content_name(text: str) -> str:
    # The letter keeps a spreadsheet from taking an id such as 12e4 for a number.
    return "t" + hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:10]


def random_key(id: str, seed: int) -> float:
    """A uniform number between 0 and 1, which depends on no other item."""
    drawn = hashlib.blake2b(f"{seed} {id}".encode(errors="surrogatepass"), digest_size=8)
    return int.from_bytes(drawn.digest(), "little") / 2.0**64


def random_keys(ids: Iterable[str], seed: int) -> Floats:
    return np.fromiter((random_key(id, seed) for id in ids), float)
