import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn import kernel_ridge
from sklearn.linear_model import Ridge as LinearRidge
from sklearn.metrics import f1_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from alsweep.core.inputs import Encoded, Examples, Inputs
from alsweep.core.model import Training
from alsweep.core.scoring import Scorer
from alsweep.core.tasks import CLASSIFICATION, MULTILABEL
from alsweep.core.texts import Texts
from alsweep.learners import ridge
from alsweep.learners.calibration import Calibration, adjustments_for_f1
from alsweep.learners.kernel_ridge import KernelRidge
from alsweep.utils.kernels import unit

CENTRES = np.random.default_rng(0).normal(size=(4, 30))


def documents(count, noise=3.0, shares=None, seed=1):
    """Four overlapping clouds, far from the origin as a transformer's are."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(4, count, p=shares)
    rows = (20 + CENTRES[labels] + noise * rng.normal(size=(count, 30))).astype(np.float32)
    return Examples(Inputs(Encoded(Texts(("",) * count), lambda: rows), np.arange(count)), labels)


def fitted(data, labelled, vectors=None, names="abcd", **settings):
    training = Training(None, Scorer("abcd"), np.random.default_rng(0), pool=data.inputs)
    if vectors is not None:
        training = replace(training, label_names=names, name_vectors=lambda: 20 + vectors)
    return KernelRidge(**settings).fit(data.subset(np.arange(labelled)), training)


def accuracy(model, data):
    return np.mean(model.predict(data.inputs) == data.labels)


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_the_ridge_and_its_left_out_errors_equal_scikit_learn_refitted_for_each_item(form):
    rng = np.random.default_rng(0)
    rows, targets = unit(rng.normal(size=(25, 6))), rng.normal(size=(25, 3))
    rows[1] = rows[0]
    ours = ridge.Ridge(form(rows).__getitem__, targets[None], landmarks=100).solution(0.2)

    def theirs(kept):
        model = kernel_ridge.KernelRidge(alpha=0.2, kernel="rbf", gamma=0.5)
        return model.fit(rows[kept], targets[kept]).predict(rows)

    predicted = np.exp(rows @ rows.T - 1) @ ours.coefficients()[0]
    np.testing.assert_allclose(predicted, theirs(slice(None)), atol=1e-3)
    left_out = [theirs(np.arange(25) != item)[item] for item in range(25)]
    np.testing.assert_allclose(next(ours.left_out_errors())[0], targets - left_out, atol=1e-3)


def test_beyond_the_landmarks_it_is_a_linear_ridge_on_nystroms_features(monkeypatch):
    monkeypatch.setattr(ridge, "ROWS_PER_CHUNK", 7)
    rng = np.random.default_rng(0)
    rows, targets = unit(rng.normal(size=(40, 6))), rng.normal(size=(40, 2))
    kernel = np.exp(rows @ rows[:10].T - 1)
    features = kernel @ np.linalg.inv(np.linalg.cholesky(kernel[:10])).T
    expected = LinearRidge(0.2, fit_intercept=False).fit(features, targets).predict(features)
    ours = ridge.Ridge(rows.__getitem__, targets[None], landmarks=10).solution(0.2)
    np.testing.assert_allclose(kernel @ ours.coefficients()[0], expected, atol=1e-3)
    linear = LinearRidge(0.2, fit_intercept=False)
    left_out = cross_val_predict(linear, features, targets, cv=LeaveOneOut())
    errors = np.concatenate(list(ours.left_out_errors()), axis=1)[0]
    np.testing.assert_allclose(errors, targets - left_out, atol=1e-3)


@pytest.mark.parametrize("landmarks", [100, 8])
def test_left_out_predictions_equal_refits_without_each_example(landmarks):
    data = documents(30, shares=[0.6, 0.2, 0.1, 0.1])
    model = fitted(data, 30, CENTRES, penalties=(0.3,), landmarks=landmarks)
    rows = model.directions.of(data.inputs.rows).astype(float)
    whitening = np.linalg.cholesky(np.exp(model.landmarks @ model.landmarks.T - 1).astype(float))
    features = np.linalg.solve(whitening, np.exp(model.landmarks @ rows.T - 1)).T
    guessed = model.name_weight * model.guess.scores(rows)
    targets = np.eye(4)[data.labels] - 1 / 4 - guessed
    linear = LinearRidge(0.3, fit_intercept=False)
    scores = guessed + cross_val_predict(linear, features, targets, cv=LeaveOneOut())
    logits = model.calibration.logits(scores)

    labels, probabilities = model.left_out()
    assert model.name_weight > 0
    np.testing.assert_allclose(probabilities, softmax(logits, axis=1), atol=1e-4)
    assert labels.tolist() == (logits - model.adjustments).argmax(axis=1).tolist()


def test_left_out_predictions_are_near_those_of_the_whole_learner_fitted_again():
    data, places = documents(150), np.arange(150)
    probabilities = fitted(data, 150).left_out()[1]
    for item in range(0, 150, 15):
        again = fitted(data.subset(np.append(places[places != item], item)), 149)
        expected = again.probabilities(data.inputs)[item]
        np.testing.assert_allclose(probabilities[item], expected, atol=0.02)


def test_a_saved_model_holds_nothing_for_left_out_predictions():
    assert replace(fitted(documents(20), 20)).left_out() is None


def test_equal_texts_and_a_tiny_penalty_still_give_a_fit():
    data = documents(20, noise=1).subset(np.arange(600) % 20)
    assert accuracy(fitted(data, 600, penalties=(1e-9,), landmarks=300), data) == 1


def test_good_names_help_wrong_ones_are_dropped_and_codes_are_not_read():
    data = documents(1000)
    plain = fitted(data, 20)
    assert accuracy(fitted(data, 20, CENTRES), data) > accuracy(plain, data) + 0.1
    assert fitted(data, 60, np.roll(CENTRES, 1, axis=0)).name_weight < 0.1
    for unread in (fitted(data, 20, CENTRES, "0123"), fitted(data, 20, CENTRES, use_names=False)):
        assert (unread.probabilities(data.inputs) == plain.probabilities(data.inputs)).all()


def test_a_name_finds_a_label_that_no_answer_has_shown():
    data = documents(600, noise=1.5)
    data = data.subset(np.argsort(data.labels == 3, kind="stable"))
    unseen = data.subset(np.flatnonzero(data.labels == 3))
    assert accuracy(fitted(data, 20, CENTRES), unseen) > 0.8
    assert accuracy(fitted(data, 20), unseen) < 0.2


def test_noisy_labels_get_a_stronger_penalty():
    def size(noise):
        return np.abs(fitted(documents(200, noise), 200, penalties=(0.001, 100)).coefficients).max()

    assert size(noise=100) < 0.02 < size(noise=0.5)


@pytest.mark.parametrize("noise", [1.5, 3, 6])
def test_its_confidence_is_its_accuracy_on_new_items(noise):
    model, new = fitted(documents(600, noise), 600), documents(3000, noise, seed=2)
    probabilities = model.probabilities(new.inputs)
    right = probabilities.argmax(axis=1) == new.labels
    assert probabilities.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.05)


@pytest.mark.parametrize("task", [CLASSIFICATION, MULTILABEL])
def test_calibration_recovers_the_scale_that_made_the_labels(task):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 3)) / 2
    noise = rng.gumbel(size=scores.shape) if task.one_label else rng.logistic(size=scores.shape)
    truth = task.indicators(task.decide(task.probabilities(3 * scores - 1 + noise)), 3)
    found = Calibration.of(scores, truth, task)
    expected = task.probabilities(3 * scores - 1)
    np.testing.assert_allclose(task.probabilities(found.logits(scores)), expected, atol=0.03)


def test_favouring_rare_labels_raises_macro_f1():
    data = documents(3000, shares=[0.8, 0.1, 0.06, 0.04])
    plain, favouring = (
        f1_score(data.labels, model.predict(data.inputs), average="macro")
        for model in (fitted(data, 150, favour_rare=favour) for favour in (False, True))
    )
    assert favouring > plain + 0.02


def test_each_of_several_labels_gets_the_threshold_that_a_search_would_find():
    rng = np.random.default_rng(0)
    logits = rng.normal([-3, 0], [1.5, 3], size=(50_000, 2))
    truth = logits + rng.logistic(size=logits.shape) > 0

    def f1(thresholds):
        claimed = logits > thresholds
        return 2 * (claimed & truth).sum(axis=0) / (claimed.sum(axis=0) + truth.sum(axis=0))

    best = np.max([f1(threshold) for threshold in np.linspace(-5, 2, 50)], axis=0)
    np.testing.assert_allclose(f1(adjustments_for_f1(logits, MULTILABEL)), best, atol=0.01)


def test_a_label_that_is_not_yet_learnt_goes_to_no_document():
    logits = np.random.default_rng(0).normal(-4, 0.1, size=(500, 1))
    assert (logits < adjustments_for_f1(logits, MULTILABEL)).all()


def test_a_fit_on_many_items_holds_no_copy_of_their_vectors():
    rows = np.random.default_rng(0).standard_normal((100_000, 128), np.float32)
    inputs = Inputs(Encoded(Texts(("",) * len(rows)), lambda: rows), np.arange(len(rows)))
    data = Examples(inputs, rows[:, :4].argmax(axis=1))
    fitted(data, 50)  # imports
    tracemalloc.start()
    try:
        fitted(data, len(rows), landmarks=20)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < rows.nbytes / 2
