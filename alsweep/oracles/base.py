"""What an oracle is, and the one that gives the corpus's own labels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Protocol

from alsweep.config.settings import Count, Neutral
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Labels
from alsweep.core.needs import Need
from alsweep.core.query import Query
from alsweep.core.wrappers import Wrapper, in_role
from alsweep.oracles.ledger import Ledger
from alsweep.oracles.opinions import Doubt, Review
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError


class Oracle(Protocol):
    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        """For each query, the labels of the whole item, or None to abstain."""


@dataclass(frozen=True)
class BuysVotes:
    """An oracle that charges for each of several opinions on an item."""

    votes: Count = 1


class KeepsBatches(ABC):
    """An oracle whose questions may stay open from one command to the next."""

    @abstractmethod
    def pending(self, unasked: Ints, desk: Desk) -> list[int]:
        """The items of the oldest batch that this run has not taken in."""


class AsksPeople(KeepsBatches):
    """An oracle that waits for people. Each `folder` is the sweep's."""

    @abstractmethod
    def collect(self, corpus: Corpus, folder: Path) -> Ledger:
        """Take in whatever has arrived, and send whatever has not reached people yet."""

    @abstractmethod
    def ledger(self, folder: Path) -> Ledger:
        """As the last `collect` left it."""

    @abstractmethod
    def preview(self, corpus: Corpus, folder: Path) -> Ledger:
        """With what the files say now. Nothing is written, and no server is asked."""

    @abstractmethod
    def review(self, corpus: Corpus, folder: Path, suspects: Sequence[Doubt]) -> Review:
        """Put these up for review, after the disagreements, in place of the last suspects."""


def votes_of(oracle: Oracle) -> int:
    """Those that every query buys: of several oracles, only the first is asked about all."""
    if isinstance(oracle, BuysVotes):
        return oracle.votes
    return votes_of(oracle.wrapped[0]) if isinstance(oracle, Wrapper) else 1


def open_questions(oracle: Oracle, unasked: Ints, desk: Desk) -> list[int]:
    """The items that an earlier command asked, and whose answers the run has not taken in."""
    keeper = in_role(oracle, KeepsBatches)
    return keeper.pending(unasked, desk) if keeper else []


class Waiting(Exception):
    """The answers are not there yet. The message tells the user what to do."""


class Unreachable(InputError):
    """A server does not answer. Nothing is lost, and a later try may succeed."""


@dataclass(frozen=True)
class Gold:
    needs: ClassVar = (Need.GOLD,)

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        return [desk.gold(query.item) for query in queries]


GOLD = Gold()
InnerOracle = Annotated[Oracle, Neutral(GOLD)]  # the type of a wrapper's setting `inner`
