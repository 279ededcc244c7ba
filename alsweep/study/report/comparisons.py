"""Paired comparisons of the mean score along the curve: the test, its sentence and its table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import inf, isinf
from typing import Literal

import numpy as np

from alsweep.pages.tables import NONE, Table
from alsweep.storage.factors import differing_keys, group_of
from alsweep.study.report.curves import Span, View, common_span
from alsweep.study.report.estimates import (
    ALPHA,
    ONE_POINT,
    ROUNDING,
    Estimate,
    Judged,
    evidence,
    holm_where_tested,
    interval_cell,
    p_value_cell,
    verdict_on,
)
from alsweep.study.report.predicted import with_items
from alsweep.study.report.settling import Settling, share_of_look
from alsweep.study.report.thresholds import race
from alsweep.study.report.variants import Run, Variant, paired_runs
from alsweep.utils.arrays import Floats, Ints
from alsweep.utils.wording import amount, counted, points

_MOST_SEEDS = 40  # for the parts that seeds share: more would only take longer to give the same
_SAME_MODEL = ("strategy", "warm_start", "budget", "stop")  # these only change what is labelled


@dataclass(frozen=True)
class Comparison:
    variant: Variant
    baseline: Variant
    span: Span
    difference: Estimate
    negligible: float = ONE_POINT
    p_adjusted: float | None = None

    @property
    def verdict(self) -> Judged:
        return verdict_on(self.difference, self.p_adjusted)

    @property
    def outcome(self) -> Literal["better", "worse", "equal", "limited", "open"]:
        """All but the last are settled. `limited` means by the corpus, not by the seeds."""
        if self.verdict != "inconclusive":
            return self.verdict
        if not (interval := self.difference.interval):
            return "open"
        if max(map(abs, interval)) <= self.negligible:
            return "equal"
        return "limited" if self.difference.is_limited_by_corpus(self.negligible) else "open"

    @property
    def reversed(self) -> "Comparison":
        difference = replace(self.difference, mean=0.0 - self.difference.mean)  # no -0.0
        return replace(self, variant=self.baseline, baseline=self.variant, difference=difference)

    @property
    def changes(self) -> dict[str, str]:
        """Every way in which the variant differs from its baseline, in words, by key."""
        ours, theirs = self.variant.factors, self.baseline.factors
        return {
            key: f"{key}={ours.get(key, 'default')} against {theirs.get(key, 'default')}"
            for key in differing_keys(ours, theirs)
        }


def compare(
    baselines: Mapping[Variant, Variant], view: View, settling: Settling | None = None
) -> list[Comparison]:
    """The best first. A pair that shares no seed, or no range of the axis, gives none."""
    found = [each for pair in baselines.items() if (each := _compare_pair(*pair, view, settling))]
    return sorted(with_holm(found), key=lambda each: (each.baseline.name, -each.difference.mean))


def all_pairs(
    variants: Sequence[Variant], view: View, settling: Settling | None
) -> list[Comparison]:
    """Each variant against each later one, corrected as one family of tests."""
    found = (_compare_pair(*pair, view, settling) for pair in combinations(variants, 2))
    return with_holm([each for each in found if each])


def with_holm(comparisons: Sequence[Comparison]) -> list[Comparison]:
    adjusted = holm_where_tested([each.difference.p_value for each in comparisons])
    return [replace(each, p_adjusted=p) for each, p in zip(comparisons, adjusted, strict=True)]


def compare_over(
    span: Span, variant: Variant, baseline: Variant, view: View, settling: Settling | None
) -> Comparison:
    """The paired comparison over this range of effort. The two must share a seed."""
    difference = _difference(variant, baseline, view, span)
    difference = _with_shared_luck(difference, variant, baseline, view, span)
    if settling is None:
        return Comparison(variant, baseline, span, difference)
    difference = replace(difference, alpha=ALPHA * share_of_look(difference.seeds))
    return Comparison(variant, baseline, span, difference, settling.margin)


def leader(baseline: Variant, rivals: Sequence[Variant], view: View) -> Variant | None:
    """The variant with the best mean score, over the range of effort that all of them cover."""
    field = [baseline, *rivals]
    span = common_span(view.curves([run for variant in field for run in variant.runs.values()]))
    if span is None:
        return None
    return max(field, key=lambda variant: _difference(variant, baseline, view, span).mean)


def mean_difference(variant: Variant, baseline: Variant, view: View) -> float:
    ours, theirs = paired_runs(variant, baseline)
    span = common_span(view.curves(ours + theirs))
    return _difference(variant, baseline, view, span).mean if span else 0.0


def _compare_pair(
    variant: Variant, baseline: Variant, view: View, settling: Settling | None
) -> Comparison | None:
    ours, theirs = paired_runs(variant, baseline)
    if not ours or (span := common_span(view.curves(ours + theirs))) is None:
        return None
    return compare_over(span, variant, baseline, view, settling)


def _with_shared_luck(
    difference: Estimate, variant: Variant, baseline: Variant, view: View, span: Span
) -> Estimate:
    """Add the variance from the test items and the pool, if the runs stored their predictions."""
    pairs = list(zip(*paired_runs(variant, baseline), strict=True))[:_MOST_SEEDS]
    pulls = []
    for pair in pairs:
        ours, theirs = (view.influences(run, span) for run in pair)
        if not ours or not theirs:
            return difference
        pulls.append((ours[0], ours[1] - theirs[1]))
    keys = differing_keys(variant.factors, baseline.factors)
    is_same_model = all(group_of(key) in _SAME_MODEL for key in keys)
    overlap = _overlap([_items_of_pair(pair, view, span, is_same_model) for pair in pairs])
    if difference.deviation:  # a side that scores the same whatever it labels has no luck to share
        most = sum(_most_shared(runs, view, span) for runs in zip(*pairs, strict=True))
        overlap = min(overlap, most / difference.deviation**2)
    return replace(with_items(difference, pulls), overlap=overlap)


def _items_of_pair(
    pair: tuple[Run, Run], view: View, span: Span, is_same_model: bool
) -> tuple[Ints, Floats]:
    """The labelled items that a seed's difference rests on, and how much on each.

    An item that both sides label cancels out if they train the same model. Otherwise it may do
    more for one side than for the other, so it counts once for each.
    """
    (ours, our_shares), (theirs, their_shares) = (view.labelled(run, span) for run in pair)
    items = np.append(ours, theirs if is_same_model else ~theirs)
    return _summed(items, np.append(our_shares, -their_shares))


def _most_shared(runs: Sequence[Run], view: View, span: Span) -> float:
    """A bound on the variance that one variant's seeds share, from that in which they differ."""
    overlap = _overlap([view.labelled(run, span) for run in runs])
    variance = Estimate.of([view.curve(run).mean_over(span) for run in runs]).deviation ** 2
    return variance * overlap / (1 - overlap) if overlap < 1 - 1e-6 else inf


def _overlap(by_seed: Sequence[tuple[Ints, Floats]]) -> float:
    """The share of a seed's weighted items that another seed has too, on average."""
    own = sum(shares @ shares for _, shares in by_seed)
    if len(by_seed) < 2 or own < ROUNDING:
        return 0.0
    _, totals = _summed(*map(np.concatenate, zip(*by_seed, strict=True)))
    return max(float((totals @ totals - own) / (len(by_seed) - 1) / own), 0.0)


def _summed(items: Ints, shares: Floats) -> tuple[Ints, Floats]:
    distinct, places = np.unique(items, return_inverse=True)
    return distinct, np.bincount(places, shares).astype(float)


def _difference(variant: Variant, baseline: Variant, view: View, span: Span) -> Estimate:
    ours, theirs = (
        [curve.mean_over(span) for curve in view.curves(runs)]
        for runs in paired_runs(variant, baseline)
    )
    return Estimate.paired(ours, theirs)


def comparison_predicate(comparison: Comparison, view: View, narrow: bool) -> str:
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
        limit = "is what limits this: more seeds are unlikely to help"
        if (items := difference.items_needed(comparison.negligible)) is None:
            return f". The luck of this one pool {limit}"
        test_set = f"The {view.split} set of {difference.items:,} items"
        return f". {test_set} {limit}, but about {items:,} items would"
    if difference.p_value is not None and difference.p_value < ALPHA:
        return ", which could be chance among this many comparisons"
    if (needed := difference.seeds_for_one_point) and needed > difference.seeds:
        return f"; about {needed:,} seeds would narrow that to one point"
    return "; more seeds may settle it" if difference.seeds > 1 else ""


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


def comparison_table(comparisons: Sequence[Comparison], view: View) -> Table:
    """What all rows share is said in the caption, so that the table fits a paper's page."""
    columns = {
        "Variant": [each.variant.name for each in comparisons],
        "Baseline": [each.baseline.name for each in comparisons],
        "Verdict": [str(each.verdict) for each in comparisons],
        "Difference": [points(each.difference.mean, "+") for each in comparisons],
        "95% interval": [interval_cell(each.difference) or NONE for each in comparisons],
        "p": [p_value_cell(each.p_adjusted) for each in comparisons],
        "Range": [view.axis.quantity(*each.span) for each in comparisons],
        "Seeds": [str(each.difference.seeds) for each in comparisons],
    }
    caption = f"The variant's mean {view.score_name} minus the baseline's, in points"
    for title, words in (("Range", ", over {}"), ("Seeds", ", paired by seed (n = {})")):
        if len(set(columns[title])) == 1:
            caption += words.format(columns.pop(title)[0])
    return Table(
        "comparisons",
        f"{caption}. The p-values are corrected for the number of comparisons (Holm); the "
        "intervals are not.",
        list(columns),
        [list(row) for row in zip(*columns.values(), strict=True)],
        text_columns=3,
    )


def pair_matrix(
    variants: Sequence[Variant], pairs: Sequence[Comparison]
) -> list[list[Comparison | None]]:
    """Each row's variant against each column's."""
    both = {(c.variant, c.baseline): c for each in pairs for c in (each, each.reversed)}
    return [[both.get((row, column)) for column in variants] for row in variants]


def pair_cell(pair: Comparison) -> str:
    return points(pair.difference.mean, "+") + "*" * (pair.verdict != "inconclusive")


def pair_table(variants: Sequence[Variant], pairs: Sequence[Comparison], view: View) -> Table:
    rows = zip(variants, pair_matrix(variants, pairs), strict=True)
    return Table(
        "pairs",
        f"The row's mean {view.score_name} minus the column's, in points. A star marks p < 0.05 "
        f"after Holm's correction for the {counted(len(pairs), 'pair')} shown.",
        ["Variant", *(f"({number})" for number in range(1, len(variants) + 1))],
        [
            [f"({number}) {variant.name}", *(pair_cell(each) if each else "" for each in row)]
            for number, (variant, row) in enumerate(rows, start=1)
        ],
    )
