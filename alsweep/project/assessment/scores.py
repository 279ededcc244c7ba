"""A score on a small random sample, and how far it may be from the score on new text."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri

from alsweep.core.scoring import Scorer
from alsweep.core.tasks import Task
from alsweep.project.assessment.folds import Predicted

Z = float(ndtri(0.975))
# The folds' models are not the final one, so a score varies more than its items alone explain.
EXCESS_VARIANCE = 1.3


def metric_for(task: Task) -> str:
    """Several labels are pooled: a small sample says too little of each for a mean over them."""
    return "f1" if task.labels_words else "accuracy" if task.one_label else "micro_f1"


def log_odds(score: float, trials: float) -> float:
    """With half a trial more on each side, so that 0 and 1 stay finite."""
    return float(logit((score * trials + 0.5) / (trials + 1)))


def from_log_odds(value: float, trials: float) -> float:
    return float(np.clip((expit(value) * (trials + 1) - 0.5) / trials, 0, 1))


@dataclass(frozen=True)
class SampleScore:
    value: float
    trials: float  # the number of tosses of a coin whose share of heads would be as uncertain

    @classmethod
    def of(cls, predicted: Predicted, scorer: Scorer) -> "SampleScore":
        gold, labels = predicted.examples, predicted.labels
        metric = metric_for(gold.inputs.task)
        value = scorer.score(metric, scorer.tally(gold, labels))
        jackknifed = (len(gold) - 1) * scorer.without_each_item(metric, gold, labels).var()
        if 0 < value < 1 and jackknifed > 1e-12:
            return cls(value, float(value * (1 - value) / jackknifed))
        tally = scorer.tally(gold, labels, by_item=True)
        return cls(value, max(1, int((tally.claimed + tally.wanted).any(axis=1).sum())))

    def widened(self) -> "SampleScore":
        """For the model that is fitted on all the folds."""
        return SampleScore(self.value, self.trials / EXCESS_VARIANCE)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which stays honest near 0 and 1. SciPy's takes whole numbers only."""
        n, p = self.trials, self.value
        middle, half = p + Z**2 / (2 * n), Z * np.sqrt(p * (1 - p) / n + (Z / (2 * n)) ** 2)
        low, high = np.clip(np.array([middle - half, middle + half]) / (1 + Z**2 / n), 0, 1)
        return min(float(low), p), max(float(high), p)
