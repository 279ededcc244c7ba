"""The check of a frozen model's labels, and what it proves as people's answers come in.

Items are numbers here, and a label is a string that is equal only for equal labels. An item stands
for all the rows that have its text.
"""

from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from alsweep.utils.arrays import Ints, Mask


@dataclass(frozen=True, eq=False)
class Known:
    """What has been said about the pool so far."""

    rows: Ints  # by item; 0 for one that is not in the pool
    by_people: Mapping[int, str]  # given one by one, and so right by definition
    unprompted: Mapping[int, str]  # what they said without a suggestion or a search
    by_others: Mapping[int, str]  # existing, given in bulk, or a model annotator's
    skipped: AbstractSet[int] = frozenset()  # by people. Whatever label they get counts as wrong
    changed: AbstractSet[int] = frozenset()  # their text or rows, since the last check began
    out: AbstractSet[int] = frozenset()  # with an annotator, perhaps beside a suggestion

    def mask(self, items: Any) -> Mask:
        chosen = np.zeros(len(self.rows), bool)
        chosen[np.fromiter(items, np.int64)] = True
        return chosen

    @cached_property
    def is_open(self) -> Mask:
        """Whether an item of the pool lacks a label that a person gave one by one."""
        return (self.rows > 0) & ~self.mask(self.by_people)

    @cached_property
    def rest(self) -> Ints:
        """The items that a new check would be about."""
        return np.flatnonzero(self.is_open & ~self.mask(self.skipped | self.out))

    @cached_property
    def skipped_rows(self) -> int:
        return int(self.rows[self.mask(self.skipped)].sum())


class Proof(NamedTuple):
    cut: int  # the items before this place in the check's order may keep their labels
    errors: int  # among the sampled rows before the cut
    bound: int  # on the wrong rows before the cut that the sample has not found


@dataclass(frozen=True, eq=False)
class Check:
    """Fixed before anyone answers for its sample. `bound.py` says why its bounds hold."""

    number: int  # the first check of a pool is 1
    model: str  # a hash of the frozen model's labels, in their order
    items: Sequence[int]  # the surest first
    names: Sequence[str]  # the distinct labels
    codes: Sequence[int]  # for each of `items`, the place of its label in `names`
    rows: int  # that `items` stand for
    sample: Sequence[int]  # for each row that was drawn, the place of its item in `items`
    expected: float  # how many errors the model expected in the sample
    planned: int  # how many labels it expected people to give from then on
    risk: float  # the chance that the bound does not hold
    bounds: Sequence[int]  # for 0, 1, ... sampled errors. The cut comes before any further one

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def order(self) -> Ints:
        return np.array(self.items, np.int64)

    @cached_property
    def _places(self) -> Ints:
        places = np.full(self.order.max(initial=0) + 1, -1)
        places[self.order] = np.arange(len(self.order))
        return places

    def label_of(self, item: int) -> str | None:
        place = self._places[item] if item < len(self._places) else -1
        return None if place < 0 else self.names[self.codes[place]]

    def unanswered(self, known: Known) -> list[int]:
        """The sample's items that people have yet to label or skip."""
        drawn = dict.fromkeys(self.items[place] for place in self.sample)
        return [item for item in drawn if known.is_open[item] and item not in known.skipped]

    def errors(self, known: Known) -> list[int]:
        """The places of the sample's errors. A label is right if people gave and kept it,
        unprompted.
        """

        def is_right(item: int) -> bool:
            return self.label_of(item) == known.unprompted.get(item) == known.by_people.get(item)

        return sorted(place for place in self.sample if not is_right(self.items[place]))

    def verdict(self, known: Known) -> Proof | None:
        """None until all of the sample is answered, since people may leave the hard items."""
        if self.unanswered(known):
            return None
        errors, tolerated = self.errors(known), len(self.bounds) - 1
        if len(errors) <= tolerated:
            return Proof(len(self.items), len(errors), self.bounds[len(errors)])
        return Proof(errors[tolerated], tolerated, self.bounds[tolerated])

    def covered(self, known: Known, cut: int) -> Mask:
        """The items that the bound covers: before the cut, and unchanged since the model was
        frozen.
        """
        relabelled = (i for i, label in known.by_others.items() if label != self.label_of(i))
        sampled = (self.items[place] for place in self.sample)
        others = known.mask([*relabelled, *sampled, *known.changed])
        return known.mask(self.order[:cut]) & known.is_open & ~others
