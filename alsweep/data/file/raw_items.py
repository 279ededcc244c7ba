"""Records as items, with their labels still spelled as in the file."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeGuard

from alsweep.core.corpus import OffsetUnit
from alsweep.core.items import Item, Labels
from alsweep.core.spans import OUTSIDE, split_words, tags_of
from alsweep.core.tasks import MULTILABEL, TAGGING, Task
from alsweep.data.file.annotations import annotation, is_span, marked_spans, unpacked
from alsweep.data.file.doubts import Doubts
from alsweep.data.file.label_sets import LabelSets
from alsweep.data.file.offsets import Annotated, Counting, counting_of
from alsweep.data.file.word_spans import spans_of_words
from alsweep.data.formats.limits import MAX_CHARACTERS, MAX_WORDS_TO_TAG
from alsweep.data.formats.record import Contents, Record, as_text, is_blank, quoted


@dataclass(frozen=True)
class RawItem:
    record: Record
    item: Item  # its id is empty unless the file gives one
    split: str = "pool"


@dataclass(frozen=True)
class ItemReader:
    contents: Contents
    task: Task
    text_column: str
    label_column: str | None = None
    id_column: str | None = None
    topic_column: str | None = None
    annotator_columns: Sequence[str] = ()
    plain_tags: bool = False
    doubts: Doubts = field(default_factory=Doubts)
    label_sets: LabelSets = field(default_factory=LabelSets)
    counting: Counting = field(default_factory=Counting)

    def for_tagging(self, unit: OffsetUnit | None) -> "ItemReader":
        annotated = (
            Annotated(record, text, marked_spans(record, annotation(record, column)))
            for record in self.contents.records
            if isinstance(text := record.fields.get(self.text_column), str)
            for column in filter(None, (self.label_column, *self.annotator_columns))
        )
        return replace(self, task=TAGGING, counting=counting_of(annotated, unit))

    def note(self) -> str:
        labels = f"labels in '{self.label_column}'" if self.label_column else "no labels"
        if self.label_sets.separator:
            labels += f", with '{self.label_sets.separator}' between them"
        path, kind = self.contents.path, self.contents.kind
        return f"Read {path} ({kind}): text in '{self.text_column}', {labels}."

    def read(self, record: Record) -> Item | None:
        """None if the record has no text."""
        source = self.source(record)
        text = _clean(source if isinstance(source, str) else " ".join(source)).strip()
        if not text:
            return None
        if len(text) > MAX_CHARACTERS:
            raise record.error(
                f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
                "Split it, or look for a quotation mark that is never closed."
            )
        tokens = self._tokens(record, source) if self.task.labels_words else None
        labels, *opinions = (
            self._labels(record, column, source, tokens) if column else None
            for column in (self.label_column, *self.annotator_columns)
        )
        name, topic = (
            as_text(record.fields.get(column or "")).strip()
            for column in (self.id_column, self.topic_column)
        )
        views = tuple(view for view in opinions if view is not None)
        return Item(name, text, labels, tokens, topic or None, views)

    def source(self, record: Record) -> str | list[str]:
        """The text as offsets count it, or its words."""
        cell = record.fields.get(self.text_column)
        if self.task.labels_words and _is_word_list(words := unpacked(cell)):
            cell = words
        if _is_word_list(cell):
            return [as_text(word) or " " for word in cell]
        if is_span(cell):
            raise record.error(f"{quoted(cell)} is neither a text nor words. Set data.text_column.")
        return as_text(cell)

    def _tokens(self, record: Record, source: str | list[str]) -> tuple[str, ...]:
        if isinstance(source, list):
            words = source
        elif (marked := self._marked(record, self.label_column)) and not is_span(marked[0]):
            words = source.split()  # the tags were counted off against these
        else:
            words = [word.label for word in split_words(source)]
        if len(words) > MAX_WORDS_TO_TAG:
            raise record.error(
                f"the sentence has {len(words):,} words, and the limit is {MAX_WORDS_TO_TAG:,}. "
                "Split it; in a CoNLL file, put a blank line after each sentence."
            )
        return tuple(map(_clean, words))

    def _marked(self, record: Record, column: str | None) -> list[Any] | None:
        marked = annotation(record, column) if column else None
        cell = record.fields.get(column or "")
        if self.task.labels_words and isinstance(cell, str) and marked == [cell]:
            return cell.split()
        return marked

    def _labels(
        self, record: Record, column: str, source: str | list[str], tokens: Labels | None
    ) -> Labels | None:
        marked = self._marked(record, column)
        if tokens is None:
            return self._classes(record, column, marked)
        if marked is None:
            return None
        if marked and not is_span(marked[0]):
            return _tags(record, marked, tokens)
        if isinstance(source, str):
            annotated = Annotated(record, source, marked_spans(record, marked))
            spans = spans_of_words(annotated, self.counting, self.doubts)
            return tags_of(spans, len(tokens), bio=not self.plain_tags, outside=OUTSIDE)
        if marked:
            raise record.error("spans count characters, but there is only a list of words.")
        return None

    def _classes(self, record: Record, column: str, marked: list[Any] | None) -> Labels | None:
        if marked is None:
            blank = column == self.label_column and isinstance(record.fields.get(column), str)
            return () if blank and self.label_sets.blank_means_none else None
        if spans := list(filter(is_span, marked)):
            raise record.error(f"{quoted(spans[0])} is no class. For spans, set data.task=tagging.")
        labels = tuple(self.label_sets.labels(marked))
        if self.task is MULTILABEL:
            return labels
        if len(labels) > 1:
            raise record.error(
                f"the document has {len(labels)} labels, {quoted(marked)}. Keep one; or set "
                "data.task=multilabel, or data.task=tagging if they are a tag for each word."
            )
        return labels or None


def _is_word_list(cell: Any) -> TypeGuard[list[Any]]:
    return isinstance(cell, list) and not any(map(is_span, cell))


def _clean(text: str) -> str:
    """In one Unicode form, and with plain spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _tags(record: Record, marked: list[Any], tokens: Labels) -> Labels:
    if len(marked) != len(tokens):
        raise record.error(f"{len(tokens)} words but {len(marked)} tags. Give each word one tag.")
    for word, tag in zip(tokens, marked, strict=True):
        if is_blank(tag) or is_span(tag):
            raise record.error(f"the word {quoted(word)} has no tag. Give each word one tag.")
    return tuple(map(as_text, marked))
