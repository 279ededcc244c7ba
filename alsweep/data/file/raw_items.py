"""Records as items, with their labels still spelled as in the file."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from alsweep.core.items import Item, Labels
from alsweep.core.spans import OUTSIDE, Span, split_words, tags_of, word_spans
from alsweep.core.tasks import Task
from alsweep.data.file.annotations import annotation, character_spans, is_span, unpacked
from alsweep.data.formats.limits import MAX_CHARACTERS, MAX_WORDS_TO_TAG
from alsweep.data.formats.record import Record, as_text, is_blank, quoted


@dataclass(frozen=True)
class RawItem:
    record: Record
    item: Item  # its id is empty unless the file gives one
    split: str = "pool"


@dataclass
class ReadWarnings:
    """What was read in a way that the user should hear of: how often, and where first."""

    counts: Counter[str] = field(default_factory=Counter)
    places: dict[str, str] = field(default_factory=dict)

    def add(self, doubt: str, record: Record) -> None:
        self.counts[doubt] += 1
        self.places.setdefault(doubt, record.place())

    def warnings(self) -> list[str]:
        return [f"{d} ({n:,}, first at {self.places[d]})." for d, n in self.counts.items()]


@dataclass(frozen=True)
class ItemReader:
    task: Task
    text_column: str
    label_column: str | None = None
    id_column: str | None = None
    topic_column: str | None = None
    annotator_columns: Sequence[str] = ()
    spans_as_bio: bool = True
    read_warnings: ReadWarnings = field(default_factory=ReadWarnings)

    def read(self, record: Record) -> Item | None:
        """None if the record has no text."""
        source = self._source(record)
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
        return Item(name, text, labels, tokens, topic or None, tuple(filter(None, opinions)))

    def _source(self, record: Record) -> str | list[str]:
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
        if marked is None:
            return None
        if tokens is None:
            return _class(record, marked)
        if marked and not is_span(marked[0]):
            return _tags(record, marked, tokens)
        if isinstance(source, str):
            return self._span_tags(record, source, character_spans(record, source, column) or [])
        if marked:
            raise record.error("spans count characters, but there is only a list of words.")
        return None

    def _span_tags(self, record: Record, text: str, spans: Sequence[Span]) -> Labels:
        words = split_words(text)
        kept: list[Span] = []
        for marked in sorted(set(spans), key=lambda span: (span.start - span.end, span)):
            touched = word_spans(words, [marked])
            if not touched:
                self.read_warnings.add("Spans that cover only spaces were left out", record)
            elif any(span.start < touched[0].end and touched[0].start < span.end for span in kept):
                self.read_warnings.add("Spans that overlap a longer one were left out", record)
            else:
                kept += touched
                first, last = words[touched[0].start], words[touched[0].end - 1]
                if first.start < marked.start or marked.end < last.end:
                    self.read_warnings.add("Spans that cut a word were widened to hold it", record)
        return tags_of(kept, len(words), bio=self.spans_as_bio, outside=OUTSIDE)


def _is_word_list(cell: Any) -> TypeGuard[list[Any]]:
    return isinstance(cell, list) and not any(map(is_span, cell))


def _clean(text: str) -> str:
    """In one Unicode form, with plain spaces, and without half emoji, which UTF-8 cannot hold."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").encode(errors="replace").decode()


def _class(record: Record, marked: list[Any]) -> Labels | None:
    if any(map(is_span, marked)):
        raise record.error(f"{quoted(marked[0])} is not a class. For spans, set data.task=tagging.")
    if len(marked) > 1:
        raise record.error(
            f"the document has {len(marked)} labels, {quoted(marked)}. Keep one, "
            "or set data.task=tagging if they are a tag for each word."
        )
    return (as_text(marked[0]),) if marked and not is_blank(marked[0]) else None


def _tags(record: Record, marked: list[Any], tokens: Labels) -> Labels:
    if len(marked) != len(tokens):
        raise record.error(f"{len(tokens)} words but {len(marked)} tags. Give each word one tag.")
    for word, tag in zip(tokens, marked, strict=True):
        if is_blank(tag) or is_span(tag):
            raise record.error(f"the word {quoted(word)} has no tag. Give each word one tag.")
    return tuple(map(as_text, marked))
