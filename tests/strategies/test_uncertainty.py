import tracemalloc
from itertools import cycle, product

import numpy as np
import pytest
from scipy.special import logsumexp

from alsweep.budgets.options import Items
from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.query import Answer
from alsweep.core.tasks import CLASSIFICATION, TAGGING
from alsweep.learners.linear import LinearModel
from alsweep.strategies.herding import Herding
from alsweep.strategies.subpool import Subpool
from alsweep.strategies.uncertainty import Bald, Entropy, LeastConfidence, Margin, Mnlp
from alsweep.testing.cases import planted_corpus
from tests.helpers import Fixed, context_of

RNG = np.random.default_rng(0)


def context_with_lengths(*lengths):
    items = [
        Item(str(i), "x", ("a",) * n, tuple(map(str, range(i, i + n))))
        for i, n in enumerate(lengths)
    ]
    return context_of(Corpus(TAGGING, {"pool": items}, "abc"), budget=Items(1, 1))


def first_pick(strategy, context, model):
    return strategy.select(context.pool([], model, 1), context.allowance, RNG)[0].item


@pytest.mark.parametrize(
    ("strategy", "pick"), [(LeastConfidence(), 0), (Margin(), 1), (Entropy(), 2)]
)
def test_each_measure_has_its_own_favourite(strategy, pick):
    table = np.array([[0.43, 0.42, 0.15], [0.5, 0.5, 0.0], [0.46, 0.27, 0.27], [0.9, 0.05, 0.05]])
    assert first_pick(strategy, context_with_lengths(1, 1, 1, 1), Fixed(table)) == pick


@pytest.mark.parametrize(
    ("settings", "pick"),
    [({}, 0), ({"pooling": "sum"}, 1), ({"pooling": "max"}, 2), ({"per_word": True}, 3)],
)
def test_pooling_and_gain_per_word(settings, pick):
    doubts = np.array([0.4, 0.4, 0.3, 0.3, 0.3, 0.3, 0.5, 0.0, 0.25])
    table = np.column_stack([1 - doubts, doubts / 2, doubts / 2])
    assert (
        first_pick(LeastConfidence(**settings), context_with_lengths(2, 4, 2, 1), Fixed(table))
        == pick
    )


def test_mnlp_and_marginal_uncertainty_equal_enumeration():
    context, rng = context_with_lengths(3), np.random.default_rng(1)
    weights = (rng.normal(size=shape).astype(np.float32) for shape in [(3, 32), (3,), (5, 3)])
    model = LinearModel(*weights, dropout=0)
    pool = context.pool([], model, 1)
    emissions, table = model.emissions(pool.inputs), model.table
    paths = np.array(list(product(range(3), repeat=3)))
    scores = np.array(
        [
            emissions[[0, 1, 2], p].sum() + table[[-2, p[0], p[1], -1], [*p, p[2]]].sum()
            for p in paths
        ]
    )
    logs = scores - logsumexp(scores)
    marginals = np.tensordot(np.exp(logs), np.eye(3)[paths], 1)
    assert Mnlp().gains(pool, rng) == pytest.approx(-logs.max() / 3, abs=1e-5)
    doubt = LeastConfidence(marginals=True).gains(pool, rng)
    assert doubt == pytest.approx(1 - marginals.max(axis=1).mean(), abs=1e-5)


def test_bald_wants_disagreement_and_not_mere_doubt():
    class Wavering(Fixed):
        def sample(self, inputs, rng):
            return np.array([[1 / 3] * 3, np.eye(3)[rng.integers(2)]])

    assert first_pick(Bald(), context_with_lengths(1, 1), Wavering(None)) == 1


def test_ties_do_not_follow_the_order_of_the_file():
    context = context_of(planted_corpus(CLASSIFICATION))
    pool = context.pool([], Fixed(np.full((200, 3), 1 / 3)), 1)
    assert max(query.item for query in Margin().select(pool, context.allowance, RNG)) > 20


def test_a_subpool_shows_the_strategy_only_a_random_part():
    shown = []

    class Spy:
        def select(self, pool, allowance, rng):
            shown.append(set(pool.ids))
            return allowance.fill(pool.ids)

    context = context_of(planted_corpus(CLASSIFICATION))
    for _ in range(2):
        Subpool(Spy(), 15).select(context.pool([], None, 1), context.allowance, RNG)
    assert [len(ids) for ids in shown] == [15, 15] and shown[0] != shown[1]


@pytest.mark.parametrize(
    "strategy", [Margin(pooling="max"), Mnlp(), Bald(passes=2), Herding(4, 9, 9)]
)
def test_a_pool_is_scored_in_chunks_with_the_same_result(strategy, monkeypatch):
    labels = [f"l{n}" for n in range(400)]
    lengths = RNG.integers(1, 4, 1500)
    items = [Item(str(i), "x", ("l0",) * n, (str(i),) * n) for i, n in enumerate(lengths)]
    context = context_of(Corpus(TAGGING, {"pool": items}, labels))
    model = Fixed(RNG.dirichlet(np.ones(400), lengths.sum()))
    model.sample = lambda inputs, rng: model.table[inputs.row_numbers, :: next(signs)]
    pool = context.pool([Answer(context.allowance.query(0), items[0].labels, 0)], model, 1)
    assert pool.vectors.any()  # encoded before memory is counted
    signs = cycle([1, -1])
    whole = strategy.select(pool, context.allowance, np.random.default_rng(0))

    monkeypatch.setattr("alsweep.core.pool.CELLS_PER_CHUNK", 10_000)
    tracemalloc.start()
    chunked = strategy.select(pool, context.allowance, np.random.default_rng(0))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert chunked == whole and peak < model.table.nbytes / 5
