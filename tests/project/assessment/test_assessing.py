"""Projects on points whose best possible accuracy is known."""

from dataclasses import replace

import numpy as np
import pytest

from alsweep.budgets.options import Items
from alsweep.core.judgements import Judgement
from alsweep.core.query import Answer, Query
from alsweep.loop.journal import answers_in
from alsweep.project.assessment import assess
from alsweep.project.assessment.sample import lags_behind, random_sample
from alsweep.strategies.audit import Audit, lots
from alsweep.strategies.random import Random
from alsweep.strategies.uncertainty import Margin
from tests.helpers import Coordinates, context_of, corpus_of_points, history_of

BEST = 0.841  # two unit normals, two apart
BY_A_MODEL = (Judgement("a model", is_model=True),)


def corpus(size, seed=0, apart=2):
    points = np.random.default_rng(seed).normal(size=(size, 2))
    points[1::2, 0] += apart
    return corpus_of_points(points)


def project(total=200, share=0.3, inner=None, seed=0, size=1000, apart=2):
    parts = {"strategy": inner or Margin(), "warm_start": Random()}
    context = context_of(
        corpus(size, seed, apart),
        encoding=Coordinates(),
        budget=Items(20, 60, total=total),
        seed=seed,
        **{name: Audit(part, share) if share else part for name, part in parts.items()},
    )
    return context, answers_in(history_of(context), context.corpus)


@pytest.mark.slow
def test_the_interval_holds_where_a_score_on_the_chosen_items_does_not():
    def held(share, seeds):
        estimates = [assess(*project(share=share, seed=seed)).estimate for seed in range(seeds)]
        return sum(each.low <= BEST <= each.high for each in estimates)

    assert held(0.3, 20) >= 18 and held(None, 3) == 0


def test_an_assessment_agrees_with_itself():
    context, answers = project()
    found = assess(context, answers)
    estimate = found.estimate
    assert (estimate.metric, estimate.is_random, found.notes) == ("accuracy", True, [])
    assert estimate.low < BEST < estimate.high
    assert [each.labels for each in found.forecast] == [300, 400, 800]
    assert all(each.low < estimate.value <= each.value < each.high for each in found.forecast)
    assert [each.count for each in found.label_scores] == [
        sum(answer.labels == (label,) for answer in answers) for label in "ab"
    ]
    assert assess(context, answers[::-1]) == found


def test_a_faultless_model_still_has_an_interval_and_needs_no_more_labels():
    found = assess(*project(apart=30))
    assert 0.9 < found.estimate.low < found.estimate.value == found.estimate.high == 1
    assert found.outlook.worth_buying == "no" and not found.suspects


@pytest.mark.parametrize("total", [0, 20])
def test_too_few_labels_give_a_reason_and_no_estimate(total):
    context, answers = project(20)
    found = assess(context, answers[:total])
    assert found.estimate is None and not found.forecast and "so far" in found.notes[0]


def test_without_random_items_the_estimate_says_that_it_may_be_off():
    found = assess(*project(share=None))
    assert not found.estimate.is_random and "(20 so far)" in found.notes[0]


def test_the_sample_is_the_audit_or_all_that_was_drawn_blindly():
    context, answers = project()
    asked = {answer.query.item for answer in answers}
    blind = {answer.query.item for answer in answers if not answer.episode}
    audit = {item for item in asked if context.is_audit[item]}
    assert random_sample(context, answers) == audit | blind != asked
    assert len(random_sample(*project(inner=Random()))) == 200
    assert len(random_sample(*project(100, size=100))) == 100, "a whole pool is no choice"


def test_a_models_labels_are_never_scored_nor_those_that_it_passed_on():
    context, answers = project(inner=Random())
    audit = {a.query.item for a in answers if context.is_audit[a.query.item]}
    mixed = [
        a if a.query.item in audit or a.query.item % 2 else replace(a, judgements=BY_A_MODEL)
        for a in answers
    ]
    assert random_sample(context, mixed) == audit
    assert assess(context, [replace(a, judgements=BY_A_MODEL) for a in answers]).estimate is None


def test_labels_that_came_with_the_text_count_only_as_far_as_the_draw_has_gone():
    context, _ = project(20)
    by_lot = np.argsort(lots(context.corpus.id_of, 0)).tolist()
    costs = {by_lot[0]: 1, by_lot[1]: 0, by_lot[2]: 1, by_lot[50]: 0}
    answers = [Answer(Query(item, 1, cost), ("a",), 1) for item, cost in costs.items()]
    assert random_sample(context, answers) == set(by_lot[:3])


@pytest.mark.parametrize(("missing", "counted"), [(7, 993), (8, 40)])
def test_a_few_gaps_in_a_labelled_pool_do_not_shrink_the_sample(missing, counted):
    context, _ = project(20)
    by_lot = np.argsort(lots(context.corpus.id_of, 0)).tolist()
    labelled = by_lot[:40] + by_lot[40 + missing :]
    answers = [Answer(Query(item, 1, 0), ("a",), 0) for item in labelled]
    assert random_sample(context, answers) == set(labelled[:counted])


def test_added_text_is_noticed_until_the_audit_has_caught_up():
    context, answers = project()
    grown = context_of(corpus(2000), strategy=context.components.strategy)
    assert lags_behind(grown, answers) and not lags_behind(context, answers)


def test_planted_mistakes_are_the_suspects():
    context, answers = project(inner=Random(), apart=8)
    wrong = [replace(a, labels=("ab".replace(a.labels[0], ""),)) for a in answers[::10]]
    right = [answer for place, answer in enumerate(answers) if place % 10]
    found = assess(context, wrong + right).suspects
    assert {each.item for each in found[:20]} == {answer.query.item for answer in wrong}
    assert all(each.suggestion == context.desk.gold(each.item) for each in found[:20])
