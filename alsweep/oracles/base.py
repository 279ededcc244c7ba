"""What an oracle is, and what it works with."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

from numpy.random import Generator

from alsweep.arrays import Ints, Matrix
from alsweep.budgets.allowance import Query
from alsweep.data.corpus import Corpus, Labels
from alsweep.settings import Count
from alsweep.streams import stream


@dataclass(frozen=True)
class Desk:
    corpus: Corpus
    seed: int
    folder: Path  # the sweep's
    prefixes: Callable[[float], Matrix]  # TF-IDF of every item's prefix of a size
    suggest: Callable[[Sequence[int]], list[Labels]] | None = None  # the current model's labels
    may_abstain: bool = True  # the first batch is always answered

    def gold(self, item: int) -> Labels:
        labels = self.corpus.items[item].labels
        assert labels is not None
        return labels

    def rng(self, item: int, purpose: str = "") -> Generator:
        """Depends on the seed and the item alone, so that strategies stay paired."""
        return stream(self.seed, "oracle", purpose, self.corpus.items[item].id)


class Oracle(Protocol):
    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        """For each query, the labels of the whole item, or None to abstain."""


@dataclass(frozen=True)
class BuysVotes:
    """An oracle that charges for each of several opinions on an item."""

    votes: Count = 1


class AsksPeople(ABC):
    """An oracle whose questions stay open from one command to the next."""

    @abstractmethod
    def pending(self, unasked: Ints, desk: Desk) -> list[int]:
        """The items of the oldest batch that this run has not taken in."""


class Waiting(Exception):
    """The answers are not there yet. The message tells the user what to do."""


@dataclass(frozen=True)
class Gold:
    needs: ClassVar = ("gold",)

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        return [desk.gold(query.item) for query in queries]
