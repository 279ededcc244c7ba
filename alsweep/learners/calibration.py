"""From a learner's scores to probabilities, and from probabilities to decisions."""

from dataclasses import dataclass

import numpy as np

from alsweep.core.tasks import Task
from alsweep.utils.arrays import Floats

USUAL_LOG_SLOPE = 2.0  # for scores that aim at 0 and 1
LOWEST_THRESHOLD = 0.1  # F1 alone would give every document each label that is not yet learnt


@dataclass(frozen=True)
class Calibration:
    """Temperature scaling (Guo et al. 2017), or with several labels to a document, Platt's."""

    slope: float
    offset: float

    @classmethod
    def of(cls, held_out: Floats, truth: Floats, task: Task) -> "Calibration":
        """By maximum likelihood, from (items, labels) scores of items that the fit did not see."""
        from scipy.optimize import minimize

        def loss(parameters: Floats) -> tuple[float, Floats]:
            logits = np.exp(parameters[0]) * held_out
            value, errors = cross_entropy(logits + parameters[1], truth, task)
            # A slight penalty keeps the slope finite where a few labels are all predicted right.
            away = parameters[0] - USUAL_LOG_SLOPE
            gradient = np.array([(errors * logits).sum() + 2 * away, errors.sum()])
            return away**2 + value, gradient

        bounds = [(-2, 4), (-30, 30)]
        log_slope, offset = minimize(loss, [USUAL_LOG_SLOPE, 0], jac=True, bounds=bounds).x
        return cls(float(np.exp(log_slope)), float(offset))

    def logits(self, scores: Floats) -> Floats:
        return self.slope * scores.astype(float) + self.offset


def cross_entropy(logits: Floats, truth: Floats, task: Task) -> tuple[float, Floats]:
    """Summed over the (items, labels), with its gradient."""
    probabilities = task.probabilities(logits)
    given = (task.choices(probabilities) * task.choices(truth)).sum(axis=-1)
    return -np.log(given + 1e-300).sum(), probabilities - truth


def adjustments_for_f1(pool_logits: Floats, task: Task) -> Floats:
    """What to subtract from each label's logit, so that decisions suit macro-F1, not accuracy."""
    probabilities = task.probabilities(pool_logits)
    if task.one_label:
        return np.log(probabilities.mean(axis=0)) / 2
    # Each label's threshold is half of the best F1 that the model expects for it on the pool.
    found = np.cumsum(-np.sort(-probabilities, axis=0), axis=0)
    claimed = np.arange(1, len(found) + 1)[:, None]
    best_f1 = (2 * found / (claimed + found[-1])).max(axis=0)
    thresholds = np.maximum(best_f1 / 2, LOWEST_THRESHOLD)
    return np.log(thresholds / (1 - thresholds))
