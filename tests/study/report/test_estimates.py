import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from alsweep.study.report.curves import Curve, SeedCurves, common_span
from alsweep.study.report.estimates import Estimate, holm


def curve(x, y):
    return Curve(np.array(x, dtype=float), np.array(y, dtype=float))


@pytest.mark.parametrize("seeds", [2, 3, 10, 50])
def test_paired_estimate_equals_scipys_paired_t_test(seeds):
    ours, theirs = np.random.default_rng(seeds).normal(0.5, 0.02, (2, seeds))
    estimate, expected = Estimate.paired(ours, theirs), stats.ttest_rel(ours, theirs)
    assert estimate.p_value == pytest.approx(expected.pvalue)
    assert estimate.interval == pytest.approx(tuple(expected.confidence_interval()))


def test_one_seed_gives_no_interval_and_no_test():
    estimate = Estimate.of([0.1])
    assert (estimate.interval, estimate.p_value, estimate.seeds_for_one_point) == (None,) * 3


def test_rounding_error_is_no_difference():
    assert Estimate.paired([0.1 + 0.2] * 5, [0.3] * 5).p_value == 1


@pytest.mark.parametrize("deviation", [0.002, 0.01, 0.2])
def test_seeds_for_one_point_is_the_fewest_that_suffice(deviation):
    def width(seeds):
        return np.ptp(stats.t.interval(0.95, seeds - 1, scale=deviation / seeds**0.5))

    needed = Estimate(0, deviation, 5).seeds_for_one_point
    assert width(needed) <= 0.01 < width(needed - 1)


ESTIMATES = st.builds(
    Estimate,
    mean=st.floats(-1, 1),
    deviation=st.floats(0, 0.5),
    seeds=st.integers(2, 60),
    lowest=st.just(-1),
    overlap=st.floats(0, 1),
    item_variance=st.floats(0, 0.01),
    item_freedom=st.floats(1, 1000),
    item_deviation=st.floats(0, 0.5),
)


@given(ESTIMATES)
def test_an_interval_is_possible_and_never_narrower_than_over_seeds_alone(estimate):
    (low, high), alone = estimate.interval, estimate.over_seeds_alone
    assert -1 <= low <= alone.interval[0] <= alone.interval[1] <= high <= 1
    assert estimate.p_value >= alone.p_value
    if estimate.p_value != pytest.approx(0.05):
        assert (estimate.p_value < 0.05) == (not low <= 0 <= high)


@pytest.mark.parametrize(("seeds", "expected"), [(2, False), (4, False), (5, True)])
def test_a_few_seeds_say_nothing_of_what_more_would_do(seeds, expected):
    assert (
        Estimate(0.01, 0.002, seeds, item_variance=0.02**2).is_limited_by_corpus(0.01) == expected
    )
    assert (Estimate(0.01, 0.02, seeds).seeds_for_one_point is not None) == expected


def test_holm_by_hand():
    # In order: 4 × .005, 3 × .01, 2 × .03, and 1 × .04 raised to the one before it.
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]
    assert holm([]) == []


@pytest.mark.parametrize(
    ("x", "y", "span", "expected"),
    [
        ([0, 10, 40], [0.2, 0.4, 0.7], (0, 40), (10 * 0.3 + 30 * 0.55) / 40),
        ([0, 10, 40], [0.2, 0.4, 0.7], (5, 20), (5 * 0.35 + 10 * 0.45) / 15),
        ([0, 10, 10, 20], [0.0, 0.2, 0.6, 0.8], (0, 20), (0.1 + 0.7) / 2),
        ([0, 0, 10, 10], [0.0, 0.2, 0.4, 0.9], (0, 10), 0.3),
        ([0, 10], [0.2, 0.4], (5, 5), 0.3),
        ([7], [0.2], (5, 9), 0.2),
    ],
    ids=["whole", "cut", "standing still", "standing still at the ends", "a point", "one episode"],
)
def test_trapezoids_by_hand(x, y, span, expected):
    assert curve(x, y).mean_over(span) == pytest.approx(expected)


def test_common_span_is_the_overlap():
    assert common_span([curve([1, 8], [0, 0]), curve([3, 9], [0, 0])]) == (3, 8)
    assert common_span([curve([1, 2], [0, 0]), curve([3, 9], [0, 0])]) is None


def test_mean_curve_ends_with_the_shortest_run():
    mean = SeedCurves.of([curve([1, 3, 9], [0.2, 0.4, 1]), curve([3, 5], [0.4, 0.8])]).mean
    assert mean.x.tolist() == [2, 4]
    assert mean.y == pytest.approx([0.3, 0.6])
