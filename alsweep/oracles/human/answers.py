"""What one record of a returned file says about its item."""

import re
from collections.abc import Sequence
from itertools import pairwise

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item, Labels
from alsweep.core.spans import OUTSIDE, tags_of, word_spans
from alsweep.data.file.annotations import annotation, is_span, marked_spans
from alsweep.data.file.labels import Vocabulary
from alsweep.data.file.offsets import Counting, in_characters, is_doccano
from alsweep.data.formats.names import folded
from alsweep.data.formats.record import Record, as_text, quoted
from alsweep.oracles.human.outbox import shown_text, word_places
from alsweep.oracles.opinions import SKIP, Said
from alsweep.utils.errors import suggest

ANSWER_COLUMNS = ("label", "labels", "tags", "entities", "annotations")
_SEPARATORS = ("[;；]", "[;；,，、#|]")  # the second only if the first gives no labels


def marked_in(record: Record) -> list[object] | None:
    """None if nobody has answered."""
    found = [annotation(record, column) for column in ANSWER_COLUMNS]
    answers = [marked for marked in found if marked is not None]
    return next(filter(None, answers), []) if answers else None


def is_answered(record: Record, corpus: Corpus) -> bool:
    marked = marked_in(record)
    takes_just_one = corpus.task.one_label and not corpus.task.labels_words
    is_unopened = not marked and takes_just_one and is_doccano(record)  # it exports those too
    return marked is not None and not is_unopened


def said_in(record: Record, item: Item, corpus: Corpus, counting: Counting) -> Said:
    if record.fields.get("was_cancelled") is True:  # Label Studio's button Skip
        return SKIP
    marked = marked_in(record) or []
    words = [as_text(entry) for entry in marked if not is_span(entry)]
    if [folded(word) for word in words] == [SKIP] and SKIP not in map(folded, corpus.labels):
        return SKIP
    if item.tokens is not None and not words:
        return _from_spans(record, item, corpus, counting)
    if not corpus.task.one_label and len(words) == len(marked):
        return _label_set(record, words, corpus.labels)
    wanted = len(item.tokens) if item.tokens else 1
    if len(words) != wanted:
        form = "Mark spans as [start, end, label]." if item.tokens else "Give it one."
        raise record.error(f"this item has {len(words)} label(s) for {wanted} place(s). {form}")
    return tuple(_known(record, word, corpus.labels) for word in words)


def _label_set(record: Record, cells: Sequence[str], labels: Labels) -> Labels:
    known = Vocabulary(labels)
    chosen: list[str] = []
    for cell in cells:
        ways = [[cell], *(re.split(separator, cell) for separator in _SEPARATORS)]
        ways = [[part for part in parts if part.strip()] for parts in ways]
        chosen += next((parts for parts in ways if all(map(known.matches, parts))), ways[-1])
    if list(map(folded, chosen)) == ["none"] and not known.matches("none"):
        return ()
    return tuple(sorted({_known(record, label, labels) for label in chosen}))


def _from_spans(record: Record, item: Item, corpus: Corpus, counting: Counting) -> Labels:
    text, words = shown_text(item), word_places(item)
    if as_text(record.fields.get("text", text)).rstrip() != text:
        raise record.error("the text was changed, so its spans may be misplaced. Restore it.")
    kinds, outside = corpus.kinds, corpus.outside
    given = marked_spans(record, marked_in(record))
    marked = [in_characters(record, text, span, counting) for span in given]
    spans = sorted(
        word_spans(words, [s._replace(label=_known(record, s.label, kinds)) for s in marked])
    )
    for first, second in pairwise(spans):
        if second.start < first.end and first != second:
            raise record.error(
                f"two spans share the word {quoted(words[second.start].label)}. Keep one."
            )
    tags = tags_of(spans, len(words), bio=corpus.has_spans, outside=outside or OUTSIDE)
    if missing := [
        (word, tag) for word, tag in zip(words, tags, strict=True) if tag not in corpus.labels
    ]:
        word, tag = missing[0]
        raise record.error(
            f"the word {quoted(word.label)} would get {tag}, which is not in data.labels."
        )
    return tags


def _known(record: Record, label: str, labels: Sequence[str]) -> str:
    if label in labels:
        return label
    matches = Vocabulary(labels).matches(label.removeprefix("'"))
    if len(matches) != 1:
        raise record.error(f"{quoted(label)} is not a label. {suggest(label, matches or labels)}")
    return matches[0]
