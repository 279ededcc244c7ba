"""The options of the `stop` group. None of them is given the test set."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Protocol

import numpy as np

from alsweep.config.fields import Count, Share
from alsweep.core.inputs import Inputs
from alsweep.core.model import Model
from alsweep.core.needs import Need
from alsweep.storage.records import Scores, StopRecord
from alsweep.strategies.uncertainty import doubts, least_confidence, pooled
from alsweep.utils.arrays import Ints


@dataclass(frozen=True)
class Evidence:
    model: Model
    previous: Model | None  # of the episode before
    pool: Inputs  # the items not yet asked
    dev: Scores | None
    earlier: Sequence[StopRecord]

    @cached_property
    def predictions(self) -> Ints:
        """The model's label ids for the pool."""
        return self.model.predict(self.pool)


class Stop(Protocol):
    def judge(self, evidence: Evidence) -> StopRecord | None: ...


@dataclass(frozen=True)
class Never:
    def judge(self, evidence: Evidence) -> StopRecord | None:
        return None


@dataclass(frozen=True)
class _Rule(ABC):
    """Met once its measure has been good enough for `patience` episodes in a row."""

    patience: Count = 2

    @abstractmethod
    def measure(self, evidence: Evidence) -> float | None: ...

    @abstractmethod
    def is_enough(self, value: float) -> bool: ...

    def judge(self, evidence: Evidence) -> StopRecord | None:
        # A model that says the same everywhere is stable, sure and often accurate, and useless.
        is_trivial = not len(evidence.pool) or not np.ptp(evidence.predictions, axis=0).any()
        value = None if is_trivial else self.measure(evidence)
        recent = [*(record["value"] for record in evidence.earlier), value][-self.patience :]
        good = [value is not None and self.is_enough(value) for value in recent]
        return {"value": value, "met": sum(good) == self.patience}


@dataclass(frozen=True)
class Target(_Rule):
    needs: ClassVar = (Need.DEV,)

    patience: Count = 1
    score: Share = 0.8
    metric: Literal["f1", "accuracy", "precision", "recall"] = "f1"

    def measure(self, evidence: Evidence) -> float | None:
        return evidence.dev[self.metric] if evidence.dev else None

    def is_enough(self, value: float) -> bool:
        return value >= self.score


@dataclass(frozen=True)
class Agreement(_Rule):
    """Cohen's kappa between successive models' labels for the pool."""

    kappa: Share = 0.9

    def measure(self, evidence: Evidence) -> float | None:
        from sklearn.metrics import cohen_kappa_score

        if evidence.previous is None:
            return None
        before = evidence.previous.predict(evidence.pool)
        return float(cohen_kappa_score(before.ravel(), evidence.predictions.ravel()))

    def is_enough(self, value: float) -> bool:
        return value >= self.kappa


@dataclass(frozen=True)
class Uncertainty(_Rule):
    """The pool's mean of 1 - confidence, at each item's least sure position."""

    below: Share = 0.2

    def measure(self, evidence: Evidence) -> float | None:
        pool = evidence.pool
        by_position = doubts(least_confidence, evidence.model.marginals(pool), pool.task)
        return float(pooled(by_position, pool, "max").mean())

    def is_enough(self, value: float) -> bool:
        return value <= self.below
