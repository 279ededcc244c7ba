"""New texts, from a file or from a program, read as a model's corpus was."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, cast

from alsweep.config.identity import settings_of
from alsweep.core.corpus import Source
from alsweep.core.items import Item
from alsweep.core.tasks import Task, TaskName
from alsweep.core.texts import Texts
from alsweep.data.file.column_settings import ColumnSettings
from alsweep.data.file.columns import Column, find_column, listed
from alsweep.data.file.doubts import Doubts
from alsweep.data.file.layout import Layout
from alsweep.data.file.raw_items import ItemReader
from alsweep.data.file.reshaping import bare_characters
from alsweep.data.formats.names import folded
from alsweep.data.formats.pieces import read_in_pieces
from alsweep.data.formats.record import Contents, Record, as_text
from alsweep.data.named import Edits, NamedDocuments, edited

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    """All of a corpus's settings that decide what a model gets to read of a text."""

    task: Task
    text_columns: Sequence[Column] = ()
    topic_column: Column | None = None
    sentence_column: Column | None = None
    strip_positions: bool = False
    edits: Edits = ()

    @classmethod
    def of(cls, source: Source, task: Task) -> "Reading":
        settings = settings_of(source)
        return cls(
            task,
            listed(settings.get("text_column")),
            settings.get("topic_column"),
            settings.get("sentence_column"),
            settings.get("strip_positions", False),
            source.edits if isinstance(source, NamedDocuments) else (),
        )

    def texts(self, items: Sequence[Item]) -> Texts:
        strings = tuple(edited(item.text, self.edits) or item.text for item in items)
        tokens = tuple(item.tokens or () for item in items) if self.task.labels_words else None
        topics = tuple(item.topic for item in items)
        return Texts(strings, tokens, topics if any(topics) else None, self.task)

    def given_items(self, pairs: Iterable[tuple[Any, Any]]) -> Iterator[Item | None]:
        """Of texts and their topics. None stands for a blank text."""
        path = Path("texts")
        reader = ItemReader(Contents(path, "", [], []), self.task, "text", topic_column="topic")
        for number, (text, topic) in enumerate(pairs, 1):
            yield self._item(reader, Record(path, number, {"text": text, "topic": topic}))

    def file_items(self, path: Path, text_column: str | None = None) -> Iterator[Item]:
        """Every item that has a text, in the order of the file. Its id is the file's, or empty."""
        warnings: dict[str, None] = {}
        for reader in self._readers(path, text_column):
            warnings |= dict.fromkeys(reader.contents.warnings)
            yield from filter(None, (self._item(reader, row) for row in reader.contents.records))
        for warning in warnings:
            log.warning("Warning: %s", warning)

    def _item(self, reader: ItemReader, record: Record) -> Item | None:
        source = record.fields.get(reader.text_column)
        if self.strip_positions and isinstance(source, list) and (bare := bare_characters(source)):
            record = replace(record, fields=record.fields | {reader.text_column: bare})
        item = reader.read(record)
        if item and item.tokens:  # spans count the characters of the text as it was given
            given = reader.source(record)
            return replace(item, text=given if isinstance(given, str) else " ".join(item.tokens))
        return item

    def _readers(self, path: Path, text_column: str | None) -> Iterator[ItemReader]:
        wanted = [text_column, *self.text_columns, self.topic_column, self.sentence_column]
        names = [name for name in wanted if isinstance(name, str)]
        pieces = read_in_pieces(path, names) if path.is_file() else iter(())
        if (first := next(pieces, None)) and first.records:
            settings = self._settings(first, text_column)
            (reader,) = settings.readers([first], Doubts())
            if reader.contents.kind == first.kind:  # or else its rows are words, not items
                chosen = settings.text_column or reader.text_column
                settings = replace(settings, task="classification", text_column=chosen)
                for piece in chain([first], pieces):
                    yield replace(settings.readers([piece], Doubts())[0], task=self.task)
                return
        for contents, _ in Layout(columns=names).parts(path):
            yield from self._settings(contents, text_column).readers([contents], Doubts())

    def _settings(self, contents: Contents, text_column: str | None) -> ColumnSettings:
        """The corpus's columns count where the file has them."""

        def present(column: Column | None) -> Column | None:
            return column if folded(as_text(column)) in contents.columns else None

        texts = list(self.text_columns)
        is_joined = len(texts) > 1 and (
            all(find_column(contents, column) for column in texts) or not present("text")
        )
        return ColumnSettings(
            task=cast(TaskName, self.task),
            text_column=text_column or (texts if is_joined else present(_only(texts))),
            label_column=[],
            topic_column=present(self.topic_column),
            sentence_column=present(self.sentence_column),
        )


def _only(columns: Sequence[Column]) -> Column | None:
    return columns[0] if len(columns) == 1 else None
