"""How a project stands: what the terminal, the JSON and the page each show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from alsweep.results.records import Unit


@dataclass(frozen=True, kw_only=True)
class Status:
    name: str
    task: str
    state: Literal["waiting", "done"]
    message: str  # what to do next, or why the project is done
    pool: int  # items in all
    labelled: int  # audit items and the next two included
    existing: int  # came with their labels, at no cost
    model_labelled: int
    skipped: int
    label_counts: Mapping[str, int]  # documents or spans, for every label
    spent: float
    total: float | None  # budget.total
    unit: Unit  # of these two
    price: float | None
    price_unit: str | None
    assessment: Any
    review: Any
