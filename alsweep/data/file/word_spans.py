"""Spans of characters as the spans of words that tags can hold."""

from alsweep.core.spans import Span, split_words, word_spans
from alsweep.data.file.doubts import Doubts
from alsweep.data.file.offsets import Annotated, Counting, in_characters


def spans_of_words(annotated: Annotated, counting: Counting, doubts: Doubts) -> list[Span]:
    """Of spans that overlap, the longest is kept."""
    record, text, marked = annotated
    doubts.spans += len(marked)
    spans: set[Span] = set()
    for one in marked:
        if (span := in_characters(record, text, one, counting)) != one.span:
            doubts.add("Spans that were not counted in characters were moved", record)
        if span in spans:
            doubts.add("Spans that are given twice were merged", record)
        spans.add(span)
    words = split_words(text)
    kept: list[Span] = []
    taken: set[int] = set()
    for span in sorted(spans, key=lambda span: (span.start - span.end, span)):
        if not (touched := word_spans(words, [span])):
            doubts.add("Spans that cover only spaces were left out", record)
        elif not taken.isdisjoint(places := range(touched[0].start, touched[0].end)):
            doubts.add("Spans that overlap a longer one were left out", record)
        else:
            kept += touched
            taken.update(places)
            if words[places[0]].start < span.start or span.end < words[places[-1]].end:
                doubts.add("Spans that cut a word were widened to hold it", record)
    return kept
