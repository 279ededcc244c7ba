from dataclasses import replace

import numpy as np
import pytest
import torch

from alsweep.budgets.options import Items
from alsweep.core.corpus import Corpus
from alsweep.core.tasks import CLASSIFICATION
from alsweep.strategies.atlas import Atlas, ErrorModel
from tests.helpers import Coordinates, Fixed, context_of, corpus_of_points


def blind_spot(share):
    """The learner says "a" to everything, and is wrong where the first coordinate is high."""
    rng = np.random.default_rng(0)
    points = 3 * rng.normal(size=(900, 8))
    wrong = points[:, 0] > np.quantile(points[:, 0], 1 - share) if share else np.zeros(900, bool)
    items = corpus_of_points(points, np.where(wrong, "b", "a")).items
    corpus = Corpus(CLASSIFICATION, {"pool": items[:400], "dev": items[400:]}, "ab")
    context = context_of(corpus, encoding=Coordinates(), budget=Items(1, 30))
    return context, context.pool([], Fixed(np.tile([1.0, 0.0], (900, 1))), 1), points[:, 0], wrong


def test_its_picks_are_wrong_far_more_often_than_the_pool():
    context, pool, height, wrong = blind_spot(0.3)
    picks = {
        pick: [
            q.item
            for q in Atlas(pick=pick).select(pool, context.allowance, np.random.default_rng(0))
        ]
        for pick in ("random", "likeliest")
    }
    assert all(len(items) == 30 and wrong[items].mean() > 0.8 for items in picks.values())
    assert height[picks["likeliest"]].mean() > height[picks["random"]].mean() + 1
    assert not pool.notes


@pytest.mark.parametrize(
    ("share", "note"), [(0.01, "took the likeliest"), (0, "every dev item is right")]
)
def test_its_fallbacks_are_written_down(share, note):
    context, pool, _, _ = blind_spot(share)
    assert len(Atlas().select(pool, context.allowance, np.random.default_rng(0))) == 30
    assert note in pool.notes[0]


def test_each_step_is_taught_that_the_picks_so_far_are_right(monkeypatch):
    context, pool, _, _ = blind_spot(0.3)
    lessons = []
    monkeypatch.setattr(ErrorModel, "fit", lambda self, x, wrong, *_: lessons.append(wrong))
    Atlas().select(pool, replace(context.allowance, total=20), np.random.default_rng(0))
    assert [len(wrong) for wrong in lessons] == [500, 508, 516]
    assert not lessons[-1][500:].any()


def test_the_second_models_gradients_are_autograds():
    rng = np.random.default_rng(0)
    model, vectors, wrong = ErrorModel(5, 7, rng), rng.normal(size=(9, 5)), rng.random(9) > 0.5
    w = [torch.tensor(weight, dtype=torch.double, requires_grad=True) for weight in model.weights]
    logits = torch.relu(torch.tensor(vectors) @ w[0] + w[1]) @ w[2] + w[3]
    torch.nn.functional.binary_cross_entropy_with_logits(
        logits, torch.tensor(wrong * 1.0)
    ).backward()
    for ours, theirs in zip(model.gradients(vectors, wrong), w, strict=True):
        np.testing.assert_allclose(ours, theirs.grad, atol=1e-7)
