"""Questions about parts of sentences: what is answered, what is paid, and what is learnt."""

from dataclasses import dataclass, replace
from itertools import accumulate
from typing import ClassVar

import numpy as np
import pytest

from alsweep.budgets.options import Price, Tokens
from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.spans import spans_of
from alsweep.core.tasks import CLASSIFICATION, TAGGING, UNKNOWN
from alsweep.learners.adaptive_crf import AdaptiveCrf
from alsweep.loop.episodes import PAID_OFF, run_episodes
from alsweep.loop.journal import answered_items, answers_in
from alsweep.loop.session import Session
from alsweep.oracles.base import Gold
from alsweep.oracles.crowd import Crowd
from alsweep.oracles.noisy import Noisy
from alsweep.stops.rules import Agreement
from alsweep.strategies.audit import Audit
from alsweep.strategies.herding import Herding
from alsweep.strategies.random import Random
from alsweep.strategies.spans import Spans
from alsweep.testing.cases import planted_corpus, with_spans
from alsweep.utils.errors import InputError
from tests.helpers import context_of, history_of, plan

PLAIN = planted_corpus(TAGGING)
CORPUS = with_spans(PLAIN)


def parts(corpus=CORPUS, **components):
    defaults = {"strategy": Spans(2), "learner": AdaptiveCrf(), "budget": Tokens(4, 20, 5)}
    return context_of(corpus, **defaults | components)


def later_queries(history):
    return [query for episode in history[1:] for query in episode["queries"]]


def consulted(tags, start, end, labels=()):
    item = Item("s", " ".join(tags), tuple(tags), tuple(tags))
    context = parts(Corpus(TAGGING, {"pool": [item]}, labels), budget=Tokens(reading=0.1))
    (answer,) = Session(context).consult([context.allowance.part(0, start, end)], 1, context.desk)
    return answer


@pytest.mark.parametrize(
    ("tags", "asked", "answered"),
    [
        ("O B-x I-x I-x O O", (2, 3), (1, 4)),
        ("O B-x I-x I-x O O", (4, 6), (4, 6)),
        ("O B-x I-x B-x I-x O", (2, 4), (1, 5)),
        ("B-x I-x B-x I-x B-y O", (2, 3), (2, 4)),  # a neighbouring span is not given away
        ("non pro pro pro con con", (0, 2), (0, 4)),
        ("DET ADJ ADJ ADJ NOUN VERB", (2, 3), (2, 3)),  # without an outside tag there are no spans
    ],
)
def test_an_answer_covers_the_spans_that_its_window_cuts_and_is_paid_in_full(tags, asked, answered):
    answer, (start, end) = consulted(tags.split(), *asked), answered
    assert (answer.query.start, answer.query.end) == answered
    assert answer.labels == tuple(tags.split()[start:end])
    assert answer.query.cost == pytest.approx(end - start + 0.1 * (6 - (end - start)))


@pytest.mark.parametrize("oracle", [Gold(), Noisy(0.6), Crowd(3), Noisy(0.6, inner=Crowd(3))])
def test_the_parts_agree_with_what_the_oracle_says_of_whole_sentences(oracle):
    budget = Tokens(4, 60, 5, reading=0.3)
    context = parts(oracle=oracle, budget=budget, price=Price(item=2, word=0.5))
    history, votes = history_of(context), context.components.votes
    for query in later_queries(history):
        start, end, item = query["start"], query["end"], CORPUS.id_of[query["id"]]
        (whole,) = oracle.answer([context.allowance.query(item)], context.desk)
        assert query["answer"] == list(whole[start:end])
        assert not any(
            s.start < at < s.end for s in spans_of(whole, bio=True) for at in (start, end)
        )
        assert query["cost"] == pytest.approx(votes * (0.7 * (end - start) + 0.3 * len(whole)))
    last, asked = history[-1], [q for episode in history for q in episode["queries"]]
    assert last["judged"] == sum(len(query["answer"]) for query in asked)
    assert last["tokens"] == sum(query["length"] for query in asked) > last["judged"]
    assert last["labeled"] == len({query["id"] for query in asked})
    assert last["price"] == pytest.approx(2 * votes * len(asked) + 0.5 * last["cost"])


def test_asking_to_the_end_judges_every_word_once_and_gives_the_whole_pools_labels():
    corpus = with_spans(planted_corpus(TAGGING, 12))
    context = parts(corpus, budget=Tokens(2, 10))
    history = []
    assert run_episodes(context, [], history.append) == "pool"
    assert len(later_queries(history)) > 12  # so some sentences were asked again
    gold = context.gold("pool")
    assert history[-1]["cost"] == history[-1]["judged"] == len(gold.labels)
    assert np.array_equal(context.examples(answers_in(history, corpus)).labels, gold.labels)
    exported = {record["id"]: tuple(record["answer"]) for record in answered_items(history)}
    assert exported == {item.id: item.labels for item in corpus.splits["pool"]}


def test_words_that_nobody_judged_are_unknown_to_the_learner():
    context = parts()
    history = history_of(context)
    labels = context.examples(answers_in(history, CORPUS)).labels
    assert (labels != UNKNOWN).sum() == history[-1]["judged"] < len(labels)


@pytest.mark.parametrize("batch", [1, 2, 7, 20])
def test_what_a_batch_overspends_comes_off_the_next(batch):
    history = history_of(parts(strategy=Spans(1), budget=Tokens(4, batch, 12)))
    beyond = [e["cost"] - history[0]["cost"] - batch * e["episode"] for e in history]
    assert min(beyond) == 0 < max(beyond) < 10  # no span is longer
    for episode, before in zip(history[1:], beyond, strict=False):
        assert (
            (PAID_OFF in episode.get("notes", ())) == (before >= batch) != bool(episode["queries"])
        )
        spent = accumulate(query["cost"] for query in episode["queries"][:-1])
        assert all(so_far < batch - before for so_far in spent)


def test_an_episode_without_questions_does_not_stop_the_run():
    context = parts(strategy=Spans(1), budget=Tokens(4, 1, 12), stop=Agreement())
    idle = [episode for episode in history_of(context) if not episode["queries"]]
    assert idle
    assert not any("stop" in episode for episode in idle)


@pytest.mark.parametrize("strategy", [Spans(1), Audit(Spans(), 0.3)])
def test_a_run_resumes_at_any_episode(strategy):
    context = parts(strategy=strategy, budget=Tokens(4, 5, 7, reading=0.1), oracle=Noisy(0.3))
    history = history_of(context)
    for done in range(1, 7):
        resumed = history[:done]
        run_episodes(context, history[:done], resumed.append)
        assert [(e["queries"], e["test"]) for e in resumed] == [
            (e["queries"], e["test"]) for e in history
        ]


def test_audit_items_stay_whole():
    context = parts(strategy=Audit(Spans(), 0.3))
    is_whole = {CORPUS.id_of[q["id"]]: "start" not in q for q in later_queries(history_of(context))}
    assert set(is_whole.values()) == {True, False}
    assert is_whole == {item: context.is_audit[item] for item in is_whole}


@pytest.mark.parametrize("seed", range(3))
def test_gold_tags_that_were_not_bought_change_nothing(seed):
    history = history_of(parts(seed=seed, budget=Tokens(4, 20, 4, reading=0.1)))
    bought = {record["id"]: record["answer"] for record in answered_items(history)}

    def scrambled(item):
        known = bought.get(item.id, [None] * len(item.labels))
        tags = (
            tag or ("B-red" if gold == "O" else "O")
            for tag, gold in zip(known, item.labels, strict=True)
        )
        return replace(item, labels=tuple(tags))

    other = replace(
        CORPUS, splits={**CORPUS.splits, "pool": list(map(scrambled, CORPUS.splits["pool"]))}
    )
    again = history_of(parts(other, seed=seed, budget=Tokens(4, 20, 4, reading=0.1)))
    assert [(e["queries"], e["test"]) for e in again] == [
        (e["queries"], e["test"]) for e in history
    ]


@pytest.mark.parametrize("warm_start", [Random(), Herding()])
@pytest.mark.parametrize("task", [TAGGING, CLASSIFICATION])
def test_every_seeds_first_batch_has_the_words_that_were_asked_for(task, warm_start):
    corpus = planted_corpus(task)
    long = [item for item in corpus.splits["pool"] if len(item.text.split()) > 3]
    corpus = replace(corpus, splits={**corpus.splits, "pool": long})
    for seed in range(8):
        budget = Tokens(initial_words=101)
        context = context_of(corpus, budget=budget, warm_start=warm_start, seed=seed)
        assert sum(query.cost for query in Session(context).ask(0)) == 101


def test_a_run_of_whole_sentences_records_no_parts():
    history = history_of(parts(strategy=Random(), budget=Tokens(4, 20, 2, reading=0.3)))
    assert not {"judged", "start", "end"} & {*history[-1], *history[-1]["queries"][0]}
    assert history[-1]["cost"] == history[-1]["tokens"]


@dataclass(frozen=True)
class Asks:
    needs: ClassVar = ("partial",)

    ask: object

    def select(self, pool, allowance, rng):
        return self.ask(pool.ids[pool.lengths.argmax()], allowance)


@pytest.mark.parametrize(
    ("ask", "complaint"),
    [
        (lambda item, allowance: [allowance.part(item, 0, 1)], "has been judged"),
        (lambda item, allowance: [allowance.part(item, 3, 3)], "no part of a sentence of 10"),
        (lambda item, allowance: [allowance.part(item, 0, 11)], "no part of a sentence of 10"),
        (lambda item, allowance: [allowance.part(item, 0, 1.5)], "whole numbers"),
        (lambda item, allowance: [allowance.query(item, 0.5)], r"0\.5 is not on offer.*\.part\("),
        (lambda item, allowance: [replace(allowance.part(item, 0, 1), end=4)], "cost not on offer"),
        (lambda item, allowance: [allowance.part(item, n, n + 1) for n in (0, 1)], "twice"),
    ],
)
def test_a_faulty_question_names_its_fault(ask, complaint):
    with pytest.raises(ValueError, match=complaint):
        history_of(parts(PLAIN, strategy=Asks(ask)))


def test_a_strategy_must_say_that_it_asks_for_parts():
    with pytest.raises(ValueError, match=r"needs = \('partial',\)"):
        parts(strategy=Random()).allowance.part(0, 0, 1)


@pytest.mark.parametrize(
    ("overrides", "complaint"),
    [
        ("budget=items", "strategy=spans needs budget=tokens"),
        ("budget=tokens learner=logreg", "learner=logreg"),
        ("budget=tokens oracle=human", "oracle=human"),
        ("budget=tokens oracle=noisy oracle.inner=human", "batch files"),
        ("budget=tokens oracle=label_studio", "oracle=label_studio cannot"),
        ("budget=tokens oracle=noisy oracle.inner=recorded", "oracle=noisy cannot"),
        ("budget=tokens goal=dataset", "goal=dataset needs whole sentences"),
        ("budget=tokens data=demo_documents", "is for tagging words"),
        ("budget=tokens budget.reading=2", "budget.reading"),
        ("budget=tokens budget.batch=1 budget.reading=0.5", "pays for no query"),
        ("budget=tokens budget.initial_words=1", "pays for no item"),
        ("budget=tokens budget.initial_words=99 budget.initial=9", "Give only one"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(overrides, complaint):
    with pytest.raises(InputError, match=complaint):
        plan(f"strategy=spans encoding=hashing {overrides}")
