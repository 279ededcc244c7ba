from dataclasses import replace

import numpy as np

from alsweep.core.tasks import TAGGING
from alsweep.learners.taggers import BilstmCnnCrf, LinCrf
from alsweep.loop.episodes import run_episodes
from alsweep.strategies.uncertainty import Margin
from alsweep.testing.cases import planted_corpus
from alsweep.utils.hardware import Hardware
from tests.helpers import context_of, history_of

BILSTM = BilstmCnnCrf(lr=0.003, batch_size=16, max_epochs=6, hidden=7)


def context(learner, precision):
    usual = context_of(planted_corpus(TAGGING), learner=learner, strategy=Margin())
    return replace(usual, hardware=Hardware("cpu", precision))


def probabilities(learner, precision):
    run = context(learner, precision)
    run.held_out["dev"] = None  # or a near tie on it might keep another epoch's weights
    return run.fit(run.gold("pool")).probabilities(run.gold("test").inputs)


def test_a_runs_precision_reaches_the_bilstm_and_not_the_linear_tagger():
    def change(learner):
        return np.abs(probabilities(learner, "bfloat16") - probabilities(learner, "float32")).mean()

    assert 0 < change(BILSTM) < 0.002
    assert change(LinCrf(max_epochs=2)) == 0


def test_a_resumed_run_in_bfloat16_equals_an_unbroken_one():
    unbroken = history_of(context(BILSTM, "bfloat16"))
    resumed = unbroken[:1]
    run_episodes(context(BILSTM, "bfloat16"), unbroken[:1], resumed.append)
    for first, second in zip(unbroken, resumed, strict=True):
        assert (first["queries"], first["test"]) == (second["queries"], second["test"])
