from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.special import softmax

from alsweep.core.inputs import Encoded, Examples, Inputs
from alsweep.core.model import Training
from alsweep.core.scoring import Scorer
from alsweep.core.tasks import CLASSIFICATION, MULTILABEL, TAGGING, TASKS, UNKNOWN
from alsweep.core.texts import Guess, Texts
from alsweep.learners.adaptive_crf import AdaptiveCrf
from alsweep.learners.calibration import cross_entropy
from alsweep.learners.hint import Hint
from alsweep.learners.kernel_ridge import KernelRidge

LABELS = ("a", "b", "c")
every_task = pytest.mark.parametrize("task", TASKS.values())


def corpus(task, right=0.9, guessed=1.0, count=700, labels=LABELS):
    """The vectors say a little of the labels. The guesses that are not `right` are random."""
    rng, words = np.random.default_rng(0), 4 if task.labels_words else 1

    def draw():
        if task.one_label:
            return tuple(map(str, rng.choice(labels, words)))
        return tuple(label for label in labels if rng.random() < 0.4)

    answers = [draw() for _ in range(count)]
    ids = task.label_ids(answers, labels)
    truth = task.indicators(ids, len(labels))
    rows = (truth + rng.normal(size=truth.shape)).astype(np.float32)
    guesses = [Guess(answer if rng.random() < right else draw()) for answer in answers]
    guesses = tuple(guess if rng.random() < guessed else None for guess in guesses)
    tokens = (("w",) * words,) * count if task.labels_words else None
    texts = Texts(("",) * count, tokens, task=task, guesses=guesses)
    return Examples(Inputs(Encoded(texts, lambda: rows), np.arange(count)), ids)


def fitted(data, count=150, labels=LABELS, **settings):
    learner = AdaptiveCrf if data.inputs.task.labels_words else KernelRidge
    training = Training(None, Scorer(labels), np.random.default_rng(0), pool=data.inputs)
    return learner(**settings).fit(data.subset(np.arange(count)), training)


def accuracy(model, data):
    new = data.subset(np.arange(150, len(data)))
    return np.mean(model.predict(new.inputs) == new.labels)


@every_task
def test_good_guesses_help_and_random_ones_do_no_harm(task):
    good, bad = corpus(task), corpus(task, right=0)
    assert accuracy(fitted(good), good) > accuracy(fitted(good, use_guesses=False), good) + 0.15
    assert accuracy(fitted(bad), bad) > accuracy(fitted(bad, use_guesses=False), bad) - 0.02


@every_task
def test_an_item_without_a_guess_is_scored_as_if_there_were_no_guesses(task):
    data = corpus(task, guessed=0.5)
    hinted, plain = (fitted(data, use_guesses=use).marginals(data.inputs) for use in (True, False))
    lacks = np.repeat([guess is None for guess in data.inputs.guesses], data.inputs.positions)
    assert (hinted == plain).all(axis=1).tolist() == lacks.tolist()


@every_task
def test_a_models_labels_do_not_vouch_for_the_guesses(task):
    data = replace(corpus(task, right=1), model_labelled=frozenset(range(150)))
    assert fitted(data).hint is None
    assert fitted(data, 200).hint is not None


def test_sentences_whose_tags_are_partly_unknown_still_weigh_the_guesses():
    data = corpus(TAGGING)
    hidden = np.random.default_rng(0).random(len(data.labels)) < 0.6
    assert (
        accuracy(fitted(replace(data, labels=np.where(hidden, UNKNOWN, data.labels))), data) > 0.8
    )


def test_it_finds_the_posterior_that_bayes_rule_gives():
    """The other model confuses a with b, and only its surer half of the guesses means anything."""
    rng, count = np.random.default_rng(0), 6000
    own = rng.normal(size=(count, 3))
    truth = (own + rng.gumbel(size=own.shape)).argmax(axis=1)
    is_sure = rng.random(count) < 0.5
    confusion = np.array([[0.5, 0.45, 0.05], [0.1, 0.8, 0.1], [0.05, 0.05, 0.9]])
    chances = np.where(is_sure[:, None, None], confusion, 1 / 3)
    said = [rng.choice(3, p=row[label]) for row, label in zip(chances, truth, strict=True)]
    guesses = tuple(Guess((LABELS[g],), 0.6 + 0.3 * s) for g, s in zip(said, is_sure, strict=True))
    inputs = Inputs(Encoded(Texts(("",) * count, guesses=guesses), None), np.arange(count))
    loss = partial(cross_entropy, truth=np.eye(3)[truth], task=CLASSIFICATION)

    found = softmax(Hint.of(inputs, 2 * own, LABELS, loss).scores(2 * own, inputs), axis=1)
    exact = softmax(own + np.log(chances[np.arange(count), :, said]), axis=1)
    assert abs(found - exact).mean() < 0.015


@pytest.mark.parametrize("task", [CLASSIFICATION, MULTILABEL])
def test_left_out_predictions_include_the_hint(task):
    data = corpus(task, guessed=0.8)
    model = fitted(data)
    left_out = np.mean(model.left_out()[0] == data.labels[:150])
    assert left_out == pytest.approx(accuracy(model, data), abs=0.05)


def test_left_out_predictions_do_not_profit_from_weights_that_their_own_label_set():
    labels = tuple(f"label {number}" for number in range(30))
    data = corpus(CLASSIFICATION, right=0, labels=labels)

    def log_likelihood(**settings):
        probabilities = fitted(data, labels=labels, **settings).left_out()[1]
        return np.log(probabilities[np.arange(150), data.labels[:150]]).mean()

    assert log_likelihood() < log_likelihood(use_guesses=False) + 0.03
