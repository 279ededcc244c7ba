"""What a journal shows by itself: whether its run is over, and where it crossed each threshold."""

from collections.abc import Mapping, Sequence

from alsweep.storage.records import THRESHOLDS, Ending, Episode, Scores


def ending_of(
    history: Sequence[Episode], episodes: int | None, total: float | None
) -> Ending | None:
    if history and "stop" in history[-1] and history[-1]["stop"]["met"]:
        return "stop"
    if history and total is not None and history[-1]["cost"] >= total:
        return "total"
    return "episodes" if episodes is not None and len(history) >= episodes else None


def crossings(
    history: Sequence[Episode], full_data: Mapping[str, Scores | None]
) -> dict[str, dict[str, Episode | None]]:
    """By split and threshold, the first episode whose F1 reaches that share of the full-data F1."""
    return {
        split: {
            level: _first(history, split, full["f1"] * (int(level) / 100)) for level in THRESHOLDS
        }
        for split, full in full_data.items()
        if full
    }


def _first(history: Sequence[Episode], split: str, goal: float) -> Episode | None:
    for episode in history:
        scores = episode["dev"] if split == "dev" else episode["test"]
        if scores and scores["f1"] >= goal:
            return episode
    return None
