"""Tables with a row for each word, as a record for each sentence."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from statistics import fmean

from alsweep.core.words import words_of
from alsweep.data.file.schemes import marks_spans
from alsweep.data.formats import names
from alsweep.data.formats.record import Contents, Record, as_text
from alsweep.data.spool import Spool
from alsweep.utils.errors import InputError

_SAMPLE = 1000


def as_sentences(
    contents: Contents,
    text_column: str | None,
    sentence_column: str | None,
    of_sentence: Collection[str | None],
    *,
    tagging: bool,
) -> Contents:
    """Unchanged unless its rows are words. Columns `of_sentence` keep one value, not a list."""
    sample = replace(contents, records=list(islice(contents.records, _SAMPLE)))
    usual = (name for name in (*names.WORD, "text") if name in contents.columns)
    words = text_column or next(usual, None)
    if sentence_column:
        return _grouped(contents, _changes(contents, [sentence_column]), of_sentence)
    if words is None or not _holds_single_words(sample, words):
        return contents
    others = [column for column in contents.columns if column != words]
    tagging = tagging or any(_holds_span_tags(sample, column) for column in others)
    # A word beside its whole sentence is an item of its own, as in word sense corpora.
    if not tagging and (words == "text" or any(_holds_prose(sample, c) for c in (*others, words))):
        return contents
    texts = list(map(as_text, sample.values(words)))
    running = tagging or len(set(texts)) < 0.9 * len(texts)  # in a list of words, none repeats
    named = _changes(contents, list(filter(names.SENTENCE.fullmatch, others)))
    ways = chain([named], _unnamed_cuts(contents, others) if running else ())
    starts = next((way for way in ways if 1 < len(way) <= len(contents.records) * 2 / 3), None)
    if starts and (tagging or words in names.WORD or starts is named):
        return _grouped(contents, starts, of_sentence)
    if starts:
        raise InputError(
            f"{contents.path}: each row holds a single word. Set data.task=tagging if the rows "
            "make up sentences, or data.task=classification."
        )
    if tagging or words not in names.WORD:
        return contents
    advice = "Each row is read as a document. If rows are words, set data.sentence_column."
    return replace(contents, warnings=[*contents.warnings, f"{contents.path}: {advice}"])


def _unnamed_cuts(contents: Contents, columns: Sequence[str]) -> Iterator[list[int]]:
    """Where sentences may begin: after blank rows, or by numbers of words or of sentences."""
    lines = enumerate(pairwise(record.line for record in contents.records), 1)
    yield [0, *(row for row, (before, line) in lines if line > before + 1)]
    yield from (_restarts(contents, column) for column in columns)
    for column in (column for column in columns if column not in names.COLUMNS - {"id"}):
        starts = _changes(contents, [column])
        if 2 < len(starts) == len(set(map(as_text, contents.cells(column)))):
            yield starts


def _changes(contents: Contents, columns: Sequence[str]) -> list[int]:
    """A blank cell continues the sentence above."""
    starts, current = {0}, dict.fromkeys(columns, "")
    for row, record in enumerate(contents.records):
        for column in columns:
            if (name := as_text(record.fields.get(column))) not in ("", current[column]):
                starts.add(row)
                current[column] = name
    return sorted(starts)


def _restarts(contents: Contents, column: str) -> list[int]:
    """Where the column begins to count again, if it numbers the words of each sentence."""
    cells = [as_text(record.fields.get(column)) for record in contents.records]
    if cells[0] not in ("0", "1"):
        return []
    starts = [row for row, cell in enumerate(cells) if cell == cells[0]]
    counted = (
        cells[row] == str(row - start + int(cells[0]))
        for start, end in pairwise([*starts, len(cells)])
        for row in range(start, end)
    )
    return starts if all(counted) and len(set(cells)) > 2 else []


def _grouped(contents: Contents, starts: list[int], single: Collection[str | None]) -> Contents:
    def sentences() -> Iterator[Record]:
        remaining = iter(contents.records)
        for start, end in pairwise([*starts, len(contents.records)]):
            rows = list(islice(remaining, end - start))
            cells = {name: [row.fields.get(name) for row in rows] for name in contents.columns}
            fields = {
                name: values[0] if name in single else values
                for name, values in cells.items()
                if any(map(as_text, values)) and (name != "id" or name in single)  # a word's own id
            }
            columns = {
                name: cell if names.folded(name) in single else [r.columns.get(name) for r in rows]
                for name, cell in rows[0].columns.items()
            }
            lines = [row.line for row in rows]
            yield Record(contents.path, lines[0], fields, columns, rows[0].within, lines)

    kind = f"{contents.kind}, a row for each word"
    return replace(contents, kind=kind, records=Spool(sentences()))


def _holds_single_words(contents: Contents, column: str) -> bool:
    cells = contents.values(column)
    flat = bool(cells) and not any(isinstance(cell, list | dict) for cell in cells)
    return flat and fmean(len(text) < 25 and " " not in text for text in map(as_text, cells)) > 0.9


def _holds_span_tags(contents: Contents, column: str) -> bool:
    tags = set(map(as_text, contents.values(column)))
    return "O" in tags and marks_spans(tags)


def _holds_prose(contents: Contents, column: str) -> bool:
    return fmean([len(words_of(as_text(cell))) for cell in contents.values(column)] or [0]) > 3
