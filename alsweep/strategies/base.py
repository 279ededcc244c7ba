"""What a strategy is, and all that it may see."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.random import Generator

from alsweep.arrays import Floats, Ints, Matrix, read_only
from alsweep.budgets.allowance import Allowance, Query
from alsweep.data.corpus import Labels
from alsweep.encodings.inputs import Examples, Inputs
from alsweep.learners.base import Model
from alsweep.scoring import Scorer
from alsweep.streams import stream


@dataclass(frozen=True)
class Answer:
    query: Query
    labels: Labels | None  # None: the oracle abstained
    episode: int


@dataclass(frozen=True)
class Aids:
    """Work that some strategies need, done only if one asks for it."""

    points: Callable[[Ints], Floats]  # items in the warm start's two dimensions
    clusters: Callable[[Ints], Ints]  # a fresh clustering of these items
    prefixes: Callable[[float], Matrix]  # TF-IDF of every item's prefix of a size
    neutrality: Callable[[Ints, float], Floats]  # the chance of an answer at a size
    id_of: Mapping[str, int]  # from an item's name in journals


@dataclass(frozen=True, eq=False)
class Pool:
    """The items not yet asked. Every array with an entry per item follows the order of `ids`."""

    inputs: Inputs
    model: Model  # fitted on `labelled`
    labelled: Examples
    answers: Sequence[Answer]
    dev: Examples | None
    scorer: Scorer
    seed: int
    episode: int
    aids: Aids
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def ids(self) -> Ints:
        return self.inputs.ids

    @cached_property
    def lengths(self) -> Ints:
        """In words."""
        return read_only(self.inputs.corpus.texts.lengths[self.ids])

    @property
    def vectors(self) -> Matrix:
        """The encoding's vector for each item; sparse for some encodings."""
        return self.inputs.vectors

    @cached_property
    def clusters(self) -> Ints:
        clusters = read_only(self.aids.clusters(self.ids))
        if len(np.unique(clusters)) < 2:
            self.note("The pool forms a single cluster, so clustering did not shape this batch.")
        return clusters

    def ranked_by(self, scores: Floats | Ints) -> Ints:
        """The ids, highest score first. Ties fall at random, since files are often sorted."""
        scores = np.asarray(scores, dtype=float)
        if scores.shape != self.ids.shape or np.isnan(scores).any():
            raise ValueError(
                f"ranked_by needs a number for each of the {len(self)} items, and no NaN; "
                "pool.inputs.item_means(...) turns scores for words into that"
            )
        shuffled = stream(self.seed, "ties", self.episode).permutation(len(self))
        return self.ids[shuffled[np.argsort(-scores[shuffled], kind="stable")]]

    def subset(self, places: Ints) -> "Pool":
        return replace(self, inputs=self.inputs.subset(places))

    def note(self, message: str) -> None:
        """Write a fallback into the journal."""
        if message not in self.notes:
            self.notes.append(message)


class Strategy(Protocol):
    """A warm start is a strategy too: the one that picks the first batch."""

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]: ...


class ChoosesSizes:
    """Marks a strategy that may ask for less than whole items."""

    def sizes(self, allowance: Allowance) -> tuple[float, ...]:
        return allowance.sizes


class PicksFirstBatch:
    """Marks a strategy that takes the warm start's turn too."""


class NothingLeftToAsk(Exception):
    """A strategy raises this to end its run early."""


def check_batch(queries: Sequence[Query], pool: Pool, allowance: Allowance, who: str) -> None:
    """Raise unless these are distinct items of the pool, rightly priced, within the allowance."""
    if not isinstance(queries, Sequence) or not all(isinstance(q, Query) for q in queries):
        raise TypeError(f"{who} must return a list of Query, as allowance.fill(...) does")
    items = [query.item for query in queries]
    if not queries:
        raise ValueError(f"{who} asked for nothing, though the allowance would pay for an item")
    if len(set(items)) < len(items):
        raise ValueError(f"{who} asked for an item twice")
    if not np.isin(items, pool.ids).all():
        raise ValueError(f"{who} asked for an item outside the pool; use ids from pool.ids")
    if any(q.size not in allowance.sizes or q != allowance.query(q.item, q.size) for q in queries):
        raise ValueError(f"{who} asked at a size or cost not on offer; use allowance.query(...)")
    if allowance.left(queries) < 0:
        raise ValueError(f"{who} spent more than the allowance of {allowance.total:g}")
