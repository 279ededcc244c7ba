"""`adaptive_crf`: `context_crf`, with a penalty and label weights that follow the labels so far."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from alsweep.config.fields import Neutral, NonNegative, Positive, Share
from alsweep.core.inputs import Examples
from alsweep.core.model import Model, Training
from alsweep.core.needs import Need
from alsweep.core.tasks import TAGGING, UNKNOWN
from alsweep.learners.context_crf import ContextCrf

TOLERANCE = 1e-4


@dataclass(frozen=True)
class AdaptiveCrf:
    """`ContextCrf`, with a penalty that grows with the length of the labelled spans.

    The words of one span repeat one decision, so they are less evidence than their number suggests.
    """

    tasks: ClassVar = (TAGGING,)
    provides: ClassVar = (Need.PARTIAL,)
    uses: ClassVar = (Need.GUESSES,)

    l2_per_word: Positive = 0.35
    boost: NonNegative = 600.0
    transition_l2: Positive = 20.0
    width: Positive = 2.0
    balance: Share = 0.6
    use_guesses: Annotated[bool, Neutral(True)] = True

    def fit(self, train: Examples, training: Training) -> Model:
        l2 = self.l2_per_word * run_length(train)
        learner = ContextCrf(l2, self.transition_l2, self.width, self.balance, self.use_guesses)
        counts = np.bincount(train.labels[train.labels != UNKNOWN], minlength=training.label_count)
        # Each tag counts as if it had `boost` more words, which matters while it has few.
        tag_weights = 1 + self.boost / (counts + 1)
        return learner.fit_weighted(train, training, tag_weights, TOLERANCE)


def run_length(train: Examples) -> float:
    """How many words in a row share a tag, on average. The commonest tag is the background."""
    begins = np.append(True, train.labels[1:] != train.labels[:-1])
    begins[train.inputs.bounds[:-1]] = True
    known = train.labels != UNKNOWN
    marked = known & (train.labels != np.bincount(train.labels[known]).argmax())
    return float(marked.sum() / (begins & marked).sum())
