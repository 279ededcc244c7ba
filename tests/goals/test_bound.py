"""The guarantee, against every placing of errors and every sample."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from alsweep.goals.bound import bounds, chance_of_more, sample_sizes
from alsweep.goals.check import Check, Known
from alsweep.goals.options import Dataset
from alsweep.goals.progress import Progress
from benchmarks.guarantee import SCENARIOS, simulated


def worst_breach(rows, size, tolerated, risk):
    """Over all sets of wrong items, the share of the samples whose bound is too low."""
    items, total = range(len(rows)), sum(rows)
    limits = bounds(total, size, np.arange(tolerated + 1), risk).tolist()
    item_of_row = [item for item in items for _ in range(rows[item])]
    samples = [[item_of_row[row] for row in drawn] for drawn in combinations(range(total), size)]
    checks = [
        Check(1, "", items, ["a"], [0] * len(rows), total, s, 0, 0, risk, limits) for s in samples
    ]
    worst = Fraction(0)
    for truth in product("ab", repeat=len(rows)):
        breaches = 0
        for check in checks:
            said = {item: truth[item] for item in check.sample}
            verdict = check.verdict(Known(np.array(rows), said, said, {}))
            kept = (item for item in items[: verdict.cut] if item not in said)
            breaches += sum(rows[item] for item in kept if truth[item] == "b") > verdict.bound
        worst = max(worst, Fraction(breaches, len(checks)))
    return worst


@pytest.mark.parametrize(("size", "tolerated", "risk"), [(3, 0, 0.2), (4, 1, 0.25), (5, 2, 0.3)])
def test_the_bound_is_exact(size, tolerated, risk):
    found = np.arange(tolerated + 1)
    stated = chance_of_more(8, size, found, bounds(8, size, found, risk)).max()
    assert 0 < float(worst_breach([1] * 8, size, tolerated, risk)) == pytest.approx(stated)
    assert stated <= risk


@pytest.mark.parametrize("rows", [[3, 1, 1, 2, 1, 1], [1, 1, 1, 1, 5], [2, 2, 2, 2, 1]])
def test_it_holds_for_texts_that_come_in_several_rows(rows):
    assert 0 < worst_breach(rows, 3, 1, 0.3) <= 0.3


@given(st.integers(2, 5000), st.integers(0, 30), st.integers(0, 300), st.floats(0.001, 0.5))
def test_a_sample_is_the_smallest_that_proves_its_bound(rows, found, wrong, risk):
    (size,) = sample_sizes(rows, found := np.array([found]), wrong, risk)
    assert bounds(rows, size, found, risk) <= wrong
    assert not size or bounds(rows, size - 1, found, risk) > wrong


def test_in_a_large_pool_it_takes_the_59_of_wilks_rule():
    assert sample_sizes(10**6, np.array([0]), 50_000, 0.05) == 59


def test_all_checks_together_stay_within_the_risk():
    assert sum(map(Dataset(confidence=0.9).risk, range(1, 40))) == pytest.approx(0.1)


def test_a_check_that_took_more_risk_than_is_now_allowed_does_not_count():
    check = Check(1, "", range(40), ["a"], [0] * 40, 40, [0], 0, 0, Dataset().risk(1), [2])
    known = Known(np.ones(40, int), {0: "a"}, {0: "a"}, {})
    assert Progress(Dataset(), known, check).is_met
    assert not Progress(Dataset(confidence=0.99), known, check).is_met


@pytest.mark.slow
def test_simulated_projects_keep_the_guarantee():
    outcomes = [simulated(each, seed) for each in SCENARIOS.values() for seed in range(1000, 1040)]
    met = [outcome for outcome in outcomes if outcome.is_met]
    assert len(met) > 0.95 * len(outcomes)
    assert sum(outcome.wrong > 0.05 for outcome in met) <= binom.ppf(0.99, len(outcomes), 0.05)
    assert np.mean([outcome.intervals_held for outcome in met]) >= 0.93
