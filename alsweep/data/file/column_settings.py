"""The settings that say what a file's columns mean. What they leave open is inferred."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import combinations
from typing import Annotated

from annotated_types import MinLen

from alsweep.config.fields import Neutral, NotInId
from alsweep.core.corpus import OffsetUnit
from alsweep.core.spans import OUTSIDE, outside_label
from alsweep.core.tasks import CLASSIFICATION, DOCUMENT_TASKS, MULTILABEL, TAGGING, TASKS, TaskName
from alsweep.data.file import columns
from alsweep.data.file.columns import Column, Columns, find_column, listed
from alsweep.data.file.label_sets import read_label_sets
from alsweep.data.file.rows import Doubts, RowReader
from alsweep.data.file.schemes import marks_spans
from alsweep.data.file.word_rows import as_sentences
from alsweep.data.formats import names
from alsweep.data.formats.names import folded, setting
from alsweep.data.formats.record import Contents, as_text
from alsweep.utils.errors import InputError

# A file that is still to be labelled lacks these, beside files that have them.
_OF_ANSWERS = ("label_column", "annotator_columns", "guess_column", "guess_confidence_column")
_OF_TEXTS = ("text_column", "sentence_column", "split_column", "id_column", "topic_column")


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
    guess_column: Annotated[Column | None, Neutral(None)] = None
    guess_confidence_column: Annotated[Column | None, Neutral(None)] = None

    @property
    def declared(self) -> list[str]:
        return [as_text(label) for label in self.labels or ()]

    @property
    def column_names(self) -> list[str]:
        """Every name that the settings give."""
        given = (column for key in (*_OF_TEXTS, *_OF_ANSWERS) for column in self._wanted(key))
        return [column for column in given if isinstance(column, str)]

    def readers(
        self,
        files: Sequence[Contents],
        doubts: Doubts,
        *,
        remembered: Collection[str] = (),
        by_content: bool = False,
    ) -> list[RowReader]:
        """A reader for each file, all for one task.

        The files may lack the columns of `remembered` settings. With `by_content`, a column may be
        taken for the labels although nothing but its values speaks for that.
        """
        files = [columns.with_nested(contents, self.column_names) for contents in files]
        self._check_columns(files, remembered)
        readers = [self._reader(self._by_sentence(file), doubts, by_content) for file in files]
        if not self._is_tagging(readers):
            return self._for_documents(readers, doubts)
        if self.label_separator:
            raise InputError("data.label_separator is for documents. Leave it out.")
        return [reader.for_tagging(self.offsets) for reader in readers]

    def _check_columns(self, files: Sequence[Contents], remembered: Collection[str]) -> None:
        if self.guess_confidence_column and not self.guess_column:
            raise InputError("data.guess_confidence_column needs data.guess_column. Set that too.")
        for key in (*_OF_TEXTS, *_OF_ANSWERS):
            for column in self._wanted(key):
                lacking = [file for file in files if not _matching(file, column, key)]
                if len(lacking) < len(files) or key in remembered:
                    lacking = [f for f in lacking if key in _OF_TEXTS and not _is_bare(f)]
                if lacking:
                    raise columns.no_such_column(lacking[0], column, key)

    def _is_tagging(self, readers: Sequence[RowReader]) -> bool:
        if self.task:
            return TASKS[self.task].labels_words
        tasks = {columns.infer_task(r.contents, r.text_column, r.label_column) for r in readers}
        if {TAGGING, CLASSIFICATION} <= tasks:
            path = readers[0].contents.path
            raise InputError(f"The files beside {path} are for different tasks. Set data.task.")
        return TAGGING in tasks or (tasks == {None} and marks_spans(self.declared))

    def _for_documents(self, readers: Sequence[RowReader], doubts: Doubts) -> list[RowReader]:
        task = TASKS.get(self.task or "")
        if task is CLASSIFICATION and self.label_separator:
            raise InputError("data.label_separator gives several labels. Set data.task=multilabel.")
        if task is None and len(listed(self.label_column)) > 1:
            task = MULTILABEL
        labelled = [(r.contents, r.label_column) for r in readers if r.label_column]
        guessed = [(r.contents, r.guess_column) for r in readers if r.guess_column]
        task, sets, warnings = read_label_sets(labelled, task, self.declared, self.label_separator)
        _, guess_sets, _ = read_label_sets(guessed, task, self.declared, self.label_separator)
        doubts.remarks += warnings
        return [replace(r, task=task, label_sets=sets, guess_sets=guess_sets) for r in readers]

    def _by_sentence(self, contents: Contents) -> Contents:
        texts, sentence = (
            self._found(contents, "text_column"),
            self._one(contents, "sentence_column"),
        )
        if (self.task in DOCUMENT_TASKS or len(texts) > 1) and not sentence:
            return contents
        single = {self._split_column(contents), "topic", names.BY_MODEL, names.LABELLED_BY}
        for key in ("id_column", "topic_column", "guess_confidence_column"):
            single.add(self._one(contents, key))
        words = next(iter(texts), None)
        return as_sentences(contents, words, sentence, single, tagging=self.task == TAGGING)

    def _reader(self, contents: Contents, doubts: Doubts, by_content: bool) -> RowReader:
        texts, topic = self._found(contents, "text_column"), self._one(contents, "topic_column")
        name = self._one(contents, "id_column") or find_column(contents, "id")
        split, annotators = self._split_column(contents), self._found(contents, "annotator_columns")
        guess = self._one(contents, "guess_column")
        confidence = self._one(contents, "guess_confidence_column")
        taken = {*texts, topic, name, split, *annotators, guess, confidence}
        taken.add(guess and guess.partition(".")[0])
        if names.BY_MODEL in contents.columns:
            taken |= {
                *names.ADDED[1:],
                *(c for c in contents.columns if c.endswith(names.ORIGINAL)),
            }
        free = [column for column in contents.columns if column not in taken]
        labels = self._label_columns(contents, free, doubts, by_content)
        if label := "+".join(labels) or None:
            contents = _with_one_question(contents, label, labels)
        if not texts:
            tokens = columns.holds_tags(contents, label) if label else True
            rest = [column for column in free if column not in labels]
            tokens = tokens and self.task not in DOCUMENT_TASKS
            texts = [columns.infer_text_column(contents, rest, prefer_tokens=tokens)]
            contents = columns.with_nested(contents, texts)
        roles = {"text_column": texts, "label_column": labels, "guess_column": [guess or ""]}
        for (first, ours), (second, theirs) in combinations(roles.items(), 2):
            if both := set(ours) & set(theirs):
                raise InputError(f"data.{first} and data.{second} are both '{both.pop()}'.")
        text = "+".join(texts)
        if len(texts) > 1:
            contents = columns.with_joined_texts(contents, text, texts)
        if self.strip_positions:
            contents = columns.without_positions(contents, text)
        for column in filter(None, (label, guess, *annotators)):
            contents = columns.with_class_names(contents, column, self.declared)
        if topic is None and "topic" not in (*texts, *labels, guess):
            topic = find_column(contents, "topic")
        return RowReader(
            contents,
            CLASSIFICATION,
            text,
            label,
            id_column=name,
            topic_column=topic,
            split_column=split,
            guess_column=guess,
            guess_confidence_column=confidence,
            annotator_columns=annotators,
            plain_tags=self.plain_tags,
            outside=(self.plain_tags and outside_label(sorted(self.declared))) or OUTSIDE,
            doubts=doubts,
        )

    def _label_columns(
        self, contents: Contents, free: Sequence[str], doubts: Doubts, by_content: bool
    ) -> list[str]:
        if self.label_column is not None:
            return self._found(contents, "label_column")
        flags = []
        if self.task == MULTILABEL and not any(set(group) & set(free) for group in names.LABEL):
            flags = columns.flag_columns(contents, free)
        if len(flags) > 1 and by_content:
            return flags
        if len(flags) < 2 and (named := columns.named_label_column(contents, free)):
            return [named]
        alike = (
            flags if len(flags) > 1 else columns.label_like_columns(contents, free, self.declared)
        )
        if by_content:
            return list(filter(None, [columns.the_only(contents, alike, "label_column")]))
        if alike:
            wanted = flags if len(flags) > 1 else alike[0]
            doubts.remarks.append(
                f"No column of {contents.path} is named like a label, so none was read. "
                f"If it has labels, name their column, as in {setting('label_column', wanted)}"
            )
        return []

    def _split_column(self, contents: Contents) -> str | None:
        if self.split_column is not None:
            return self._one(contents, "split_column")
        names_splits = any(folded(as_text(v)) in names.SPLIT_NAMES for v in contents.cells("split"))
        return "split" if names_splits else None

    def _wanted(self, key: str) -> list[Column]:
        return [column for column in listed(getattr(self, key)) if column != ""]

    def _found(self, contents: Contents, key: str) -> list[str]:
        found = [name for column in self._wanted(key) for name in _matching(contents, column, key)]
        is_unordered = key == "annotator_columns"
        return sorted(set(found), key=contents.columns.index) if is_unordered else found

    def _one(self, contents: Contents, key: str) -> str | None:
        return next(iter(self._found(contents, key)), None)


def _matching(contents: Contents, wanted: Column, key: str) -> list[str]:
    if found := find_column(contents, wanted):
        return [found]
    has_wildcards = key == "annotator_columns"
    return [c for c in contents.columns if has_wildcards and fnmatchcase(c, folded(str(wanted)))]


def _is_bare(contents: Contents) -> bool:
    """Bare texts may come beside a table, whose columns the settings name."""
    return len(contents.columns) == 1 or list(contents.columns) == ["text", "label"]


def _with_one_question(contents: Contents, name: str, labels: Sequence[str]) -> Contents:
    """Several columns are one set of labels, but several questions in one column are not."""
    if len(labels) > 1:
        return columns.with_label_sets(contents, name, labels)
    if len(asked := columns.questions_in(contents, name)) > 1:
        problem = f"{contents.path} has answers to several questions: {', '.join(asked)}."
        raise InputError(f"{problem} {columns.choices('label_column', asked)}")
    return contents
