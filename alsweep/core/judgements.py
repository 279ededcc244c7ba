"""Who answered a query, with what, how surely, and at what price."""

from dataclasses import dataclass

from alsweep.core.items import Labels


@dataclass(frozen=True)
class Judgement:
    """An item gets one from each annotator who saw it. The last one gave its label."""

    by: str  # an annotator's name, or a model's
    is_model: bool = False
    confidence: float | None = None
    price: float | None = None  # None: the run's price.item and price.word apply
    tokens_in: int = 0
    tokens_out: int = 0
    said: Labels | None = None  # kept for a model, and for both oracles of an escalation
    votes: int = 1  # opinions that were bought and merged; each costs the run's price


UNNAMED = Judgement("annotator")  # alone, it says no more than no judgement does
