"""Rows of cells as records: finding the header under a title, and leaving out empty rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from alsweep.data.formats.names import folded
from alsweep.data.formats.record import Contents, Record, error_at, place

ROWS_SEARCHED_FOR_HEADER = 30

_TOTALS = re.compile(r"(grand )?(totals?|sum):?[\d\s.,]*\d", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class Header(NamedTuple):
    row: Row | None  # None if the table begins with data
    recognised: int  # how many of its names were expected
    body: Sequence[Row]


def find_header(rows: Sequence[Row], expected: Collection[str]) -> Header:
    """The row with the most expected names, or else the first that is about as full as most."""
    sample = [row for row in rows[:1000] if row.filled]
    if not sample:
        return Header(None, 0, rows)
    usual = mode(row.filled for row in sample)

    def recognised(row: Row) -> int:
        if row.filled < min(usual, 2):
            return 0
        return sum(
            folded(cell) in expected and not _recurs(row, column, sample)
            for column, cell in enumerate(row.cells)
        )

    best = max(sample[:ROWS_SEARCHED_FOR_HEADER], key=recognised)
    if not recognised(best):
        best = next(row for row in sample if row.filled > usual / 2)
        if any(_recurs(best, column, sample) for column in range(len(best.cells))):
            return Header(None, 0, rows[rows.index(best) :])
    return Header(best, recognised(best), rows[rows.index(best) + 1 :])


def grid_contents(path: Path, kind: str, header: Header, expected: Collection[str]) -> Contents:
    """Columns without a name are called by their number, from 1."""
    if header.row:
        columns = _column_names(path, header.row, expected)
        kind += f", header on line {header.row.line}" if header.row.line > 1 else ""
    else:
        width = max((len(row.cells) for row in header.body), default=0)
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
    return Contents(path, kind, columns, records, skipped, warnings)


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
