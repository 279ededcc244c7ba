"""Where each variant's time went."""

from dataclasses import dataclass
from statistics import median

from alsweep.study.report.statistics.variants import Variant

STEPS = ("train", "query", "score")


@dataclass(frozen=True)
class Timing:
    """In seconds. Medians, because a worker's first episode also imports and compiles."""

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
