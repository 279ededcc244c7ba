"""New texts, from a file or from a program, read as a model's corpus was."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from alsweep.config.identity import settings_of
from alsweep.core.corpus import Source
from alsweep.core.items import Item
from alsweep.core.tasks import Task, TaskName
from alsweep.core.texts import Texts
from alsweep.data.file.columns import Column, bare_characters, find_column, listed, with_nested
from alsweep.data.file.rows import Doubts, Row, RowReader
from alsweep.data.file.source import File
from alsweep.data.formats.layout import Layout
from alsweep.data.formats.record import Contents, Record
from alsweep.data.named import Edits, NamedDocuments, edited

log = logging.getLogger(__name__)

_GUESS_COLUMNS = ("guess_column", "guess_confidence_column")
_GUESS_FORM = ("labels", "label_separator", "plain_tags")


@dataclass(frozen=True)
class Reading:
    """All of a corpus's settings that decide what a model gets to read of a text."""

    task: Task
    text_columns: Sequence[Column] = ()
    topic_column: Column | None = None
    sentence_column: Column | None = None
    strip_positions: bool = False
    edits: Edits = ()
    guessing: Mapping[str, Any] = field(default_factory=dict)  # the settings for guesses, if any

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
            {key: settings[key] for key in (*_GUESS_COLUMNS, *_GUESS_FORM)}
            if settings.get("guess_column")
            else {},
        )

    def texts(self, items: Sequence[Item]) -> Texts:
        strings = tuple(edited(item.text, self.edits) or item.text for item in items)
        return replace(Texts.of(items, self.task), strings=strings)

    def given_rows(self, columns: Mapping[str, Sequence[Any]]) -> Iterator[Row]:
        """The columns are `text`, and any of `topic`, `guess` and `guess_confidence`."""
        path, rows = Path("texts"), zip(*columns.values(), strict=True)
        records = [
            Record(path, number, dict(zip(columns, cells, strict=True)))
            for number, cells in enumerate(rows, 1)
        ]
        contents = Contents(path, "", list(columns), records)
        reader = RowReader(contents, self.task, "text", topic_column="topic")
        if "guess" in columns:
            named = {f"{name}_column": name for name in columns}
            file = self._completed(replace(File(path), **cast(Any, named)), contents)
            (reader,) = file.readers([contents], Doubts())
        return self._rows(reader)

    def file_rows(self, file: File) -> Iterator[Row]:
        """Every row, without its labels. The file's own settings overrule those of the corpus."""
        wanted = [*self.text_columns, self.topic_column, self.sentence_column]
        wanted += map(self.guessing.get, _GUESS_COLUMNS)
        names = [*file.column_names, *(name for name in wanted if isinstance(name, str))]
        for contents, _ in Layout(file.format, file.encoding, file.quote, names).parts(file.path):
            contents = with_nested(contents, names)
            (reader,) = self._completed(file, contents).readers([contents], Doubts())
            for warning in reader.contents.warnings:
                log.warning("Warning: %s", warning)
            yield from self._rows(replace(reader, split_column=None))

    def _rows(self, reader: RowReader) -> Iterator[Row]:
        yield from (self._row(reader, record) for record in reader.contents.records)
        for warning in reader.doubts.warnings() if reader.guess_column else ():
            log.warning("Warning: %s", warning)

    def _row(self, reader: RowReader, record: Record) -> Row:
        source = record.fields.get(reader.text_column)
        if self.strip_positions and isinstance(source, list) and (bare := bare_characters(source)):
            record = replace(record, fields=record.fields | {reader.text_column: bare})
        return reader.read(record)

    def _completed(self, file: File, contents: Contents) -> File:
        """The corpus's columns count where the file has them."""

        def present(column: Column | None) -> Column | None:
            return column if column and find_column(contents, str(column)) else None

        texts = list(self.text_columns)
        is_joined = len(texts) > 1 and (
            all(find_column(contents, column) for column in texts) or not present("text")
        )
        single = present(texts[0]) if len(texts) == 1 else None
        guess, confidence = (
            getattr(file, key) or present(self.guessing.get(key)) for key in _GUESS_COLUMNS
        )
        form = {key: self.guessing[key] for key in _GUESS_FORM if guess and self.guessing}
        return replace(
            file,
            **form,
            guess_column=guess,
            guess_confidence_column=confidence if guess else file.guess_confidence_column,
            task=cast(TaskName, self.task),
            text_column=file.text_column or (texts if is_joined else single),
            label_column=[],
            topic_column=file.topic_column or present(self.topic_column),
            sentence_column=file.sentence_column or present(self.sentence_column),
        )
