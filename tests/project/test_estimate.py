import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from alsweep.core.inputs import Encoded, Examples, Inputs
from alsweep.core.scoring import Scorer, SpanScorer
from alsweep.core.texts import Texts
from alsweep.project.assessment import USUAL_ERRORS, chances_wrong
from alsweep.project.estimate import LeftOut, SampleScore
from alsweep.project.forecast import Belief, Growth
from tests.helpers import Fixed, random_sentences


def random_documents(count):
    return Inputs(Encoded(Texts(("text",) * count), lambda: np.zeros((count, 1))), np.arange(count))


def accuracy(right, count):
    gold = Examples(random_documents(count), np.zeros(count, int))
    labels = (np.arange(count) >= right).astype(int)
    return SampleScore.of(gold, labels, Scorer("ab"))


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
        scores.append(SampleScore.of(gold, labels, scorer))
    widths = [high - low for low, high in (score.interval for score in scores)]
    assert np.mean(widths) == pytest.approx(3.92 * np.std([s.value for s in scores]), rel=0.15)


@given(st.floats(0, 1), st.floats(0, 1), st.integers(0, 40))
def test_a_forecast_never_falls_and_stays_in_its_band(own, earlier, right):
    growth = Growth.of(Belief(own, earlier, 500), SampleScore(right / 40, 40), 200)
    near, far = growth.forecast(2), growth.forecast(4)
    assert right / 40 <= near.value <= far.value and growth.now.interval[1] <= near.high <= far.high
    assert all(0 <= each.low <= each.value <= each.high <= 1 for each in (near, far))


@pytest.mark.parametrize(
    ("own", "earlier", "word"), [(0.7, 0.65, "yes"), (0.7, 0.7, "no"), (0.97, 0.96, "maybe")]
)
def test_labels_are_worth_buying_after_a_gain_unless_the_model_overrates_itself(own, earlier, word):
    growth = Growth.of(Belief(own, earlier, 500), SampleScore(0.7, 100), 400)
    assert growth.outlook.worth_buying == word


def test_a_calibrated_model_knows_its_own_score_and_anothers():
    rng, count = np.random.default_rng(0), 5000
    probabilities = rng.dirichlet([0.5] * 3, count)
    truth, blurred = rng.multinomial(1, probabilities).argmax(axis=1), rng.dirichlet([1] * 3, count)
    models = [Fixed(probabilities), Fixed((probabilities + blurred) / 2)]
    unseen = random_documents(count)
    belief = Belief.of(*models, unseen, Scorer("abc"), rng)
    scores = [np.mean(model.predict(unseen) == truth) for model in models]
    assert [belief.own, belief.earlier] == pytest.approx(scores, abs=0.015)


def test_the_chance_of_a_wrong_label_is_how_often_it_is_wrong():
    rng, count = np.random.default_rng(0), 20_000
    probabilities = rng.dirichlet([0.3] * 3, count)
    truth = rng.multinomial(1, probabilities).argmax(axis=1)
    is_wrong = rng.random(count) < USUAL_ERRORS
    labels = (truth + is_wrong * rng.integers(1, 3, count)) % 3
    examples = Examples(random_documents(count), labels)
    chances = chances_wrong(LeftOut(examples, truth, probabilities))
    for band in (chances < 0.2, (chances > 0.2) & (chances < 0.6), chances > 0.6):
        assert is_wrong[band].mean() == pytest.approx(chances[band].mean(), abs=0.03)
