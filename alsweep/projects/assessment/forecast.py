"""The score with more labels, from what the last two doublings of them have brought.

Gains are in log-odds, in which a learning curve is nearly straight against log(labels). A small
sample measures that slope badly, so it is weighed against the slopes of simulated projects.
"""

from dataclasses import dataclass
from math import hypot, log2, sqrt

from scipy.special import expit

from alsweep.projects.assessment.findings import Forecast, Outlook
from alsweep.projects.assessment.scores import SampleScore, Z, jackknifed
from alsweep.utils.wording import points

LOOK_BACK = 4  # the earlier model has this many times fewer labels
AHEAD = (1.5, 2, 4)

# Set on the dev seeds of `python -m benchmarks.estimates`.
USUAL_SLOPE, SLOPE_SPREAD = 0.25, 0.2  # for a doubling
FADING = 0.8  # the share of the past slope that is still to come
SURPRISE = 0.07  # by how much the coming slope differs from that

WORTH_IT, NOT_WORTH_IT = 0.02, 0.01  # the gain from twice the labels


@dataclass(frozen=True)
class Growth:
    now: SampleScore
    labels: int
    slope: float  # that is expected of a doubling
    doubt: float  # its standard deviation

    @classmethod
    def since(cls, earlier: SampleScore, now: SampleScore, labels: int) -> "Growth":
        doublings = log2(LOOK_BACK)
        slope = float(now.log_odds(now.value) - now.log_odds(earlier.value)) / doublings
        gains = now.log_odds(now.without_each) - now.log_odds(earlier.without_each)
        # Two models that agree on a whole small sample may still differ by an item or so.
        variance = (jackknifed(gains) + (4 / now.trials) ** 2) / doublings**2
        trust = SLOPE_SPREAD**2 / (SLOPE_SPREAD**2 + variance)
        believed = max(0, trust * slope + (1 - trust) * USUAL_SLOPE)
        return cls(now, labels, FADING * believed, hypot(FADING * sqrt(trust * variance), SURPRISE))

    def forecast(self, times: float) -> Forecast:
        now, doublings = self.now, log2(times)
        start = float(now.log_odds(now.value))
        low, high = (
            hypot(float(now.log_odds(end)) - start, Z * doublings * self.doubt)
            for end in now.interval
        )
        middle = start + doublings * self.slope
        value, low, high = expit([middle, middle - low, middle + high]).tolist()
        value = max(value, now.value)
        return Forecast(round(times * self.labels), value, low, max(high, value))

    @property
    def outlook(self) -> Outlook:
        start = float(self.now.log_odds(self.now.value))
        gain, least, most = (
            float(expit(start + self.slope + z * self.doubt) - expit(start)) for z in (0, -Z, Z)
        )
        size = (
            f"twice as many should add about {points(gain)} points "
            f"(from {points(least)} to {points(most)})."
        )
        if gain >= WORTH_IT:
            return Outlook("yes", f"More labels are worth buying: {size}")
        if gain < NOT_WORTH_IT:
            return Outlook("no", f"More labels are hardly worth buying: {size}")
        return Outlook("maybe", f"More labels are worth buying only if every point counts: {size}")
