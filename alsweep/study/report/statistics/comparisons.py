"""Paired comparisons of the mean score along the curve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, TypeAlias

from alsweep.storage.factors import differing_keys
from alsweep.storage.settling import Settling
from alsweep.study.report.statistics.curves import Span, common_span
from alsweep.study.report.statistics.estimates import ALPHA, ONE_POINT, Estimate, holm_where_tested
from alsweep.study.report.statistics.looks import share_of_look
from alsweep.study.report.statistics.predicted import with_items
from alsweep.study.report.statistics.variants import Run, Variant, paired_runs
from alsweep.study.report.statistics.view import View

_SEEDS_FOR_ITEMS = 40  # more would only take longer to give the same variance

Judged: TypeAlias = Literal["better", "worse", "inconclusive"]


def verdict_on(difference: Estimate, p_adjusted: float | None) -> Judged:
    if p_adjusted is None or p_adjusted >= ALPHA:
        return "inconclusive"
    return "better" if difference.mean > 0 else "worse"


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
        """All but the last are settled. `limited` means by the test items."""
        if self.verdict != "inconclusive":
            return self.verdict
        if not (interval := self.difference.interval):
            return "open"
        if max(map(abs, interval)) <= self.negligible:
            return "equal"
        return "limited" if self.difference.is_limited_by_items(self.negligible) else "open"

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


def with_holm(comparisons: Sequence[Comparison]) -> list[Comparison]:
    adjusted = holm_where_tested([each.difference.p_value for each in comparisons])
    return [replace(each, p_adjusted=p) for each, p in zip(comparisons, adjusted, strict=True)]


def compare_over(
    span: Span, variant: Variant, baseline: Variant, view: View, settling: Settling | None
) -> Comparison:
    """For two that share a seed."""
    ours, theirs = paired_runs(variant, baseline)
    difference = _with_items(_difference(variant, baseline, view, span), ours, theirs, view, span)
    if settling is None:
        return Comparison(variant, baseline, span, difference)
    difference = replace(difference, alpha=ALPHA * share_of_look(difference.seeds))
    return Comparison(variant, baseline, span, difference, settling.margin)


def leader(baseline: Variant, rivals: Sequence[Variant], view: View) -> Variant | None:
    """Over one range for all: gains over different ranges cannot be ranked."""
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


def _with_items(
    difference: Estimate, ours: Sequence[Run], theirs: Sequence[Run], view: View, span: Span
) -> Estimate:
    """As it is, if a run did not store its predictions."""
    pulls = []
    for pair in islice(zip(ours, theirs, strict=True), _SEEDS_FOR_ITEMS):
        our, their = (view.influences(run, span) for run in pair)
        if not our or not their:
            return difference
        pulls.append((our[0], our[1] - their[1]))
    return with_items(difference, pulls)


def _difference(variant: Variant, baseline: Variant, view: View, span: Span) -> Estimate:
    ours, theirs = (
        [curve.mean_over(span) for curve in view.curves(runs)]
        for runs in paired_runs(variant, baseline)
    )
    return Estimate.paired(ours, theirs)
