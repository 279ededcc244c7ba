"""What a component may look at in order to refuse a run before any work starts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from alsweep.budgets.allowance import Allowance
from alsweep.data.corpus import Corpus


@dataclass(frozen=True)
class Situation:
    corpus: Corpus
    seed: int
    folder: Path  # the sweep's
    first_batch: int  # in items
    allowance: Allowance  # of every later episode
    sizes: tuple[float, ...]  # at which the strategy can ask


class Checked(ABC):
    """For a component with demands that `tasks` and `needs` cannot express."""

    @abstractmethod
    def check(self, situation: Situation) -> None:
        """Raise InputError if the component cannot work here."""
