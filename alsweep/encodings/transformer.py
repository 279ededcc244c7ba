"""Frozen vectors from any Hugging Face model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, ClassVar, Literal

from annotated_types import MinLen

from alsweep.config.settings import NameOrFolder, Neutral, Whole
from alsweep.core.needs import Need
from alsweep.core.texts import Texts
from alsweep.encodings import scaling
from alsweep.encodings.base import OnHardware, texts_key
from alsweep.encodings.checkpoints import Checkpoint, check_revision
from alsweep.encodings.item_cache import rows_by_item
from alsweep.encodings.legibility import warning_for
from alsweep.encodings.pieces import Pooling, Splitter
from alsweep.utils.arrays import Floats
from alsweep.utils.cache import cached_arrays
from alsweep.utils.hardware import Hardware


@dataclass(frozen=True)
class Transformer(OnHardware):
    """A word is the mean of its pieces and of the layers. A document has the layers side by side.

    Scaled, a word's dimensions are standardised on the pool, and each of a document's layers is
    centred on the pool and has unit length.
    """

    revision: ClassVar = 1
    provides: ClassVar = (Need.DENSE,)

    model: NameOrFolder
    model_revision: Annotated[str | None, Neutral(None)] = None
    layers: Annotated[Annotated[tuple[Whole, ...], MinLen(1)] | None, Neutral(None)] = None
    scaled: Annotated[bool, Neutral(False)] = False
    with_topic: Annotated[bool, Neutral(False)] = False
    document_mean: Annotated[Literal["words", "pieces"], Neutral("words")] = "words"

    def __post_init__(self) -> None:
        check_revision(self.model, self.model_revision)

    @property
    def uses(self) -> tuple[Need, ...]:
        return (Need.PRECISION, Need.TOPIC) if self.with_topic else (Need.PRECISION,)

    def checkpoints(self, hardware: Hardware) -> list[Checkpoint]:
        return [Checkpoint.of(self.model, self.model_revision, hardware.commits)]

    def download(self) -> None:
        from alsweep.encodings.networks import load_model

        checkpoint = Checkpoint.of(self.model, self.model_revision)
        Splitter.of(checkpoint, "word")
        load_model(checkpoint)

    def coverage(self, texts: Texts) -> str | None:
        return warning_for(Checkpoint.of(self.model, self.model_revision), texts)

    def key(self, texts: Texts, pool: Texts, hardware: Hardware) -> object:
        scaled_on = self.scaled and texts_key(self._as_read(pool))
        return [self._raw_key(texts, hardware), texts_key(self._as_read(texts)), scaled_on]

    def rows(self, texts: Texts, pool: Texts, hardware: Hardware) -> Floats:
        raw = self._raw(texts, hardware)
        if not self.scaled:
            return raw(texts)
        key = self.key(pool, pool, hardware)
        moments = cached_arrays("moments", key, lambda: scaling.moments(raw(pool)))
        rows = raw(texts)
        if texts.task.labels_words:
            scaling.standardise(rows, moments)
        else:
            scaling.centre_and_normalise(rows, moments, len(self.layers or [None]))
        return rows

    def _raw(self, like: Texts, hardware: Hardware) -> Callable[[Texts], Floats]:
        """Gives unscaled rows. The model is loaded when a text is not in the cache."""
        (checkpoint,), pooling = self.checkpoints(hardware), self._pooling(like)

        @cache
        def loaded() -> tuple[Splitter, Any]:
            from alsweep.encodings.networks import Network

            return Splitter.of(checkpoint, pooling), Network(checkpoint, self.layers, hardware)

        def encode(texts: Texts) -> Floats:
            splitter, network = loaded()
            windows = list(splitter.windows(texts, network.limit))
            return network.pooled(windows, texts.positions.sum(), average=pooling == "word")

        key, what = self._raw_key(like, hardware), f"Encoding with {self.model}"
        return lambda texts: rows_by_item(key, self._as_read(texts), encode, what)

    def _raw_key(self, like: Texts, hardware: Hardware) -> object:
        (checkpoint,) = self.checkpoints(hardware)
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
