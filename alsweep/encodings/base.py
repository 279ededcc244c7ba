"""What an encoding is, and how its result is shared."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Protocol, TypeGuard

from alsweep.config.identity import content_key
from alsweep.core.texts import Texts
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.utils.arrays import Matrix
from alsweep.utils.cache import cached_matrix
from alsweep.utils.errors import InputError
from alsweep.utils.files import digest
from alsweep.utils.hardware import Hardware


class Encoding(Protocol):
    def encode(self, texts: Texts, pool: Texts, device: str) -> Matrix:
        """A row for each word (tagging) or each document. Learn a vocabulary from `pool` only."""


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


class OnHardware(Pretrained):
    """An encoding that is told a run's precision and commits, of which `encode` knows nothing."""

    @abstractmethod
    def rows(self, texts: Texts, pool: Texts, hardware: Hardware) -> Matrix: ...

    @abstractmethod
    def key(self, texts: Texts, pool: Texts, hardware: Hardware) -> object:
        """All that decides these rows."""

    def encode(self, texts: Texts, pool: Texts, device: str) -> Matrix:
        return self.rows(texts, pool, Hardware(device))


def encoded(encoding: Encoding, texts: Texts, pool: Texts, hardware: Hardware) -> Matrix:
    """The encoding's rows for these texts, computed once and then mapped from the cache."""
    arguments = (encoding, texts, pool, hardware)
    return cached_matrix("encodings", key_of(*arguments), lambda: rows_of(*arguments))


def rows_of(encoding: Encoding, texts: Texts, pool: Texts, hardware: Hardware) -> Matrix:
    if _takes_hardware(encoding):
        return encoding.rows(texts, pool, hardware)
    rows = encoding.encode(texts, pool, hardware.device)
    if rows.ndim != 2 or rows.shape[0] != texts.positions.sum():
        raise InputError(
            f"{type(encoding).__name__}.encode gave an array of shape {rows.shape}. It must "
            f"have {texts.positions.sum()} rows: one for each word to tag, or each document."
        )
    return rows


def key_of(encoding: Encoding, texts: Texts, pool: Texts, hardware: Hardware) -> object:
    if _takes_hardware(encoding):
        return encoding.key(texts, pool, hardware)
    models = encoding.checkpoints(hardware) if isinstance(encoding, Pretrained) else []
    commits = [model.commit for model in models]
    return [content_key(encoding), texts_key(texts), texts_key(pool), *commits]


def commits_of(components: Iterable[object], hardware: Hardware) -> dict[str, str]:
    """Of the models on the hub that they read with."""
    return {
        checkpoint.asked_as: checkpoint.commit
        for component in components
        if isinstance(component, Pretrained)
        for checkpoint in component.checkpoints(hardware)
        if checkpoint.commit
    }


def texts_key(texts: Texts) -> str:
    return digest([texts.cache_key, texts.topics]) if texts.topics else texts.cache_key


def is_built_in(encoding: Encoding) -> bool:
    """Not so a user's subclass, whose own `encode` must be called."""
    return type(encoding).__module__.startswith("alsweep.")


def _takes_hardware(encoding: Encoding) -> TypeGuard[OnHardware]:
    return isinstance(encoding, OnHardware) and is_built_in(encoding)
