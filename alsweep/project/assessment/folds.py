"""Cross-validation: what the learner says of labelled items without having seen them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from alsweep.core.inputs import Examples
from alsweep.loop.context import RunContext
from alsweep.utils.arrays import Floats, Ints, Mask

FOLDS = 10


@dataclass(frozen=True, eq=False)
class Predicted:
    """The arrays have an entry for each position of the examples."""

    examples: Examples
    labels: Ints
    probabilities: Floats

    def of(self, items: Mask) -> "Predicted":
        places = np.repeat(items, self.examples.inputs.positions)
        examples = self.examples.subset(np.flatnonzero(items))
        return Predicted(examples, self.labels[places], self.probabilities[places])


def dealt(is_scored: Mask, rng: Generator) -> Ints:
    """A fold for each item. The scored ones fill the last folds."""
    places = np.argsort(np.lexsort((rng.random(len(is_scored)), is_scored)))
    return places * FOLDS // len(places)


def cross_validated(context: RunContext, examples: Examples, folds: Ints) -> Predicted:
    labels = np.empty_like(examples.labels)
    probabilities = np.empty((len(labels), len(context.corpus.labels)))
    for fold in range(FOLDS):
        model = context.fit(examples.subset(np.flatnonzero(folds != fold)))
        inputs = examples.inputs.subset(np.flatnonzero(folds == fold))
        places = np.repeat(folds == fold, examples.inputs.positions)
        labels[places], probabilities[places] = model.predict(inputs), model.marginals(inputs)
    return Predicted(examples, labels, probabilities)
