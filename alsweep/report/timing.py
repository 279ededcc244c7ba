"""Where each variant's time went."""

from dataclasses import dataclass
from statistics import fmean

from alsweep.report.lineups import Variant

STEPS = ("train", "query", "score")


@dataclass(frozen=True)
class Timing:
    """Mean seconds."""

    variant: Variant
    per_episode: dict[str, float]  # by step
    per_epoch: float | None
    per_run: float


def timing(variant: Variant) -> Timing:
    episodes = [episode for run in variant.runs.values() for episode in run.episodes]
    trained = [episode for episode in episodes if episode.get("epochs")]
    epochs = sum(episode["epochs"] for episode in trained)
    return Timing(
        variant,
        {step: fmean(episode["seconds"].get(step, 0) for episode in episodes) for step in STEPS},
        sum(episode["seconds"]["train"] for episode in trained) / epochs if epochs else None,
        sum(sum(episode["seconds"].values()) for episode in episodes) / len(variant.runs),
    )
