"""The settings that say what a file's columns mean. What they leave open is inferred."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Annotated

from annotated_types import MinLen

from alsweep.config.settings import Neutral, NotInId
from alsweep.core.corpus import OffsetUnit
from alsweep.core.tasks import (
    CLASSIFICATION,
    DOCUMENT_TASKS,
    MULTILABEL,
    TAGGING,
    TASKS,
    TaskName,
)
from alsweep.data.file import columns, reshaping
from alsweep.data.file.columns import Column, Columns, find_column, require_column
from alsweep.data.file.doubts import Doubts
from alsweep.data.file.label_sets import read_label_sets
from alsweep.data.file.raw_items import ItemReader
from alsweep.data.file.schemes import marks_spans
from alsweep.data.file.word_rows import as_sentences
from alsweep.data.formats.names import SPLIT_NAMES, folded
from alsweep.data.formats.record import Contents, as_text
from alsweep.utils.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ColumnSettings:
    task: TaskName | None = None
    text_column: Columns | None = None
    label_column: Columns | None = None
    labels: list[str | bool | int | float] | None = None
    label_separator: Annotated[Annotated[str, MinLen(1)] | None, Neutral(None)] = None
    plain_tags: bool = False
    offsets: Annotated[OffsetUnit | None, NotInId()] = None  # the corpus's hash shows its effect
    sentence_column: Annotated[Column | None, Neutral(None)] = None
    strip_positions: Annotated[bool, Neutral(False)] = False
    split_column: Column | None = None
    id_column: Column | None = None
    topic_column: Column | None = None
    annotator_columns: list[Column] = field(default_factory=list)

    @property
    def declared(self) -> list[str]:
        return [as_text(label) for label in self.labels or ()]

    def readers(self, files: Sequence[Contents], doubts: Doubts) -> list[ItemReader]:
        """A reader for each file, all for one task."""
        # A pool that is still to be labelled lacks these columns, beside files that have them.
        for column in filter(None, columns.listed(self.label_column)):
            if not any(find_column(contents, column) for contents in files):
                require_column(files[0], column, "label_column")
        for wanted in self.annotator_columns:
            if not any(_matching(contents, [wanted]) for contents in files):
                require_column(files[0], wanted, "annotator_columns")

        readers = [self._reader(self._by_sentence(contents), doubts) for contents in files]
        if self._is_tagging(readers):
            if self.label_separator:
                raise InputError("data.label_separator is for documents. Leave it out.")
            return [reader.for_tagging(self.offsets) for reader in readers]
        return self._for_documents(readers, doubts)

    def _is_tagging(self, readers: Sequence[ItemReader]) -> bool:
        if self.task:
            return TASKS[self.task].labels_words
        tasks = {columns.infer_task(r.contents, r.text_column, r.label_column) for r in readers}
        if {TAGGING, CLASSIFICATION} <= tasks:
            path = readers[0].contents.path
            raise InputError(f"The files beside {path} are for different tasks. Set data.task.")
        return TAGGING in tasks or (tasks == {None} and marks_spans(self.declared))

    def _for_documents(self, readers: Sequence[ItemReader], doubts: Doubts) -> list[ItemReader]:
        task = TASKS.get(self.task or "")
        if task is CLASSIFICATION and self.label_separator:
            raise InputError("data.label_separator gives several labels. Set data.task=multilabel.")
        if task is None and len(columns.listed(self.label_column)) > 1:
            task = MULTILABEL
        cells = [
            (record, reader.label_column)
            for reader in readers
            if reader.label_column
            for record in reader.contents.records
        ]
        task, sets, warnings = read_label_sets(cells, task, self.declared, self.label_separator)
        doubts.remarks += warnings
        return [replace(reader, task=task, label_sets=sets) for reader in readers]

    def _by_sentence(self, contents: Contents) -> Contents:
        texts = self._given(contents, "text_column")
        sentence = next(iter(self._given(contents, "sentence_column")), None)
        if (self.task in DOCUMENT_TASKS or len(texts) > 1) and not sentence:
            return contents
        single = {self.split_column_of(contents), "topic"}
        single |= {*self._given(contents, "id_column"), *self._given(contents, "topic_column")}
        words = next(iter(texts), None)
        return as_sentences(contents, words, sentence, single, tagging=self.task == TAGGING)

    def _reader(self, contents: Contents, doubts: Doubts) -> ItemReader:
        texts = self._given(contents, "text_column")
        topic = next(iter(self._given(contents, "topic_column")), None)
        name = next(iter(self._given(contents, "id_column")), find_column(contents, "id"))
        annotators = _matching(contents, self.annotator_columns)
        taken = {*texts, topic, name, self.split_column_of(contents), *annotators}
        free = [column for column in contents.columns if column not in taken]
        labels = self._label_columns(contents, free)
        label = "+".join(labels) or None
        if label and len(labels) > 1:
            contents = reshaping.with_label_sets(contents, label, labels)
        if not texts:
            tokens = columns.holds_tags(contents, label) if label else True
            rest = [column for column in free if column not in labels]
            tokens = tokens and self.task not in DOCUMENT_TASKS
            texts = [columns.infer_text_column(contents, rest, prefer_tokens=tokens)]
        if both := set(texts) & set(labels):
            raise InputError(f"data.text_column and data.label_column are both '{both.pop()}'.")
        text = "+".join(texts)
        if len(texts) > 1:
            contents = reshaping.with_joined_texts(contents, text, texts)
        if self.strip_positions:
            contents = reshaping.without_positions(contents, text)
        for column in filter(None, (label, *annotators)):
            contents = reshaping.with_class_names(contents, column, self.declared)
        if topic is None and "topic" not in (*texts, *labels):
            topic = find_column(contents, "topic")
        return ItemReader(
            contents, CLASSIFICATION, text, label, name, topic, annotators, self.plain_tags, doubts
        )

    def _label_columns(self, contents: Contents, free: Sequence[str]) -> list[str]:
        if self.label_column is not None:
            found = (find_column(contents, column) for column in columns.listed(self.label_column))
            return list(filter(None, found))
        if self.task == MULTILABEL and not columns.names_labels(free):
            flags = [column for column in free if reshaping.holds_flags(contents, column)]
            if len(flags) > 1:
                return flags
        return list(filter(None, [columns.infer_label_column(contents, free, self.declared)]))

    def _given(self, contents: Contents, setting: str) -> list[str]:
        return [
            require_column(contents, c, setting) for c in columns.listed(getattr(self, setting))
        ]

    def split_column_of(self, contents: Contents) -> str | None:
        if self.split_column is not None:
            return require_column(contents, self.split_column, "split_column")
        names_splits = any(folded(as_text(v)) in SPLIT_NAMES for v in contents.values("split"))
        return "split" if names_splits else None


def _matching(contents: Contents, patterns: Sequence[Column]) -> list[str]:
    return [
        column
        for column in contents.columns
        if any(
            column == find_column(contents, pattern) or fnmatchcase(column, folded(str(pattern)))
            for pattern in patterns
        )
    ]
