"""What a user may ask of a report."""

from collections.abc import Collection
from dataclasses import dataclass

from alsweep.storage.records import SCORED_SPLITS
from alsweep.utils.errors import InputError, suggest

AXES = ("items", "tokens", "cost", "price")


@dataclass(frozen=True)
class ReportOptions:
    baseline: str | None = None  # `key=value` pairs, a strategy, or a variant's name
    split: str = "test"
    metric: str = "f1"
    axis: str | None = None  # None: what the budget charges

    def __post_init__(self) -> None:
        require_known("--split", self.split, SCORED_SPLITS)
        if self.axis is not None:
            require_known("--axis", self.axis, AXES)


def require_known(flag: str, value: str, known: Collection[str]) -> None:
    if value not in known:
        raise InputError(f"{flag}: these runs have no '{value}'. {suggest(value, known)}")
