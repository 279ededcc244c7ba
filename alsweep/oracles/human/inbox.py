"""The answers in the files that people hand back, however they have been saved and sorted."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.data.file.annotations import marked_spans
from alsweep.data.file.offsets import Annotated, Counting, counting_of, is_doccano
from alsweep.data.formats.json_records import read_json_records
from alsweep.data.formats.reading import read_table
from alsweep.data.formats.record import Contents, Record, as_text
from alsweep.oracles.human.answers import marked_in, said_in
from alsweep.oracles.human.ledger import Ledger, Said
from alsweep.utils.errors import InputError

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
    for contents in _files(folder):
        answered = [record for record in contents.records if marked_in(record) is not None]
        counting = _counting(answered, ledger, corpus) if corpus.task.labels_words else Counting()
        for record in answered:
            key = _key(record, ledger, keys_of_text, sources)
            if key not in items:
                continue  # it has left the corpus
            said = said_in(record, items[key], corpus, counting)
            if answers.setdefault(key, said) != said:
                other = sources[key].place()
                raise record.error(f"this item has another label at {other}. Keep one.")
            sources[key] = record
    return answers


def _files(folder: Path) -> Iterator[Contents]:
    for file in sorted(folder.glob("[!.~]*")):  # not the lock files of office programs
        if file.suffix.lower() in _TABLES:
            contents = read_table(file, ["suggestion"])
            if "label" not in contents.columns:
                raise InputError(f"{file} has no column 'label'. Put the header row back.")
            yield contents
        elif file.suffix.lower() in _JSON:
            yield read_json_records(file)


def _counting(records: Sequence[Record], ledger: Ledger, corpus: Corpus) -> Counting:
    """A batch that was filled in counts characters. A tool's export may count otherwise."""
    ids = [as_text(record.fields.get("id")).strip().lower() for record in records]
    ours = set(ids) <= ledger.texts.keys() and not any(map(is_doccano, records))
    texts = (as_text(record.fields.get("text")) for record in records)
    annotated = (
        Annotated(
            record, text or ledger.texts.get(key, ""), marked_spans(record, marked_in(record))
        )
        for record, key, text in zip(records, ids, texts, strict=True)
    )
    if ours and (corpus.offsets is None or all(r.path.match("batch-*") for r in records)):
        return Counting()
    return counting_of(annotated, corpus.offsets)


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
