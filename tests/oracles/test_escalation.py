import csv
from dataclasses import replace
from pathlib import Path

import pytest

from alsweep.budgets.options import Price
from alsweep.core.tasks import CLASSIFICATION, MULTILABEL, TAGGING
from alsweep.loop.episodes import run_episodes
from alsweep.loop.journal import answers_in
from alsweep.loop.session import Session
from alsweep.oracles.base import Gold, Waiting
from alsweep.oracles.crowd import Crowd
from alsweep.oracles.escalation import Escalation
from alsweep.oracles.human import Human
from alsweep.oracles.noisy import Noisy
from alsweep.strategies.audit import Audit
from alsweep.strategies.random import Random
from alsweep.testing.cases import planted_corpus
from alsweep.utils.errors import InputError
from tests.helpers import context_of, history_of, plan
from tests.oracles.annotators import Scripted, digit_of

DOCUMENTS = planted_corpus(CLASSIFICATION)


def run(oracle, folder, corpus=DOCUMENTS, **components):
    history = history_of(context_of(corpus, folder, oracle=oracle, **components))
    return history, answers_in(history, corpus)


def labels_and_scores(history):
    return [
        ([(query["id"], query["answer"]) for query in line["queries"]], line["test"], line["cost"])
        for line in history
    ]


@pytest.mark.parametrize(
    "task", [CLASSIFICATION, MULTILABEL, pytest.param(TAGGING, marks=pytest.mark.slow)]
)
def test_with_a_faultless_model_it_is_the_run_of_gold(task, tmp_path):
    oracles = (Gold(), Escalation(Scripted(unsure=3)))
    gold, mixed = (run(oracle, tmp_path, planted_corpus(task))[0] for oracle in oracles)
    assert labels_and_scores(mixed) == labels_and_scores(gold)


def test_doubts_and_abstentions_go_to_the_second_and_each_is_paid_its_own_price(tmp_path):
    model = Scripted(wrong=4, unsure=2, silent=9, price_item=0.01)
    history, answers = run(Escalation(model, disagreement=False), tmp_path, price=Price(item=2))
    digits = [digit_of(DOCUMENTS.items[answer.query.item]) for answer in answers]
    assert {1, 3, 5, 9} <= set(digits)
    for answer, digit in zip(answers, digits, strict=True):
        gold = DOCUMENTS.items[answer.query.item].labels
        assert [each.by for each in answer.judgements] == ["script", "gold"][
            : 1 + (digit in (0, 1, 9))
        ]
        assert answer.is_model_labelled == (2 <= digit < 9)
        assert (answer.labels == gold) == (digit not in (2, 3))
        assert (answer.judgements[0].said == gold) == (4 <= digit < 9)
        assert answer.judgements[-1].said == answer.labels
    passed_on = sum(digit in (0, 1, 9) for digit in digits)
    assert history[-1]["price"] == pytest.approx(0.01 * 30 + 2 * passed_on)


def test_what_the_learner_disputes_goes_to_the_second(tmp_path):
    context = context_of(DOCUMENTS, tmp_path, oracle=Escalation(Scripted(wrong=3)))
    answers = answers_in(history_of(context), DOCUMENTS)
    assert all(answer.is_model_labelled for answer in answers[:10])
    assert len({answer.is_model_labelled for answer in answers[10:]}) == 2
    for start in (10, 20):
        batch = answers[start : start + 10]
        predicted = Session(context, answers[:start]).predict(a.query.item for a in batch)
        for answer, labels in zip(batch, predicted, strict=True):
            assert answer.is_model_labelled == (answer.judgements[0].said == labels)


def test_audit_items_are_never_left_to_the_model(tmp_path):
    audit, oracle = Audit(Random(), 0.4), Escalation(Scripted(), disagreement=False)
    _, answers = run(oracle, tmp_path, strategy=audit, warm_start=audit)
    is_audit = audit.sets_aside([DOCUMENTS.items[a.query.item].id for a in answers], seed=0)
    assert is_audit.sum() == 12
    assert [not answer.is_model_labelled for answer in answers] == is_audit.tolist()


def test_a_crowds_votes_multiply_its_own_price_alone(tmp_path):
    second = Escalation(Scripted(unsure=5, price_item=0.01), Crowd(3), disagreement=False)
    history, answers = run(second, tmp_path, price=Price(item=1))
    passed_on = sum(len(answer.judgements) - 1 for answer in answers)
    assert 0 < passed_on < 30 == history[-1]["cost"]
    assert history[-1]["price"] == pytest.approx(0.3 + 3 * passed_on)

    first = Escalation(Noisy(0.5, inner=Crowd(3)), price_first=0.01)
    history, answers = run(first, tmp_path, price=Price(item=1))
    passed_on = sum(len(answer.judgements) - 1 for answer in answers)
    assert passed_on
    assert history[-1]["price"] == pytest.approx(0.03 * len(answers) + passed_on)


def test_a_model_has_one_price():
    with pytest.raises(InputError, match=r"oracle\.price_item"):
        Escalation(Noisy(inner=Scripted()), price_first=1)


def label_open_batch(folder):
    gold = {item.text: item.labels[0] for item in DOCUMENTS.items}
    file = max(Path(folder, "labels").glob("batch-*.csv"))
    with file.open(encoding="utf-8-sig", newline="") as opened:
        rows = list(csv.DictReader(opened))
    with file.open("w", encoding="utf-8", newline="") as opened:
        writer = csv.DictWriter(opened, rows[0])
        writer.writeheader()
        writer.writerows(row | {"label": gold[row["text"]]} for row in rows)
    return rows


def test_with_people_second_a_run_that_waits_equals_the_simulation(tmp_path):
    simulation = Escalation(Scripted(wrong=3, unsure=2))
    expected, answers = run(simulation, tmp_path)
    oracle = replace(simulation, second=Human(suggestions=True))
    history, shown = [], []
    while len(history) < 3:
        try:
            run_episodes(context_of(DOCUMENTS, tmp_path, oracle=oracle), history, history.append)
        except Waiting:
            shown += label_open_batch(tmp_path)
    assert labels_and_scores(history) == labels_and_scores(expected)
    assert [(row["text"], row["suggestion"]) for row in shown] == [
        (DOCUMENTS.items[answer.query.item].text, answer.judgements[0].said[0])
        for answer in answers
        if not answer.is_model_labelled
    ]


def test_what_people_were_sent_is_taken_in_though_the_threshold_has_changed(tmp_path):
    oracle = Escalation(Scripted(unsure=5), Human(), disagreement=False)
    with pytest.raises(Waiting):
        run(oracle, tmp_path)
    sent = {row["text"] for row in label_open_batch(tmp_path)}
    _, answers = run(replace(oracle, threshold=0), tmp_path)
    by_people = (a.query.item for a in answers if not a.is_model_labelled)
    assert {DOCUMENTS.items[item].text for item in by_people} == sent


def test_one_setting_serves_an_oracle_both_alone_and_wrapped():
    runs = plan(
        "data=demo_documents oracle=gold,noisy,escalation oracle.first=noisy oracle.rate=0.3 "
        "oracle.threshold=0.5,0.9"
    ).runs
    assert [run.context.components.oracle for run in runs] == [
        Gold(),
        Noisy(0.3),
        Escalation(Noisy(0.3), threshold=0.5),
        Escalation(Noisy(0.3), threshold=0.9),
    ]
    settings = runs[-1].config["identity"]["settings"]
    assert (settings["oracle.first.rate"], settings["oracle.second"]) == (0.3, "gold")


def test_a_setting_that_both_oracles_have_must_name_one():
    both = "data=demo_documents oracle=escalation oracle.first=noisy oracle.second=noisy"
    with pytest.raises(InputError, match=r"oracle\.first\.rate or oracle\.second\.rate"):
        plan(f"{both} oracle.rate=0.3")
    (run,) = plan(f"{both} oracle.rate=0.3 oracle.second.rate=0").runs
    assert run.context.components.oracle == Escalation(Noisy(0.3), Noisy(0))
    with pytest.raises(InputError, match=r"oracle\.rate"):
        plan(f"{both} oracle.rate=0.3 oracle.second.rate=0 oracle.first.rate=0.1")
