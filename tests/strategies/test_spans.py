from dataclasses import replace

import numpy as np
import pytest

from alsweep.budgets.options import Tokens
from alsweep.core import pool as pools
from alsweep.core.query import Answer
from alsweep.core.tasks import TAGGING
from alsweep.strategies.spans import Spans, best_windows
from alsweep.testing.cases import planted_corpus
from tests.helpers import Fixed, context_of

CORPUS = planted_corpus(TAGGING, 40)


def situation(seed, reading=0.0, batch=30):
    """A pool with random doubts, in which one word of many sentences has been judged."""
    rng = np.random.default_rng(seed)
    context = context_of(CORPUS, strategy=Spans(), budget=Tokens(batch=batch, reading=reading))
    lengths, answers = CORPUS.texts.lengths, []
    for item in rng.permutation(40)[:25]:
        word = rng.integers(lengths[item])
        answers.append(Answer(context.allowance.part(item, word, word + 1), ("red",), 1))
    model = Fixed(rng.dirichlet([0.3] * 3, lengths.sum()))
    return context.pool(answers, model, 2), context.allowance


@pytest.mark.parametrize("reading", [0, 0.3])
@pytest.mark.parametrize("seed", range(5))
def test_each_sentences_window_is_the_best_by_enumeration(seed, reading):
    pool, allowance = situation(seed, reading)
    doubt = 1 - pool.model.probabilities(pool.inputs).max(axis=1)
    found = np.column_stack(best_windows(pool, doubt, [2, 4], allowance.parts))
    for place, item in enumerate(pool.ids):
        own, length = doubt[pool.inputs.bounds[place] :], pool.lengths[place]
        closed = {-1, length, *(a.query.start for a in pool.answers if a.query.item == item)}
        offers = [
            (own[start:end].sum() / (end - start + reading * (length - end + start)), start, end)
            for start in range(length)
            for end in range(start + 1, min(start + 4, length) + 1)
            if closed.isdisjoint(range(start, end))
            and (end - start in (2, 4) or {start - 1, end} <= closed)
        ]
        assert found[place] == pytest.approx(max(offers))


@pytest.mark.parametrize("batch", [1, 2, 31, 150])
def test_it_spends_its_allowance_even_in_a_small_pool(batch):
    pool, allowance = situation(0, batch=batch)
    assert 0.9 * batch <= sum(q.cost for q in Spans().select(pool, allowance, None)) <= batch


def test_dearer_context_buys_wider_windows():
    def mean_width(reading):
        queries = Spans(1).select(*situation(0, reading, batch=20), None)
        return np.mean([query.end - query.start for query in queries])

    assert 1 == mean_width(0) < mean_width(0.9)


def test_chunks_do_not_change_the_batch(monkeypatch):
    pool, allowance = situation(0, 0.1)
    at_once = Spans().select(pool, allowance, None)
    monkeypatch.setattr(pools, "CELLS_PER_CHUNK", 50)
    assert Spans().select(replace(pool), allowance, None) == at_once
