"""The settings that say what a file's columns mean. What they leave open is inferred."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from alsweep.core.tasks import CLASSIFICATION, DOCUMENT_TASKS, TAGGING, TASKS, TaskName
from alsweep.data.file import columns
from alsweep.data.file.columns import Column, find_column, require_column
from alsweep.data.file.raw_items import ItemReader, ReadWarnings
from alsweep.data.file.schemes import marks_spans
from alsweep.data.formats.names import SPLIT_NAMES, folded
from alsweep.data.formats.record import Contents, as_text
from alsweep.utils.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ColumnSettings:
    task: TaskName | None = None
    text_column: Column | None = None
    label_column: Column | None = None
    labels: list[str | bool | int | float] | None = None
    plain_tags: bool = False
    split_column: Column | None = None
    id_column: Column | None = None
    topic_column: Column | None = None
    annotator_columns: list[Column] = field(default_factory=list)

    @property
    def declared(self) -> list[str]:
        return [as_text(label) for label in self.labels or ()]

    def readers(self, files: Sequence[Contents], read_warnings: ReadWarnings) -> list[ItemReader]:
        """A reader for each file, all for one task."""
        # A pool that is still to be labelled lacks these columns, beside files that have them.
        if self.label_column and not any(find_column(file, self.label_column) for file in files):
            require_column(files[0], self.label_column, "label_column")
        for wanted in self.annotator_columns:
            if not any(_matching(contents, [wanted]) for contents in files):
                require_column(files[0], wanted, "annotator_columns")

        readers = [self._reader(contents, read_warnings) for contents in files]
        tasks = {
            columns.infer_task(contents, reader.text_column, reader.label_column)
            for contents, reader in zip(files, readers, strict=True)
            if self.task is None
        }
        known = [task for task in {TASKS.get(self.task or ""), *tasks} if task]
        if len(known) > 1:
            raise InputError(
                f"The files beside {files[0].path} are for different tasks. Set data.task."
            )
        task = known[0] if known else TAGGING if marks_spans(self.declared) else CLASSIFICATION
        return [replace(reader, task=task) for reader in readers]

    def _reader(self, contents: Contents, read_warnings: ReadWarnings) -> ItemReader:
        def given(setting: str) -> str | None:
            column = getattr(self, setting)
            return None if column is None else require_column(contents, column, setting)

        text, topic = given("text_column"), given("topic_column")
        name = given("id_column") or find_column(contents, "id")
        annotators = _matching(contents, self.annotator_columns)
        taken = {text, topic, name, self.split_column_of(contents), *annotators}
        free = [column for column in contents.columns if column not in taken]
        if self.label_column is None:
            label = columns.infer_label_column(contents, free, self.declared)
        else:
            label = find_column(contents, self.label_column)
        if text is None:
            tokens = columns.holds_tags(contents, label) if label else True
            text = columns.infer_text_column(
                contents,
                [column for column in free if column != label],
                prefer_tokens=tokens and self.task not in DOCUMENT_TASKS,
            )
        if text == label:
            raise InputError(f"data.text_column and data.label_column are both '{text}'.")
        if topic is None and "topic" not in (text, label):
            topic = find_column(contents, "topic")
        return ItemReader(
            CLASSIFICATION,
            text,
            label,
            name,
            topic,
            annotators,
            not self.plain_tags,
            read_warnings,
        )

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
