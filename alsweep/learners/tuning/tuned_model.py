"""A trained transformer, with a head that reads its rows as any model reads an encoding's."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from alsweep.core.inputs import Encoded, Inputs
from alsweep.core.model import Model
from alsweep.learners.tuning.readers import Reader
from alsweep.utils.arrays import Floats, Ints

POSITIONS_AT_ONCE = 32_768


def read_by(reader: Reader, inputs: Inputs, rng: Generator | None = None) -> Inputs:
    """The same items, with the reader as their encoding."""
    texts = inputs.texts
    rows = reader.read(texts, rng)
    return Inputs(Encoded(texts, lambda: rows), np.arange(len(texts)))


@dataclass
class TunedModel(Model):
    reader: Reader
    head: Model
    # BADGE asks for probabilities and then for features, which need only one pass between them.
    _last: tuple[Inputs, Inputs] | None = field(default=None, init=False, repr=False)

    def probabilities(self, inputs: Inputs) -> Floats:
        return np.concatenate([self.head.probabilities(part) for part in self._read(inputs)])

    def predict(self, inputs: Inputs) -> Ints:
        return np.concatenate([self.head.predict(part) for part in self._read(inputs)])

    def features(self, inputs: Inputs) -> Floats:
        return np.concatenate([part.rows for part in self._read(inputs)])

    def embed(self, inputs: Inputs) -> Floats:
        return np.concatenate([part.vectors for part in self._read(inputs)])

    def sample(self, inputs: Inputs, rng: Generator) -> Floats:
        parts = (read_by(self.reader, part, rng) for part in _parts(inputs))
        return np.concatenate([self.head.probabilities(part) for part in parts])

    def _read(self, inputs: Inputs) -> Iterator[Inputs]:
        for part in _parts(inputs):
            if not (self._last and _are_same(self._last[0], part)):
                self._last = part, read_by(self.reader, part)
            yield self._last[1]


def _parts(inputs: Inputs) -> Iterator[Inputs]:
    """The inputs in chunks, so that a large pool's rows are never all in memory."""
    return inputs.chunks(max(1, POSITIONS_AT_ONCE * len(inputs) // inputs.bounds[-1]))


def _are_same(first: Inputs, second: Inputs) -> bool:
    return first.corpus is second.corpus and np.array_equal(first.ids, second.ids)
