"""What can be said of a project's model, and of its labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from alsweep.core.items import Labels


@dataclass(frozen=True)
class Estimate:
    """The model's score on new text, with a 95% interval."""

    metric: str
    value: float
    low: float
    high: float
    items: int  # how many it rests on
    is_random: bool  # whether they were drawn at random, without which the interval may not hold


@dataclass(frozen=True)
class Forecast:
    """The score with this many labels in all, with a 95% band."""

    labels: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Outlook:
    worth_buying: Literal["yes", "maybe", "no"]
    reason: str  # a sentence or two that give the word as well


@dataclass(frozen=True)
class LabelScore:
    label: str  # or a kind of span
    count: int  # of documents, words or spans that have it
    f1: float | None  # None where too few were scored


@dataclass(frozen=True)
class Suspect:
    """An item whose label a model that has not seen it does not believe."""

    item: int  # its corpus-wide id
    label: Labels
    suggestion: Labels
    why: str


@dataclass(frozen=True)
class Assessment:
    estimate: Estimate | None = None
    forecast: Sequence[Forecast] = ()
    outlook: Outlook | None = None
    label_scores: Sequence[LabelScore] = ()
    suspects: Sequence[Suspect] = ()  # the likeliest to be wrong first
    notes: Sequence[str] = ()  # why there is no estimate, or what limits it
