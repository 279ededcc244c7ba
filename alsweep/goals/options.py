"""The options of the `goal` group."""

import math
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Gt, Lt

from alsweep.core.preflight import Checked, Preflight
from alsweep.utils.errors import InputError

FIRST_CHECK = 0.9  # its part of the risk. Each later check gets half of what is left


@dataclass(frozen=True)
class GoodModel:
    """Only the budget, a stop rule or an empty pool ends the labelling."""

    def allowed(self, rows: int) -> int:
        return rows


@dataclass(frozen=True)
class Dataset(Checked):
    """Every row labelled, with at most `error` of them wrong, at this `confidence`.

    People label what the strategy picks until the model expects few enough errors in the rest.
    Then its labels are frozen, and people label a random sample of them. That sample shows how far
    down the model's order its labels can be kept, and people label what lies beyond.
    """

    error: Annotated[float, Gt(0), Lt(1)] = 0.05
    confidence: Annotated[float, Gt(0), Lt(1)] = 0.95

    def allowed(self, rows: int) -> int:
        """How many of so many rows may be wrong."""
        return math.floor(self.error * rows + 1e-9)

    def risk(self, check: int) -> float:
        """This check's part of the risk. The parts add up to at most 1 - `confidence`."""
        part = FIRST_CHECK if check == 1 else (1 - FIRST_CHECK) / 2 ** (check - 1)
        return (1 - self.confidence) * part

    def check(self, preflight: Preflight) -> None:
        if preflight.allowance.parts:
            raise InputError(
                "goal=dataset needs whole sentences, and the strategy asks for parts of them. "
                "Choose another strategy, or goal=model."
            )
        if preflight.corpus.has_unknown_tags:
            raise InputError(
                "goal=dataset is checked against whole sentences, and this corpus has words whose "
                "tags are not known. Leave those sentences out, or use goal=model."
            )
        if not self.allowed(size := preflight.corpus.sizes["pool"]):
            raise InputError(
                f"A pool of {size:,} texts is too small for goal.error={self.error:g}: that allows "
                f"no wrong row at all, which no sample can prove. It takes at least "
                f"{math.ceil(1 / self.error):,} texts. Raise goal.error, or use goal=model and "
                "label every text."
            )
