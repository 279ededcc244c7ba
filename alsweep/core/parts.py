"""Sentences that are judged in parts, as a project stores them: by spans of characters.

A span with `UNKNOWN_TAG` as its label covers words that nobody has judged. Any other word in no
span is known to be outside all spans. So an answer without such spans is for the whole sentence.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

from alsweep.core.spans import UNKNOWN_TAG, Span, runs_of

Part: TypeAlias = tuple[int, int]  # the start and the end of some words, in characters


def gaps_in(marks: Sequence[Any] | None) -> list[Span]:
    """The stretches that are not known. A document's marks have none."""
    return [mark for mark in marks or () if isinstance(mark, Span) and mark.label == UNKNOWN_TAG]


def touches(word: Sequence[Any], ranges: Sequence[Sequence[Any]]) -> bool:
    return any(other[0] < word[1] and word[0] < other[1] for other in ranges)


def with_gaps(
    spans: Sequence[Span], words: Sequence[Part], unseen: Sequence[Part]
) -> tuple[Span, ...]:
    """The spans, plus an unknown span over each run of `unseen` words that no span touches."""
    spans, hidden = [span for span in spans if span.label != UNKNOWN_TAG], set(unseen)
    runs = runs_of(word in hidden and not touches(word, spans) for word in words)
    gaps = (Span(words[first][0], words[end - 1][1], UNKNOWN_TAG) for first, end in runs)
    return tuple(sorted([*spans, *gaps]))


def overlaid(below: tuple[Any, ...], above: tuple[Any, ...]) -> tuple[Any, ...]:
    """The spans of `above`, with its unknown stretches filled in from `below`.

    A span of `below` that lies only partly in such a stretch becomes unknown.
    """
    if not (gaps := gaps_in(above)):
        return above
    showing = (
        span if gap.start <= span.start and span.end <= gap.end else _cut(span, gap)
        for gap in gaps
        for span in below
        if touches(span, [gap])
    )
    return tuple(sorted([*(span for span in above if span not in gaps), *showing]))


def disagree(one: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    """Whether two answers differ on any word that both have judged."""
    return overlaid(one, other) != overlaid(other, one)


def _cut(span: Span, gap: Span) -> Span:
    return Span(max(span.start, gap.start), min(span.end, gap.end), UNKNOWN_TAG)
