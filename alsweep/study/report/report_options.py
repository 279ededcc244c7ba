"""What a user may ask of a report."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple

from alsweep.storage.records import SCORED_SPLITS
from alsweep.utils.errors import InputError, suggest

AXES = ("items", "tokens", "judged", "cost", "price")


class Pick(NamedTuple):
    wanted: str  # as for a baseline
    name: str | None = None  # to show instead of its own


@dataclass(frozen=True)
class ReportOptions:
    baseline: str | None = None  # `key=value` pairs, a strategy, or a variant's name
    split: str = "test"
    metric: str = "f1"
    axis: str | None = None  # None: what the budget charges
    variants: tuple[Pick, ...] = ()  # to show, in this order; by default all, the best first
    at: tuple[float, ...] = ()  # budgets on the axis; by default the quarters of its range

    def __post_init__(self) -> None:
        require_known("--split", self.split, SCORED_SPLITS)
        if self.axis is not None:
            require_known("--axis", self.axis, AXES)


def picks(given: str | Iterable[str] | Mapping[str, str | None] | None) -> tuple[Pick, ...]:
    """From `margin` or `margin as Margin sampling`, or from a mapping to the new names."""
    if isinstance(given, Mapping):
        return tuple(Pick(*pair) for pair in given.items())
    texts = [given] if isinstance(given, str) else given or ()
    return tuple(Pick(*map(str.strip, text.split(" as ", 1))) for text in texts)


def budgets(given: str | float | Iterable[float] | None) -> tuple[float, ...]:
    """From numbers, or from text such as `100,250`."""
    if given is None:
        return ()
    parts = given.split(",") if isinstance(given, str) else given
    try:
        values = [float(part) for part in (parts if isinstance(parts, Iterable) else [parts])]
        if all(isfinite(value) and value > 0 for value in values):
            return tuple(dict.fromkeys(values))
    except (TypeError, ValueError):
        pass
    raise InputError(f"--at takes positive numbers, as in --at 100,250,1000, and not '{given}'.")


def require_known(flag: str, value: str, known: Collection[str]) -> None:
    if value not in known:
        raise InputError(f"{flag}: these runs have no '{value}'. {suggest(value, known)}")
