"""A fitted model with all that it needs to label new text."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from alsweep.core.inputs import Encoded, Inputs
from alsweep.core.items import Item, Labels
from alsweep.core.model import Model, sureness
from alsweep.core.spans import is_bio, outside_label, span_kinds, spans_of, word_places
from alsweep.core.tasks import Task
from alsweep.core.texts import Texts
from alsweep.data.file import Row
from alsweep.data.file.labels import Spelling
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

_NO_TOPIC = (
    "this model read each text with its topic, and does worse without. Give the topics in a "
    "column named topic, or from Python as topics."
)
_NO_GUESS = (
    "this model takes another model's guess as a hint, and a text without one is labelled by its "
    "words alone. Name the guesses' column in data.guess_column, or give guesses from Python."
)
_NO_HINT = "this model takes no hint, so the guesses that came with the texts do nothing."


@dataclass
class Predictor:
    labels: Labels
    reading: Reading
    encoder: Encoder | None  # None for a model that reads the text itself
    model: Model
    reads_topics: bool
    reads_guesses: bool = False

    @property
    def task(self) -> Task:
        return self.reading.task

    def predict(
        self,
        texts: Iterable[str | Sequence[str]],
        topics: Iterable[str | None] | None = None,
        guesses: Iterable[Any] | None = None,
        guess_confidences: Iterable[float | None] | None = None,
    ) -> "DataFrame":
        """A row for each text, with `label` and `confidence`, or for tagging with `spans`."""
        import pandas as pd

        if guesses is None and guess_confidences is not None:
            raise InputError("guess_confidences needs guesses. Give those too.")
        columns = {"text": _column(texts, "texts")}
        for column, name, values in (
            ("topic", "topics", topics),
            ("guess", "guesses", guesses),
            ("guess_confidence", "guess_confidences", guess_confidences),
        ):
            if values is not None:
                columns[column] = cells = _column(values, name)
                if len(cells) != (count := len(columns["text"])):
                    raise InputError(f"There are {count} texts but {len(cells)} {name}.")
        rows = self.reading.given_rows(columns)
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
        warned: set[str] = set()
        for batch in _batches(rows):
            texts = [(row.text, row.item) for row in batch if row.item]
            for warning in self._warnings([item for _, item in texts]):
                if warning not in warned:
                    warned.add(warning)
                    log.warning("Warning: %s", warning)
            answers = self._answers([(text, self._respelled(item)) for text, item in texts])
            yield from ((row, next(answers) if row.item else None) for row in batch)

    def _warnings(self, items: Sequence[Item]) -> Iterator[str]:
        if self.reads_topics and not all(item.topic for item in items):
            yield _NO_TOPIC
        guesses = [item.guess for item in items if item.guess is not None]
        if items and self.reads_guesses != bool(guesses):
            yield _NO_HINT if guesses else _NO_GUESS
        elif any(self._spelling.guessed(guess) is None for guess in guesses):
            yield "guesses that are none of the model's labels were left out."

    def _respelled(self, item: Item) -> Item:
        return replace(item, guess=self._spelling.guessed(item.guess)) if item.guess else item

    @cached_property
    def _spelling(self) -> Spelling:
        has_spans = self.task.labels_words and self._is_bio
        names = span_kinds(self.labels) if has_spans else self.labels
        return Spelling(self.task, has_spans, names, {}, ())

    def inputs(self, texts: Texts) -> Inputs:
        return Inputs(Encoded(texts, partial(self._rows, texts)), np.arange(len(texts)))

    def _rows(self, texts: Texts) -> Matrix:
        if self.encoder is None:
            raise InputError("This model reads vectors, though its learner says it needs `text`.")
        return as_float32(self.encoder.rows(texts))

    def _answers(self, texts: Sequence[tuple[str, Item]]) -> Iterator[dict[str, Any]]:
        """The prediction for each pair of a text, as it was written, and its item."""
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
    """The values as a list, with None for whatever pandas counts as missing."""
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
