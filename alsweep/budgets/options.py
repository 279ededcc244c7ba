"""The options of the `budget` group, and the price in the user's own unit."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, ClassVar

import numpy as np

from alsweep.config.fields import Count, Neutral, NonNegative, NotInId, Positive, Share, Size
from alsweep.core.needs import Need
from alsweep.core.tasks import CLASSIFICATION
from alsweep.storage.records import Unit
from alsweep.utils.arrays import Floats, Ints
from alsweep.utils.errors import InputError

WHOLE_PRICE = 5.0  # of the sub-instance paper


@dataclass(frozen=True)
class Budget(ABC):
    unit: ClassVar[Unit]

    initial: Count = 64
    batch: Count = 64
    episodes: Annotated[Count | None, NotInId()] = None
    total: Annotated[Positive | None, NotInId()] = field(default=None, kw_only=True)

    @property
    def initial_words(self) -> int | None:
        return None

    @property
    def reading(self) -> float:
        return 0.0

    def left(self, spent: float) -> float:
        """What is left of `total`."""
        return math.inf if self.total is None else round(self.total - spent, 9)

    def allowed(self, spent: Sequence[float]) -> float:
        """What the next batch may cost, given the running total after each one so far.

        An answer that was widened to a whole span can overspend its batch. The excess comes off the
        following batches.
        """
        if not spent:
            return self.left(0)
        owed = 0.0
        for before, after in pairwise(spent):
            owed = max(0.0, round(owed + after - before - self.batch, 6))
        return min(self.batch - owed, self.left(spent[-1]))

    @abstractmethod
    def tariff(self, lengths: Ints) -> dict[float, Floats]:
        """For each size on offer, what items of these lengths cost."""


@dataclass(frozen=True)
class Items(Budget):
    unit: ClassVar[Unit] = "items"

    def tariff(self, lengths: Ints) -> dict[float, Floats]:
        return {1.0: np.ones(len(lengths))}


@dataclass(frozen=True)
class Tokens(Budget):
    """Every word that is judged costs 1, and one that is only shown as context costs `reading`."""

    unit: ClassVar[Unit] = "tokens"
    provides: ClassVar = (Need.PARTIAL,)

    initial_words: Annotated[Count | None, Neutral(None)] = None  # in place of `initial`
    reading: Annotated[Share, Neutral(0)] = 0.0

    def tariff(self, lengths: Ints) -> dict[float, Floats]:
        return {1.0: lengths.astype(float)}


@dataclass(frozen=True)
class Prefix(Budget):
    unit: ClassVar[Unit] = "cost"
    tasks: ClassVar = (CLASSIFICATION,)
    provides: ClassVar = (Need.PREFIXES,)

    sizes: tuple[Size, ...] = (0.2, 0.4, 0.6, 0.8, 1.0)
    prices: tuple[Positive, ...] | None = None

    def __post_init__(self) -> None:
        if list(self.sizes) != sorted({*self.sizes, 1.0}):
            raise InputError("budget.sizes must rise and end with 1.0, as in [0.3,0.7,1.0].")
        if self.prices is not None and len(self.prices) != len(self.sizes):
            raise InputError(
                f"budget.prices has {len(self.prices)} prices for {len(self.sizes)} sizes. "
                "Give one for each size, or null for 5 × size."
            )

    def tariff(self, lengths: Ints) -> dict[float, Floats]:
        prices = self.prices or [round(WHOLE_PRICE * size, 9) for size in self.sizes]
        pairs = zip(self.sizes, prices, strict=True)
        return {size: np.full(len(lengths), float(price)) for size, price in pairs}


@dataclass(frozen=True)
class Price:
    """Time or money. It is recorded beside the cost, and limits nothing."""

    item: Annotated[NonNegative, Neutral(0)] = 0.0
    word: Annotated[NonNegative, Neutral(0)] = 0.0
    unit: Annotated[str | None, Neutral(None)] = None

    @property
    def is_set(self) -> bool:
        return bool(self.item or self.word)
