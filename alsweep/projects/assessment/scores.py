"""A score on a small random sample, and how far it may be from the score on new text."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit, ndtri

from alsweep.core.scoring import Scorer
from alsweep.core.tasks import Task
from alsweep.projects.assessment.folds import Predicted
from alsweep.utils.arrays import Floats

Z = float(ndtri(0.975))


def metric_for(task: Task) -> str:
    """Several labels are pooled: a small sample says too little of each for a mean over them."""
    return "f1" if task.labels_words else "accuracy" if task.one_label else "micro_f1"


@dataclass(frozen=True, eq=False)
class SampleScore:
    value: float
    without_each: Floats  # for each item, the score of the others
    informative: int  # items that count towards the score at all

    @classmethod
    def of(cls, predicted: Predicted, scorer: Scorer, metric: str) -> "SampleScore":
        gold, labels = predicted.examples, predicted.labels
        tally = scorer.tally(gold, labels, by_item=True)
        return cls(
            scorer.score(metric, scorer.tally(gold, labels)),
            scorer.without_each_item(metric, gold, labels),
            int((tally.claimed + tally.wanted).any(axis=1).sum()),
        )

    @property
    def trials(self) -> float:
        """The number of tosses of a coin whose share of heads would be as uncertain."""
        spread, variance = self.value * (1 - self.value), jackknifed(self.without_each)
        return spread / variance if spread and variance > 1e-12 else max(1, self.informative)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which stays honest near 0 and 1. SciPy's takes whole numbers only."""
        n, p = self.trials, self.value
        middle, half = p + Z**2 / (2 * n), Z * np.sqrt(p * (1 - p) / n + (Z / (2 * n)) ** 2)
        low, high = np.clip(np.array([middle - half, middle + half]) / (1 + Z**2 / n), 0, 1)
        return min(float(low), p), max(float(high), p)

    def log_odds(self, score: float | Floats) -> Floats:
        """With half a toss more on each side, so that 0 and 1 stay finite."""
        return logit((score * self.trials + 0.5) / (self.trials + 1))


def jackknifed(without_each: Floats) -> float:
    """The variance of a statistic, from its values with each item left out."""
    return float((len(without_each) - 1) * without_each.var())
