"""The labels that a model proposes for the data set, and how likely each is to be wrong."""

from collections.abc import Sequence

import numpy as np

from alsweep.core.corpus import Corpus
from alsweep.core.inputs import Inputs
from alsweep.core.items import Labels
from alsweep.core.model import Model, item_sureness
from alsweep.utils.arrays import Floats

USUAL_ERRORS = 0.05  # among labels that nobody has checked
_ITEMS_AT_ONCE = 4096


def proposed(
    model: Model, inputs: Inputs, given: Sequence[Labels | None], corpus: Corpus
) -> tuple[list[Labels], Floats]:
    """Each item's label and its chance of being wrong.

    A `given` label stays. Any other is the likeliest one, even if the learner predicts otherwise to
    raise F1.
    """
    task, labels, chances = corpus.task, list[Labels](), list[float]()
    closeness = list[float]()
    for chunk in inputs.chunks(_ITEMS_AT_ONCE):
        if task.labels_words:
            ids, log_chance = model.predict(chunk), model.best_log_probability(chunk)
        else:
            ids = task.decide(probabilities := model.probabilities(chunk))
            log_chance = np.log(task.choices(probabilities).max(axis=-1)).sum(axis=-1)
            if task.one_label:
                second, first = np.sort(probabilities)[:, -2:].T
                closeness += (second / first).tolist()
        labels += task.answers(ids, chunk.bounds, corpus.labels)
        chances += (-np.expm1(log_chance)).tolist()
    # Keep the chances' values, but order them by the margin, which ranks errors better.
    if closeness:
        chances = np.sort(chances)[np.argsort(np.argsort(closeness, kind="stable"))].tolist()
    places = [place for place, label in enumerate(given) if label is not None]
    for start in range(0, len(places), _ITEMS_AT_ONCE):
        chunk = inputs.subset(np.array(some := places[start : start + _ITEMS_AT_ONCE]))
        given_ids = corpus.label_ids(given[place] for place in some)
        belief = item_sureness(model, chunk, given_ids).clip(1e-9, 1)
        odds = USUAL_ERRORS / (1 - USUAL_ERRORS) * (1 - belief) / belief  # by Bayes' rule
        for place, chance in zip(some, odds / (1 + odds), strict=True):
            labels[place], chances[place] = given[place] or (), chance
    return labels, np.array(chances).clip(0, 1)
