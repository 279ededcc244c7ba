"""All that the verdict, the tables and the figures say of one corpus, worked out once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from alsweep.pages.tables import Table
from alsweep.study.report.baselines import find_variants, pair_with_baselines
from alsweep.study.report.budgets import score_at, usual_budgets
from alsweep.study.report.comparisons import Comparison, all_pairs, compare
from alsweep.study.report.curves import SeedCurves, Span, View, choose_view, common_span
from alsweep.study.report.estimates import Estimate, estimate_cell, evidence
from alsweep.study.report.predicted import LabelScores, label_scores
from alsweep.study.report.prices import Market, markets
from alsweep.study.report.report_options import ReportOptions
from alsweep.study.report.settling import Settling
from alsweep.study.report.stopping import Stopping, stopping
from alsweep.study.report.teachers import Teaching, teachings
from alsweep.study.report.thresholds import Crossing, crossings
from alsweep.study.report.variants import CorpusResults, Variant
from alsweep.utils.errors import InputError
from alsweep.utils.wording import points

MOST_IN_PAIRS = 12  # variants; a larger matrix cannot be read, and its tests would find little


@dataclass(frozen=True)
class VariantScores:
    """A variant's scores on their own, unpaired."""

    variant: Variant
    bundle: SeedCurves
    along: Estimate | None  # None if the runs share no range
    last: Estimate
    full: Estimate | None

    @property
    def score(self) -> Estimate:
        return self.along or self.last


@dataclass(frozen=True)
class Findings:
    results: CorpusResults
    view: View
    baselines: dict[Variant, Variant]
    settling: Settling | None = None
    at: Sequence[float] = ()  # the budgets that the user asked for

    @cached_property
    def tests(self) -> list[Comparison]:
        """All comparisons. Hidden variants count, or hiding losers would ease Holm's correction."""
        on_axis = {
            variant: baseline
            for variant, baseline in self.baselines.items()
            if self.view.axis.is_recorded_by(variant.first_run)
        }
        return compare(on_axis, self.view, self.settling)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Grouped by baseline, and then in the user's order or the best first."""
        order = self.results.variants
        shown = [each for each in self.tests if each.variant in order]
        if self.results.is_picked:
            shown.sort(key=lambda each: (order.index(each.baseline), order.index(each.variant)))
        return shown

    @cached_property
    def pairs(self) -> list[Comparison]:
        """Nothing where there are too many, or where the only pair is a comparison already."""
        if len(self.order) > MOST_IN_PAIRS or (len(self.order) == 2 and self.comparisons):
            return []
        return all_pairs(self.order, self.view, self.settling)

    @cached_property
    def at_budgets(self) -> dict[Variant, dict[float, Estimate | None]]:
        budgets = self.at or usual_budgets(self.view.curves(self.results.runs))
        if not (self.at or (budgets and self.has_curves)):
            return {}
        return {v: {x: score_at(x, v, self.view) for x in budgets} for v in self.order}

    @cached_property
    def span(self) -> Span | None:
        """The range that every run covers."""
        return common_span(self.view.curves(self.results.runs))

    @property
    def has_curves(self) -> bool:
        return any(len(run.episodes) > 1 for run in self.results.runs)

    @property
    def has_thresholds(self) -> bool:
        return self.has_curves and bool(self.crossings)

    @cached_property
    def standings(self) -> list[VariantScores]:
        """Each variant's scores, in the user's order or else the best first."""
        found = list(map(self._standing, self.results.variants))
        return found if self.results.is_picked else sorted(found, key=lambda each: -each.score.mean)

    @property
    def order(self) -> list[Variant]:
        return [each.variant for each in self.standings]

    @property
    def shared_full_score(self) -> float | None:
        """The mean full-data score, if all variants have the same for each seed."""
        fits = {
            (run.summary["seed"], score)
            for run in self.results.runs
            if (score := self.view.full_score(run)) is not None
        }
        by_seed = dict(fits)
        return fmean(by_seed.values()) if fits and len(by_seed) == len(fits) else None

    @cached_property
    def crossings(self) -> dict[Variant, list[Crossing]]:
        return {v: found for v in self.order if (found := crossings(v, self.view))}

    @cached_property
    def label_scores(self) -> LabelScores | None:
        return label_scores(self.order, self.view.split)

    @cached_property
    def stoppings(self) -> list[Stopping]:
        variants = self.results.variants
        return [
            each for variant in variants if (each := stopping(variant, self.results, self.view))
        ]

    @cached_property
    def markets(self) -> list[Market]:
        return markets(self.results, self.view, self.settling)

    @cached_property
    def teachings(self) -> list[Teaching]:
        return teachings(self.results.variants, self.view)

    def _standing(self, variant: Variant) -> VariantScores:
        runs = list(variant.runs.values())
        curves, full, span = self.view.curves(runs), self.view.full_scores(runs), self.span
        return VariantScores(
            variant,
            SeedCurves.of(curves),
            along=Estimate.of([curve.mean_over(span) for curve in curves]) if span else None,
            last=Estimate.of([curve.y[-1] for curve in curves]),
            full=Estimate.of(full) if full else None,
        )


def examine(corpora: Sequence[CorpusResults], options: ReportOptions) -> list[Findings | None]:
    """The findings on each corpus, or None for one that has no scores."""
    everyone = [variant for results in corpora for variant in results.planned]
    runs = [run for results in corpora for run in results.runs]
    settling = Settling.of(runs[0].folder.sweep) if runs else None
    chosen = None
    if options.baseline and everyone:
        chosen = find_variants(options.baseline, everyone, "--baseline")
    if not chosen and settling and settling.baseline:
        with suppress(InputError):  # these may be other runs in the same folder
            chosen = find_variants(settling.baseline, everyone, "--baseline")
    found = [
        Findings(results, view, pair_with_baselines(results, chosen), settling, options.at)
        if (view := choose_view(results, options))
        else None
        for results in corpora
    ]
    _require_budgets(options.at, [each for each in found if each])
    return found


def _require_budgets(budgets: Sequence[float], everything: Sequence[Findings]) -> None:
    for budget in budgets if everything else ():
        if not any(row[budget] for each in everything for row in each.at_budgets.values()):
            view, runs = everything[0].view, everything[0].results.runs
            x = [value for run in runs for value in view.axis.values(run)]
            raise InputError(
                f"--at: no variant has a score at {view.axis.quantity(budget)} for all its seeds. "
                f"The runs cover {view.axis.quantity(min(x), max(x))}."
            )


def score_predicate(standing: VariantScores, view: View) -> str:
    score = standing.score
    predicate = f"scores {points(score.mean)} {view.metric_name} points ({evidence(score, 'seed')})"
    if standing.full:
        predicate += f", and {points(standing.full.mean)} on the full data"
    return predicate


def score_table(findings: Findings, brief: bool = False) -> Table:
    view, standings = findings.view, findings.standings
    columns: dict[str, list[Estimate | None]] = {}
    if findings.has_curves and findings.span:
        title = f"Mean over {view.axis.quantity(*findings.span)}"
        columns[title] = [each.along for each in standings]
    columns["Last episode" if findings.has_curves else "Score"] = [each.last for each in standings]
    if any(each.full for each in standings):
        columns["Full data"] = [each.full for each in standings]
    what = f"Each variant's {view.score_name} on {findings.results.name}"
    what += ", with its 95% interval over seeds"
    warning = "Intervals may overlap where a paired comparison finds a clear difference."
    return Table(
        "scores",
        f"{what}:" if brief else f"{what}. {warning}",
        ["Variant", "Seeds", *columns],
        [
            [each.variant.name, str(len(each.variant.runs)), *map(estimate_cell, scores)]
            for each, *scores in zip(standings, *columns.values(), strict=True)
        ],
    )
