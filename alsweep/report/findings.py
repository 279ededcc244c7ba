"""All that the verdict, the tables and the figures say about scores, worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from alsweep.report.baselines import find_baselines, pair_with_baselines
from alsweep.report.comparisons import Comparison, compare
from alsweep.report.curves import Bundle, Span, common_span
from alsweep.report.lineups import Lineup, Variant
from alsweep.report.options import ReportOptions
from alsweep.report.statistics import Estimate
from alsweep.report.stopping import Stopping, stopping
from alsweep.report.thresholds import Crossing, crossings
from alsweep.report.view import View, choose_view


@dataclass(frozen=True)
class Standing:
    """A variant's scores on their own, unpaired."""

    variant: Variant
    bundle: Bundle
    along: Estimate | None  # None if the lineup's runs share no range
    last: Estimate
    full: Estimate | None

    @property
    def score(self) -> Estimate:
        return self.along or self.last


@dataclass(frozen=True)
class Findings:
    lineup: Lineup
    view: View
    baselines: dict[Variant, Variant]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return compare(self.baselines, self.view)

    @cached_property
    def span(self) -> Span | None:
        """The range that every run of the lineup covers."""
        return common_span(self.view.curves(self.lineup.runs))

    @property
    def has_curves(self) -> bool:
        return any(len(run.episodes) > 1 for run in self.lineup.runs)

    @property
    def has_thresholds(self) -> bool:
        return self.has_curves and bool(self.crossings)

    @cached_property
    def standings(self) -> list[Standing]:
        """The best first."""
        return sorted(map(self._standing, self.lineup.variants), key=lambda each: -each.score.mean)

    @property
    def shared_full_score(self) -> float | None:
        """The mean full-data score, if all variants have the same for each seed."""
        fits = {
            (run.summary["seed"], score)
            for run in self.lineup.runs
            if (score := self.view.full_score(run)) is not None
        }
        by_seed = dict(fits)
        return fmean(by_seed.values()) if fits and len(by_seed) == len(fits) else None

    @cached_property
    def crossings(self) -> dict[Variant, list[Crossing]]:
        ranked = (standing.variant for standing in self.standings)
        return {variant: found for variant in ranked if (found := crossings(variant, self.view))}

    @cached_property
    def stoppings(self) -> list[Stopping]:
        variants = self.lineup.variants
        return [each for variant in variants if (each := stopping(variant, self.lineup, self.view))]

    def _standing(self, variant: Variant) -> Standing:
        runs = list(variant.runs.values())
        curves, full, span = self.view.curves(runs), self.view.full_scores(runs), self.span
        return Standing(
            variant,
            Bundle.of(curves),
            along=Estimate.of([curve.mean_over(span) for curve in curves]) if span else None,
            last=Estimate.of([curve.y[-1] for curve in curves]),
            full=Estimate.of(full) if full else None,
        )


def examine(lineups: Sequence[Lineup], options: ReportOptions) -> list[Findings | None]:
    """One for each lineup; None for a lineup that has no scores."""
    everyone = [variant for lineup in lineups for variant in lineup.planned]
    chosen = find_baselines(options.baseline, everyone) if options.baseline and everyone else None
    return [
        Findings(lineup, view, pair_with_baselines(lineup, chosen))
        if (view := choose_view(lineup, options))
        else None
        for lineup in lineups
    ]
