"""What an oracle is, and the one that gives the corpus's own labels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Protocol

from alsweep.config.fields import Count, Neutral
from alsweep.core.desk import Desk
from alsweep.core.items import Labels
from alsweep.core.needs import Need
from alsweep.core.query import Query
from alsweep.core.wrappers import Wrapper, in_role
from alsweep.utils.arrays import Ints


class Oracle(Protocol):
    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        """For each query, the labels of the whole item, or None to abstain.

        If the query is for a part, the session keeps that part and any span that it cuts.
        """


@dataclass(frozen=True)
class BuysVotes:
    """An oracle that charges for each of several opinions on an item."""

    votes: Count = 1


class KeepsBatches(ABC):
    """An oracle whose questions may stay open from one command to the next."""

    @abstractmethod
    def pending(self, unasked: Ints, desk: Desk) -> list[int]:
        """The items of the oldest batch that this run has not taken in."""


def votes_of(oracle: Oracle) -> int:
    """The opinions that each query pays for. In an escalation only the first oracle's count."""
    if isinstance(oracle, BuysVotes):
        return oracle.votes
    return votes_of(oracle.wrapped[0]) if isinstance(oracle, Wrapper) else 1


def open_questions(oracle: Oracle, unasked: Ints, desk: Desk) -> list[int]:
    """The items that an earlier command asked, and whose answers the run has not taken in."""
    keeper = in_role(oracle, KeepsBatches)
    return keeper.pending(unasked, desk) if keeper else []


class Waiting(Exception):
    """The answers are not there yet. The message tells the user what to do."""


@dataclass(frozen=True)
class Gold:
    needs: ClassVar = (Need.GOLD,)
    provides: ClassVar = (Need.PARTIAL,)

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        return [desk.gold(query.item) for query in queries]


GOLD = Gold()
InnerOracle = Annotated[Oracle, Neutral(GOLD)]  # the type of a wrapper's setting `inner`
