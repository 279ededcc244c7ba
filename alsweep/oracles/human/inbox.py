"""The answers in the files that people hand back, however they have been saved and sorted."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item, Labels
from alsweep.core.spans import OUTSIDE, tags_of, word_spans
from alsweep.data.file.annotations import annotation, character_spans, is_span
from alsweep.data.file.labels import plain_form
from alsweep.data.formats.json_records import read_json_records
from alsweep.data.formats.names import folded
from alsweep.data.formats.reading import read_table
from alsweep.data.formats.record import Record, as_text, quoted
from alsweep.oracles.human.ledger import SKIP, Ledger, Said
from alsweep.oracles.human.outbox import shown_text, word_places
from alsweep.utils.errors import InputError, suggest

_TABLES, _JSON = (".csv", ".tsv", ".xlsx"), (".json", ".jsonl")


def read_answers(
    folder: Path, ledger: Ledger, items: Mapping[str, Item], corpus: Corpus
) -> dict[str, Said]:
    """The answers for `items`, from every table and JSON file in the folder."""
    keys_of_text = defaultdict(list)
    for key, text in ledger.texts.items():
        keys_of_text[_loosely(text)].append(key)
    answers: dict[str, Said] = {}
    sources: dict[str, Record] = {}
    for record in _records(folder):
        if not _is_answered(record):
            continue
        key = _key(record, ledger, keys_of_text, sources)
        if key not in items:
            continue  # it has left the corpus
        said = _said(record, items[key], corpus)
        if answers.setdefault(key, said) != said:
            raise record.error(f"this item has another label at {sources[key].place()}. Keep one.")
        sources[key] = record
    return answers


def _records(folder: Path) -> Iterator[Record]:
    for file in sorted(folder.glob("[!.~]*")):  # not the lock files of office programs
        if file.suffix.lower() in _TABLES:
            contents = read_table(file, ["suggestion"])
            if "label" not in contents.columns:
                raise InputError(f"{file} has no column 'label'. Put the header row back.")
            yield from contents.records
        elif file.suffix.lower() in _JSON:
            yield from read_json_records(file).records


def _marked(record: Record) -> list[object] | None:
    found = [annotation(record, column) for column in ("label", "labels", "tags", "annotations")]
    answers = [marked for marked in found if marked is not None]
    return next(filter(None, answers), []) if answers else None


def _is_answered(record: Record) -> bool:
    return _marked(record) is not None


def _loosely(text: str) -> str:
    """What is left of a text after a spreadsheet has saved it."""
    return "".join(text.split()).lstrip("'")


def _key(
    record: Record,
    ledger: Ledger,
    keys_of_text: Mapping[str, list[str]],
    sources: Mapping[str, Record],
) -> str:
    """By the id, or by the text where a tool has put in ids of its own."""
    key = as_text(record.fields.get("id")).strip().lower()
    by_text = keys_of_text.get(_loosely(as_text(record.fields.get("text"))), [])
    if key in ledger.texts:
        if by_text and key not in by_text:
            raise record.error(
                f"the id {key} stands beside another item's text, as happens when one column is "
                "sorted alone. Undo that; or, if the labels go with the texts, empty the id column."
            )
        return key
    if not by_text:
        raise record.error("neither this id nor this text was in a batch. Restore one of them.")
    unused = (key for key in by_text if key not in sources or sources[key].path != record.path)
    return next(unused, by_text[0])


def _said(record: Record, item: Item, corpus: Corpus) -> Said:
    marked = _marked(record) or []
    words = [as_text(entry) for entry in marked if not is_span(entry)]
    if [folded(word) for word in words] == [SKIP] and SKIP not in map(folded, corpus.labels):
        return SKIP
    if item.tokens is not None and not words:
        return _from_spans(record, item, corpus)
    wanted = len(item.tokens) if item.tokens else 1
    if len(words) != wanted:
        form = "Mark spans as [start, end, label]." if item.tokens else "Give it one."
        raise record.error(f"this item has {len(words)} label(s) for {wanted} place(s). {form}")
    return tuple(_known(record, word, corpus.labels) for word in words)


def _from_spans(record: Record, item: Item, corpus: Corpus) -> Labels:
    text, words = shown_text(item), word_places(item)
    if as_text(record.fields.get("text", text)).rstrip() != text:
        raise record.error("the text was changed, so its spans may be misplaced. Restore it.")
    kinds, outside = corpus.kinds, corpus.outside
    marked = character_spans(record, text) or []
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
    spellings = {folded(plain_form(known)): known for known in labels}
    if label in labels:
        return label
    if known := spellings.get(folded(plain_form(label.removeprefix("'")))):
        return known
    raise record.error(f"{quoted(label)} is not a label. {suggest(label, labels)}")
