"""How near a pool is to `goal=dataset`: how many of its rows can still be wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alsweep.goals.check import Check, Known, Proof
from alsweep.goals.options import Dataset
from alsweep.storage.records import GoalRecord
from alsweep.utils.arrays import Mask


@dataclass(frozen=True, eq=False)
class Progress:
    """How many rows can be wrong, given the answers and the latest check. It needs no model."""

    goal: Dataset
    known: Known
    last: Check | None  # the latest check
    is_void: bool = False  # whether the labels have changed since it began

    @cached_property
    def check(self) -> Check | None:
        """The latest check, unless a change of the labels or of the confidence has ended it."""
        last = None if self.is_void else self.last
        return last if last and last.risk <= self.goal.risk(last.number) else None

    @property
    def next_check(self) -> int:
        return self.last.number + 1 if self.last else 1

    @cached_property
    def verdict(self) -> Proof | None:
        return self.check.verdict(self.known) if self.check else None

    @cached_property
    def covered(self) -> Mask:
        if self.check and self.verdict:
            return self.check.covered(self.known, self.verdict.cut)
        return self.known.mask(())

    @cached_property
    def rows(self) -> int:
        return int(self.known.rows.sum())

    @cached_property
    def bound(self) -> int:
        """The most rows that can be wrong among those that the check covers."""
        return min(self.verdict.bound, self.rows_of(self.covered)) if self.verdict else 0

    @cached_property
    def wrong_at_most(self) -> int:
        """The most rows that can be wrong if people stop now. An unchecked row counts as wrong."""
        return self.bound + self.rows_of(self.known.is_open & ~self.covered)

    @property
    def is_met(self) -> bool:
        return self.wrong_at_most <= self.goal.allowed(self.rows)

    @property
    def is_out_of_reach(self) -> bool:
        return not self.is_met and self.known.skipped_rows > self.goal.allowed(self.rows)

    @cached_property
    def to_check(self) -> list[int]:
        return self.check.unanswered(self.known) if self.check else []

    @cached_property
    def to_finish(self) -> list[int] | None:
        """The fewest items whose labels would meet the goal with no further check, if any would."""
        known, excess = self.known, self.wrong_at_most - self.goal.allowed(self.rows)
        if excess <= 0:
            return []
        items = np.flatnonzero(known.is_open & ~self.covered & ~known.mask(known.skipped))
        places = np.full(len(known.rows), len(known.rows))
        if self.check:
            places[self.check.order] = np.arange(len(self.check.order))
        items = items[np.lexsort((-places[items], -known.rows[items]))]
        count = np.searchsorted(np.cumsum(known.rows[items]), excess) + 1
        return items[:count].tolist() if count <= len(items) else None

    def label_of(self, item: int) -> str | None:
        """The item's label in the data set. None means that the latest model decides."""
        known = self.known
        label = known.by_people.get(item, known.by_others.get(item))
        if label is None and self.check and item not in known.changed:
            return self.check.label_of(item)
        return label

    def record(self, by_people: int) -> GoalRecord:
        """`by_people` counts the rows whose label is a person's, however it was given."""
        return {
            "met": self.is_met,
            "by_people": by_people,
            "by_model": self.rows - by_people,
            "wrong_at_most": self.wrong_at_most,
            "error": self.goal.error,
            "confidence": self.goal.confidence,
        }

    def rows_of(self, items: Mask) -> int:
        return int(self.known.rows[items].sum())
