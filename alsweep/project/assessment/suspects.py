"""Labels that are probably wrong."""

import numpy as np

from alsweep.core.corpus import Corpus
from alsweep.project.assessment.findings import Suspect
from alsweep.project.assessment.folds import Predicted
from alsweep.utils.arrays import Floats

USUAL_ERRORS = 0.1  # the share of items that have a wrong label
WORTH_A_LOOK = 0.2  # the chance of a wrong label from which an item is listed


def chances_wrong(predicted: Predicted) -> Floats:
    """For each item, by Bayes' rule, if a slip hits any one of its choices and any other outcome.

    A choice is a document's label, a word's tag, or whether one of several labels applies.
    """
    inputs, probabilities = predicted.examples.inputs, predicted.probabilities
    given = inputs.task.indicators(predicted.examples.labels, probabilities.shape[1])
    believed = inputs.task.choices(probabilities)
    belief = (believed * inputs.task.choices(given)).sum(axis=-1).clip(1e-12, 1)
    evidence = (1 - belief) / belief / max(1, believed.shape[-1] - 1)
    odds = USUAL_ERRORS / (1 - USUAL_ERRORS) * inputs.item_means(evidence.mean(axis=1))
    return odds / (1 + odds)


def suspects(predicted: Predicted, corpus: Corpus) -> list[Suspect]:
    examples, chances = predicted.examples, chances_wrong(predicted)
    given, suggested = (
        corpus.task.answers(labels, examples.bounds, corpus.labels)
        for labels in (examples.labels, predicted.labels)
    )
    return [
        Suspect(
            int(examples.inputs.ids[place]),
            given[place],
            suggested[place],
            f"The model doubts it: about {min(chances[place], 0.99):.0%} likely to be wrong",
        )
        for place in np.argsort(-chances, kind="stable")
        if chances[place] >= WORTH_A_LOOK and given[place] != suggested[place]
    ]
