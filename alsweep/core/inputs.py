"""Encoded items, as learners and strategies take them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alsweep.core.tasks import Task
from alsweep.core.texts import Guess, Texts
from alsweep.utils.arrays import Floats, Ints, Matrix, bounds_of, ranges, read_only, sum_runs


@dataclass(frozen=True, eq=False)
class Encoded:
    """A whole corpus's vectors. All views of it share this one copy."""

    texts: Texts
    encode: Callable[[], Matrix]

    @cached_property
    def matrix(self) -> Matrix:
        """Made when it is first read, which a run on raw text may never do."""
        return self.encode()

    @property
    def is_encoded(self) -> bool:
        return "matrix" in vars(self)

    @cached_property
    def starts(self) -> Ints:
        return bounds_of(self.texts.positions)

    @cached_property
    def item_vectors(self) -> Matrix:
        if not self.texts.task.labels_words:
            return self.matrix
        sums = sum_runs(self.matrix, self.texts.positions)
        return sums / self.texts.positions[:, None].astype(np.float32)


@dataclass(frozen=True, eq=False)
class Inputs:
    """Some items of an encoded corpus, without labels. Every array follows the order of `ids`.

    A *position* is what takes one label: a word of a sentence, or a whole document.
    """

    corpus: Encoded
    ids: Ints

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def task(self) -> Task:
        return self.corpus.texts.task

    @property
    def dim(self) -> int:
        return self.corpus.matrix.shape[1]

    @cached_property
    def positions(self) -> Ints:
        """How many positions each item has."""
        return read_only(self.corpus.texts.positions[self.ids])

    @cached_property
    def bounds(self) -> Ints:
        """Item `i` has the positions from `bounds[i]` to `bounds[i + 1]`."""
        return read_only(bounds_of(self.positions))

    @cached_property
    def row_numbers(self) -> Ints:
        """Each position's row in `corpus.matrix`, for code that reads it without a copy."""
        return read_only(ranges(self.corpus.starts[self.ids], self.positions))

    @property
    def texts(self) -> Texts:
        return self.corpus.texts.take(self.ids)

    @property
    def guesses(self) -> list[Guess | None]:
        guesses = self.corpus.texts.guesses
        return [guesses[i] for i in self.ids.tolist()] if guesses else [None] * len(self)

    @property
    def rows(self) -> Matrix:
        """A vector for each position."""
        return self.corpus.matrix[self.row_numbers]

    @property
    def vectors(self) -> Matrix:
        """A vector for each item: the mean of its positions'."""
        return self.corpus.item_vectors[self.ids]

    def subset(self, places: Ints | slice) -> "Inputs":
        return Inputs(self.corpus, read_only(self.ids[places]))

    def chunks(self, size: int) -> Iterator["Inputs"]:
        return (self.subset(slice(start, start + size)) for start in range(0, len(self), size))

    def item_means(self, per_position: Floats) -> Floats:
        return np.add.reduceat(per_position, self.bounds[:-1]) / self.positions


@dataclass(frozen=True, eq=False)
class Examples:
    """Items with a label id for each position."""

    inputs: Inputs
    labels: Ints
    model_labelled: frozenset[int] = frozenset()  # corpus-wide ids

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def bounds(self) -> Ints:
        return self.inputs.bounds

    def subset(self, places: Ints) -> "Examples":
        chosen = ranges(self.inputs.bounds[places], self.inputs.positions[places])
        return Examples(self.inputs.subset(places), self.labels[chosen], self.model_labelled)
