"""Frozen vectors from any Hugging Face model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

from annotated_types import MinLen

from alsweep.config.settings import Neutral, Whole
from alsweep.core.needs import Need
from alsweep.core.texts import Texts
from alsweep.encodings import scaling
from alsweep.encodings.base import OnHardware, texts_key
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.item_cache import rows_by_item
from alsweep.encodings.one_model import OneModel
from alsweep.encodings.pieces import Pooling, Splitter
from alsweep.encodings.standalone import Encoder, MakesEncoder
from alsweep.utils.arrays import Floats
from alsweep.utils.cache import Arrays, cached_arrays
from alsweep.utils.hardware import Hardware


@dataclass(frozen=True)
class Transformer(OneModel, OnHardware, MakesEncoder):
    """A word is the mean of its pieces and of the layers. A document has the layers side by side.

    Scaled, a word's dimensions are standardised on the pool, and each of a document's layers is
    centred on the pool and has unit length.
    """

    revision: ClassVar = 1
    provides: ClassVar = (Need.DENSE,)

    layers: Annotated[Annotated[tuple[Whole, ...], MinLen(1)] | None, Neutral(None)] = None
    scaled: Annotated[bool, Neutral(False)] = False
    with_topic: Annotated[bool, Neutral(False)] = False
    document_mean: Annotated[Literal["words", "pieces"], Neutral("words")] = "words"

    @property
    def uses(self) -> tuple[Need, ...]:
        return (Need.PRECISION, Need.TOPIC) if self.with_topic else (Need.PRECISION,)

    def download(self) -> None:
        from alsweep.encodings.networks import load_model

        Splitter.of(self.checkpoint(), "word")
        load_model(self.checkpoint())

    def key(self, texts: Texts, pool: Texts, hardware: Hardware) -> object:
        scaled_on = self.scaled and texts_key(self._as_read(pool))
        return [self._raw_key(texts, hardware), texts_key(self._as_read(texts)), scaled_on]

    def rows(self, texts: Texts, pool: Texts, hardware: Hardware) -> Floats:
        encoder = self._encoder(texts, pool, hardware)
        return encoder.scale(self._cached_raw(encoder, texts))

    def encoder(self, pool: Texts, hardware: Hardware) -> Encoder:
        return self._encoder(pool, pool, hardware)

    def _encoder(self, like: Texts, pool: Texts, hardware: Hardware) -> "TransformerEncoder":
        checkpoint, pooling = self.checkpoint(hardware), self._pooling(like)
        encoder = TransformerEncoder(checkpoint, self.layers, pooling, self.with_topic, hardware)
        if self.scaled:
            encoder.moments = cached_arrays(
                "moments",
                self.key(pool, pool, hardware),
                lambda: scaling.moments(self._cached_raw(encoder, pool)),
            )
        return encoder

    def _cached_raw(self, encoder: "TransformerEncoder", texts: Texts) -> Floats:
        key, what = self._raw_key(texts, encoder.hardware), f"Encoding with {self.model}"
        return rows_by_item(key, self._as_read(texts), encoder.raw, what)

    def _raw_key(self, like: Texts, hardware: Hardware) -> object:
        checkpoint = self.checkpoint(hardware)
        return [self.revision, checkpoint.key, self.layers, self._pooling(like), hardware.precision]

    def _pooling(self, texts: Texts) -> Pooling:
        return "word" if texts.task.labels_words else self.document_mean

    def _as_read(self, texts: Texts) -> Texts:
        return texts if self.with_topic or not texts.topics else replace(texts, topics=None)


@dataclass(frozen=True)
class ClsToken(Transformer):
    """A document is the [CLS] vector, averaged over its windows."""

    def _pooling(self, texts: Texts) -> Pooling:
        return "word" if texts.task.labels_words else "cls"


@dataclass
class TransformerEncoder(Encoder):
    checkpoint: Checkpoint
    layers: tuple[int, ...] | None
    pooling: Pooling
    with_topic: bool
    hardware: Hardware
    moments: Arrays | None = None  # of the pool, if the rows are scaled

    def rows(self, texts: Texts) -> Floats:
        return self.scale(self.raw(texts if self.with_topic else replace(texts, topics=None)))

    def raw(self, texts: Texts) -> Floats:
        splitter, network = self._loaded
        windows = list(splitter.windows(texts, network.limit))
        return network.pooled(windows, texts.positions.sum(), average=self.pooling == "word")

    def scale(self, rows: Floats) -> Floats:
        """In place."""
        if self.moments and self.pooling == "word":
            scaling.standardise(rows, self.moments)
        elif self.moments:
            scaling.centre_and_normalise(rows, self.moments, len(self.layers or [None]))
        return rows

    @cached_property
    def _loaded(self) -> tuple[Splitter, Any]:
        """Not before a text needs it: a run may find them all in the cache."""
        from alsweep.encodings.networks import Network

        splitter = Splitter.of(self.checkpoint, self.pooling)
        return splitter, Network(self.checkpoint, self.layers, self.hardware)
