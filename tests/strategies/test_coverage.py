from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Badge as TheirBadge
from skactiveml.pool import CoreSet as TheirCoreset
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

from alsweep.budgets.options import Items
from alsweep.core.query import Answer
from alsweep.core.tasks import TAGGING
from alsweep.strategies.coverage import Badge, Coreset, gradient_space
from alsweep.strategies.geometry import Diversity
from alsweep.testing.cases import planted_corpus
from tests.helpers import Coordinates, context_of, corpus_of_points

POINTS = np.random.default_rng(0).normal(size=(400, 12)).astype(np.float32)
LABELS = np.where(np.arange(400) < 140, np.arange(400) % 2, np.nan)


@pytest.fixture(scope="module")
def context():
    return context_of(corpus_of_points(POINTS), encoding=Coordinates(), budget=Items(1, 25))


@pytest.fixture(scope="module")
def pool(context):
    answers = [
        Answer(context.allowance.query(n), context.corpus.items[n].labels, 0) for n in range(140)
    ]
    return context.pool(answers, context.fit(context.examples(answers)), 1)


def test_coreset_picks_what_scikit_activeml_picks(context, pool):
    ours = Coreset().select(pool, context.allowance, np.random.default_rng(0))
    theirs = TheirCoreset(random_state=0).query(POINTS, LABELS, batch_size=25)
    assert [query.item for query in ours] == theirs.tolist()


def test_badge_has_scikit_activemls_first_pick_and_distances(context, pool):
    """Theirs also counts the origin as a centre, which the paper's k-means++ does not."""
    classifier = SklearnClassifier(LogisticRegression(C=10), classes=[0, 1])
    picks, their_chances = TheirBadge(random_state=0).query(
        POINTS, LABELS, classifier, batch_size=6, return_utilities=True
    )
    our_chances = []

    class Following:
        """Draws what they drew, and keeps the chances that we gave."""

        def choice(self, count, p):
            our_chances.append(p)
            return picks[len(our_chances)] - 140

    queries = Badge().select(pool, replace(context.allowance, total=6), Following())
    assert [query.item for query in queries] == picks

    space = gradient_space(pool)
    nearest = np.minimum.accumulate([space.distances_to_own(pick - 140) for pick in picks[:5]])
    np.testing.assert_allclose(our_chances, normalize(nearest, "l1"), atol=1e-6)
    with_origin = normalize(np.minimum(nearest, space.norms), "l1")
    np.testing.assert_allclose(with_origin, np.nan_to_num(their_chances[1:, 140:]), atol=1e-5)


def test_a_sentences_badge_vector_is_the_crf_losss_gradient_per_word():
    context = context_of(planted_corpus(TAGGING, pool=5))
    model = context.fit(context.gold("pool"))
    model.table[:] = 0  # the CRF's loss is then the sum of the words' cross-entropies
    pool = context.pool([], model, 1)
    for vector, item in zip(gradient_space(pool).vectors, pool.inputs.chunks(1), strict=True):
        weight = torch.tensor(model.weight, requires_grad=True)
        scores = torch.tensor(item.rows) @ weight.T + torch.tensor(model.bias)
        torch.nn.functional.cross_entropy(scores, scores.argmax(dim=1)).backward()
        np.testing.assert_allclose(vector, weight.grad.flatten(), atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_diversity_is_one_minus_the_gaussian_kernel(form):
    expected, diversity = 1 - rbf_kernel(normalize(POINTS), gamma=0.7), Diversity(form(POINTS), 0.7)
    rng = np.random.default_rng(0)
    np.testing.assert_allclose(diversity.from_item(3), expected[3], atol=1e-5)
    np.testing.assert_allclose(diversity.mean(400, rng), expected.mean(axis=1), atol=1e-5)
    np.testing.assert_allclose(diversity.mean(200, rng), expected.mean(axis=1), atol=0.03)
