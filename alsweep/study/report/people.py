"""For `goal=dataset`: the share of the corpus that people label, paired over seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from alsweep.pages.tables import NONE, Table
from alsweep.study.report.baselines import pair_with_baselines
from alsweep.study.report.estimates import (
    ALPHA,
    Estimate,
    Judged,
    Statement,
    estimate_cell,
    evidence,
    holm_where_tested,
    p_value_cell,
)
from alsweep.study.report.variants import CorpusResults, Run, Variant, paired_runs
from alsweep.utils.wording import counted, listed, points

HEADLINE = "by the share of the corpus that people label, the check included"


@dataclass(frozen=True)
class PeoplesShare:
    """The share of rows that people labelled, for a variant whose runs all met their goal."""

    variant: Variant
    share: Estimate
    baseline: Variant | None = None
    difference: Estimate | None = None  # from the baseline's share; less is better
    p_adjusted: float | None = None

    @property
    def verdict(self) -> Judged:
        if self.difference is None or self.p_adjusted is None or self.p_adjusted >= ALPHA:
            return "inconclusive"
        return "better" if self.difference.mean < 0 else "worse"

    @property
    def wrong(self) -> list[float]:
        """By run, the share of the rows that differ from gold, if there is gold."""
        goals = (run.summary["goal"] for run in self.variant.runs.values())
        return [g["wrong"] / (g["by_people"] + g["by_model"]) for g in goals if "wrong" in g]

    @property
    def breaches(self) -> int:
        return sum(wrong > self.variant.first_run.summary["goal"]["error"] for wrong in self.wrong)


def peoples_shares(results: CorpusResults, chosen: Sequence[Variant] | None) -> list[PeoplesShare]:
    """The smallest first. `chosen` are the user's baselines."""
    met, hidden = (list(filter(_has_met, of)) for of in (results.variants, results.hidden))
    baselines = pair_with_baselines(replace(results, planned=met, hidden=hidden), chosen)
    found = []
    for variant in (*met, *hidden):
        each = PeoplesShare(variant, Estimate.of(_shares(list(variant.runs.values()))))
        if (baseline := baselines.get(variant)) and (runs := paired_runs(variant, baseline))[0]:
            each = replace(each, baseline=baseline, difference=Estimate.paired(*map(_shares, runs)))
        found.append(each)
    adjusted = holm_where_tested([e.difference.p_value if e.difference else None for e in found])
    shown = [replace(e, p_adjusted=p) for e, p in zip(found[: len(met)], adjusted, strict=False)]
    return shown if results.is_picked else sorted(shown, key=lambda each: each.share.mean)


def share_statement(each: PeoplesShare) -> Statement:
    predicate = f"leaves {points(each.share.mean)}% to people ({evidence(each.share, 'seed')})"
    if each.baseline and (difference := each.difference):
        if each.verdict == "inconclusive":
            predicate += f", which is not clearly apart from {each.baseline.name}"
        else:
            low, high = sorted(map(abs, difference.interval or ()))
            way = "less" if difference.mean < 0 else "more"
            predicate += f", {points(abs(difference.mean))} points {way} than {each.baseline.name}"
            predicate += f" ({points(low)} to {points(high)})"
    if each.wrong:
        predicate += f". {points(fmean(each.wrong))}% of the rows end up wrong"
    return Statement(each.variant.name, predicate, each.verdict if each.difference else "none")


def share_caveats(results: CorpusResults, shares: Sequence[PeoplesShare]) -> Iterator[str]:
    with_goal = (v for v in results.variants if "goal" in v.first_run.summary)
    if unmet := [variant for variant in with_goal if not _has_met(variant)]:
        endings = {run.summary["ended"] for variant in unmet for run in variant.runs.values()}
        why = "a limit or a stop rule ended them"
        why = "more items were skipped than may be wrong" if "skips" in endings else why
        yield f"Runs of {listed(v.name for v in unmet)} did not meet the goal: {why}."
    for each in (each for each in shares if each.breaches):
        yield (
            f"In {each.breaches} of {counted(len(each.wrong), 'run')} of {each.variant.name}, more "
            "rows differ from gold than the limit allows. The confidence leaves room for a few "
            "such runs, and the limit does not cover the annotators' own mistakes."
        )
    if any(each.share.mean >= 0.9 for each in shares):
        yield "Where people label 90% or more, the model hardly helps at this limit."


def share_table(shares: Sequence[PeoplesShare]) -> Table:
    return Table(
        "people",
        "The percentage of the pool's rows that people label until the goal is met, with its 95% "
        "interval over seeds. Differences are paired over seeds, and Holm's method adjusts p.",
        ["Variant", "Against", "Seeds", "By people", "Difference", "p", "Wrong", "Over the limit"],
        [
            [
                *(each.variant.name, each.baseline.name if each.baseline else NONE),
                *(str(each.share.seeds), estimate_cell(each.share), estimate_cell(each.difference)),
                p_value_cell(each.p_adjusted),
                *((points(fmean(each.wrong)), str(each.breaches)) if each.wrong else (NONE, NONE)),
            ]
            for each in shares
        ],
        text_columns=2,
    )


def _has_met(variant: Variant) -> bool:
    summaries = [run.summary for run in variant.runs.values()]
    return all("goal" in summary and summary["goal"]["met"] for summary in summaries)


def _shares(runs: Sequence[Run]) -> list[float]:
    goals = (run.summary["goal"] for run in runs)
    return [goal["by_people"] / (goal["by_people"] + goal["by_model"]) for goal in goals]
