"""Encodings that have learnt what they need from the pool, and go on without it or the cache."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from alsweep.core.texts import Texts
from alsweep.encodings.base import Encoding, is_built_in, rows_of
from alsweep.utils.arrays import Matrix
from alsweep.utils.hardware import Hardware


class Encoder(ABC):
    @abstractmethod
    def rows(self, texts: Texts) -> Matrix:
        """Those that its encoding gave in the run."""


class MakesEncoder(ABC):
    """A built-in encoding that learns from the pool, or reads files from elsewhere."""

    @abstractmethod
    def encoder(self, pool: Texts, hardware: Hardware) -> Encoder: ...


@dataclass
class PlainEncoder(Encoder):
    """Any other encoding. The pool is no argument, so it is not saved."""

    encoding: Encoding
    hardware: Hardware
    pool: Any = field(init=False, default=None)

    def rows(self, texts: Texts) -> Matrix:
        return rows_of(self.encoding, texts, self.pool, self.hardware)


def encoder_of(encoding: Encoding, pool: Texts, hardware: Hardware) -> Encoder:
    if isinstance(encoding, MakesEncoder) and is_built_in(encoding):
        return encoding.encoder(pool, hardware)
    if callable(without_pool := getattr(encoding, "without_pool", None)):
        encoding = without_pool(pool)
    encoder = PlainEncoder(encoding, hardware)
    encoder.pool = pool
    return encoder
