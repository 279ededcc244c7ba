"""Model annotators in plain words: the best buy at each budget, and what their labels are worth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from alsweep.study.report.prose.statements import Statement, evidence
from alsweep.study.report.statistics.comparisons import Comparison
from alsweep.study.report.statistics.findings import Findings
from alsweep.study.report.statistics.purchases import Market, is_unpriced
from alsweep.study.report.statistics.teachers import Teaching
from alsweep.study.report.statistics.view import View
from alsweep.utils.wording import amount, listed, points


def annotator_statements(findings: Findings) -> list[Statement]:
    return [
        *(statement for market in findings.markets for statement in _best_buys(market)),
        *(_on_teacher(each, findings.view) for each in findings.teachings),
    ]


def annotator_caveats(findings: Findings) -> Iterator[str]:
    variants = findings.results.variants
    if not (taught := [variant for variant in variants if variant.models]):
        return
    shares = (f"{variant.model_labelled:.0%} for {variant.name}" for variant in taught)
    yield f"Of the items that were learnt from, these are model-labelled: {listed(shares)}."
    if len(variants) > 1 and not findings.markets and any(map(is_unpriced, variants)):
        yield "For a verdict on price, say what people charge, as in price.item=0.1 price.unit=USD."
    for market in findings.markets:
        yield from _ended_early(market)
    if any(each.split == "pool" for each in findings.teachings):
        yield (
            "An annotator is scored on the pool items that it saw, and the trained model on the "
            f"{findings.view.split} set. For the same items, add oracle.test_items=200."
        )
    blind = [
        variant.name
        for variant in taught
        if "oracle.threshold" in variant.factors
        and any(run.authorship.without_confidence for run in variant.runs.values())
    ]
    if blind:
        yield (
            f"In {listed(blind)}, some answers came without a confidence. "
            "oracle.threshold could not pass those on."
        )


def _best_buys(market: Market) -> Iterator[Statement]:
    """One for each range of budgets that has one best buy, or one that is ahead but not clearly."""
    cheapest, second, *_ = sorted(market.variants, key=market.first_price)
    if (price := market.first_price(second)) > market.first_price(cheapest):
        limit = market.view.axis.quantity(price)
        yield Statement(cheapest.name, f"is the only one that can start for less than {limit}")
    ranges = groupby(market.best_buys, key=lambda each: (each.variant, each.verdict == "better"))
    for (variant, is_clear), buys in ranges:
        predicate = _best_buy(list(buys), market.view, is_clear)
        yield Statement(variant.name, predicate, "better" if is_clear else "inconclusive")


def _best_buy(buys: Sequence[Comparison], view: View, is_clear: bool) -> str:
    last, budgets = buys[-1], view.axis.quantity(buys[0].span[0], buys[-1].span[0])
    claim = "is the best buy" if is_clear else "is ahead, but not clearly,"
    where = f". For {view.axis.quantity(*last.span)} it" if len(buys) > 1 else ": it"
    lead = f"{points(last.difference.mean)} {view.metric_name} points"
    proof = evidence(last.difference, "paired seed")
    return f"{claim} for {budgets}{where} leads {last.baseline.name} by {lead} ({proof})"


def _ended_early(market: Market) -> Iterator[str]:
    dearest = max(map(market.last_price, market.variants))
    if early := [
        f"{variant.name} at {market.view.axis.quantity(market.last_price(variant))}"
        for variant in market.variants
        if market.last_price(variant) < dearest
        and any(
            run.episodes[-1]["labeled"] + run.episodes[-1]["abstained"]
            < run.summary["corpus"]["items"]["pool"]
            for run in variant.runs.values()
        )
    ]:
        yield (
            f"With items left in the pool, runs ended for {listed(early)}. For more money they "
            "count with their last score, though they could buy more. Raise budget.total to see."
        )


def _on_teacher(teaching: Teaching, view: View) -> Statement:
    student, teacher = teaching.student(view.metric), teaching.teacher(view.metric)
    scores = f"{points(student)} against {points(teacher)} {view.metric_name} points"
    items = f"{amount(teaching.answered)} {teaching.split} items"
    name = f"its teacher, {teaching.name}"
    if (lead := teaching.lead) is None:
        predicate = (
            f"is not tested against {name}, whose {items} the strategy chose and which may be "
            f"hard ones: {scores}"
        )
    elif teaching.verdict == "inconclusive":
        size = f"{points(lead.mean, '+')}; {evidence(lead, 'seed')}"
        predicate = f"is not clearly apart from {name}: {scores} ({size})"
    else:
        verb = "beats" if teaching.verdict == "better" else "loses to"
        lead = replace(lead, mean=abs(lead.mean))
        predicate = f"{verb} {name}: {scores} (by {points(lead.mean)}; {evidence(lead, 'seed')})"
    return Statement(teaching.variant.name, f"trains a model that {predicate}", teaching.verdict)
