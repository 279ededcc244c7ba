import logging
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.decomposition import TruncatedSVD
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from alsweep import InputError, Model
from alsweep.composing.compatibility import check_compatible
from alsweep.core.tasks import CLASSIFICATION, MULTILABEL, TAGGING
from alsweep.encodings.hashing import Hashing
from alsweep.learners.classifiers import Logreg, Mlp
from alsweep.learners.estimator import Estimator
from alsweep.strategies.subpool import Subpool
from alsweep.strategies.uncertainty import Bald, Margin
from alsweep.testing.cases import LABELS, DenseHashing, planted_corpus
from tests.helpers import DOCUMENTS, context_of, history_of, plan, write

CORPUS = planted_corpus(CLASSIFICATION)


def check(corpus=CORPUS, **components):
    context = context_of(corpus, **components)
    check_compatible(context, dict.fromkeys(["data", *context.components.by_group], "it"))


def own(**attributes):
    return type("Own", (), {"__module__": "mine", **attributes})()


@pytest.mark.parametrize(
    ("needs", "advice"),
    [("('devv',)", "'dev'"), ("'Dropout'", "'dropout'"), ("('coffee', 'dev')", None)],
)
def test_a_near_miss_gets_a_warning_and_the_run_is_still_planned(here, caplog, needs, advice):
    write("mine.py", f"class Mine:\n needs = {needs}\n def select(self): ...\n")
    write("conf/strategy/mine.yaml", "_target_: mine.Mine\n")
    with caplog.at_level(logging.WARNING):
        assert len(plan(f"{DOCUMENTS} strategy=mine seed=0,1").runs) == 2
    assert caplog.text.count("Did you mean") == caplog.text.count(f"mean {advice}?") == bool(advice)


@pytest.mark.parametrize(
    ("learner", "suits"),
    [
        (Mlp(), True),
        (Mlp(dropout=0), False),
        (Logreg(), False),
        (own(provides=("dropout",)), True),
        (own(provides=(), dropout=0.5), False),
        (own(dropout=0.5), True),  # as release 1 took it
        (own(), False),
    ],
)
def test_dropout_is_what_a_learner_says_it_provides(learner, suits):
    wrapped = Subpool(Bald(), 10)
    if suits:
        check(learner=learner, strategy=wrapped)
    else:
        with pytest.raises(InputError, match="needs a learner with dropout"):
            check(learner=learner, strategy=wrapped)


def test_a_learner_that_wants_dense_rows_is_refused_sparse_ones():
    for learner in (own(needs=("dense",)), Estimator(GaussianNB())):
        check(learner=learner, encoding=DenseHashing())
        check(planted_corpus(TAGGING), learner=learner)
        with pytest.raises(InputError, match="encoding=minilm"):
            check(learner=learner, encoding=Hashing())
    check(learner=Estimator(make_pipeline(TruncatedSVD(), GaussianNB())))


def test_a_users_component_serves_several_labels_only_if_it_says_so():
    check(planted_corpus(MULTILABEL), strategy=own(tasks=("multilabel",)))
    with pytest.raises(InputError, match="is for giving documents several labels"):
        check(planted_corpus(MULTILABEL), strategy=own())


@dataclass(frozen=True)
class Reader(Model):
    needs = ("text",)

    def fit(self, train, training):
        return self

    def probabilities(self, inputs):
        counts = [[text.count(label) + 0.1 for label in LABELS] for text in inputs.texts.strings]
        return counts / np.sum(counts, axis=1, keepdims=True)


@dataclass(frozen=True)
class Broken:
    def encode(self, texts, pool, device):
        raise AssertionError("nothing should be encoded")


def test_nothing_is_encoded_for_a_learner_on_raw_text():
    context = context_of(CORPUS, learner=Reader(), encoding=Broken(), strategy=Margin())
    context.prepare()
    assert history_of(context)[-1]["test"]["accuracy"] > 0.8
