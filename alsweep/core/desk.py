"""All that an oracle works with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from numpy.random import Generator

from alsweep.core.corpus import Corpus
from alsweep.core.items import Labels
from alsweep.core.query import Judgement
from alsweep.utils.arrays import Matrix
from alsweep.utils.hardware import Hardware
from alsweep.utils.streams import stream


@dataclass(frozen=True)
class Desk:
    corpus: Corpus
    seed: int
    folder: Path  # the sweep's
    prefixes: Callable[[float], Matrix]  # TF-IDF of every item's prefix of a size
    suggest: Callable[[Sequence[int]], Sequence[Labels | None]] | None = None  # a model's labels
    may_abstain: bool = True  # the first batch is always answered
    judgements: dict[int, list[Judgement]] = field(default_factory=dict)  # of this batch, by item
    is_audit: Callable[[int], bool] = lambda _: False  # if so, only a person's label will do
    # In a project, people answer later: their oracle only adds the items to this set.
    deferred: set[int] | None = None
    hardware: Hardware = field(default_factory=Hardware)
    needs_confidence: bool = False  # a threshold will be applied to a model's answers

    def sign(self, item: int, judgement: Judgement) -> None:
        """Record who answered. An item without a judgement counts as labelled by people."""
        self.judgements.setdefault(item, []).append(judgement)

    def gold(self, item: int) -> Labels:
        labels = self.corpus.items[item].labels
        assert labels is not None
        return labels

    def rng(self, item: int, purpose: str = "") -> Generator:
        """Depends on the seed and the item alone, so that strategies stay paired."""
        return stream(self.seed, "oracle", purpose, self.corpus.items[item].id)
