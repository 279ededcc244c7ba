"""The tables that a reader sees. Scores are in points. A brief table is for the terminal."""

from collections import Counter
from collections.abc import Sequence
from math import isinf
from typing import Any

from alsweep.report.formats import Table
from alsweep.report.statistics.estimates import Estimate
from alsweep.report.statistics.findings import Findings
from alsweep.report.statistics.selection import Selection, Tally
from alsweep.report.statistics.thresholds import Crossing
from alsweep.report.statistics.timing import STEPS, Timing
from alsweep.report.statistics.variants import Variant
from alsweep.results.records import THRESHOLDS
from alsweep.utils.wording import amount, counted, points, seed_list

_NONE = "n/a"


def score_table(findings: Findings, brief: bool = False) -> Table:
    view, standings = findings.view, findings.standings
    columns: dict[str, list[Estimate | None]] = {}
    if findings.has_curves and findings.span:
        title = f"Mean over {view.axis.quantity(*findings.span)}"
        columns[title] = [each.along for each in standings]
    columns["Last episode" if findings.has_curves else "Score"] = [each.last for each in standings]
    if any(each.full for each in standings):
        columns["Full data"] = [each.full for each in standings]
    what = f"Each variant's {view.score_name} on {findings.results.name}, with its 95% interval"
    warning = "Intervals may overlap where a paired comparison finds a clear difference."
    return Table(
        "scores",
        f"{what}:" if brief else f"{what}. {warning}",
        ["Variant", "Seeds", *columns],
        [
            [each.variant.name, str(len(each.variant.runs)), *map(_estimate, scores)]
            for each, *scores in zip(standings, *columns.values(), strict=True)
        ],
    )


def comparison_table(findings: Findings) -> Table:
    return Table(
        "comparisons",
        f"The variant's mean {findings.view.score_name} minus the baseline's, in points, over the "
        "range that both cover. The p-values are corrected for the number of comparisons (Holm); "
        "the intervals are not. The last column counts the seeds for an interval one point wide.",
        [
            *("Variant", "Baseline", "Verdict", "Difference", "95% interval", "p"),
            *("Range", "Seeds", "Seeds for one point"),
        ],
        [
            [
                *(each.variant.name, each.baseline.name, each.verdict),
                points(each.difference.mean, "+"),
                _interval(each.difference) or _NONE,
                _p_value(each.p_adjusted),
                findings.view.axis.quantity(*each.span),
                str(each.difference.seeds),
                str(each.difference.seeds_for_one_point or _NONE),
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
                *(amount(each.labeled), amount(each.saved), _estimate(each.given_up)),
            ]
            for each in findings.stoppings
        ],
        text_columns=2,
    )


def selection_table(selections: Sequence[Selection]) -> Table:
    rows = []
    for each in selections:
        sides = (each.chosen, each.rest)
        rows.append([each.variant.name, "words per item", "", *map(_mean_length, sides)])
        for kind, chosen, rest in (
            ("label", each.chosen.labels, each.rest.labels),
            ("topic", each.chosen.topics, each.rest.topics),
        ):
            rows += (
                [each.variant.name, kind, name, _share(chosen, name), _share(rest, name)]
                for name in sorted(chosen + rest)
            )
    return Table(
        "selection",
        "The chosen items against the rest of the pool. Labels and topics are in percent.",
        ["Variant", "Measure", "Of", "Chosen", "Rest"],
        rows,
        text_columns=3,
    )


def prefix_table(selections: Sequence[Selection]) -> Table:
    sizes = sorted({size for each in selections for size in each.sizes})
    return Table(
        "prefixes",
        "Queries after the first batch, in percent: by the share of the item that was shown, and "
        "those on which the oracle abstained.",
        ["Variant", *(f"{size:.0%} shown" for size in sizes), "Abstained"],
        [
            [
                each.variant.name,
                *(_share(each.sizes, size) for size in sizes),
                points(each.abstention_rate),
            ]
            for each in selections
        ],
    )


def timing_table(timings: Sequence[Timing]) -> Table:
    return Table(
        "time",
        "Median seconds: for each step of an episode, for an epoch, and for a whole run.",
        ["Variant", *map(str.capitalize, STEPS), "Epoch", "Run"],
        [
            [
                each.variant.name,
                *map(_seconds, (*each.per_episode.values(), each.per_epoch, each.per_run)),
            ]
            for each in timings
        ],
    )


def run_table(variants: Sequence[Variant]) -> Table:
    return Table(
        "runs",
        "The runs that count, and the fallbacks that they took most often.",
        ["Variant", "Finished", "Fallbacks"],
        [[each.name, seed_list(each.runs), _fallbacks(each)] for each in variants],
        text_columns=3,
    )


def _fallbacks(variant: Variant) -> str:
    episodes = (episode for run in variant.runs.values() for episode in run.episodes)
    notes = Counter(note for episode in episodes for note in episode.get("notes", []))
    told = (f"In {counted(count, 'episode')}: {note}" for note, count in notes.most_common(3))
    return " ".join(told) or "none"


def _estimate(estimate: Estimate | None) -> str:
    return f"{points(estimate.mean)} {_interval(estimate)}".rstrip() if estimate else _NONE


def _interval(estimate: Estimate) -> str:
    return f"[{', '.join(map(points, estimate.interval))}]" if estimate.interval else ""


def _p_value(p: float | None) -> str:
    if p is None:
        return _NONE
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


def _mean_length(tally: Tally) -> str:
    return _NONE if tally.mean_length is None else f"{tally.mean_length:.1f}"


def _share(counts: Counter[Any], key: object) -> str:
    return points(counts[key] / counts.total()) if counts else _NONE


def _seconds(seconds: float | None) -> str:
    return _NONE if seconds is None else f"{seconds:,.{3 if seconds < 10 else 0}f}"
