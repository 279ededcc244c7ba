"""The score with more labels, if each doubling brings nearly what the last one did.

Gains are in log-odds, in which a learning curve is nearly straight against log(labels). The audit
is too small to measure a gain of a few points, so the last one is measured on unlabelled text,
against labels drawn from the present model's probabilities.
"""

from dataclasses import dataclass
from math import hypot, log2, sqrt

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model
from alsweep.core.scoring import Scorer
from alsweep.project.estimate import SampleScore, Z, from_log_odds, log_odds, metric_for
from alsweep.project.status import Forecast, Outlook
from alsweep.utils.wording import points

AHEAD = (1.5, 2, 4)  # times the labels
DRAWS = 10

# Set on simulated projects with other seeds than those of `python -m benchmarks.estimates`.
FADING, FADING_FOR_TAGGERS = 0.95, 0.25  # the share of that gain which the next doubling brings
DOUBT, DOUBT_AS_SHARE, VARIANCE_OF_AN_ITEM = 0.05, 0.5, 0.5

WORTH_IT, NOT_WORTH_IT = 0.02, 0.01  # the gain from twice the labels


@dataclass(frozen=True)
class Belief:
    """The scores that a model expects of itself, and of one with half of its labels."""

    own: float
    earlier: float
    items: int
    fading: float = FADING

    @classmethod
    def of(
        cls, model: Model, earlier: Model, unseen: Inputs, scorer: Scorer, rng: Generator
    ) -> "Belief":
        choices = unseen.task.choices(model.marginals(unseen)).astype(float)
        outcomes = choices / choices.sum(axis=-1, keepdims=True)
        predictions, metric = (
            (model.predict(unseen), earlier.predict(unseen)),
            metric_for(unseen.task),
        )
        scores = []
        for _ in range(DRAWS):
            drawn = rng.multinomial(1, outcomes).argmax(axis=-1).reshape(predictions[0].shape)
            tallies = (scorer.tally(Examples(unseen, drawn), labels) for labels in predictions)
            scores.append([scorer.score(metric, tally) for tally in tallies])
        own, before = np.mean(scores, axis=0).tolist()
        fading = FADING_FOR_TAGGERS if unseen.task.labels_words else FADING
        return cls(own, before, len(unseen), fading)


@dataclass(frozen=True)
class Growth:
    now: SampleScore
    labels: int
    slope: float  # what a doubling is expected to bring
    doubt: float  # its standard deviation

    @classmethod
    def of(cls, belief: Belief, now: SampleScore, labels: int) -> "Growth":
        own, earlier = (log_odds(score, belief.items) for score in (belief.own, belief.earlier))
        # A model that expects under half of the errors that it makes overrates its progress too.
        shrinkage = min(1, 2 * float(expit(-own) / expit(-log_odds(now.value, now.trials))))
        slope = max(0, belief.fading * shrinkage * (own - earlier))
        doubt = hypot(DOUBT, DOUBT_AS_SHARE * slope, sqrt(VARIANCE_OF_AN_ITEM / belief.items))
        return cls(now, labels, slope, doubt)

    def forecast(self, times: float) -> Forecast:
        doublings, start = log2(times), self._start
        below, above = (
            hypot(log_odds(end, self.now.trials) - start, Z * doublings * self.doubt)
            for end in self.now.interval
        )
        middle = start + doublings * self.slope
        value = min(1, self.now.value + self._gain(doublings * self.slope))
        low, high = (from_log_odds(x, self.now.trials) for x in (middle - below, middle + above))
        return Forecast(round(times * self.labels), value, min(low, value), max(high, value))

    @property
    def outlook(self) -> Outlook:
        gain, least, most = (self._gain(self.slope + z * self.doubt) for z in (0, -Z, Z))
        size = (
            f"twice as many should add about {points(gain)} points "
            f"({points(least)} to {points(most)})."
        )
        if gain >= WORTH_IT:
            return Outlook("yes", f"More labels are worth buying: {size}")
        if gain < NOT_WORTH_IT:
            return Outlook("no", f"More labels are hardly worth buying: {size}")
        return Outlook("maybe", f"More labels are worth buying only if every point counts: {size}")

    @property
    def _start(self) -> float:
        return log_odds(self.now.value, self.now.trials)

    def _gain(self, in_log_odds: float) -> float:
        return float(expit(self._start + in_log_odds) - expit(self._start))
