"""`adaptive_crf`: `context_crf`, with a penalty and label weights that follow the labels so far."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from alsweep.config.settings import NonNegative, Positive, Share
from alsweep.core.inputs import Examples
from alsweep.core.model import Model, Training
from alsweep.core.needs import Need
from alsweep.core.tasks import TAGGING, UNKNOWN
from alsweep.learners.taggers import ContextCrf

TOLERANCE = 1e-4


@dataclass(frozen=True)
class AdaptiveCrf:
    """The words of one span repeat one decision, so the penalty grows with the spans' length."""

    tasks: ClassVar = (TAGGING,)
    provides: ClassVar = (Need.PARTIAL,)

    l2_per_word: Positive = 0.35
    boost: NonNegative = 600.0
    transition_l2: Positive = 20.0
    width: Positive = 2.0
    balance: Share = 0.6

    def fit(self, train: Examples, training: Training) -> Model:
        from alsweep.learners.context import fit_context_crf

        l2 = self.l2_per_word * run_length(train)
        settings = ContextCrf(l2, self.transition_l2, self.width, self.balance)
        counts = np.bincount(train.labels[train.labels != UNKNOWN], minlength=training.label_count)
        # A rare tag is lifted while it has few words, and less as they come in.
        tag_weights = 1 + self.boost / (counts + 1)
        return fit_context_crf(settings, train, training.scorer, tag_weights, TOLERANCE)


def run_length(train: Examples) -> float:
    """How many words in a row share a tag, on average. The commonest tag is the background."""
    begins = np.append(True, train.labels[1:] != train.labels[:-1])
    begins[train.inputs.bounds[:-1]] = True
    known = train.labels != UNKNOWN
    marked = known & (train.labels != np.bincount(train.labels[known]).argmax())
    return float(marked.sum() / (begins & marked).sum())
