"""What an encoding is, and how its rows are shared through the cache."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from alsweep.config.identity import content_key
from alsweep.core.texts import Texts
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.shards import Shards
from alsweep.utils.arrays import Matrix
from alsweep.utils.cache import cached_matrix
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware


class Encoder(ABC):
    """An encoding that has learnt from the pool. A saved model holds one, and needs no cache."""

    @abstractmethod
    def rows(self, texts: Texts) -> Matrix:
        """Of shape (positions, dimensions): a row for each word to tag, or for each document."""


class Encoding(ABC):
    """An option of the `encoding` group. A text's rows depend on that text and the pool alone.

    A user's class needs only `encode`, and `as_encoding` gives it the rest.
    """

    @abstractmethod
    def encoder(self, pool: Texts, hardware: Hardware) -> Encoder:
        """An encoder for new texts, which holds all that it learnt from the pool or read from
        files.
        """

    def rows(self, texts: Texts, pool: Texts, hardware: Hardware) -> Matrix:
        """The encoder's rows. A subclass may have a cheaper way to them, through the cache."""
        return self.encoder(pool, hardware).rows(texts)

    def shards(self, texts: Texts, hardware: Hardware) -> list[Shards]:
        """The costly part of `rows`, if that is done text by text and so can be shared out."""
        return []

    def key(self, hardware: Hardware) -> object:
        """All that decides the rows, beside the texts and the pool."""
        return content_key(self)

    def encode(self, texts: Texts, pool: Texts, device: str) -> Matrix:
        """What a user's subclass overrides, and reaches through `super()`."""
        return self.rows(texts, pool, Hardware(device))


class Pretrained(ABC):
    """A component that needs files from elsewhere, which a cluster's nodes may not reach."""

    @abstractmethod
    def download(self) -> object:
        """Fetch them, unless they are here."""

    def coverage(self, texts: Texts) -> str | None:
        """What a user should know of how well it can read these texts."""
        return None

    def checkpoints(self, hardware: Hardware) -> list[Checkpoint]:
        """The Hugging Face models that it reads with."""
        return []

    def licences(self, hardware: Hardware) -> dict[str, str | None]:
        """Each pretrained model's licence by its name, or None where none is stated."""
        return {model.title: model.licence() for model in self.checkpoints(hardware)}


def as_encoding(component: Any) -> Encoding:
    """A class with an `encode` or `without_pool` of its own is used through those."""
    inherits = getattr(type(component), "encode", None) is Encoding.encode
    return component if inherits and not hasattr(component, "without_pool") else _Custom(component)


def encoded(component: Any, texts: Texts, pool: Texts, hardware: Hardware) -> Matrix:
    """An encoding's rows for these texts, computed once and then mapped from the cache."""
    encoding = as_encoding(component)
    key = [encoding.key(hardware), texts.key, pool.key]
    return cached_matrix("encodings", key, partial(encoding.rows, texts, pool, hardware))


def commits_of(components: Iterable[object], hardware: Hardware) -> dict[str, str]:
    """The commit of each model on the hub that these components read with."""
    return {
        checkpoint.asked_as: checkpoint.commit
        for component in components
        if isinstance(component, Pretrained)
        for checkpoint in component.checkpoints(hardware)
        if checkpoint.commit
    }


@dataclass(frozen=True)
class _Custom(Encoding):
    component: Any

    def encoder(self, pool: Texts, hardware: Hardware) -> Encoder:
        without_pool = getattr(self.component, "without_pool", None)
        encoder = CustomEncoder(without_pool(pool) if without_pool else self.component, hardware)
        encoder.pool = pool
        return encoder

    def rows(self, texts: Texts, pool: Texts, hardware: Hardware) -> Matrix:
        rows = self.component.encode(texts, pool, hardware.device)
        if rows.ndim != 2 or rows.shape[0] != texts.positions.sum():
            raise InputError(
                f"{type(self.component).__name__}.encode gave an array of shape {rows.shape}. It "
                f"must have {texts.positions.sum()} rows: one for each word to tag, or each "
                "document."
            )
        return rows

    def key(self, hardware: Hardware) -> object:
        # `encode` is told only the device, so it reads with the commits last downloaded.
        return [content_key(self.component), commits_of([self.component], Hardware())]


@dataclass
class CustomEncoder(Encoder):
    """A user's encoding in a saved model. The pool is no argument, so it is not saved."""

    encoding: Any
    hardware: Hardware
    pool: Any = field(init=False, default=None)

    def rows(self, texts: Texts) -> Matrix:
        return _Custom(self.encoding).rows(texts, self.pool, self.hardware)
