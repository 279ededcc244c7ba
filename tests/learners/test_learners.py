from dataclasses import dataclass

import numpy as np
import pytest
from scipy.optimize import check_grad
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from alsweep.core.corpus import Corpus
from alsweep.core.inputs import Examples
from alsweep.core.items import Item
from alsweep.core.model import LabelFrequencies, Training
from alsweep.core.needs import Need, states
from alsweep.core.scoring import Scorer
from alsweep.core.tasks import CLASSIFICATION, TAGGING, UNKNOWN
from alsweep.learners.adaptive_crf import AdaptiveCrf
from alsweep.learners.classifiers import Logreg, Mlp
from alsweep.learners.context_crf import ContextFeatures, chain_objective, word_objective
from alsweep.learners.epochs import EpochLearner
from alsweep.learners.estimator import Estimator
from alsweep.learners.kernel_ridge import KernelRidge
from alsweep.learners.taggers import BilstmCnnCrf, BilstmCrf, ContextCrf, LinCrf
from alsweep.testing import check_learner
from alsweep.testing.cases import planted_corpus
from tests.helpers import Fixed, context_of, history_of, random_sentences

QUICK = {"lr": 0.03, "batch_size": 16, "max_epochs": 12}
LEARNERS = [
    LinCrf(**QUICK),
    BilstmCrf(**QUICK, hidden=8),
    BilstmCnnCrf(**QUICK, hidden=8),
    ContextCrf(),
    AdaptiveCrf(),
    KernelRidge(),
    KernelRidge(landmarks=40),
    Logreg(),
    Mlp(**QUICK),
    Estimator(LinearSVC()),
    Estimator(DecisionTreeClassifier(max_features=0.5)),
]


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: type(learner).__name__)
def test_every_learner_keeps_the_contract_and_learns(learner):
    check_learner(learner)
    context = context_of(planted_corpus(getattr(learner, "tasks", [TAGGING])[0]), learner=learner)
    assert context.scores(context.fit(context.gold("pool")))["test"]["f1"] > 0.7


@pytest.mark.parametrize("learner", LEARNERS[:5], ids=lambda learner: type(learner).__name__)
def test_a_tagger_learns_from_a_third_of_the_words(learner):
    context = context_of(planted_corpus(TAGGING), learner=learner)
    pool = context.gold("pool")
    known = np.random.default_rng(0).random(len(pool.labels)) < 1 / 3
    model = context.fit(Examples(pool.inputs, np.where(known, pool.labels, UNKNOWN)))
    assert states(learner, Need.PARTIAL, "provides")
    assert context.scores(model)["test"]["f1"] > 0.7


def test_unknown_is_no_second_tag_to_fit_a_model_on():
    context = context_of(planted_corpus(TAGGING), learner=AdaptiveCrf())
    pool = context.gold("pool")
    model = context.fit(Examples(pool.inputs, np.where(pool.labels == 1, 1, UNKNOWN)))
    assert isinstance(model, LabelFrequencies) and model.shares.argmax() == 1


@dataclass(frozen=True)
class Scripted(EpochLearner):
    """After epoch n, its model gets `right[n - 1]` of the dev words right."""

    right: tuple = ()

    def trainer(self, dim, training):
        script = iter(self.right)

        class Trainer:
            def step(self, batch):
                self.right = next(script, 0)

            def snapshot(self):
                return Fixed(np.eye(2)[(np.arange(20) >= self.right) * 1])

        return Trainer()


@pytest.mark.parametrize(
    ("right", "settings", "epochs", "kept"),
    [
        ((5, 4, 3), {}, 11, 5),
        ((1, 2, 3, 9, 9, 2), {}, 14, 9),
        ((5,), {"patience": 2}, 10, 5),
        ((5,), {"patience": 2, "min_epochs": 0}, 3, 5),
        (range(1, 20), {"max_epochs": 4}, 4, 4),
    ],
)
def test_early_stopping_is_the_papers_and_keeps_the_best_epoch(right, settings, epochs, kept):
    dev = Examples(random_sentences([20]).inputs, np.zeros(20, int))
    training = Training(dev, Scorer("ab"), np.random.default_rng(0))
    model = Scripted(right=tuple(right), **settings).fit(dev, training)
    assert (model.epochs, (model.predict(dev.inputs) == 0).sum()) == (epochs, kept)


def test_a_fit_that_fails_fails_the_run():
    with pytest.raises(TypeError, match=r"[Ss]parse"):
        history_of(context_of(planted_corpus(CLASSIFICATION), learner=Estimator(GaussianNB())))


def test_a_label_first_seen_later_has_had_its_column_all_along():
    context = context_of(planted_corpus(CLASSIFICATION))
    train = context.gold("pool")
    model = context.fit(train.subset(np.flatnonzero(train.labels != 1)))
    probabilities = model.probabilities(train.inputs)
    assert not probabilities[:, 1].any()
    assert probabilities[train.labels == 2, 2].mean() > 0.7


@pytest.mark.parametrize("unknown", [[], [1, 4, 7, 8]])
def test_context_crfs_gradients_equal_finite_differences(unknown):
    batch, rng = random_sentences([4, 1, 9], dim=3), np.random.default_rng(0)
    batch.labels[unknown] = UNKNOWN
    features = ContextFeatures(batch.inputs.rows.astype(float), batch.inputs.positions, 2.0)
    objectives = {
        30: word_objective(features, batch.labels, np.array([0.2, 0.3, 0.5]), 0.7),
        16: chain_objective(rng.normal(size=(14, 3)), batch.inputs.bounds, batch.labels, 0.7),
    }
    for size, f in objectives.items():
        assert (
            check_grad(lambda x, f=f: f(x)[0], lambda x, f=f: f(x)[1], rng.normal(size=size)) < 1e-4
        )


def test_context_crfs_word_loss_sums_over_every_tag_of_an_unknown_word():
    batch, rng = random_sentences([3], dim=2), np.random.default_rng(0)
    features = ContextFeatures(batch.inputs.rows.astype(float), batch.inputs.positions, 2.0)
    parameters = rng.normal(size=21)

    def likelihood(*tags):
        return np.exp(-word_objective(features, np.array(tags), np.ones(3), 0)(parameters)[0])

    assert likelihood(2, UNKNOWN, 0) == pytest.approx(sum(likelihood(2, t, 0) for t in range(3)))


def test_context_crf_scores_new_sentences_with_the_features_that_it_was_fitted_on():
    batch = random_sentences([4, 1, 9] * 12)
    model = ContextCrf().fit(batch, Training(None, Scorer("abc"), np.random.default_rng(0)))
    features = ContextFeatures(batch.inputs.rows - model.centre, batch.inputs.positions, 2.0)
    expected = features.scores(model.weights) + model.bias
    np.testing.assert_allclose(model.emissions(batch.inputs), expected, atol=1e-5)


def test_context_crf_reads_a_words_neighbours_needs_no_dev_set_and_writes_valid_bio():
    def sentence(number):
        cue, tags = [("in", ("O", "B-X", "I-X")), ("of", ("O", "O", "O"))][number % 2]
        return Item(str(number), f"{cue} same same", tags, (cue, "same", "same"))

    splits = {"pool": [*map(sentence, range(30))], "test": [*map(sentence, range(30, 40))]}
    context = context_of(Corpus(TAGGING, splits), learner=ContextCrf(l2=0.1))
    model = context.fit(context.gold("pool"))
    assert context.scores(model)["test"]["f1"] == 1
    model.adjustments[1] = -100  # a huge bonus for I-X
    assert {tags[0] for tags in context.predicted_labels(model, context.gold("test").inputs)} == {
        "B-X"
    }
