"""What a component may look at in order to refuse a run before any work starts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.core.query import Allowance


@dataclass(frozen=True)
class Preflight:
    corpus: Corpus
    seed: int
    folder: Path  # the sweep's
    first_allowance: Allowance
    allowance: Allowance  # of every later episode
    sizes: tuple[float, ...]  # at which the strategy can ask
    has_limit: bool  # whether budget.total or budget.episodes ends the asking
    price_unit: str | None


class Checked(ABC):
    """For a component with demands that `tasks` and `needs` cannot express."""

    @abstractmethod
    def check(self, preflight: Preflight) -> None:
        """Raise InputError if the component cannot work here."""
