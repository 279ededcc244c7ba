"""What an encoding is, and how its result is shared."""

from abc import ABC, abstractmethod
from typing import Protocol

from alsweep.config.identity import content_key
from alsweep.core.texts import Texts
from alsweep.utils.arrays import Matrix
from alsweep.utils.cache import cached_matrix
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware


class Encoding(Protocol):
    def encode(self, texts: Texts, pool: Texts, device: str) -> Matrix:
        """A row for each word (tagging) or each document. Learn a vocabulary from `pool` only."""


class Pretrained(ABC):
    """An encoding that needs files from elsewhere, which a cluster's nodes may not reach."""

    @abstractmethod
    def download(self) -> object:
        """Fetch them, unless they are here."""

    def coverage(self, texts: Texts) -> str | None:
        """What a user should know of how well it can read these texts."""
        return None


def encoded(encoding: Encoding, texts: Texts, pool: Texts, hardware: Hardware) -> Matrix:
    """The encoding's rows for these texts, computed once and then mapped from the cache."""

    def compute() -> Matrix:
        rows = encoding.encode(texts, pool, hardware.device)
        if rows.ndim != 2 or rows.shape[0] != texts.positions.sum():
            raise InputError(
                f"{type(encoding).__name__}.encode gave an array of shape {rows.shape}. It must "
                f"have {texts.positions.sum()} rows: one for each word to tag, or each document."
            )
        return rows

    key = [content_key(encoding), texts.fingerprint, pool.fingerprint]
    return cached_matrix("encodings", key, compute)
