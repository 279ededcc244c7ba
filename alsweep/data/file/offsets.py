"""How a file counts the offsets of its spans. Browsers, for one, count an emoji as two."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, islice, product
from typing import NamedTuple, get_args

from alsweep.core.corpus import OffsetUnit
from alsweep.core.spans import Span, words_to_tag
from alsweep.data.formats.record import Record, quoted
from alsweep.data.spool import Spool

_CODECS = {"characters": ("utf-32-le", 4), "utf16": ("utf-16-le", 2), "utf8": ("utf-8", 1)}
_SHIFTS = ((0, 0), (-1, -1), (0, 1), (-1, 0))  # counted from 1; with the end included; both
_TEXTS_COMPARED = 300


class Marked(NamedTuple):
    span: Span  # in the file's own offsets
    covered: str | None  # the words that it claims to hold


class Annotated(NamedTuple):
    record: Record
    text: str
    spans: Sequence[Marked]


class Counting(NamedTuple):
    unit: OffsetUnit = "characters"
    line_end: int | None = None  # what one counted for, if they have been converted since

    def length(self, text: str) -> int:
        if self.line_end:
            text = text.replace("\r", "").replace("\n", "\n" * self.line_end)
        codec, size = _CODECS[self.unit]
        return len(text.encode(codec, "surrogatepass")) // size

    def located(self, text: str, span: Span) -> Span | None:
        """The span in characters. None if it is empty, outside the text, or cuts a character."""
        if self == Counting():
            return span if 0 <= span.start < span.end <= len(text) else None
        places = _places(self, text)
        start, end = places.get(span.start, len(text)), places.get(span.end, 0)
        return Span(start, end, span.label) if start < end else None


_COUNTINGS = [Counting(unit, end) for end, unit in product((None, 1, 2), get_args(OffsetUnit))]


@lru_cache(maxsize=len(_COUNTINGS))
def _places(counting: Counting, text: str) -> dict[int, int]:
    lengths = {character: counting.length(character) for character in set(text)}
    offsets = accumulate((lengths[character] for character in text), initial=0)
    return {offset: place for place, offset in enumerate(offsets)}


def is_doccano(record: Record) -> bool:
    fields = record.fields
    listed = (isinstance(fields.get(key), list) for key in ("comments", "relations"))
    return "annotation_approver" in fields or any(listed)


def counting_of(annotated: Iterable[Annotated], unit: OffsetUnit | None) -> Counting:
    """The one by which clearly more of a file's spans begin and end with a word."""
    unquoted = Spool(one for one in annotated if any(span.covered is None for span in one.spans))
    doccano = any(is_doccano(one.record) for one in unquoted)
    best = Counting(unit or ("utf16" if doccano else "characters"))
    for rival in (way for way in _COUNTINGS if unit in (None, way.unit)):
        _, ours, theirs = _contest(unquoted, best, rival)
        if 2 * theirs + 1 < ours:
            best = rival
    if best.unit == "characters" and unit is None:
        disputed, ours, theirs = _contest(unquoted, best, best._replace(unit="utf16"))
        if disputed and theirs <= 2 * ours:
            raise disputed[0].record.error(
                "the text has emoji or the like, which tools count in two ways, and the spans "
                "fit both. Set data.offsets=utf16 if they were marked in doccano or another web "
                "page, or data.offsets=characters if Python counted them."
            )
    return best


def _contest(
    annotated: Iterable[Annotated], first: Counting, second: Counting
) -> tuple[list[Annotated], int, int]:
    """Texts whose spans the two put in different places, and how many misfits each has there."""
    unlike = (one for one in annotated if first.length(one.text) != second.length(one.text))
    disputed = list(islice((one for one in unlike if _differ(one, first, second)), _TEXTS_COMPARED))
    ours, theirs = (sum(_misfits(one, way) for one in disputed) for way in (first, second))
    return disputed, ours, theirs


def _differ(one: Annotated, first: Counting, second: Counting) -> bool:
    return any(first.located(one.text, s) != second.located(one.text, s) for s, _ in one.spans)


def _misfits(one: Annotated, counting: Counting) -> int:
    words = words_to_tag(one.text)
    starts, ends = {word.start for word in words}, {word.end for word in words}
    spans = (counting.located(one.text, span) for span, _ in one.spans)
    return sum((s.start not in starts) + (s.end not in ends) if s else 2 for s in spans)


def in_characters(record: Record, text: str, marked: Marked, counting: Counting) -> Span:
    """A span that quotes its words goes where they are, by whichever counting."""
    span, covered = marked
    if covered is None:
        if found := counting.located(text, span):
            return found
        raise record.error(
            f"the span {span.start}-{span.end} is not within the text's {len(text)} characters. "
            "Count characters from 0, and end a span after its last one."
        )
    wanted = (covered.split(), covered.replace("\\n", "\n").split())
    for (before, after), way in product(_SHIFTS, _COUNTINGS):
        found = way.located(text, Span(span.start + before, span.end + after, span.label))
        if found and text[found.start : found.end].split() in wanted:
            return found
    raise record.error(
        f"the span {span.start}-{span.end} should cover {quoted(covered)} but covers "
        f"{quoted(text[span.start : span.end])}. Undo any change to the text, or mark it again."
    )
