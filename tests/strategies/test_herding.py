from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alsweep.budgets.options import Items
from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.query import Allowance, Answer
from alsweep.core.tasks import TAGGING
from alsweep.encodings.hashing import Hashing
from alsweep.strategies.herding import Herding
from tests.helpers import Coordinates, Fixed, context_of, corpus_of_points


def plain_herding(points, probabilities, labelled, costs, allowance):
    """The definition, with every pair spelt out."""
    rest = [n for n in range(len(points)) if n not in labelled]
    points = points - points[rest].mean(axis=0)
    points = points / np.linalg.norm(points, axis=1, keepdims=True)
    doubt = [sorted(row)[-2] / max(row) if labelled else 1 for row in probabilities]

    def worth(chosen):
        return sum(
            doubt[n] * max(np.exp(4 * (points[n] @ points[other] - 1)) for other in chosen)
            for n in rest
        )

    picks = []
    while open_ := [n for n in rest if n not in picks and costs[[*picks, n]].sum() <= allowance]:
        picks.append(max(open_, key=lambda n: worth([*labelled, *picks, n])))
    return picks


def asked(strategy, context, model, labelled, allowance):
    answers = [Answer(context.allowance.query(item), ("a",), 0) for item in labelled]
    queries = strategy.select(context.pool(answers, model, 1), allowance, np.random.default_rng(0))
    return [query.item for query in queries]


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(0, 4), st.integers(1, 4))
def test_it_picks_what_the_definition_picks(seed, labelled, dearest):
    rng = np.random.default_rng(seed)
    points, probabilities = 3 + rng.normal(size=(30, 4)), rng.dirichlet([1, 1, 1], 30)
    costs, labelled = rng.integers(1, dearest + 1, 30).astype(float), list(range(labelled))
    context = context_of(corpus_of_points(points), encoding=Coordinates())
    with patch("alsweep.strategies.herding.FIRST_SHARE", 1):  # every item is a candidate
        ours = asked(Herding(), context, Fixed(probabilities), labelled, Allowance(5, {1.0: costs}))
    assert ours == plain_herding(points, probabilities, labelled, costs, 5)


def test_the_candidates_are_the_least_sure():
    points = np.random.default_rng(0).normal(size=(50, 3))
    leads = np.linspace(0.99, 0.5, 50)
    model = Fixed(np.column_stack([leads, 1 - leads]))
    context = context_of(corpus_of_points(points), encoding=Coordinates(), budget=Items(1, 3))
    assert min(asked(Herding(candidates=8), context, model, [0], context.allowance)) >= 42


@pytest.mark.parametrize("count", [1, 12])
def test_a_pool_of_copies_still_fills_the_batch(count):
    context = context_of(corpus_of_points(np.ones((count, 2))), encoding=Coordinates())
    model = Fixed(np.full((count, 2), 0.5))
    assert len(set(asked(Herding(), context, model, [], context.allowance))) == min(count, 10)


def test_the_first_sentences_hold_the_rarer_words():
    """Nine sentences in ten are small talk, so typical sentences would show no name."""
    rng = np.random.default_rng(0)

    def sentence(number):
        words = [str(word) for word in rng.choice(["so", "good", "to", "see", "you", "all"], 6)]
        if number % 10 == 0:
            words[0] = "".join(rng.choice(list("abcdefgh"), 7)).title()
        tags = tuple("name" if word.istitle() else "other" for word in words)
        return Item(str(number), " ".join(words), tags, tuple(words))

    corpus = Corpus(TAGGING, {"pool": [*map(sentence, range(200))]})
    context = context_of(corpus, encoding=Hashing(64))
    picks = asked(Herding(), context, None, [], context.allowance)
    assert Counter(item % 10 for item in picks)[0] >= 9


@pytest.mark.parametrize("count", [30, 300])
def test_seeds_differ_on_a_small_pool(count):
    corpus = corpus_of_points(np.random.default_rng(0).normal(size=(count, 3)))
    contexts = (context_of(corpus, encoding=Coordinates(), seed=seed) for seed in range(5))
    batches = {frozenset(asked(Herding(), c, Fixed(None), [], c.allowance)) for c in contexts}
    assert len(batches) == 5
