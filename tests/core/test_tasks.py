import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from alsweep.core.inputs import Examples
from alsweep.core.tasks import MULTILABEL, TASKS
from alsweep.learners.classifiers import Mlp
from alsweep.strategies.uncertainty import doubts, entropy
from alsweep.testing.cases import planted_corpus
from tests.helpers import context_of

ROWS = st.lists(st.tuples(*[st.integers(0, 1)] * 6), min_size=1)


@pytest.mark.parametrize("name", TASKS)
def test_a_task_equals_its_name_and_its_answers_come_back_from_ids(name):
    corpus = planted_corpus(TASKS[name])
    task = corpus.texts.take([0]).task
    assert task == name == json.loads(json.dumps(task)) == pickle.loads(pickle.dumps(task))
    gold = context_of(corpus).gold("pool")
    answers = task.answers(gold.labels, gold.bounds, corpus.labels)
    assert answers == [item.labels for item in corpus.splits["pool"]]


def test_several_labels_may_be_none_but_not_twice_or_unknown():
    answers = [(), ("b", "a"), ("a", "a"), ("c",)]
    assert [MULTILABEL.is_answer(each, 1, ("a", "b")) for each in answers] == [1, 1, 0, 0]


@given(ROWS)
def test_scores_of_several_labels_are_scikit_learns(rows):
    gold, predicted = np.hsplit(np.array(rows), 2)
    options = {"y_true": gold, "y_pred": predicted, "zero_division": 0}
    assert MULTILABEL.scorer("abc").scores(Examples(None, gold), predicted) == pytest.approx(
        {
            "f1": metrics.f1_score(**options, average="macro"),
            "micro_f1": metrics.f1_score(**options, average="micro"),
            "precision": metrics.precision_score(**options, average="macro"),
            "recall": metrics.recall_score(**options, average="macro"),
            "accuracy": metrics.accuracy_score(gold, predicted),
        }
    )


def test_with_several_labels_each_is_a_choice_of_its_own():
    sure_of_two, unsure_of_one = doubts(entropy, np.array([[1, 1, 0], [0.5, 0, 0]]), MULTILABEL)
    assert (sure_of_two, unsure_of_one) == pytest.approx((0, np.log(2) / 3))


def test_logreg_for_several_labels_is_one_against_the_rest():
    context = context_of(planted_corpus(MULTILABEL))
    train, test = context.gold("pool"), context.gold("test").inputs
    plain = OneVsRestClassifier(LogisticRegression(C=10)).fit(train.inputs.rows, train.labels)
    model = context.fit(train)
    assert np.allclose(model.probabilities(test), plain.predict_proba(test.rows), atol=1e-4)
    assert np.array_equal(model.predict(test), plain.predict(test.rows))
    assert not model.predict(test).any(axis=1).all()
    labelled = train.subset(np.flatnonzero(train.labels.any(axis=1))[:8])
    assert context.fit(labelled).predict(test).any(axis=1).all(), "since every example had one"


def test_the_mlp_learns_several_labels():
    context = context_of(planted_corpus(MULTILABEL, 200), learner=Mlp(lr=0.03, max_epochs=15))
    assert context.scores(context.fit(context.gold("pool")))["test"]["micro_f1"] > 0.8
