"""Where each variant's time went."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from alsweep.pages.canvas import BLUE, COLOURS, Picture, render, row_chart, stacked_bars
from alsweep.pages.tables import NONE, Table
from alsweep.study.report.variants import Variant

STEPS = ("train", "query", "score")


@dataclass(frozen=True)
class Timing:
    """Seconds, as medians, because a worker's first episode also imports and compiles."""

    variant: Variant
    per_episode: dict[str, float]  # by step
    per_epoch: float | None
    per_run: float


def timing(variant: Variant) -> Timing:
    episodes = [episode for run in variant.runs.values() for episode in run.episodes]
    epochs = [e["seconds"]["train"] / e["epochs"] for e in episodes if e.get("epochs")]
    runs = [sum(sum(e["seconds"].values()) for e in run.episodes) for run in variant.runs.values()]
    return Timing(
        variant,
        {step: median(episode["seconds"].get(step, 0) for episode in episodes) for step in STEPS},
        median(epochs) if epochs else None,
        median(runs),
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


def _seconds(seconds: float | None) -> str:
    return NONE if seconds is None else f"{seconds:,.{3 if seconds < 10 else 0}f}"


def timing_picture(timings: Sequence[Timing]) -> Picture:
    per_epoch = [each.per_epoch or 0 for each in timings]
    names = [each.variant.name for each in timings]
    figure, (left, *others) = row_chart(names, 2 if any(per_epoch) else 1, extra=0.3)
    steps = {step: [each.per_episode[step] for each in timings] for step in STEPS}
    stacked_bars(left, steps, COLOURS)
    left.set_xlabel("Seconds per episode")
    for right in others:
        right.barh(range(len(timings)), per_epoch, height=0.65, color=BLUE)
        right.set_xlabel("Seconds per epoch of training")
    return render(figure, "time", "Median time on the clock, on whatever machine made each run.")
