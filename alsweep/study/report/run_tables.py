"""The tables on what the runs asked for, and how long they took."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from alsweep.pages.tables import NONE, Table
from alsweep.study.report.statistics.selection import ItemCounts, Selection
from alsweep.study.report.statistics.timing import STEPS, Timing
from alsweep.study.report.statistics.variants import Variant
from alsweep.utils.wording import counted, points, seed_list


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


def _mean_length(tally: ItemCounts) -> str:
    return NONE if tally.mean_length is None else f"{tally.mean_length:.1f}"


def _share(counts: Counter[Any], key: object) -> str:
    return points(counts[key] / counts.total()) if counts else NONE


def _seconds(seconds: float | None) -> str:
    return NONE if seconds is None else f"{seconds:,.{3 if seconds < 10 else 0}f}"
