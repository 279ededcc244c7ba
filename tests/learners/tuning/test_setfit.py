from itertools import combinations

import numpy as np
import pytest
import torch

from alsweep.core.tasks import CLASSIFICATION
from alsweep.learners.tuning import SetFit
from alsweep.learners.tuning.setfit import alike_pairs, contrastive_loss
from alsweep.testing.cases import planted_corpus
from tests.helpers import context_of

pytestmark = pytest.mark.slow  # sentence-transformers takes seconds to import


def test_its_vectors_are_the_trained_encoders_own_and_part_the_labels(word_model):
    def vectors(**settings):
        context = context_of(planted_corpus(CLASSIFICATION), learner=SetFit(word_model, **settings))
        model, test = context.fit(context.gold("pool")), context.gold("test")
        own = model.reader.network.encode(
            list(test.inputs.texts.strings), normalize_embeddings=True
        )
        assert np.allclose(model.embed(test.inputs), own, atol=1e-5)
        return own, test.labels

    def gap(own, labels):
        cosines, alike = own @ own.T, labels[:, None] == labels
        return cosines[alike].mean() - cosines[~alike].mean()

    assert gap(*vectors(lr=0.01, max_steps=40)) > gap(*vectors(lr=1e-9, max_steps=1)) + 0.3


def test_each_example_is_paired_with_another_of_its_label_if_there_is_one():
    labels = np.array([0, 1, 1, 2, 2, 2])
    pairs = alike_pairs(np.eye(3)[labels], 120, np.random.default_rng(0))
    assert np.bincount(pairs[:, 0]).tolist() == [20] * 6
    possible = {(0, 0), (1, 2), (3, 4), (3, 5), (4, 5)}
    assert {tuple(sorted(pair)) for pair in pairs.tolist()} == possible


def test_the_loss_is_that_of_every_pair_with_alike_and_unlike_ones_weighted_equally():
    truth = np.array([[1, 0, 0], [1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 0]], float)
    vectors = np.random.default_rng(0).normal(size=(5, 4))

    def cosine(rows, a, b):
        return rows[a] @ rows[b] / np.linalg.norm(rows[a]) / np.linalg.norm(rows[b])

    errors = {True: [], False: []}
    for pair in combinations(range(5), 2):
        wanted = cosine(truth, *pair)
        errors[wanted > 0].append((cosine(vectors, *pair) - wanted) ** 2)
    loss = contrastive_loss(torch.tensor(vectors).float(), truth)
    assert loss.item() == pytest.approx(np.mean([np.mean(e) for e in errors.values()]), rel=1e-5)
