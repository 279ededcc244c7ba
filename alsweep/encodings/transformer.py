"""Frozen vectors from any Hugging Face model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from annotated_types import MinLen

from alsweep.config.fields import Neutral, NonNegative, Whole
from alsweep.core.needs import Need
from alsweep.core.tasks import DOCUMENT_TASKS, TASKS, Task
from alsweep.core.texts import Texts
from alsweep.encodings.base import Encoder, Encoding
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.one_model import OneModel
from alsweep.encodings.pieces import Pooling, Splitter
from alsweep.encodings.shards import Shards
from alsweep.encodings.smoothing import Smoothing, sample_of
from alsweep.utils.arrays import Floats, squared_norms
from alsweep.utils.cache import Arrays, cached_arrays
from alsweep.utils.hardware import Hardware

_BLOCK = 8192  # rows at a time, so that no second copy of them all is made


@dataclass(frozen=True)
class Transformer(OneModel, Encoding):
    """A word is the mean of its pieces and of the layers. A document has the layers side by side.

    Scaled, a word's dimensions are standardised on the pool, and each of a document's layers is
    centred on the pool and has unit length. A document can then be smoothed: see `Smoothing`.
    """

    revision: ClassVar = 1
    provides: ClassVar = (Need.DENSE,)

    layers: Annotated[Annotated[tuple[Whole, ...], MinLen(1)] | None, Neutral(None)] = None
    scaled: Annotated[bool, Neutral(False)] = False
    with_topic: Annotated[bool, Neutral(False)] = False
    document_mean: Annotated[Literal["words", "pieces"], Neutral("words")] = "words"
    prefix: Annotated[str | None, Neutral(None)] = None
    smoothing: Annotated[NonNegative, Neutral(0)] = 0.0

    @property
    def tasks(self) -> tuple[Task, ...]:
        return DOCUMENT_TASKS if self.smoothing else tuple(TASKS.values())

    @property
    def uses(self) -> tuple[Need, ...]:
        return (Need.GPU, Need.PRECISION, *[Need.TOPIC] * self.with_topic)

    def download(self) -> None:
        from alsweep.encodings.networks import load_model

        Splitter.of(self.checkpoint(), "word")
        load_model(self.checkpoint())

    def key(self, hardware: Hardware) -> object:
        return [super().key(hardware), self.checkpoint(hardware).key, hardware.precision]

    def encoder(self, pool: Texts, hardware: Hardware) -> Encoder:
        return self._fitted(self._unscaled(pool, hardware), pool)

    def rows(self, texts: Texts, pool: Texts, hardware: Hardware) -> Floats:
        encoder = self._unscaled(texts, hardware)
        rows = encoder.shards(texts).rows()  # first, so that the pool is in the same shards
        return self._fitted(encoder, pool).scale(rows)

    def shards(self, texts: Texts, hardware: Hardware) -> list[Shards]:
        return [self._unscaled(texts, hardware).shards(texts)]

    def _unscaled(self, like: Texts, hardware: Hardware) -> "TransformerEncoder":
        reading = self.layers, self._pooling(like), self.with_topic
        return TransformerEncoder(self.checkpoint(hardware), *reading, hardware, prefix=self.prefix)

    def _fitted(self, encoder: "TransformerEncoder", pool: Texts) -> "TransformerEncoder":
        if self.scaled:
            key = [encoder.key, self.with_topic, pool.key]
            encoder.moments = cached_arrays(
                "moments", key, lambda: _moments(encoder.shards(pool).rows())
            )
        if self.smoothing:
            encoder.smoothing = self._smoothing(encoder, pool)
        return encoder

    def _smoothing(self, encoder: "TransformerEncoder", pool: Texts) -> Smoothing:
        def fit() -> Arrays:
            sample = encoder.shards(pool.take(sample_of(pool))).rows()
            fitted = Smoothing.of(encoder.scale(sample), self.smoothing)
            return {"centre": fitted.centre, "matrix": fitted.matrix}

        return Smoothing(**cached_arrays("smoothing", [self.key(encoder.hardware), pool.key], fit))

    def _pooling(self, texts: Texts) -> Pooling:
        return "word" if texts.task.labels_words else self.document_mean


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
    prefix: str | None = None
    smoothing: Smoothing | None = None

    def rows(self, texts: Texts) -> Floats:
        return self.scale(self._raw(self._as_read(texts)))

    @property
    def key(self) -> object:
        """All that decides a text's rows before they are scaled."""
        reading = [self.layers, self.pooling, self.prefix]
        return [Transformer.revision, self.checkpoint.key, *reading, self.hardware.precision]

    def shards(self, texts: Texts) -> Shards:
        """The cached rows of these texts, before scaling."""
        what = f"Encoding with {self.checkpoint.name}"
        return Shards(self.key, self._as_read(texts), self._raw, what)

    def scale(self, rows: Floats) -> Floats:
        """Standardise the rows in place, and smooth them if that is set."""
        rows = self._standardised(rows)
        return self.smoothing.apply(rows) if self.smoothing else rows

    def _standardised(self, rows: Floats) -> Floats:
        if not self.moments:
            return rows
        rows -= self.moments["mean"]
        if self.pooling == "word":
            # Some dimensions hardly vary, and the floor keeps their rounding errors small.
            deviation = self.moments["deviation"]
            rows /= deviation + (1e-3 * deviation.mean() or 1)
        else:
            for layer in np.split(rows, len(self.layers or [None]), axis=1):
                layer /= np.maximum(np.sqrt(squared_norms(layer)), 1e-6)[:, None]
        return rows

    def _as_read(self, texts: Texts) -> Texts:
        return texts if self.with_topic or not texts.topics else replace(texts, topics=None)

    def _raw(self, texts: Texts) -> Floats:
        splitter, network = self._loaded
        windows = list(splitter.windows(texts, network.limit, self.prefix))
        return network.pooled(windows, texts.positions.sum(), average=self.pooling == "word")

    @cached_property
    def _loaded(self) -> tuple[Splitter, Any]:
        """The tokenizer and the model. Loaded late, since a run may find all its texts in the
        cache.
        """
        from alsweep.encodings.networks import ForwardPass

        splitter = Splitter.of(self.checkpoint, self.pooling)
        return splitter, ForwardPass(self.checkpoint, self.layers, self.hardware)


def _moments(rows: Floats) -> Arrays:
    mean = rows.mean(axis=0, dtype=np.float64)
    blocks = (rows[start : start + _BLOCK] - mean for start in range(0, len(rows), _BLOCK))
    variance = sum(np.square(block).sum(axis=0) for block in blocks) / len(rows)
    return {"mean": mean.astype(np.float32), "deviation": np.sqrt(variance).astype(np.float32)}
