import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from alsweep.budgets.options import Items
from alsweep.core.corpus import Corpus
from alsweep.core.tasks import CLASSIFICATION
from alsweep.loop.episodes import run_episodes
from alsweep.stops.rules import Agreement, Evidence, Target, Uncertainty
from alsweep.testing.cases import planted_corpus
from tests.helpers import Fixed, context_of, history_of, random_sentences

CORPUS = planted_corpus(CLASSIFICATION, pool=300)
RULES = [Target(score=0.8, patience=2), Agreement(kappa=0.9), Uncertainty(below=0.2)]
POOL = random_sentences([2, 2]).inputs


def measures(history):
    return [episode["stop"] for episode in history]


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_ends_a_run_early_the_same_when_resumed_and_without_a_test_set(rule):
    settings = {"stop": rule, "budget": Items(4, 8)}
    context, history = context_of(CORPUS, **settings), []
    assert run_episodes(context, [], history.append) == "stop"
    assert 2 < len(history) < 30 and history[-1]["test"]["f1"] > 0.8
    assert [record["met"] for record in measures(history)] == [False] * (len(history) - 1) + [True]

    resumed = history[:-1]
    run_episodes(context, history[:-1], resumed.append)
    blind = Corpus(CLASSIFICATION, {**CORPUS.splits, "test": []})
    assert (
        measures(resumed)
        == measures(history)
        == measures(history_of(context_of(blind, **settings)))
    )


@pytest.mark.parametrize("rule", RULES)
def test_a_tagger_that_says_one_label_everywhere_triggers_none(rule):
    model, good = Fixed(np.tile([1.0, 0.0], (4, 1))), [{"value": 1.0, "met": False}] * 3
    assert rule.judge(Evidence(model, model, POOL, {"f1": 1.0}, good)) == {
        "value": None,
        "met": False,
    }


def test_the_measures_and_the_patience():
    now = Fixed(np.array([[0.9, 0.1], [0.3, 0.7], [1.0, 0.0], [0.1, 0.9]]))
    evidence = Evidence(
        now, Fixed(np.eye(2)[[0, 1, 1, 1]]), POOL, None, [{"value": 0.1, "met": False}]
    )
    assert Agreement().judge(evidence)["value"] == cohen_kappa_score([0, 1, 0, 1], [0, 1, 1, 1])
    assert Uncertainty(below=0.25).judge(evidence) == {"value": pytest.approx(0.2), "met": True}
    assert not Uncertainty(patience=3, below=0.25).judge(evidence)["met"]
