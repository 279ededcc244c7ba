"""What the same money buys from people, from a model annotator, and from both."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, floor, log10

from alsweep.storage.settling import Settling
from alsweep.study.report.statistics.comparisons import Comparison, compare_over, with_holm
from alsweep.study.report.statistics.estimates import Estimate
from alsweep.study.report.statistics.variants import CorpusResults, Variant
from alsweep.study.report.statistics.view import View, shared_axes

_RATES = ("price.item", "price.word")
_ROUND = (1, 2, 5)


@dataclass(frozen=True)
class Market:
    """Variants that pay people the same, with a model annotator among them."""

    variants: Sequence[Variant]
    view: View  # on the axis of price
    settling: Settling | None

    def first_price(self, variant: Variant) -> float:
        """What pays for its first batch, with any seed."""
        return max(self.view.axis.values(run)[0] for run in variant.runs.values())

    def last_price(self, variant: Variant) -> float:
        return max(self.view.axis.values(run)[-1] for run in variant.runs.values())

    @cached_property
    def budgets(self) -> list[float]:
        """Round amounts, from where there is a choice to where the dearest run ends."""
        choice = sorted(map(self.first_price, self.variants))[1]
        prices = (
            x for v in self.variants for r in v.runs.values() for x in self.view.axis.values(r)
        )
        if not (paid := [price for price in prices if price > 0]):
            return []
        start, end = max(choice, min(paid)), max(paid)
        powers = range(floor(log10(start)), ceil(log10(end)) + 1)
        steps = (float(f"{digit}e{power}") for power in powers for digit in _ROUND)
        between = [step for step in steps if 1.2 * start < step < end / 1.2]
        return list(dict.fromkeys([start, *between, end]))

    def score(self, variant: Variant, budget: float) -> Estimate | None:
        """None if it cannot pay for the first batch. A run that ends for less keeps its score."""
        if budget < self.first_price(variant):
            return None
        curves = self.view.curves(list(variant.runs.values()))
        return Estimate.of([curve.mean_over((budget, budget)) for curve in curves])

    @cached_property
    def best_buys(self) -> list[Comparison]:
        """At each budget, the best variant against the next best."""
        found = []
        for budget in self.budgets:
            scores = {v: score.mean for v in self.variants if (score := self.score(v, budget))}
            best, second, *_ = sorted(scores, key=lambda v: (-scores[v], self.last_price(v)))
            if best.runs.keys() & second.runs.keys():
                found.append(compare_over((budget, budget), best, second, self.view, self.settling))
        return with_holm(found)


def markets(results: CorpusResults, view: View, settling: Settling | None) -> list[Market]:
    """People whose price was not given take no part, since they would seem to work for nothing."""
    by_prices = defaultdict(list)
    for variant in results.variants:
        if not is_unpriced(variant):
            by_prices[tuple(map(variant.factors.get, (*_RATES, "price.unit")))].append(variant)
    found = [
        Market(rivals, replace(view, axis=axis), settling)
        for rivals in by_prices.values()
        if len(rivals) > 1
        and any(variant.models for variant in rivals)
        and (axis := shared_axes(replace(results, planned=rivals)).get("price"))
    ]
    return [market for market in found if market.budgets]


def is_unpriced(variant: Variant) -> bool:
    asks_people = any(run.authorship.asks_people for run in variant.runs.values())
    return asks_people and variant.factors.keys().isdisjoint(_RATES)
