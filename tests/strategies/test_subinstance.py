import tracemalloc
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.stats import entropy
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

from alsweep.budgets.options import Prefix
from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.tasks import CLASSIFICATION
from alsweep.encodings.tfidf import Tfidf
from alsweep.oracles.abstaining import Abstaining
from alsweep.strategies.random import Random, RandomCheapest
from alsweep.strategies.subinstance import (
    BatchRank,
    DynamicAal,
    StaticAal,
    SubinstanceGreedy,
    SubinstanceLp,
    relaxed_choice,
)
from tests.helpers import Coordinates, Fixed, context_of, corpus_of_points, history_of


def preflight(points, doubts, chances, sizes, batch):
    context = context_of(
        corpus_of_points(points), encoding=Coordinates(), budget=Prefix(1, batch, sizes=sizes)
    )
    pool = context.pool([], Fixed(np.column_stack([doubts, 1 - doubts])), 1)
    features = replace(pool.features, neutrality=lambda ids, size: chances[ids, sizes.index(size)])
    return replace(pool, features=features), context.allowance


def printed_optimum(gains, diversity, prices, budget, weight):
    """Equation 6 of the paper, relaxed: the variables are Z and then W."""
    items, sizes = gains.shape
    cells = list(product(range(items), range(sizes)))
    pairs = list(product(range(len(cells)), repeat=2))
    objective = [*gains.ravel(), *(weight * diversity[cells[a][0], cells[b][0]] for a, b in pairs)]
    rows = np.zeros((items + 1 + len(pairs), len(objective)))
    for z, (item, size) in enumerate(cells):
        rows[item, z], rows[items, z] = 1, prices[size]
    for w, (a, b) in enumerate(pairs):
        np.add.at(rows[items + 1 + w], [a, b, len(cells) + w], [-1, -1, 2])
    limits = [1] * items + [budget] + [0] * len(pairs)
    return -linprog(-np.array(objective), A_ub=rows, b_ub=limits, bounds=(0, 1)).fun


@given(
    st.integers(1, 6),
    st.sampled_from([(1.0,), (0.4, 1.0), (0.2, 0.6, 1.0)]),
    st.integers(1, 14),
    st.sampled_from([0, 0.01, 0.5]),
    st.integers(0, 999),
)
def test_the_reduced_programme_has_the_optimum_of_the_printed_one(
    items, sizes, budget, weight, seed
):
    rng = np.random.default_rng(seed)
    points, doubts, chances = (
        rng.normal(size=(items, 3)),
        rng.random(items),
        rng.random((items, len(sizes))),
    )
    pool, allowance = preflight(points, doubts, chances, sizes, budget)
    prices = 5 * np.array(sizes)
    gains = entropy([doubts, 1 - doubts])[:, None] * chances / prices
    diversity = 1 - rbf_kernel(normalize(points), gamma=1)

    values = SubinstanceLp(weight, diversity="sum").coefficients(pool, allowance, rng)
    ours = (relaxed_choice(values, prices, budget) * values).sum()
    assert ours == pytest.approx(
        printed_optimum(gains, diversity, prices, budget, weight), abs=1e-4
    )
    mean = SubinstanceLp(weight).coefficients(pool, allowance, rng)
    np.testing.assert_allclose(mean - gains, (values - gains) / (len(sizes) * items), atol=1e-6)


def test_the_programme_pays_for_a_long_prefix_only_where_a_short_one_gets_no_answer():
    chances = np.array([[1, 1], [0, 1], [1, 1], [0, 0]], float)
    pool, allowance = preflight(np.eye(4), np.full(4, 0.5), chances, (0.2, 1.0), 7)
    queries = SubinstanceLp(weight=0).select(pool, allowance, np.random.default_rng(0))
    assert sorted((query.item, query.size) for query in queries) == [(0, 0.2), (1, 1.0), (2, 0.2)]


def test_greedy_avoids_the_duplicate_that_the_programme_takes():
    points, doubts = (
        np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0.1]]),
        np.array([0.5, 0.5, 0.4, 0.3]),
    )
    pool, allowance = preflight(points, doubts, np.ones((4, 2)), (0.2, 1.0), 2)
    programme, greedy = (
        sorted(query.item for query in strategy.select(pool, allowance, np.random.default_rng(0)))
        for strategy in (SubinstanceLp(), SubinstanceGreedy())
    )
    assert (programme, greedy) == ([0, 1], [0, 2])


def late_label_corpus():
    """Only the last fifth of a text says anything about its label."""
    rng = np.random.default_rng(0)

    def item(name):
        label = str(rng.choice(["no", "yes"]))
        words = [f"plain{n}" for n in rng.integers(8, size=16)] + [
            f"{label}{n}" for n in rng.integers(30, size=4)
        ]
        return Item(name, " ".join(words), (label,))

    sizes = {"pool": 400, "test": 300, "reserve": 800}
    return Corpus(
        CLASSIFICATION, {s: [item(f"{s}{i}") for i in range(n)] for s, n in sizes.items()}
    )


@pytest.fixture(scope="module")
def late_label_runs():
    common = {"oracle": Abstaining(), "budget": Prefix(6, 50, 8), "encoding": Tfidf()}
    strategies = [
        SubinstanceGreedy(),
        DynamicAal(),
        RandomCheapest(),
        StaticAal(),
        Random(),
        BatchRank(),
    ]
    corpus = late_label_corpus()
    return {type(s): history_of(context_of(corpus, strategy=s, **common)) for s in strategies}


def sizes_asked(history):
    return [query["size"] for episode in history[1:] for query in episode["queries"]]


def test_where_the_label_shows_late_greedy_asks_for_long_prefixes_and_wins(late_label_runs):
    accuracy = {
        kind: np.mean([line["test"]["accuracy"] for line in history])
        for kind, history in late_label_runs.items()
    }
    assert set(sizes_asked(late_label_runs[SubinstanceGreedy])) == {1.0}
    assert (
        accuracy[SubinstanceGreedy]
        > max(accuracy[k] for k in (RandomCheapest, StaticAal, Random)) + 0.05
    )


def test_the_baselines_ask_at_their_own_sizes(late_label_runs):
    sizes = {kind: set(sizes_asked(history)) for kind, history in late_label_runs.items()}
    assert (sizes[RandomCheapest], sizes[StaticAal], sizes[BatchRank]) == ({0.2}, {0.2}, {1.0})
    assert len(sizes[Random]) == 5
    assert sizes_asked(late_label_runs[DynamicAal][:2]) == [0.2] * 50


def test_dynamic_aal_learns_from_its_own_queries_which_prefixes_get_answers():
    class Picky:
        def answer(self, queries, desk):
            first_words = [desk.corpus.items[query.item].text.split()[0] for query in queries]
            return [
                desk.gold(query.item) if word < "plain4" or not desk.may_abstain else None
                for query, word in zip(queries, first_words, strict=True)
            ]

    budget = Prefix(6, 10, 9, sizes=(0.05, 1.0))
    history = history_of(
        context_of(late_label_corpus(), strategy=DynamicAal(), oracle=Picky(), budget=budget)
    )
    shares = [np.mean([q["answer"] is not None for q in line["queries"]]) for line in history]
    assert shares[1] < 0.7 and np.mean(shares[2:4]) > 0.9


@pytest.mark.parametrize("strategy", [SubinstanceLp(), SubinstanceGreedy(), BatchRank()])
def test_a_pool_of_25000_needs_no_square_matrix(strategy):
    rng = np.random.default_rng(0)
    count, sizes = 25_000, Prefix().sizes
    pool, allowance = preflight(
        rng.normal(size=(count, 4)), rng.random(count), rng.random((count, 5)), sizes, 50
    )
    tracemalloc.start()
    queries = strategy.select(pool, allowance, rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(query.cost for query in queries) == 50
    assert peak < count**2 / 5
