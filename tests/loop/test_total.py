"""budget.total, and the judgements that oracles sign."""

from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alsweep.budgets.options import Items, Price, Tokens
from alsweep.core.query import Judgement
from alsweep.core.tasks import CLASSIFICATION
from alsweep.loop.episodes import run_episodes
from alsweep.loop.journal import answers_in
from alsweep.oracles.noisy import Noisy
from alsweep.storage.records import is_model_labelled
from alsweep.storage.run_folder import find_runs
from alsweep.testing.cases import planted_corpus
from tests.helpers import context_of, history_of, plan

DOCUMENTS = planted_corpus(CLASSIFICATION)
SWEEP = "data=demo_documents full_data=false tracking.enabled=false"


@pytest.mark.parametrize(("total", "costs"), [(4, [4]), (27, [7, 27]), (30, [7, 27, 30])])
def test_the_last_batch_is_cut_to_fit(total, costs):
    history = []
    ending = run_episodes(
        context_of(DOCUMENTS, budget=Items(7, 20, total=total)), [], history.append
    )
    assert (ending, [episode["cost"] for episode in history]) == ("total", costs)


@given(st.integers(30, 150))
def test_a_total_of_words_leaves_too_little_for_any_other_item(total):
    history = history_of(context_of(DOCUMENTS, budget=Tokens(8, 60, total=total)))
    asked = {query["id"] for episode in history for query in episode["queries"]}
    pool = zip(DOCUMENTS.splits["pool"], DOCUMENTS.texts.lengths, strict=False)
    assert 0 <= total - history[-1]["cost"] < min(n for item, n in pool if item.id not in asked)


def test_it_lifts_the_corpuss_episodes_and_can_be_raised(cli, here):
    def costs():
        (run,) = find_runs(here / "multirun/default")
        return [episode["cost"] for episode in run.episodes()]

    cli(f"{SWEEP} budget.total=50")
    assert costs() == [20, 40, 50]
    assert not plan(f"{SWEEP} budget.total=45").to_do
    cli(f"{SWEEP} budget.total=165")
    assert costs() == [20, 40, 50, 70, 90, 110, 130, 150, 165]
    assert not plan(f"{SWEEP} budget.total=165").to_do
    assert not plan(SWEEP).to_do


def test_the_users_own_episodes_still_hold_and_a_total_must_pay_for_an_item(cli):
    assert plan(f"{SWEEP} budget.total=165 budget.episodes=2").runs[0].episodes == 2
    assert "Raise it" in cli(f"{SWEEP} budget=tokens budget.total=2", status=2)


@dataclass(frozen=True)
class ModelThenPerson:
    """A model answers all, and a person checks the odd items."""

    def answer(self, queries, desk):
        for query in queries:
            desk.sign(query.item, Judgement("tiny", is_model=True, price=0.25, tokens_in=9))
            if query.item % 2:
                desk.sign(query.item, Judgement("people"))
        return [desk.gold(query.item) for query in queries]


def test_judgements_pass_through_a_wrapper_into_the_journal_and_the_price():
    oracle = Noisy(rate=0, inner=ModelThenPerson())
    history = history_of(context_of(DOCUMENTS, oracle=oracle, price=Price(item=2)))
    queries = [query for episode in history for query in episode["queries"]]
    odd = [DOCUMENTS.id_of[query["id"]] % 2 == 1 for query in queries]
    assert [not is_model_labelled(query) for query in queries] == odd
    assert [not answer.is_model_labelled for answer in answers_in(history, DOCUMENTS)] == odd
    assert queries[0]["receipts"][0] == {
        "by": "tiny",
        "is_model": True,
        "price": 0.25,
        "tokens_in": 9,
    }
    assert history[-1]["price"] == 0.25 * 30 + 2 * sum(odd)
