"""Rows of cells as records: finding the header under a title, and leaving out empty rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from alsweep.core.words import words_of
from alsweep.data.formats.names import WORD, folded
from alsweep.data.formats.record import Contents, Record, error_at, place

ROWS_SEARCHED_FOR_HEADER = 30

_TOTALS = re.compile(r"(grand )?(totals?|sum):?[\d\s.,]*\d", re.IGNORECASE)
_NUMBERS = re.compile(r"\d+(,\d+)*")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def width(self) -> int:
        """Up to the last cell that is filled."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1].strip()), 0)


class Header(NamedTuple):
    row: Row | None  # None if the table begins with data
    recognised: int  # how many of its names were expected
    body: Sequence[Row]
    above: int = 0  # rows with something in them, such as a title


def find_header(rows: Sequence[Row], expected: Collection[str]) -> Header:
    """The row with the most expected names, or else the first that is about as full as most."""
    sample = [row for row in rows[:1000] if row.filled]
    if not sample:
        return Header(None, 0, rows)
    usual = mode(row.filled for row in sample)

    def recognised(row: Row) -> int:
        if row.filled < min(usual, 2):
            return 0
        # Further down, "word" is more likely a word than a name.
        known = {*expected, *WORD} if row is sample[0] else expected
        return sum(
            folded(cell) in known and not _recurs(row, column, sample)
            for column, cell in enumerate(row.cells)
        )

    best = max(sample[:ROWS_SEARCHED_FOR_HEADER], key=recognised)
    if not recognised(best):
        best = next(row for row in sample if row.filled > usual / 2)
        if _is_item(best, sample):
            return Header(None, 0, rows[rows.index(best) :], sample.index(best))
    return Header(best, recognised(best), rows[rows.index(best) + 1 :], sample.index(best))


def grid_contents(path: Path, kind: str, header: Header, expected: Collection[str]) -> Contents:
    """Columns without a name are called by their number, from 1."""
    # Spreadsheets save a separator for every column that was ever formatted.
    width = max((row.width for row in (header.row, *header.body) if row), default=0)
    if header.row:
        columns = _column_names(path, header.row, expected)[:width]
        kind += f", header on line {header.row.line}" if header.row.line > 1 else ""
    else:
        columns = [str(number) for number in range(1, width + 1)]
        kind += ", no header"
    last = next((row for row in reversed(header.body) if row.filled), None)
    records = []
    skipped: Counter[str] = Counter()
    for row in header.body:
        if not row.filled:
            skipped["empty"] += 1
        elif header.row and row.cells == header.row.cells:
            skipped["repeating the header"] += 1
        elif row is last and _TOTALS.fullmatch(" ".join(row.cells).strip()):
            skipped["of totals"] += 1
        else:
            fields = dict.fromkeys(columns, "") | dict(zip(columns, row.cells, strict=False))
            records.append(Record(path, row.line, fields))
    warnings = []
    if header.row and not header.recognised and any(name.count(" ") > 2 for name in columns):
        where = place(path, header.row.line)
        warnings.append(f"{where} was taken for the header. If it is an item, add a header above.")
    above = +Counter({"rows above the table": header.above})
    return Contents(path, kind, columns, records, skipped, warnings, above)


def _is_item(row: Row, rows: Sequence[Row]) -> bool:
    """Whether a cell recurs below, or it has a sentence and tops a column of numbers."""
    prose = any(len(words_of(cell)) > 3 for cell in row.cells)
    numbered = any(
        all(_NUMBERS.fullmatch(other.cells[n]) for other in rows if n < len(other.cells))
        for n in range(row.width)
    )
    return (prose and numbered) or any(_recurs(row, n, rows) for n in range(len(row.cells)))


def _recurs(row: Row, column: int, rows: Sequence[Row]) -> bool:
    """Whether a cell comes again below, as a label does and a column's name does not."""
    cell = row.cells[column : column + 1]
    return bool(cell[0].strip()) and any(
        other.cells[column : column + 1] == cell and other.cells != row.cells
        for other in rows
        if other.line > row.line
    )


def _column_names(path: Path, header: Row, expected: Collection[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, name in enumerate(map(folded, header.cells), 1):
        if name in names and name in expected:
            raise error_at(path, header.line, f"two columns are called '{name}'. Rename one.")
        names[f"{name} {number}".strip() if not name or name in names else name] = None
    return list(names)
