"""What a reader must know before trusting a verdict."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from alsweep.storage.factors import group_of
from alsweep.study.report.comparisons import Comparison, leader, mean_difference
from alsweep.study.report.curves import View, shared_axes
from alsweep.study.report.findings import MOST_IN_PAIRS, Findings
from alsweep.study.report.method import environments
from alsweep.study.report.prices import ended_early, is_unpriced
from alsweep.study.report.report_options import ReportOptions
from alsweep.study.report.variants import CorpusResults
from alsweep.utils.wording import counted, listed, seed_list


def caveats(findings: Findings, options: ReportOptions) -> list[str]:
    return [
        *annotator_caveats(findings),
        *_axis_warning(findings),
        *_mixed_changes(findings.comparisons),
        *_other_baselines(findings, options),
        *_uncompared(findings),
        *_short_runs(findings.results),
        *_missing_scores(findings, options),
        *mixed_conditions(findings.results),
        *_outside_budget(findings.results),
        scope(findings),
    ]


def left_out(results: CorpusResults, equal_seeds: bool = True) -> list[str]:
    """The runs that do not count, with variants that share a cause named together."""
    everyone = {seed for variant in results.planned for seed in (*variant.runs, *variant.left_out)}
    causes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for variant in results.planned:
        seeds = defaultdict(list)
        for seed in sorted(everyone - variant.runs.keys() if equal_seeds else variant.left_out):
            seeds[variant.left_out.get(seed, "not in the folder")].append(seed)
        for reason, affected in seeds.items():
            causes[seed_list(affected), reason].append(variant.name)
    return [
        f"Left out: {seeds} of {listed(names, limit=len(names))}: {reason.removesuffix('.')}."
        for (seeds, reason), names in causes.items()
    ]


def _axis_warning(findings: Findings) -> Iterator[str]:
    view, runs = findings.view, findings.results.runs
    seen, warnings = [[view.axis.values(run) for run in runs]], []
    for axis in shared_axes(findings.results).values():
        if (values := [axis.values(run) for run in runs]) in seen:
            continue
        seen.append(values)
        other = replace(view, axis=axis)
        reversals = _reversals(findings, other)
        if changes := "; ".join([*_new_leaders(findings, other), *reversals]):
            warnings.append(f"With --axis {axis.name}, {changes}.")
    if warnings:
        yield " ".join(["The winner changes with the axis.", *warnings])


def _new_leaders(findings: Findings, other: View) -> Iterator[str]:
    for baseline, comparisons in groupby(findings.comparisons, key=lambda each: each.baseline):
        rivals = [each.variant for each in comparisons]
        old, new = (leader(baseline, rivals, view) for view in (findings.view, other))
        if old and new and old is not new:
            yield f"{new.name} leads instead of {old.name}"


def _reversals(findings: Findings, other: View) -> Iterator[str]:
    before = {each.variant: each.verdict for each in findings.comparisons}
    if all(  # which spares going through all predictions again
        each.difference.mean * mean_difference(each.variant, each.baseline, other) >= 0
        for each in findings.comparisons
        if each.verdict != "inconclusive"
    ):
        return
    there = replace(findings, view=other).comparisons
    for old, new in (("better", "worse"), ("worse", "better")):
        turned = (each.variant for each in there if each.verdict == new)
        if names := [variant.name for variant in turned if before.get(variant) == old]:
            yield f"the verdict on {listed(names)} turns to {new}"


def _mixed_changes(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """A gain must not pass for the strategy's if something else changed with it."""
    affected = defaultdict(list)
    for comparison in comparisons:
        changes = comparison.changes
        others = [change for key, change in changes.items() if group_of(key) != "strategy"]
        if others and len(changes) > 1:
            affected["; ".join(others)].append(comparison.variant.name)
    for confounders, names in affected.items():
        whom = "every variant" if len(names) == len(comparisons) > 1 else listed(names)
        yield f"The result for {whom} mixes several changes, including {confounders}."


def _other_baselines(findings: Findings, options: ReportOptions) -> Iterator[str]:
    better = [each for each in findings.comparisons if each.verdict == "better"]
    if len({each.baseline for each in better}) < len(better):
        if len(findings.order) <= MOST_IN_PAIRS:
            yield "To compare the winners with each other, see the report's table of all pairs."
        else:
            best = shlex.quote(max(better, key=lambda each: each.difference.mean).variant.name)
            yield f"Winners are not tested against each other. For that, use --baseline {best}."
    elif (
        options.baseline is None
        and not (findings.settling and findings.settling.baseline)
        and any(
            "strategy" not in each.changes or each.baseline.factors["strategy"] != "random"
            for each in findings.comparisons
        )
    ):
        yield "The baseline is the plainest variant. Name another with --baseline KEY=VALUE."


def _uncompared(findings: Findings) -> Iterator[str]:
    if len(findings.results.variants) == 1:
        state = "is shown" if findings.results.hidden else "has a finished run"
        yield f"Only one variant {state}, so there is nothing to compare it with."
    elif not findings.baselines.keys() - set(findings.results.hidden):
        example = shlex.quote(findings.results.variants[0].name)
        yield (
            "No finished variant serves as a baseline, so this is a ranking and no test. "
            f"For paired verdicts name one, as in --baseline {example}."
        )
    compared = {comparison.variant for comparison in findings.comparisons}
    for variant, baseline in findings.baselines.items():
        if variant not in compared and variant in findings.results.variants:
            shares_seeds = variant.runs.keys() & baseline.runs.keys()
            lack = f"range of {findings.view.axis.name}" if shares_seeds else "finished seed"
            yield f"{variant.name} and {baseline.name} share no {lack}, so they are not compared."


def _short_runs(results: CorpusResults) -> Iterator[str]:
    uneven = [
        variant.name
        for variant in results.variants
        if len({len(run.episodes) for run in variant.runs.values()}) > 1
    ]
    if uneven:
        yield f"The seeds of {listed(uneven)} differ in length; the shortest sets the range."
    idle = [
        variant.name
        for variant in results.variants
        if variant.factors["stop"] != "never"
        and all(run.summary["ended"] != "stop" for run in variant.runs.values())
    ]
    if idle:
        yield f"The stop rule ended no run of {listed(idle)}."


def _missing_scores(findings: Findings, options: ReportOptions) -> Iterator[str]:
    if findings.view.split != options.split:
        yield f"The corpus has no {options.split} set, so the dev set stands in."
    if findings.view.split == "dev":
        yield "Dev scores are for choosing: strategies and early stopping may have seen them."
    if ":" in findings.view.metric:
        yield "Single labels have no full-data score, and so no thresholds."
    elif unfitted := [each.variant.name for each in findings.standings if each.full is None]:
        whose = "" if len(unfitted) == len(findings.standings) else f" for {listed(unfitted)}"
        yield f"There is no full-data fit{whose}, and so no thresholds. Run with full_data=true."


def _outside_budget(results: CorpusResults) -> Iterator[str]:
    users: dict[str, list[str]] = defaultdict(list)
    for variant in results.variants:
        for part, count in variant.first_run.summary["outside_budget"].items():
            if count:
                users[counted(count, f"labelled {part} item")].append(variant.name)
    for labels, names in users.items():
        who = "Every variant" if len(names) == len(results.variants) else listed(names)
        verb = "learn" if 1 < len(names) < len(results.variants) else "learns"
        yield f"{who} also {verb} from {labels}, which these costs do not include."


def annotator_caveats(findings: Findings) -> Iterator[str]:
    variants = findings.results.variants
    if not (taught := [variant for variant in variants if variant.models]):
        return
    shares = (f"{variant.model_labelled:.0%} for {variant.name}" for variant in taught)
    yield f"Of the items that were learnt from, these are model-labelled: {listed(shares)}."
    if len(variants) > 1 and not findings.markets and any(map(is_unpriced, variants)):
        yield "For a verdict on price, say what people charge, as in price.item=0.1 price.unit=USD."
    for market in findings.markets:
        yield from ended_early(market)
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


def scope(findings: Findings) -> str:
    """What the intervals and verdicts allow for."""
    if all(len(variant.runs) == 1 for variant in findings.results.variants):
        return "One seed gives no interval and no verdict. Add seeds, as in seed=0-9."
    comparisons, split = findings.comparisons, findings.view.split
    without = [each.variant.name for each in comparisons if not each.difference.items]
    seeds_alone = f"cover only the luck of the seed, and hold for this {split} set alone."
    if not comparisons:
        return f"These intervals {seeds_alone}"
    sentences = [f"Intervals cover the luck of the seed, the pool and the {split} items."]
    if len(without) == len(comparisons):
        sentences = [f"No predictions were stored, so intervals {seeds_alone}"]
    elif without:
        sentences.append(f"For {listed(without)} no predictions were stored, so they {seeds_alone}")
    if (tests := sum(each.p_adjusted is not None for each in findings.tests)) > 1:
        sentences.append(f"Verdicts allow for {tests} comparisons (Holm).")
    if findings.settling:
        sentences.append("Both are stricter than usual, since seed=auto looked several times.")
    return " ".join(sentences)


def mixed_conditions(results: CorpusResults) -> Iterator[str]:
    summaries = (run.summary for run in results.runs)
    used = Counter(each["precision"] for each in summaries if each["uses_precision"])
    if len(used) > 1:
        counts = listed(f"{counted(runs, 'run')} in {name}" for name, runs in sorted(used.items()))
        yield f"These results mix two precisions, which round differently: {counts}."
    used_by_part = environments(results).items()
    if mixed := [f"{part} {listed(values)}" for part, values in used_by_part if len(values) > 1]:
        yield f"These results mix environments: {'; '.join(mixed)}."
