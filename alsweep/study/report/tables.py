"""The tables of scores, in points. A brief table is for the terminal."""

from collections.abc import Sequence
from math import isinf

from alsweep.pages.tables import NONE, Table
from alsweep.storage.records import THRESHOLDS
from alsweep.study.report.statistics.estimates import Estimate
from alsweep.study.report.statistics.findings import Findings
from alsweep.study.report.statistics.labels import LabelScores
from alsweep.study.report.statistics.overall import Overall
from alsweep.study.report.statistics.thresholds import Crossing
from alsweep.utils.wording import amount, counted, points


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


def comparison_table(findings: Findings) -> Table:
    return Table(
        "comparisons",
        f"The variant's mean {findings.view.score_name} minus the baseline's, in points, over the "
        "range that both cover. The p-values are corrected for the number of comparisons (Holm); "
        "the intervals are not. The last column counts the seeds for an interval one point wide, "
        "if any number would do.",
        [
            *(
                "Variant",
                "Baseline",
                "Verdict",
                "Difference",
                "95% interval",
                "Over seeds alone",
                "p",
            ),
            *("Range", "Seeds", "Seeds for one point"),
        ],
        [
            [
                *(each.variant.name, each.baseline.name, each.verdict),
                points(each.difference.mean, "+"),
                _interval(each.difference) or NONE,
                _interval(each.difference.over_seeds_alone) or NONE,
                p_value_cell(each.p_adjusted),
                findings.view.axis.quantity(*each.span),
                str(each.difference.seeds),
                str(each.difference.seeds_for_one_point or NONE),
            ]
            for each in findings.comparisons
        ],
        text_columns=3,
    )


def threshold_table(findings: Findings, brief: bool = False) -> Table:
    view = findings.view
    what = f"{view.axis.title} to reach a share of the full-data {view.score_name}"
    caption = (
        f"{what}: where the mean curve crosses, a 95% interval from resampling seeds, and how "
        'many seeds get there. "> N" means not reached by N, where the curve ends.'
    )
    if any(first.seeds < 5 for first, *_ in findings.crossings.values()):
        caption += " With fewer than five seeds, resampling gives too narrow an interval."
    return Table(
        "thresholds",
        f"{what} on {findings.results.name} (and seeds that reach it):" if brief else caption,
        ["Variant", *(f"{threshold}%" for threshold in THRESHOLDS)],
        [
            [variant.name, *(_crossing(each, brief) for each in crossings)]
            for variant, crossings in findings.crossings.items()
        ],
    )


def label_table(scores: LabelScores, split: str) -> Table:
    rarest_first = sorted(scores.counts, key=scores.counts.__getitem__)
    return Table(
        "labels",
        f"Each label's {split} F1 at the last episode, as a mean over seeds, the rarest first. "
        "To compare the variants on one label, use --metric f1:LABEL.",
        ["Label", f"In the {split} set", *(variant.name for variant in scores.f1)],
        [
            [label, amount(scores.counts[label]), *(points(f1[label]) for f1 in scores.f1.values())]
            for label in rarest_first
        ],
    )


def overall_table(everything: Sequence[Overall]) -> Table:
    return Table(
        "overall",
        "The mean of the corpora's differences, in points. A win is a corpus on which the variant "
        "is ahead, however slightly. Rank 1 is the best.",
        [
            *("Variant", "Baseline", "Verdict", "Difference"),
            *("Corpora", "Wins", "Losses", "Mean rank"),
        ],
        [
            [
                *(each.variant, each.baseline, each.verdict, estimate_cell(each.difference)),
                *map(str, (len(each.by_corpus), each.wins, each.losses)),
                f"{each.mean_rank:.2f}" if each.mean_rank else NONE,
            ]
            for each in everything
        ],
        text_columns=3,
    )


def stopping_table(findings: Findings) -> Table:
    return Table(
        "stopping",
        "Means over the seeds that the stop rule ended, against the same variant without the rule, "
        "or else against the whole pool and the full-data score.",
        [
            *("Variant", "Against", "Seeds stopped", "Labels used", "Labels saved"),
            f"Points of {findings.view.score_name} given up",
        ],
        [
            [
                each.variant.name,
                each.twin.name if each.twin else "the whole pool",
                f"{each.stopped} of {len(each.variant.runs)}",
                *(amount(each.labeled), amount(each.saved), estimate_cell(each.given_up)),
            ]
            for each in findings.stoppings
        ],
        text_columns=2,
    )


def estimate_cell(estimate: Estimate | None) -> str:
    return f"{points(estimate.mean)} {_interval(estimate)}".rstrip() if estimate else NONE


def _interval(estimate: Estimate) -> str:
    return f"[{', '.join(map(points, estimate.interval))}]" if estimate.interval else ""


def p_value_cell(p: float | None) -> str:
    if p is None:
        return NONE
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _crossing(crossing: Crossing, brief: bool) -> str:
    at, *interval = (
        f"> {amount(crossing.end)}" if isinf(x) else amount(x)
        for x in (crossing.at, *(crossing.interval or ()))
    )
    if brief:
        return f"{at} ({crossing.reached_by}/{crossing.seeds})"
    if crossing.interval and not isinf(crossing.interval[0]):
        at += f" [{' to '.join(interval)}]"
    return f"{at}\nreached by {crossing.reached_by} of {counted(crossing.seeds, 'seed')}"
