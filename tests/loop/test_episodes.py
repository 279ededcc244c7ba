import math
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pytest

from alsweep.budgets.options import Items, Prefix, Price, Tokens
from alsweep.core.corpus import Corpus
from alsweep.core.query import Answer, Query
from alsweep.core.tasks import CLASSIFICATION, TAGGING
from alsweep.loop.episodes import STAND_IN, run_episodes
from alsweep.oracles.base import Gold
from alsweep.strategies.uncertainty import Entropy, Margin
from alsweep.testing.cases import planted_corpus
from tests.helpers import context_of, history_of

DOCUMENTS, SENTENCES = planted_corpus(CLASSIFICATION), planted_corpus(TAGGING)


def asked(history):
    return [query for episode in history for query in episode["queries"]]


@pytest.mark.parametrize("corpus", [DOCUMENTS, SENTENCES])
def test_the_pool_is_used_up_once_and_every_answer_belongs_to_its_item(corpus):
    context = context_of(corpus, strategy=Margin(), budget=Items(7, 20))
    history = []
    assert run_episodes(context, [], history.append) == "pool"
    answers = {query["id"]: tuple(np.atleast_1d(query["answer"])) for query in asked(history)}
    assert answers == {item.id: item.labels for item in corpus.splits["pool"]}
    assert [episode["labeled"] for episode in history] == [7, 27, 47, 60]
    assert history[-1]["test"] == context.scores(context.fit(context.gold("pool")))["test"]


def test_strategies_with_one_seed_share_their_first_episode():
    first, second = (history_of(context_of(SENTENCES, strategy=s)) for s in (Margin(), Entropy()))
    assert (first[0]["queries"], first[0]["test"]) == (second[0]["queries"], second[0]["test"])
    assert history_of(context_of(SENTENCES, seed=1))[0]["queries"] != first[0]["queries"]


def test_a_fit_does_not_depend_on_the_order_of_the_answers():
    context = context_of(SENTENCES)
    answers = [Answer(Query(n, 1, 1), SENTENCES.items[n].labels, 0) for n in range(20)]
    forwards, backwards = (
        context.fit(context.examples(a)).weight for a in (answers, answers[::-1])
    )
    assert np.array_equal(forwards, backwards)


def test_queries_do_not_depend_on_test_labels_or_on_unasked_pool_labels():
    history = history_of(context_of(DOCUMENTS, strategy=Margin()))
    seen = {query["id"] for query in asked(history)}
    spoilt = {
        split: [i if i.id in seen or split == "dev" else replace(i, labels=("red",)) for i in items]
        for split, items in DOCUMENTS.splits.items()
    }
    again = history_of(context_of(Corpus(CLASSIFICATION, spoilt), strategy=Margin()))
    assert asked(again) == asked(history)


def test_totals_count_words_shown_and_the_users_price():
    context = context_of(SENTENCES, budget=Tokens(5, 30, 3), price=Price(item=2, word=0.5))
    history = history_of(context)
    words = sum(len(SENTENCES.items[SENTENCES.id_of[q["id"]]].tokens) for q in asked(history))
    assert history[-1]["tokens"] == history[-1]["cost"] == words
    assert history[-1]["price"] == 2 * history[-1]["labeled"] + words / 2
    assert all(b["cost"] - a["cost"] <= 30 for a, b in pairwise(history))


def test_label_frequencies_stand_in_while_there_is_one_class():
    history = history_of(context_of(DOCUMENTS, strategy=Margin(), budget=Items(1, 10, 2)))
    assert history[0]["notes"] == [STAND_IN] and "notes" not in history[1]


@dataclass
class Mute:
    def answer(self, queries, desk):
        return [None] * len(queries) if desk.may_abstain else Gold().answer(queries, desk)


def test_a_batch_of_abstentions_is_charged_and_the_run_goes_on():
    history = history_of(context_of(DOCUMENTS, oracle=Mute(), budget=Prefix(6, 10, 3)))
    assert [(line["labeled"], line["cost"]) for line in history] == [(6, 30), (6, 40), (6, 50)]
    assert history[-1]["abstained"] == len(asked(history)) - 6 > 0
    assert len({query["id"] for query in asked(history)}) == len(asked(history))


@dataclass
class Asking:
    choose: object

    def select(self, pool, allowance, rng):
        return self.choose(pool, allowance)


@pytest.mark.parametrize(
    ("choose", "complaint"),
    [
        (lambda pool, a: [], "asked for nothing"),
        (lambda pool, a: list(pool.ids[:2]), "list of Query"),
        (lambda pool, a: [a.query(pool.ids[0])] * 2, "twice"),
        (lambda pool, a: [a.query(pool.labelled.inputs.ids[0])], "outside the pool"),
        (lambda pool, a: [a.query(len(pool) + 45)], "outside the pool"),
        (lambda pool, a: [a.query(item) for item in pool.ids], "more than the allowance"),
        (lambda pool, a: [Query(int(pool.ids[0]), 1.0, 0.0)], "not on offer"),
        (lambda pool, a: pool.ranked_by(pool.lengths * np.nan), "a number for each"),
        (lambda pool, a: pool.lengths.sort(), "read-only"),
        (lambda pool, a: pool.ids.sort(), "read-only"),
        (lambda pool, a: pool.dev.labels.fill(0), "read-only"),
    ],
)
def test_a_strategy_that_breaks_the_rules_fails_its_run(choose, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        history_of(context_of(DOCUMENTS, strategy=Asking(choose)))


@dataclass
class Spy:
    """A strategy, a stop rule or a learner that notes what it is given."""

    seen: list = field(default_factory=list)

    def select(self, pool, allowance, rng):
        self.seen.append((rng.random(), [answer.episode for answer in pool.answers]))
        return allowance.fill(pool.ids)

    def fit(self, train, training):
        self.seen.append(training)

    def judge(self, evidence):
        self.seen.append((evidence.previous, evidence.model))


def test_each_episode_has_its_own_draws_and_knows_when_each_answer_came():
    history_of(context_of(DOCUMENTS, strategy=(spy := Spy()), budget=Items(2, 1, 3)))
    (first_draw, _), (second_draw, episodes) = spy.seen
    assert first_draw != second_draw and episodes == [0, 0, 1]


def test_a_stop_rule_gets_the_model_of_the_episode_before():
    history_of(context_of(DOCUMENTS, stop=(spy := Spy())))
    previous, current = zip(*spy.seen, strict=True)
    assert previous[0] is None and previous[1] is current[0] and previous[2] is current[1]


@dataclass
class Saying:
    labels: tuple

    def answer(self, queries, desk):
        return [self.labels] * len(queries)


@pytest.mark.parametrize("labels", [(), ("red", "red"), ("purple",)])
def test_an_answer_that_does_not_fit_its_item_fails_the_run(labels):
    with pytest.raises(ValueError, match="The oracle answered"):
        history_of(context_of(DOCUMENTS, oracle=Saying(labels)))


def test_a_learner_gets_the_dev_set_and_a_generator_of_the_seed():
    def training(seed):
        context = context_of(DOCUMENTS, learner=(spy := Spy()), seed=seed)
        return context.fit(context.gold("pool")) or spy.seen[0]

    assert np.array_equal(training(0).dev.inputs.ids, DOCUMENTS.ids("dev"))
    assert training(0).rng.random() == training(0).rng.random() != training(1).rng.random()


def test_a_prefix_counts_only_the_words_that_are_shown():
    history = history_of(context_of(DOCUMENTS, budget=Prefix(2, 10, 2, sizes=(0.5, 1.0))))
    assert {query["size"] for query in asked(history)} == {0.5, 1}
    shown = [math.ceil(query["length"] * query["size"]) for query in asked(history)]
    assert history[-1]["tokens"] == sum(shown)
