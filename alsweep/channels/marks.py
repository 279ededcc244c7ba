"""From what a person wrote as an item's label to checked marks, and from marks to words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any

from alsweep.core.parts import Part, touches, with_gaps
from alsweep.core.scheme import Marks, Scheme
from alsweep.core.spans import UNKNOWN_TAG, Span
from alsweep.data.file.labels import Vocabulary
from alsweep.data.formats.record import as_text, quoted
from alsweep.storage.store import Text
from alsweep.utils.errors import InputError, suggest

SKIP, NONE = "skip", "none"
_SEPARATORS = ("[;；]", "[;；,，、#|]")  # the second only if the first gives no labels


@dataclass(frozen=True)
class MarksReader:
    """Reads labels as people write them: in any spelling, by plain name, or by a former name."""

    scheme: Scheme
    by_key: bool = False  # Label Studio answers with keys

    def read(self, value: Any, text: Text, part: Part | None = None) -> Marks | None:
        """`value` is "skip", a name, a list of names, spans, or a tag for each word.

        With a `part`, the sentence's other words stay unknown, unless a span touches them.
        """
        if (marks := self._read(value, text)) is None or text.words is None:
            return marks
        places = text.places
        if part:
            marks = with_gaps(marks, places, [w for w in places if not touches(w, [part])])
        for word in () if self.scheme.outside else places:
            if not touches(word, marks):
                shown = quoted(text.text[slice(*word)])
                raise InputError(f"the word {shown} has no label, and every word needs one.")
        return marks

    def _read(self, value: Any, text: Text) -> Marks | None:
        if hasattr(value, "tolist"):  # from NumPy or pandas
            value = value.tolist()
        entries = list(value) if isinstance(value, list | tuple | set) else [value]
        if any(isinstance(entry, dict | list | tuple) for entry in entries):
            if text.words is None:
                raise InputError(f"{quoted(value)} is no label. Give {self.wanted}.")
            return self._spans(entries, text)
        names = list(map(as_text, entries))
        if self._is_just(SKIP, names):
            return None
        if text.words is not None:
            return self._tags(names, text) if names else self._spans([], text)
        if not self.scheme.task.one_label:
            return self._label_set(names)
        if len(names) != 1:
            raise InputError(f"this item has {len(names)} labels. Give it one.")
        return (self.name(names[0]),)

    @property
    def wanted(self) -> str:
        task = self.scheme.task
        if task.labels_words:
            return "a list of spans, each as [start, end, label]"
        return "a label's name" if task.one_label else "a list of labels' names"

    def name(self, written: str) -> str:
        if len(matches := self.matches(written)) != 1:
            advice = suggest(written, matches or self.scheme.names)
            raise InputError(f"{quoted(written)} is not a label. {advice}")
        return matches[0]

    def matches(self, written: str) -> list[str]:
        for meanings, vocabulary in self._vocabularies:
            if written in meanings:
                return [meanings[written]]
            if found := vocabulary.matches(written.removeprefix("'")):
                return list(dict.fromkeys(meanings[each] for each in found))
        return []

    @cached_property
    def _vocabularies(self) -> list[tuple[Mapping[str, str], Vocabulary]]:
        scheme = self.scheme
        plain = {plain: name for name, plain in scheme.plain_names.items()}
        in_turn = [{name: name for name in scheme.names}, plain, scheme.name_of_former]
        return [(each, Vocabulary(each)) for each in [scheme.name_of_key] * self.by_key + in_turn]

    def _is_just(self, word: str, names: Sequence[str]) -> bool:
        return [name.strip().casefold() for name in names] == [word] and not self.matches(word)

    def _label_set(self, cells: Sequence[str]) -> Marks:
        chosen: list[str] = []
        for cell in cells:
            ways = [[cell], *(re.split(separator, cell) for separator in _SEPARATORS)]
            ways = [[part for part in parts if part.strip()] or [cell] for parts in ways]
            chosen += next((parts for parts in ways if all(map(self.matches, parts))), ways[-1])
        return () if self._is_just(NONE, chosen) else tuple(sorted(set(map(self.name, chosen))))

    def _tags(self, tags: Sequence[str], text: Text) -> Marks:
        if len(tags) != len(text.words or ()) or not set(tags) <= set(self.scheme.tags):
            raise InputError(f"{quoted(' '.join(tags))} is no answer here. Give {self.wanted}.")
        return self.scheme.marks_from(tuple(tags), text.text, text.words)

    def _spans(self, entries: Sequence[Any], text: Text) -> Marks:
        spans = sorted({self._span(entry, text.text) for entry in entries})
        for first, second in pairwise(spans):
            if second.start < first.end:
                shared = text.text[second.start : min(first.end, second.end)]
                raise InputError(f"two spans share {quoted(shared)}. Keep one.")
        return tuple(spans)

    def _span(self, entry: Any, text: str) -> Span:
        is_unknown = isinstance(entry, list | tuple) and list(entry[2:]) in ([None], [UNKNOWN_TAG])
        if isinstance(entry, dict):
            entry = [entry.get(key) for key in Span._fields]
        match entry:
            case [Integral() as first, Integral() as last, name]:
                start, end = int(first), int(last)
            case _:
                raise InputError(f"{quoted(entry)} is not a span. Write [start, end, label].")
        if not 0 <= start < end <= len(text) or text[start:end].isspace():
            raise InputError(
                f"the span {start}-{end} covers no word of the text's {len(text)} characters. "
                "Count characters from 0, and end a span after its last one."
            )
        return Span(start, end, UNKNOWN_TAG if is_unknown else self.name(as_text(name)))


def as_cell(marks: Marks, scheme: Scheme) -> Any:
    """The answer as a person would write it in a batch file's `label` column."""
    return scheme.written(marks) if scheme.task.labels_words else "; ".join(marks) or NONE


def in_words(marks: Marks | None, text: Text) -> str:
    """The answer in words, for a message."""
    if marks is None:
        return SKIP
    if text.words is None:
        return "; ".join(marks) or NONE
    spans = [f"{text.text[start:end]} ({name})" for start, end, name in marks if name]
    return (", ".join(spans) or "no span") + " in the part judged" * (len(spans) < len(marks))
