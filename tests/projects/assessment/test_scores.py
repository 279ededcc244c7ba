import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from alsweep.core.inputs import Examples
from alsweep.core.scoring import Scorer, SpanScorer
from alsweep.projects.assessment.folds import FOLDS, Predicted, dealt
from alsweep.projects.assessment.forecast import Growth
from alsweep.projects.assessment.scores import SampleScore
from alsweep.projects.assessment.suspects import USUAL_ERRORS, chances_wrong
from tests.helpers import random_sentences


def accuracy(right, count):
    gold = Examples(random_sentences([1] * count).inputs, np.zeros(count, int))
    labels = (np.arange(count) >= right).astype(int)
    return SampleScore.of(Predicted(gold, labels, np.eye(2)[labels]), Scorer("ab"), "accuracy")


@pytest.mark.parametrize("right", [0, 1, 40, 59, 60])
def test_the_interval_of_an_accuracy_is_scipys(right):
    expected = binomtest(right, 60).proportion_ci(method="wilson")
    assert accuracy(right, 60).interval == pytest.approx(expected, abs=0.002)


def test_the_interval_of_span_f1_is_as_wide_as_its_spread_over_samples():
    rng, scorer, scores = np.random.default_rng(0), SpanScorer(("B-x", "I-x", "O")), []
    for seed in range(150):
        gold = random_sentences([6] * 50, seed=seed)
        is_kept = np.repeat(rng.random(50) < 0.6, 6)  # whole sentences go wrong together
        labels = np.where(is_kept, gold.labels, 2)
        scores.append(SampleScore.of(Predicted(gold, labels, np.eye(3)[labels]), scorer, "f1"))
    widths = [high - low for low, high in (score.interval for score in scores)]
    assert np.mean(widths) == pytest.approx(3.92 * np.std([s.value for s in scores]), rel=0.15)


@given(st.integers(0, 40), st.integers(0, 40))
def test_a_forecast_never_falls_and_stays_in_its_band(earlier, now):
    growth = Growth.since(accuracy(earlier, 40), accuracy(now, 40), 200)
    near, far = growth.forecast(2), growth.forecast(4)
    assert now / 40 <= near.value <= far.value
    assert all(0 <= each.low <= each.value <= each.high <= 1 for each in (near, far))


def test_a_steep_curve_makes_labels_worth_buying_and_a_flat_one_does_not():
    now = accuracy(700, 1000)
    words = [Growth.since(accuracy(n, 1000), now, 3000).outlook.worth_buying for n in (550, 700)]
    assert words == ["yes", "no"]


@given(st.lists(st.booleans(), min_size=FOLDS))
def test_folds_are_even_and_keep_the_scored_items_together(is_scored):
    is_scored = np.array(is_scored)
    folds = dealt(is_scored, np.random.default_rng(0))
    assert np.ptp(np.bincount(folds, minlength=FOLDS)) <= 1
    assert len(set(folds[is_scored]) & set(folds[~is_scored])) <= 1


def test_the_chance_of_a_wrong_label_is_how_often_it_is_wrong():
    rng, count = np.random.default_rng(0), 20_000
    probabilities = rng.dirichlet([0.3] * 3, count)
    truth = rng.multinomial(1, probabilities).argmax(axis=1)
    is_wrong = rng.random(count) < USUAL_ERRORS
    labels = (truth + is_wrong * rng.integers(1, 3, count)) % 3
    examples = Examples(random_sentences([1] * count).inputs, labels)
    chances = chances_wrong(Predicted(examples, truth, probabilities))
    for band in (chances < 0.2, (chances > 0.2) & (chances < 0.6), chances > 0.6):
        assert is_wrong[band].mean() == pytest.approx(chances[band].mean(), abs=0.03)
