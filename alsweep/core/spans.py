"""Spans of words and of characters, and their form as a tag per word."""

from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from alsweep.core.words import normalised, taggable_places, token_places

OUTSIDE = "O"
UNKNOWN_TAG = ""  # of a word that nobody has judged. Files have null for it


class Span(NamedTuple):
    start: int
    end: int  # exclusive
    label: str


def is_bio(labels: Iterable[str]) -> bool:
    inside = [label for label in labels if label != OUTSIDE]
    return bool(inside) and all(label[:2] in ("B-", "I-") for label in inside)


def words_to_tag(text: str, cuts: Collection[int] = ()) -> list[Span]:
    """What takes a tag in a user's text, with its place; `label` is the word."""
    return [Span(start, end, text[start:end]) for start, end in taggable_places(text, cuts)]


def split_words(text: str) -> list[Span]:
    """As `words_to_tag`, but "don't" is one word: for word vectors, and for whole-clause spans."""
    return [Span(start, end, text[start:end]) for start, end in token_places(text)]


def word_places(text: str, words: Sequence[str]) -> list[tuple[int, int]]:
    """Where each word begins and ends. Empty unless the text has just these words, in this order.

    The words are normalised, and the text need not be.
    """
    if text == " ".join(words):
        ends = accumulate(len(word) + 1 for word in words)
        return [(end - 1 - len(word), end - 1) for word, end in zip(words, ends, strict=True)]
    places, end = [], 0
    for word in words:
        start = next((at for at in range(end, len(text)) if not text[at].isspace()), end)
        end = start + len(word)
        if text[start:end] != word:
            longest = start + 4 * len(word)  # a character is composed of at most four
            fitting = (at for at in range(start, longest + 1) if normalised(text[start:at]) == word)
            if (end := next(fitting, -1)) < 0:
                return []
        places.append((start, end))
    return [] if text[end:].strip() else places


def character_spans(
    text: str, words: Sequence[str], tags: Sequence[str], labels: Sequence[str]
) -> list[Span]:
    """The spans of a sentence's tags, in characters of its text. `labels` are all of the corpus.

    Each stretch of words whose tags are not known is a span too, with `UNKNOWN_TAG` as its label.
    """
    places = word_places(text, words)
    spans = spans_of(tags, bio=is_bio(labels), outside=outside_label(labels) or "")
    spans += [Span(*run, UNKNOWN_TAG) for run in runs_of(tag == UNKNOWN_TAG for tag in tags)]
    return sorted(Span(places[start][0], places[end - 1][1], label) for start, end, label in spans)


def runs_of(flags: Iterable[bool]) -> list[tuple[int, int]]:
    """The start and the end of each stretch of true flags."""
    edges = [at for at, (a, b) in enumerate(pairwise([False, *flags, False])) if a != b]
    return list(zip(edges[::2], edges[1::2], strict=True))


def word_spans(words: Sequence[Span], character_spans: Iterable[Span]) -> list[Span]:
    """Each span of characters as the span of the words that it touches."""
    spans = []
    for start, end, label in character_spans:
        touched = [i for i, word in enumerate(words) if word.start < end and start < word.end]
        if touched:
            spans.append(Span(touched[0], touched[-1] + 1, label))
    return spans


def tags_of(
    spans: Iterable[Span], length: int, *, bio: bool, outside: str = OUTSIDE
) -> tuple[str, ...]:
    tags = [outside] * length
    for start, end, label in spans:
        for position in range(start, end):
            prefix = "B-" if position == start else "I-"
            tags[position] = prefix + label if bio and label != UNKNOWN_TAG else label
    return tuple(tags)


def spans_of(tags: Sequence[str], *, bio: bool, outside: str = OUTSIDE) -> list[Span]:
    """As in the CoNLL scorer, an I- tag that continues nothing begins a span."""
    spans: list[Span] = []
    for position, tag in enumerate(tags):
        if tag in (outside, UNKNOWN_TAG):
            continue
        label = tag[2:] if bio else tag
        follows = bool(spans) and spans[-1].end == position and spans[-1].label == label
        if follows and not (bio and tag.startswith("B-")):
            spans[-1] = spans[-1]._replace(end=position + 1)
        else:
            spans.append(Span(position, position + 1, label))
    return spans


def widened(start: int, end: int, spans: Iterable[Span]) -> tuple[int, int]:
    """The range, with the whole of each span that it cuts."""
    cut = [span for span in spans if span.start < end and start < span.end]
    return min([start, *(span.start for span in cut)]), max([end, *(span.end for span in cut)])


def outside_label(labels: Iterable[str]) -> str | None:
    """The tag for words in no span; None where every word has a tag of its own, as in POS."""
    return next((label for label in labels if label in (OUTSIDE, "non", "none")), None)


def span_kinds(labels: Sequence[str]) -> list[str]:
    """What spans can be labelled: the tags without the outside one, and without B- and I-."""
    bio, outside = is_bio(labels), outside_label(labels)
    return sorted({label[2:] if bio else label for label in labels if label != outside})
