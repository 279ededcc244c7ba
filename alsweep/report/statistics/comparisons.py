"""Paired comparisons of the mean score along the curve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from alsweep.report.statistics.curves import Span, common_span
from alsweep.report.statistics.estimates import ALPHA, Estimate, holm
from alsweep.report.statistics.variants import Variant, paired_runs
from alsweep.report.statistics.view import View
from alsweep.results.factors import differing_keys


@dataclass(frozen=True)
class Comparison:
    variant: Variant
    baseline: Variant
    span: Span
    difference: Estimate
    p_adjusted: float | None = None

    @property
    def verdict(self) -> Literal["better", "worse", "inconclusive"]:
        if self.p_adjusted is None or self.p_adjusted >= ALPHA:
            return "inconclusive"
        return "better" if self.difference.mean > 0 else "worse"

    @property
    def changes(self) -> dict[str, str]:
        """Every way in which the variant differs from its baseline, in words, by key."""
        ours, theirs = self.variant.factors, self.baseline.factors
        return {
            key: f"{key}={ours.get(key, 'default')} against {theirs.get(key, 'default')}"
            for key in differing_keys(ours, theirs)
        }


def compare(baselines: Mapping[Variant, Variant], view: View) -> list[Comparison]:
    """The best first. A pair that shares no seed, or no range of the axis, gives none."""
    found = [each for pair in baselines.items() if (each := _compare_pair(*pair, view))]
    tested = {each.variant: p for each in found if (p := each.difference.p_value) is not None}
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
    return sorted(
        (replace(each, p_adjusted=adjusted.get(each.variant)) for each in found),
        key=lambda each: (each.baseline.name, -each.difference.mean),
    )


def leader(baseline: Variant, rivals: Sequence[Variant], view: View) -> Variant | None:
    """Over one range for all: gains over different ranges cannot be ranked."""
    field = [baseline, *rivals]
    span = common_span(view.curves([run for variant in field for run in variant.runs.values()]))
    if span is None:
        return None
    return max(field, key=lambda variant: _difference(variant, baseline, view, span).mean)


def _compare_pair(variant: Variant, baseline: Variant, view: View) -> Comparison | None:
    ours, theirs = paired_runs(variant, baseline)
    if not ours or (span := common_span(view.curves(ours + theirs))) is None:
        return None
    return Comparison(variant, baseline, span, _difference(variant, baseline, view, span))


def _difference(variant: Variant, baseline: Variant, view: View, span: Span) -> Estimate:
    ours, theirs = (
        [curve.mean_over(span) for curve in view.curves(runs)]
        for runs in paired_runs(variant, baseline)
    )
    return Estimate.paired(ours, theirs)
