"""A fitted model with all that it needs to label new text."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from alsweep.core.inputs import Encoded, Inputs
from alsweep.core.items import Item, Labels
from alsweep.core.model import Model, sureness
from alsweep.core.spans import is_bio, outside_label, spans_of, word_places
from alsweep.core.tasks import Task
from alsweep.core.texts import Texts
from alsweep.data.file import Row
from alsweep.data.file.unlabelled import Reading
from alsweep.data.formats.names import BY_MODEL
from alsweep.data.writing import with_our_columns
from alsweep.encodings.base import Encoder
from alsweep.utils.arrays import Floats, Matrix, as_float32
from alsweep.utils.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger(__name__)

ITEMS_AT_ONCE, CHARACTERS_AT_ONCE = 1024, 100_000


@dataclass
class Predictor:
    labels: Labels
    reading: Reading
    encoder: Encoder | None  # None for a model that reads the text itself
    model: Model
    reads_topics: bool

    @property
    def task(self) -> Task:
        return self.reading.task

    def predict(
        self, texts: Iterable[str | Sequence[str]], topics: Iterable[str | None] | None = None
    ) -> "DataFrame":
        """A row for each text, with `label` and `confidence`, or for tagging with `spans`."""
        import pandas as pd

        given = _column(texts, "texts")
        about = [None] * len(given) if topics is None else _column(topics, "topics")
        if len(about) != len(given):
            raise InputError(f"There are {len(given)} texts but {len(about)} topics.")
        rows = self.reading.given_rows(zip(given, about, strict=True))
        return pd.DataFrame(
            [answer or self._blank_row() for _, answer in self._answered(rows)],
            index=texts.index if isinstance(texts, pd.Series) else None,
            columns=list(self._blank_row()),
        )

    def records(self, rows: Iterable[Row]) -> Iterator[dict[str, Any]]:
        """Each row's own columns, and then the model's answer. A blank text gets none."""
        for row, answer in self._answered(rows):
            ours = (answer or dict.fromkeys(self._blank_row())) | {BY_MODEL: answer is not None}
            if self.task.labels_words:
                if row.text not in row.columns.values():  # which the spans count
                    ours = {"text": row.text, **ours}
                if row.tokens and row.columns.get("tokens") == ours["tokens"]:
                    del ours["tokens"]
            yield with_our_columns(row.columns, ours)

    def _answered(self, rows: Iterable[Row]) -> Iterator[tuple[Row, dict[str, Any] | None]]:
        """Only a few of the rows are held at a time."""
        wants_topics = self.reads_topics
        for batch in _batches(rows):
            texts = [(row.text, row.item) for row in batch if row.item]
            if wants_topics and not all(item.topic for _, item in texts):
                wants_topics = False
                log.warning(
                    "Warning: this model read each text with its topic, and does worse without. "
                    "Give the topics in a column named topic, or from Python as topics."
                )
            answers = self._answers(texts)
            yield from ((row, next(answers) if row.item else None) for row in batch)

    def inputs(self, texts: Texts) -> Inputs:
        return Inputs(Encoded(texts, partial(self._rows, texts)), np.arange(len(texts)))

    def _rows(self, texts: Texts) -> Matrix:
        if self.encoder is None:
            raise InputError("This model reads vectors, though its learner says it needs `text`.")
        return as_float32(self.encoder.rows(texts))

    def _answers(self, texts: Sequence[tuple[str, Item]]) -> Iterator[dict[str, Any]]:
        """For each text as it was written, and its item."""
        task, inputs = self.task, self.inputs(self.reading.texts([item for _, item in texts]))
        ids = self.model.predict(inputs)
        by_position = sureness(self.model, inputs, ids)
        answers = task.answers(ids, inputs.bounds, self.labels)
        for (text, item), answer, start in zip(
            texts, answers, inputs.bounds.tolist(), strict=False
        ):
            own = by_position[start : start + len(item.tokens or [None])]
            if item.tokens:
                spans = self._spans(text, item.tokens, answer, own)
                words = {"tokens": list(item.tokens), "tags": list(answer)}
                yield {"spans": spans, "confidence": _least(own), **words}
            else:
                yield {"label": task.written(answer), "confidence": _least(own)}

    def _spans(self, text: str, words: Labels, tags: Labels, by_word: Floats) -> list[Any]:
        places, outside = word_places(text, words), outside_label(self.labels)
        spans = []
        for first, end, label in spans_of(tags, bio=self._is_bio, outside=outside or ""):
            start, stop = places[first][0], places[end - 1][1]
            span = {"start": start, "end": stop, "label": label, "text": text[start:stop]}
            spans.append(span | {"confidence": _least(by_word[first:end])})
        return spans

    @cached_property
    def _is_bio(self) -> bool:
        return is_bio(self.labels)

    def _blank_row(self) -> dict[str, Any]:
        if self.task.labels_words:
            return {"spans": [], "confidence": np.nan, "tokens": [], "tags": []}
        return {"label": None, "confidence": np.nan}


def _least(probabilities: Floats) -> float:
    """A labelling is as sure as its least sure decision."""
    return round(float(probabilities.min()), 6)


def _column(values: Any, name: str) -> list[Any]:
    """With None for whatever pandas counts as missing."""
    import pandas as pd

    if not pd.api.types.is_list_like(values, allow_sets=False) or hasattr(values, "columns"):
        raise InputError(f"Give the {name} as a list, and not as one {type(values).__name__}.")
    cells = [list(v) if isinstance(v, tuple | np.ndarray) else v for v in values]
    if odd := [cell for cell in cells if isinstance(cell, bytes)]:
        raise InputError(f"Decode the {name} first: {odd[0][:20]!r} is bytes.")
    return [None if pd.isna(cell) is True else cell for cell in cells]


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += len(row.text)
        if len(batch) == ITEMS_AT_ONCE or characters >= CHARACTERS_AT_ONCE:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
