"""Rows of cells as records: finding the header under a title, and leaving out empty rows."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

from alsweep.core.words import words_of
from alsweep.data.formats.names import WORD, folded
from alsweep.data.formats.record import Contents, Record, error_at, place
from alsweep.data.spool import Spool

_ROWS_SAMPLED, _ROWS_SEARCHED_FOR_HEADER = 1000, 30
_TOTALS = re.compile(r"(grand )?(totals?|sum):?[\d\s.,]*\d", re.IGNORECASE)
_NUMBERS = re.compile(r"\d+(,\d+)*")
_QUALTRICS_ID = re.compile(r"""\{["']ImportId""")


class Line(NamedTuple):
    number: int
    cells: list[str]
    values: Sequence[Any] = ()  # the same with their types, in a file that has types

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def width(self) -> int:
        """Up to the last cell that is filled."""
        width = len(self.cells)
        while width and not self.cells[width - 1].strip():
            width -= 1
        return width


class Grid(NamedTuple):
    header: Line | None  # None if the table begins with data
    recognised: int  # how many of the header's names were expected
    top: Sequence[Line]  # the first rows of data
    rest: Iterable[Line]
    above: int = 0  # other rows with something in them, such as a title

    @classmethod
    def of(cls, lines: Iterable[Line], expected: Collection[str]) -> "Grid":
        """The header has the most expected names, or else is the first row as full as most."""
        rest = iter(lines)
        top = list(islice(rest, _ROWS_SAMPLED))
        if not (sample := [line for line in top if line.filled]):
            return cls(None, 0, top, rest)
        usual = mode(line.filled for line in sample)

        def recognised(line: Line) -> int:
            if line.filled < min(usual, 2):
                return 0
            # Further down, "word" is more likely a word than a name.
            known = {*expected, *WORD} if line is sample[0] else expected
            return sum(
                folded(cell) in known and not _recurs(line, column, sample)
                for column, cell in enumerate(line.cells)
            )

        if headings := _qualtrics_headings(sample[:_ROWS_SEARCHED_FOR_HEADER]):
            body, above = top[top.index(headings[-1]) + 1 :], sample.index(headings[-1])
            return cls(headings[0], recognised(headings[0]) + 1, body, rest, above)
        best = max(sample[:_ROWS_SEARCHED_FOR_HEADER], key=recognised)
        if not recognised(best):
            best = next(line for line in sample if line.filled > usual / 2)
            if _is_item(best, sample):
                return cls(None, 0, top[top.index(best) :], rest, sample.index(best))
        return cls(best, recognised(best), top[top.index(best) + 1 :], rest, sample.index(best))

    def contents(self, path: Path, kind: str, expected: Collection[str]) -> Contents:
        """Columns without a name are called by their number, from 1."""
        header = self.header
        columns: dict[str, str] = {}  # the name as written, by folded name
        skipped: Counter[str] = Counter()

        def widen(line: Line) -> None:
            # Spreadsheets save a separator for every column that was ever formatted.
            for index in range(len(columns), line.width):
                written = "".join(header.cells[index : index + 1]) if header else str(index + 1)
                if (name := folded(written)) in columns and name in expected and header:
                    message = f"two columns are called '{name}'. Rename one."
                    raise error_at(path, header.number, message)
                if not name or name in columns:
                    name = f"{name} {index + 1}".strip()
                columns[name] = name if written in columns.values() else written

        def filled() -> Iterator[Line]:
            for line in chain(self.top, self.rest):
                if not line.width:
                    skipped["empty"] += 1
                elif header and line.cells == header.cells:
                    skipped["repeating the header"] += 1
                else:
                    yield line

        def records() -> Iterator[Record]:
            for line, following in pairwise(chain(filled(), [None])):
                assert line
                if not following and _TOTALS.fullmatch(" ".join(line.cells).strip()):
                    skipped["of totals"] += 1
                    continue
                widen(line)
                blanks = [""] * (len(columns) - len(line.cells))
                fields = dict(zip(columns, line.cells + blanks, strict=False))
                values = [*(line.values or line.cells), *blanks]
                written = dict(zip(columns.values(), values, strict=False))
                yield Record(path, line.number, fields, written)

        for line in filter(None, [header, *self.top]):
            widen(line)
        spool, warnings = Spool(records()), []
        if not header:
            kind += ", no header"
        elif header.number > 1:
            kind += f", header on line {header.number}"
        if header and not self.recognised and any(name.count(" ") > 2 for name in columns):
            advice = "was taken for the header. If it is an item, add a header above."
            warnings.append(f"{place(path, header.number)} {advice}")
        above = +Counter({"rows above the table": self.above})
        return Contents(path, kind, list(columns), spool, skipped, warnings, above)


def _qualtrics_headings(lines: Sequence[Line]) -> Sequence[Line]:
    """Under its columns' names, Qualtrics puts a row of questions, and in CSV one of their ids."""
    for end, line in enumerate(lines[2:], 3):
        if _QUALTRICS_ID.match(line.cells[0]):
            return lines[end - 3 : end]
    for names, questions in pairwise(lines):
        if "responseid" in map(folded, names.cells) and "response id" in map(
            folded, questions.cells
        ):
            return [names, questions]
    return []


def _is_item(line: Line, lines: Sequence[Line]) -> bool:
    """Whether a cell recurs below, or it has a sentence and tops a column of numbers."""
    prose = any(len(words_of(cell)) > 3 for cell in line.cells)
    numbered = any(
        all(_NUMBERS.fullmatch(other.cells[n]) for other in lines if n < len(other.cells))
        for n in range(line.width)
    )
    return (prose and numbered) or any(_recurs(line, n, lines) for n in range(len(line.cells)))


def _recurs(line: Line, column: int, lines: Sequence[Line]) -> bool:
    """Whether a cell comes again below, as a label does and a column's name does not."""
    cell = line.cells[column : column + 1]
    return bool(cell[0].strip()) and any(
        other.cells[column : column + 1] == cell and other.cells != line.cells
        for other in lines
        if other.number > line.number
    )
