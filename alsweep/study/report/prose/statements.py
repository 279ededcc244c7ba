"""The results on one corpus, in plain words."""

from dataclasses import dataclass, replace
from math import isinf

from alsweep.study.report.statistics.comparisons import Comparison
from alsweep.study.report.statistics.curves import Span
from alsweep.study.report.statistics.estimates import ALPHA, Estimate
from alsweep.study.report.statistics.findings import Findings, VariantScores
from alsweep.study.report.statistics.stopping import Stopping
from alsweep.study.report.statistics.thresholds import race
from alsweep.study.report.statistics.view import View
from alsweep.utils.wording import amount, counted, points


@dataclass(frozen=True)
class Statement:
    subject: str  # a variant's name
    predicate: str
    verdict: str = "none"

    def __str__(self) -> str:
        return f"{self.subject} {self.predicate}."


def headline(findings: Findings) -> str:
    """What was measured."""
    view, corpus = findings.view, findings.results.name
    if not findings.has_curves:
        return f"On {corpus}, by {view.score_name} after the one episode that was run:"
    if spans := [each.span for each in findings.comparisons]:
        span = min(start for start, _ in spans), max(end for _, end in spans)
    elif findings.span:
        span = findings.span
    else:
        return f"On {corpus}, by the last {view.score_name}, as the curves share no range:"
    extent = view.axis.quantity(*span)
    return f"On {corpus}, by mean {view.score_name} along the learning curve ({extent}):"


def statements(findings: Findings) -> list[Statement]:
    """The comparisons, or else a ranking; then what stop rules did."""
    view = findings.view
    widths = [_width(each.span) for each in findings.comparisons if findings.has_curves]
    wide = 0.9 * max(widths, default=0)  # a narrower range than the headline's is worth a mention
    compared = [
        Statement(
            each.variant.name, _comparison(each, view, _width(each.span) < wide), each.verdict
        )
        for each in findings.comparisons
    ]
    ranked = [Statement(each.variant.name, _standing(each, view)) for each in findings.standings]
    stopped = [Statement(each.variant.name, _stopping(each, view)) for each in findings.stoppings]
    return (compared or ranked) + stopped


def _width(span: Span) -> float:
    return span[1] - span[0]


def _comparison(comparison: Comparison, view: View, narrow: bool) -> str:
    baseline = comparison.baseline.name
    difference, unit = comparison.difference, f"{view.metric_name} points"
    if comparison.verdict == "worse":  # told as a loss, so that the numbers are positive
        difference = replace(difference, mean=-difference.mean)
    proof = evidence(difference, "paired seed")
    if narrow:
        proof += f", over {view.axis.quantity(*comparison.span)} only"
    if difference.mean == difference.deviation == 0:
        return f"scores exactly as {baseline} does ({proof})"
    if comparison.verdict == "inconclusive":
        size = f"{points(difference.mean, '+')} {unit} ({proof})"
        if comparison.outcome == "equal":
            within = f"{100 * comparison.negligible:g}"
            return f"is within {within} point{'s' * (within != '1')} of {baseline}: {size}"
        return f"against {baseline} is inconclusive: {size}{_doubt(comparison, view)}"
    verb = "beats" if comparison.verdict == "better" else "loses to"
    size = f"{points(difference.mean)} {unit} ({proof})"
    return f"{verb} {baseline} by {size}{_race(comparison, view)}"


def _doubt(comparison: Comparison, view: View) -> str:
    difference = comparison.difference
    if comparison.outcome == "limited":
        items = difference.items_needed(comparison.negligible)
        return (
            f". The {view.split} set of {difference.items:,} items is what limits this: more seeds "
            f"will not help, but about {items:,} items would"
        )
    if difference.p_value is not None and difference.p_value < ALPHA:
        return ", which could be chance among this many comparisons"
    if (needed := difference.seeds_for_one_point) and needed > difference.seeds:
        return f"; about {needed:,} seeds would narrow that to one point"
    return ""


def _race(comparison: Comparison, view: View) -> str:
    result = race(comparison.variant, comparison.baseline, view)
    if result is None or result.variant_at == result.baseline_at:
        return ""
    ours, theirs, axis = result.variant_at, result.baseline_at, view.axis
    goal = f"{result.threshold}% of the full-data score"
    if result.threshold is None:
        goal = f"the score that {comparison.baseline.name} ends with"
    joint = " and" if (ours < theirs) == (comparison.verdict == "better") else ", but"
    if isinf(ours):
        return (
            f"{joint} does not reach {goal}, which the baseline does with {axis.quantity(theirs)}"
        )
    if isinf(theirs):
        return f"{joint} reaches {goal} with {axis.quantity(ours)}, which the baseline does not"
    if theirs == 0:
        return f"{joint} needs {axis.quantity(ours)} for {goal}, where the baseline starts"
    change = f"{abs(ours / theirs - 1):.0%} {axis.less if ours < theirs else axis.more}"
    if result.threshold is None:
        return f"{joint} needs {change} for {goal} ({amount(ours)} against {amount(theirs)})"
    return f"{joint} reaches {goal} with {change}"


def _standing(standing: VariantScores, view: View) -> str:
    score = standing.score
    predicate = f"scores {points(score.mean)} {view.metric_name} points ({evidence(score, 'seed')})"
    if standing.full:
        predicate += f", and {points(standing.full.mean)} on the full data"
    return predicate


def _stopping(stopping: Stopping, view: View) -> str:
    reference = "going on" if stopping.twin else "labelling the whole pool"
    predicate = (
        f"stops in {stopping.stopped} of "
        f"{counted(len(stopping.variant.runs), 'seed')}, at {amount(stopping.labeled)} labels on "
        f"average. Against {reference}, that saves {amount(stopping.saved)} labels "
        f"({stopping.saved / stopping.reference_labeled:.0%})"
    )
    if lost := stopping.given_up:
        proof = evidence(lost, "seed")
        predicate += f" and gives up {points(lost.mean)} {view.metric_name} points ({proof})"
    return predicate


def evidence(estimate: Estimate, noun: str) -> str:
    seeds = counted(estimate.seeds, noun)
    if estimate.interval is None or estimate.mean == estimate.deviation == 0:
        return seeds
    low, high = map(points, estimate.interval)
    return f"95% interval {low} to {high}, {seeds}"
