"""A word on each line and a blank line after each sentence: CoNLL columns and CoNLL-U."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean, mode

from alsweep.data.formats.decoding import read_text
from alsweep.data.formats.grid import Row
from alsweep.data.formats.record import Contents, Record, error_at

_CONLLU = ("position", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_SPAN_TAG = re.compile(r"O|[BIESLU]-\S+", re.IGNORECASE)
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_HEADER = re.compile(r"(\S+ )?(token|word|form|text)s?( \S+)* (\w+_)?(tag|label|ner|u?pos)s?", re.I)


def read_conll(path: Path, encoding: str | None = None) -> Contents:
    """A record for each sentence, with a list under each column."""
    text, warnings = read_text(path, encoding)
    if not (sentences := _sentences(text)):
        return Contents(path, "CoNLL", [], [])
    width = mode(len(row.cells) for rows in sentences for row in rows)
    if width == len(_CONLLU) and all(rows[0].cells[0][0].isdigit() for rows in sentences):
        kind, columns = "CoNLL-U", list(_CONLLU)
        sentences = [
            [row for row in rows if not _RANGE_OR_EMPTY_NODE.fullmatch(row.cells[0])]
            for rows in sentences
        ]
        _refuse_ragged_rows(path, sentences, width)
    else:
        _refuse_ragged_rows(path, sentences, width)
        columns = _column_names(sentences, width)
        kind = f"CoNLL, tags in column {columns.index('tags') + 1}" if width > 2 else "CoNLL"
    records = [_record(path, columns, rows) for rows in sentences if rows]
    return Contents(path, kind, columns, records, warnings=warnings)


def looks_like_conll(text: str) -> bool:
    """Whether nearly every line is the same number of short words, in sentences or with tags."""
    sentences = _sentences(text[:50_000])
    rows = [row.cells for rows in sentences for row in rows]
    if not rows or (width := mode(map(len, rows))) < 2:
        return False
    regular = fmean(len(cells) == width and " " not in "".join(cells) for cells in rows)
    if fmean(bool(_SPAN_TAG.fullmatch(cells[-1])) for cells in rows) > 0.6:
        return regular > 0.6
    short = all(
        fmean(len(cell) for cells in rows for cell in cells[i : i + 1]) < 12 for i in (0, 1)
    )
    return regular > 0.9 and short and 1 < len(sentences) < len(rows)


def _sentences(text: str) -> list[list[Row]]:
    lines = text.split("\n")
    rows = [Row(number, _cells(line)) for number, line in enumerate(lines, 1)]
    words = [row.cells for row in rows if row.cells and not row.cells[0].startswith("#")]
    if not words:
        words = [row.cells for row in rows if row.cells]
    width = mode([len(cells) for cells in words] or [0])
    tags = {cells[-1] for cells in words}

    def is_comment(row: Row) -> bool:
        """Words begin with # too, in tweets above all, but their lines have the shape of others."""
        if not row.cells[0].startswith("#"):
            return False
        if len(row.cells) != width:
            return len(row.cells) > 1 or not row.cells[0].strip("#")
        tagged = row.cells[-1] in tags or _SPAN_TAG.fullmatch(row.cells[-1])
        return row.cells[0] == "#" and not tagged and "\t" not in lines[row.line - 1]

    sentences = []
    for is_sentence, block in groupby(rows, lambda row: row.cells[:1] not in ([], ["-DOCSTART-"])):
        if is_sentence and (kept := [row for row in block if not is_comment(row)]):
            sentences.append(kept)
    if sentences and _HEADER.fullmatch(" ".join(sentences[0][0].cells)):
        del sentences[0][0]
    return [rows for rows in sentences if rows]


def _cells(line: str) -> list[str]:
    """Only tabs and plain spaces part columns: a word may be, or hold, a no-break space."""
    cells = line.split("\t") if "\t" in line.strip(" \t") else line.strip("\t").split(" ")
    return [word for cell in cells if (word := cell.strip(" "))] if line.strip() else []


def _refuse_ragged_rows(path: Path, sentences: Sequence[Sequence[Row]], width: int) -> None:
    for row in (row for rows in sentences for row in rows if len(row.cells) != width):
        raise error_at(
            path,
            row.line,
            f"{len(row.cells)} column(s) where other lines have {width}. Give each word its tag, "
            "put tabs between columns if a word holds a space, and begin comments with #.",
        )


def _column_names(sentences: Sequence[Sequence[Row]], width: int) -> list[str]:
    """Words are first, unless their numbers are. Tags are the last span tags, or else last."""
    names = [str(number) for number in range(1, width + 1)]
    rows = [row.cells for rows in sentences for row in rows]
    words = int(width > 2 and all(cells[0].isdigit() for cells in rows))
    names[words] = "tokens"
    if others := range(words + 1, width):
        spans = [i for i in others if fmean(bool(_SPAN_TAG.fullmatch(c[i])) for c in rows) > 0.6]
        names[(spans or others)[-1]] = "tags"
    return names


def _record(path: Path, columns: Sequence[str], rows: Sequence[Row]) -> Record:
    fields = {name: [row.cells[index] for row in rows] for index, name in enumerate(columns)}
    # CoNLL-U's mark for a column that was not annotated
    fields = {
        name: cells
        for name, cells in fields.items()
        if name in ("tokens", "form") or set(cells) != {"_"}
    }
    return Record(path, rows[0].line, fields, word_lines=[row.line for row in rows])
