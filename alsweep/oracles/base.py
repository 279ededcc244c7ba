"""What an oracle is, and the one that gives the corpus's own labels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from alsweep.config.settings import Count
from alsweep.core.desk import Desk
from alsweep.core.items import Labels
from alsweep.core.query import Query
from alsweep.utils.arrays import Ints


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
