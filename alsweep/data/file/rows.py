"""A record as a row: its text, its labels as the file spells them, and whatever else it says."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeGuard

from alsweep.core.corpus import OffsetUnit
from alsweep.core.items import Item, Labels
from alsweep.core.spans import (
    OUTSIDE,
    UNKNOWN_TAG,
    Span,
    tags_of,
    word_places,
    word_spans,
    words_to_tag,
)
from alsweep.core.tasks import MULTILABEL, TAGGING, Task
from alsweep.core.words import normalised
from alsweep.data.file.annotations import annotation, is_span, marked_spans, unpacked
from alsweep.data.file.label_sets import LabelSets
from alsweep.data.file.labels import MAYBE_MISSING
from alsweep.data.file.offsets import Annotated, Counting, counting_of, in_characters
from alsweep.data.formats import names
from alsweep.data.formats.record import (
    MAX_CHARACTERS,
    MAX_WORDS_TO_TAG,
    Contents,
    Record,
    as_text,
    quoted,
)
from alsweep.utils.errors import InputError

Label: TypeAlias = str | list[str] | list[Span]  # a name, several, or spans of characters
_Marks: TypeAlias = Labels | set[Span] | None  # classes, tags, or spans of characters


class Row(NamedTuple):
    """One row of a user's file: in CoNLL a sentence, and in a folder of documents a file."""

    file: Path
    line: int  # where it begins
    id: str | None  # the user's own, as written
    columns: dict[str, Any]  # all of them, as the file has them and fit for JSON
    text: str  # as written; spans count its characters
    tokens: tuple[str, ...] | None  # if the file gives them
    topic: str | None
    split: str | None  # if the file gives one
    labelled_by: str | None  # in a file that alsweep wrote
    model_labelled: bool  # whether the file marks the label as a model's
    item: Item | None  # as learners take it, but without an id; None if the text is blank
    label: Label | None = None
    guess: Label | None = None
    guess_confidence: float | None = None


@dataclass
class Doubts:
    """What the user should hear of: how often it happened, and where first."""

    spans: int = 0  # that the files mark by their offsets
    remarks: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    places: dict[str, str] = field(default_factory=dict)

    def add(self, doubt: str, record: Record) -> None:
        self.counts[doubt] += 1
        if doubt not in self.places:
            self.places[doubt] = record.place()

    def warnings(self) -> list[str]:
        counted = (f"{d} ({n:,}, first at {self.places[d]})." for d, n in self.counts.items())
        return [*self.remarks, *counted]


@dataclass(frozen=True)
class RowReader:
    contents: Contents
    task: Task
    text_column: str
    label_column: str | None = None
    id_column: str | None = None
    topic_column: str | None = None
    split_column: str | None = None
    guess_column: str | None = None
    guess_confidence_column: str | None = None
    annotator_columns: Sequence[str] = ()
    plain_tags: bool = False
    outside: str = OUTSIDE  # the tag of words in no span
    doubts: Doubts = field(default_factory=Doubts)
    label_sets: LabelSets = field(default_factory=LabelSets)
    guess_sets: LabelSets = field(default_factory=LabelSets)
    counting: Counting = field(default_factory=Counting)

    @property
    def is_ours(self) -> bool:
        return names.BY_MODEL in self.contents.columns

    def for_tagging(self, unit: OffsetUnit | None) -> "RowReader":
        def annotated() -> Iterator[Annotated]:
            for column in filter(None, (self.label_column, *self.annotator_columns)):
                for record in self.contents.records:
                    if isinstance(text := record.fields.get(self.text_column), str):
                        with _naming(column):
                            spans = marked_spans(record, annotation(record, column))
                        yield Annotated(record, text, spans)

        counting = Counting() if self.is_ours else counting_of(annotated(), unit)
        return replace(self, task=TAGGING, counting=counting)

    def note(self) -> str:
        labels = f"labels in '{self.label_column}'" if self.label_column else "no labels"
        if self.label_sets.separator:
            labels += f", with '{self.label_sets.separator}' between them"
        if self.guess_column:
            labels += f", guesses in '{self.guess_column}'"
        path, kind = self.contents.path, self.contents.kind
        return f"Read {path} ({kind}): text in '{self.text_column}', {labels}."

    def read(self, record: Record, split: str | None = None) -> Row:
        """`split` is that of the whole file. The row's labels are in its item, and nowhere else."""
        name, topic, by, mark = (
            as_text(record.fields.get(column or ""))
            for column in (self.id_column, self.topic_column, names.LABELLED_BY, names.BY_MODEL)
        )
        source = self._source(record)
        tokens = None if isinstance(source, str) else tuple(map(normalised, source))
        text = source if isinstance(source, str) else self._text_of(record, tokens or ())
        item = self._item(record, source, text, topic.strip() or None)
        return Row(
            record.path,
            record.line,
            name or None,
            record.columns,
            text,
            tokens,
            topic.strip() or None,
            split or (self._split(record) if item else None),
            by or None,
            names.folded(mark) not in ("", "false", "0", "no"),
            item,
        )

    def _source(self, record: Record) -> str | list[str]:
        """The text, or its words."""
        cell = record.fields.get(self.text_column)
        if self.task.labels_words and _is_word_list(words := unpacked(cell)):
            cell = words
        if _is_word_list(cell):
            return [as_text(word) or " " for word in cell]
        if is_span(cell):
            problem = f"{quoted(cell)} under '{self.text_column}' is neither a text nor words"
            raise record.error(f"{problem}. Set data.text_column; a.b names a nested field.")
        return as_text(cell)

    def _text_of(self, record: Record, words: Sequence[str]) -> str:
        """The file's own, if it has one beside the words."""
        text = record.fields.get("text")
        return text if isinstance(text, str) and word_places(text, words) else " ".join(words)

    def _item(
        self, record: Record, source: str | list[str], text: str, topic: str | None
    ) -> Item | None:
        tidied = normalised(source if isinstance(source, str) else " ".join(source)).strip()
        if not tidied:
            return None
        if len(tidied) > MAX_CHARACTERS:
            raise record.error(
                f"the text has {len(tidied):,} characters, and the limit is {MAX_CHARACTERS:,}. "
                "Split it, or look for a quotation mark that is never closed."
            )
        columns = (self.label_column, *self.annotator_columns)
        marks = [self._marks(record, column, source, text) for column in columns]
        tokens = self._tokens(record, source, marks) if self.task.labels_words else None
        labels, *opinions = (self._labels(record, marked, text, tokens) for marked in marks)
        if labels and UNKNOWN_TAG in labels:
            self.doubts.add("Sentences have words whose tags are not known", record)
        guess = confidence = None
        if self.guess_column:
            try:
                marked = self._for_guesses._marks(record, self.guess_column, source, text)
                guess = self._for_guesses._labels(record, marked, text, tokens)
            except InputError:
                self.doubts.add("Guesses that could not be read were left out", record)
            confidence = self._confidence(record) if guess is not None else None
        views = tuple(view for view in opinions if view is not None)
        return Item("", tidied, labels, tokens, topic, views, guess, confidence)

    @cached_property
    def _for_guesses(self) -> "RowReader":
        return replace(self, label_sets=self.guess_sets, doubts=Doubts())

    def _split(self, record: Record) -> str | None:
        name = names.folded(as_text(record.fields.get(self.split_column or "")))
        if name and name not in names.SPLIT_NAMES:
            raise record.error(f"{quoted(name)} is not a split. Write train, dev, test or reserve.")
        return names.SPLIT_NAMES.get(name)

    def _confidence(self, record: Record) -> float | None:
        cell = names.folded(as_text(record.fields.get(self.guess_confidence_column or "")))
        if cell in ("", *MAYBE_MISSING):
            return None
        with suppress(ValueError):
            number = float(cell.removesuffix("%").replace(",", ".")) / (100 if "%" in cell else 1)
            if 0 <= number <= 1:
                return number
        raise record.error(
            f"{quoted(cell)} under '{self.guess_confidence_column}' is no confidence. "
            "Write a number from 0 to 1, or a percentage with its % sign."
        )

    def _marks(
        self, record: Record, column: str | None, source: str | list[str], text: str
    ) -> _Marks:
        if column is None:
            return None
        with _naming(column):
            if not self.task.labels_words:
                return self._classes(record, column)
            if (marked := annotation(record, column)) is None:
                return None
            if isinstance(cell := record.fields.get(column), str) and marked == [cell]:
                return tuple(cell.split())
            if marked and not is_span(marked[0]):
                return self._tags(record, marked, source)
            if isinstance(source, str) or self.is_ours:
                return self._spans(record, text, marked)
            if marked:
                raise record.error("spans count characters, but there is only a list of words.")
            return None

    def _tags(self, record: Record, marked: list[Any], source: str | list[str]) -> Labels | None:
        """The words' tags. In a list, null means not judged. A blank cell is refused as a likely
        slip.
        """
        tags = tuple(UNKNOWN_TAG if is_span(tag) else as_text(tag) for tag in marked)
        words = source.split() if isinstance(source, str) else source
        for word, tag, written in zip(words, tags, marked, strict=False):
            if tag == UNKNOWN_TAG and (written is not None or record.word_lines):
                raise record.error(f"the word {quoted(word)} has no tag. Give each one tag.")
        return tags if any(tags) else None

    def _tokens(self, record: Record, source: str | list[str], marks: Sequence[_Marks]) -> Labels:
        if isinstance(source, list):
            words = source
        elif isinstance(marks[0], tuple):
            words = source.split()  # the tags were counted off against these
        else:
            spans = (span for marked in marks if isinstance(marked, set) for span in marked)
            cuts = {offset for span in spans for offset in (span.start, span.end)}
            words = [word.label for word in words_to_tag(source, cuts)]
            if cuts and len(words) > len(words_to_tag(source)):
                self.doubts.add("Words were cut where a span begins or ends inside them", record)
        if len(words) > MAX_WORDS_TO_TAG:
            raise record.error(
                f"the sentence has {len(words):,} words, and the limit is {MAX_WORDS_TO_TAG:,}. "
                "Split it; in a CoNLL file, put a blank line after each sentence."
            )
        return tuple(map(normalised, words))

    def _labels(
        self, record: Record, marks: _Marks, text: str, tokens: Labels | None
    ) -> Labels | None:
        """The record's labels. A sentence's spans become a tag for each word."""
        if isinstance(marks, set):
            words = [Span(start, end, "") for start, end in word_places(text, tokens or ())]
            return tags_of(
                self._of_words(record, marks, words),
                len(words),
                bio=not self.plain_tags,
                outside=self.outside,
            )
        if marks is not None and tokens is not None and len(marks) != len(tokens):
            raise record.error(f"{len(tokens)} words but {len(marks)} tags. Give each one tag.")
        return marks

    def _spans(self, record: Record, text: str, marked: list[Any]) -> set[Span]:
        """The record's spans, with offsets in characters."""
        spans: set[Span] = set()
        for one in marked_spans(record, marked):
            self.doubts.spans += 1
            if (span := in_characters(record, text, one, self.counting)) != one.span:
                self.doubts.add("Spans that were not counted in characters were moved", record)
            if span in spans:
                self.doubts.add("Spans that are given twice were merged", record)
            spans.add(span)
        return spans

    def _of_words(self, record: Record, spans: set[Span], words: Sequence[Span]) -> list[Span]:
        """Spans of characters as spans of words. Where spans overlap, the longest is kept."""
        kept: list[Span] = []
        taken: set[int] = set()
        for span in sorted(spans, key=lambda span: (span.start - span.end, span)):
            if not (touched := word_spans(words, [span])):
                self.doubts.add("Spans that cover only spaces were left out", record)
            elif not taken.isdisjoint(places := range(touched[0].start, touched[0].end)):
                self.doubts.add("Spans that overlap a longer one were left out", record)
            else:
                kept += touched
                taken.update(places)
                if words[places[0]].start < span.start or span.end < words[places[-1]].end:
                    self.doubts.add(
                        "Spans were widened to whole letters, or to the words given", record
                    )
        return kept

    def _classes(self, record: Record, column: str) -> Labels | None:
        if (marked := annotation(record, column)) is None:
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


@contextmanager
def _naming(column: str) -> Iterator[None]:
    """The column may hold no labels at all, so a refusal says how to choose another."""
    try:
        yield
    except InputError as error:
        raise InputError(
            f"{error} If the column '{column}' does not hold the labels, name the right one with "
            "data.label_column, or none with data.label_column=''"
        ) from error
