"""A word on each line and a blank line after each sentence: CoNLL columns and CoNLL-U."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path
from statistics import fmean, mode

from alsweep.data.formats.conll_columns import SPAN_TAG, holds_span_tags, name_columns
from alsweep.data.formats.decoding import Decoded, read_text
from alsweep.data.formats.grid import Row
from alsweep.data.formats.record import Contents, Record, error_at

_CONLLU = ("position", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_DECLARED_COLUMNS = re.compile(r"# *global\.columns *=(.+)")  # the first line of CoNLL-U Plus
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_WORD, _TAG = "(token|word|form|text)s?", r"(\w+_)?(tag|label|ner|u?pos)s?"
_HEADER = re.compile(rf"(\S+ )?{_WORD}( \S+)* {_TAG}|{_TAG} {_WORD}", re.IGNORECASE)


def read_conll(path: Path, decoded: Decoded | None = None) -> Contents:
    """A record for each sentence, with a list under each column."""
    text, warnings = decoded or read_text(path)
    sentences, passed_over = _sentences(text)
    if not sentences:
        return Contents(path, "CoNLL", [], [])
    width = mode(len(row.cells) for rows in sentences for row in rows)
    declared = _DECLARED_COLUMNS.match(text)
    columns = declared[1].lower().split() if declared else list(_CONLLU)
    if width == len(columns) and all(rows[0].cells[0][0].isdigit() for rows in sentences):
        kind, columns[0] = "CoNLL-U", _CONLLU[0]
        rows_given = sum(map(len, sentences))
        sentences = [
            [row for row in rows if not _RANGE_OR_EMPTY_NODE.fullmatch(row.cells[0])]
            for rows in sentences
        ]
        passed_over["ranges and empty nodes"] = rows_given - sum(map(len, sentences))
        _refuse_ragged_rows(path, sentences, width)
    else:
        _refuse_ragged_rows(path, sentences, width)
        if len(sentences) == 1 and width > 2:
            sentences = _cut_by_numbers(sentences[0])
        columns, remark = name_columns([[row.cells for row in rows] for rows in sentences])
        kind = f"CoNLL{remark}"
    records = [_record(path, columns, rows) for rows in sentences if rows]
    return Contents(path, kind, columns, records, warnings=warnings, passed_over=+passed_over)


def looks_like_conll(text: str) -> bool:
    """Whether nearly every line is the same number of short words, in sentences or with tags."""
    sentences, _ = _sentences(text[:50_000])
    rows = [row.cells for rows in sentences for row in rows]
    if not rows or (width := mode(map(len, rows))) < 2:
        return False
    regular = fmean(len(cells) == width and " " not in "".join(cells) for cells in rows)
    first, last = ([cells[end] for cells in rows] for end in (0, -1))
    if holds_span_tags(last) or (holds_span_tags(first) and max(map(len, first)) > 2):
        return regular > 0.6
    short = all(
        fmean(len(cell) for cells in rows for cell in cells[i : i + 1]) < 12 for i in (0, 1)
    )
    return regular > 0.9 and short and 1 < len(sentences) < len(rows)


def _sentences(text: str) -> tuple[list[list[Row]], Counter[str]]:
    """Their rows, and how many other lines there are."""
    lines = text.split("\n")
    rows = [Row(number, _cells(line)) for number, line in enumerate(lines, 1)]
    filled = [row for row in rows if row.cells]
    words = [row for row in filled if not row.cells[0].startswith("#")] or filled
    width = mode([len(row.cells) for row in words] or [0])
    tags = {row.cells[-1] for row in words}
    tabbed = all("\t" in lines[row.line - 1] for row in words if row.cells[0] != "-DOCSTART-")
    numbered = width > 2 and len(words) > 1 and all(row.cells[0][0].isdigit() for row in words[1:])

    def is_comment(row: Row) -> bool:
        """Words begin with # too, in tweets above all, but their lines have the shape of others."""
        if not row.cells[0].startswith("#"):
            return False
        if numbered and not row.cells[0].strip("#"):
            return True
        if len(row.cells) != width:
            return numbered or len(row.cells) > 1 or not row.cells[0].strip("#")
        if row.cells[0] != "#" or "\t" in lines[row.line - 1]:
            return False
        tagged = row.cells[-1] in tags or SPAN_TAG.fullmatch(row.cells[-1])
        return tabbed or not tagged or row.cells[2:3] == ["="]

    sentences = []
    for is_sentence, block in groupby(rows, lambda row: row.cells[:1] not in ([], ["-DOCSTART-"])):
        if is_sentence and (kept := [row for row in block if not is_comment(row)]):
            sentences.append(kept)
    if sentences and _HEADER.fullmatch(" ".join(sentences[0][0].cells)):
        del sentences[0][0]
    others = Counter({"comments and headings": len(filled) - sum(map(len, sentences))})
    return [rows for rows in sentences if rows], others


def _cells(line: str) -> list[str]:
    """Only tabs and plain spaces part columns: a word may be, or hold, a no-break space."""
    cells = line.split("\t") if "\t" in line.strip(" \t") else line.strip("\t").split(" ")
    return [word for cell in cells if (word := cell.strip(" "))] if line.strip() else []


def _cut_by_numbers(rows: Sequence[Row]) -> list[list[Row]]:
    """In a file without blank lines, a first column may number the words or the sentences."""
    if not all(row.cells[0].isdecimal() for row in rows):
        return [list(rows)]
    numbers = [float(row.cells[0]) for row in rows]
    steps = [after - before for before, after in pairwise(numbers)]
    within = 0 if steps.count(0) > steps.count(1) else 1
    sentences = [[rows[0]]]
    for step, row in zip(steps, rows[1:], strict=True):
        if step < 0 or (step > 0) != within:
            sentences.append([])
        sentences[-1].append(row)
    return sentences


def _refuse_ragged_rows(path: Path, sentences: Sequence[Sequence[Row]], width: int) -> None:
    for row in (row for rows in sentences for row in rows if len(row.cells) != width):
        raise error_at(
            path,
            row.line,
            f"{len(row.cells)} column(s) where other lines have {width}. Give each word its tag, "
            "put tabs between columns if a word holds a space, and begin comments with #.",
        )


def _record(path: Path, columns: Sequence[str], rows: Sequence[Row]) -> Record:
    fields = {name: [row.cells[index] for row in rows] for index, name in enumerate(columns)}
    # CoNLL-U's mark for a column that was not annotated
    fields = {
        name: cells
        for name, cells in fields.items()
        if name in ("tokens", "form") or set(cells) != {"_"}
    }
    return Record(path, rows[0].line, fields, word_lines=[row.line for row in rows])
