"""What the same money buys from people, from a model annotator, and from both."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from math import ceil, floor, log10

from alsweep.pages.tables import Table
from alsweep.study.report.comparisons import Comparison, compare_over, with_holm
from alsweep.study.report.curves import View, shared_axes
from alsweep.study.report.estimates import (
    Estimate,
    Statement,
    estimate_cell,
    evidence,
    p_value_cell,
)
from alsweep.study.report.settling import Settling
from alsweep.study.report.variants import CorpusResults, Run, Variant
from alsweep.utils.wording import listed, points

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
        """The score that this budget buys, or None if it cannot pay for the first batch.

        A run that ends for less keeps its last score.
        """
        if budget < self.first_price(variant):
            return None
        curves = self.view.curves(list(variant.runs.values()))
        return Estimate.of([curve.mean_over((budget, budget)) for curve in curves])

    def cut_short(self, budget: float) -> list[Variant]:
        """The variants whose runs hit a limit below this budget, with items still left to buy."""
        return [
            variant
            for variant in self.variants
            if self.last_price(variant) < budget
            and any(run.summary["ended"] in ("episodes", "total") for run in variant.runs.values())
            and any(map(_has_items_left, variant.runs.values()))
        ]

    def unknown_rivals(self, buy: Comparison) -> list[Variant]:
        return [variant for variant in self.cut_short(buy.span[0]) if variant is not buy.variant]

    @cached_property
    def best_buys(self) -> list[Comparison]:
        """At each budget, the best variant against the next best.

        There is no verdict where a rival was cut short, since nobody knows what it would score.
        """
        found = []
        for budget in self.budgets:
            scores = {v: score.mean for v in self.variants if (score := self.score(v, budget))}
            best, second, *_ = sorted(scores, key=lambda v: (-scores[v], self.last_price(v)))
            if best.runs.keys() & second.runs.keys():
                found.append(compare_over((budget, budget), best, second, self.view, self.settling))
        return [
            replace(each, p_adjusted=None) if self.unknown_rivals(each) else each
            for each in with_holm(found)
        ]


def _has_items_left(run: Run) -> bool:
    last = run.episodes[-1]
    if "judged" in last:  # a sentence counts as labelled from its first part on
        return run.summary["ended"] != "pool"
    return last["labeled"] + last["abstained"] < run.summary["corpus"]["items"]["pool"]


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


def best_buy_statements(market: Market) -> Iterator[Statement]:
    """A sentence for each range of budgets in which one variant leads, clearly or not."""
    cheapest, second, *_ = sorted(market.variants, key=market.first_price)
    if (price := market.first_price(second)) > market.first_price(cheapest):
        limit = market.view.axis.quantity(price)
        yield Statement(cheapest.name, f"is the only one that can start for less than {limit}")

    def claim(buy: Comparison) -> str:
        if market.unknown_rivals(buy):
            return "is ahead, though a rival was cut short,"
        return "is the best buy" if buy.verdict == "better" else "is ahead, but not clearly,"

    for (variant, said), group in groupby(market.best_buys, key=lambda b: (b.variant, claim(b))):
        buys = list(group)
        verdict = "better" if buys[0].verdict == "better" else "inconclusive"
        yield Statement(variant.name, _best_buy(buys, market.view, said), verdict)


def _best_buy(buys: Sequence[Comparison], view: View, claim: str) -> str:
    last, budgets = buys[-1], view.axis.quantity(buys[0].span[0], buys[-1].span[0])
    where = f". For {view.axis.quantity(*last.span)} it" if len(buys) > 1 else ": it"
    lead = f"{points(last.difference.mean)} {view.metric_name} points"
    proof = evidence(last.difference, "paired seed")
    return f"{claim} for {budgets}{where} leads {last.baseline.name} by {lead} ({proof})"


def ended_early(market: Market) -> Iterator[str]:
    if early := [
        f"{variant.name} at {market.view.axis.quantity(market.last_price(variant))}"
        for variant in market.cut_short(market.budgets[-1])
    ]:
        yield (
            f"With items left in the pool, runs ended for {listed(early)}. Nothing is called a "
            "better buy than those for more money. Raise budget.episodes or budget.total to see."
        )


def price_table(market: Market, name: str) -> Table:
    view = market.view
    return Table(
        name,
        f"The variant with the best mean {view.score_name} for each budget, and its lead over the "
        "next, in points with a 95% interval. The p-values are corrected for the number of "
        "budgets (Holm).",
        ["Budget", "Ahead", "Next", "Lead is", "Score", "Lead", "p"],
        [
            [
                view.axis.quantity(*each.span),
                *(each.variant.name, each.baseline.name),
                "clear" if each.verdict == "better" else "not clear",
                estimate_cell(market.score(each.variant, each.span[0])),
                *(estimate_cell(each.difference), p_value_cell(each.p_adjusted)),
            ]
            for each in market.best_buys
        ],
        text_columns=4,
    )
