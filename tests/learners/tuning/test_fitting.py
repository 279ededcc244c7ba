"""What holds for both learners."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from alsweep.budgets.options import Items
from alsweep.core.tasks import CLASSIFICATION, MULTILABEL, TAGGING
from alsweep.learners.tuning import Finetune, SetFit
from alsweep.strategies.anchor import Anchor
from alsweep.strategies.atlas import Atlas
from alsweep.strategies.coverage import Badge, Coreset
from alsweep.strategies.herding import Herding
from alsweep.strategies.uncertainty import Bald, Margin, Mnlp
from alsweep.testing import check_learner
from alsweep.testing.cases import planted_corpus
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware
from tests.helpers import context_of, history_of

EVERY_TASK = [
    (Finetune, CLASSIFICATION),
    (Finetune, TAGGING),
    (Finetune, MULTILABEL),
    pytest.param(SetFit, CLASSIFICATION, marks=pytest.mark.slow),
    pytest.param(SetFit, MULTILABEL, marks=pytest.mark.slow),
]
KINDS = [Finetune, pytest.param(SetFit, marks=pytest.mark.slow)]


def fitted(learner, task=CLASSIFICATION, **changes):
    context = replace(context_of(planted_corpus(task), learner=learner), **changes)
    return context.fit(context.gold("pool")), context


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Finetune, SetFit])
def test_it_keeps_the_contract(kind, word_model):
    check_learner(kind(word_model, lr=0.01, max_steps=2))


@pytest.mark.parametrize(("kind", "task"), EVERY_TASK)
def test_it_learns(kind, task, word_model):
    model, context = fitted(
        kind(word_model, lr=0.01, min_steps=200 if task.labels_words else 80), task
    )
    assert context.scores(model)["test"]["f1"] > 0.7


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "task"), EVERY_TASK[:4])
def test_the_strategies_work_with_it_and_need_no_encoding(kind, task, word_model):
    class Unused:
        def encode(self, texts, pool, device):
            raise AssertionError("the corpus was encoded")

    parts = {"learner": kind(word_model, lr=0.01, max_steps=2), "budget": Items(10, 5, 2)}
    for strategy in (Badge(), Bald(passes=2), Coreset(), Herding(), Mnlp(), Atlas()):
        context = context_of(planted_corpus(task), encoding=Unused(), strategy=strategy, **parts)
        context.prepare()
        assert history_of(context)[-1]["labeled"] == 15
    anchored = context_of(planted_corpus(task), strategy=Anchor(Margin()), **parts)
    assert history_of(anchored)[-1]["labeled"] == 15


@pytest.mark.parametrize("kind", KINDS)
def test_samples_follow_their_generator_and_leave_no_trace(kind, word_model):
    model, context = fitted(kind(word_model, max_steps=2))
    inputs, state = context.gold("test").inputs, torch.get_rng_state()
    before = model.probabilities(inputs)
    first, again, other = (model.sample(inputs, np.random.default_rng(n)) for n in (0, 0, 1))
    assert np.array_equal(first, again) and not np.allclose(first, other)
    assert np.array_equal(replace(model).probabilities(inputs), before)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("kind", KINDS)
def test_bfloat16_is_used_and_changes_little(kind, word_model):
    def features(precision):
        model, context = fitted(kind(word_model, max_steps=2), hardware=Hardware("cpu", precision))
        return model.features(context.gold("test").inputs)

    exact = features("float32")
    assert 0 < np.linalg.norm(features("bfloat16") - exact) < 0.05 * np.linalg.norm(exact)


@pytest.mark.parametrize(
    ("settings", "examples", "steps"),
    [
        ({"min_steps": 50}, 25, 50),
        ({"min_steps": 50}, 1600, 300),
        ({"min_steps": 50, "max_steps": 7}, 25, 7),
        ({"min_steps": 0, "epochs": 0.01}, 25, 1),
    ],
)
def test_the_steps_are_the_epochs_within_their_limits(settings, examples, steps):
    assert Finetune(**settings).steps(examples) == steps


def test_setfits_pairs_are_capped():
    assert SetFit().steps(10**4) == SetFit().steps(10**7)


def test_a_rate_that_diverges_is_named(word_model):
    with pytest.raises(InputError, match=r"Lower learner\.lr"):
        fitted(Finetune(word_model, lr=1e30, max_steps=4))
