"""CSV and TSV, with whatever separator they were saved."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from statistics import mode

from alsweep.data.formats.cells import Grid, Line
from alsweep.data.formats.decoding import TextFile, read_bytes
from alsweep.data.formats.names import BY_MODEL
from alsweep.data.formats.record import MAX_CELL, Contents, error_at
from alsweep.utils.errors import InputError

DELIMITED = "cells between"  # begins the description of such a file

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_ROWS_COMPARED = 200
_SINGLE_QUOTE = re.compile(r"(^|[,\t;|])'", re.MULTILINE)  # where a cell may begin
# Not a number. Apostrophes before a formula get one more, so that taking one off is never wrong.
_FORMULA = re.compile(r"'*(?![+-]?[\d.]+(e[+-]?\d+)?\Z)(\s*[=+\-@]|[\t\r\n])")


def read_delimited(file: TextFile, expected: Collection[str], quote: str | None = None) -> Contents:
    csv.field_size_limit(MAX_CELL)
    if quote is None:
        _refuse_single_quotes(file, expected)
    separator = _separator(file, quote or '"', expected)
    lines = _parse(file, separator, quote or '"')
    if separator == "\t" and quote is None and _is_unquoted(file):
        lines = _cut_at_tabs(file)
    grid = Grid.of(_without_guards(file.path, lines), expected)
    grid = grid._replace(top=list(_unshifted(file.path, grid, separator, grid.top)))
    grid = grid._replace(rest=_unshifted(file.path, grid, separator, grid.rest))
    return grid.contents(file.path, f"{DELIMITED} {_SEPARATORS[separator]}", expected)


def _separator(file: TextFile, quote: str, expected: Collection[str]) -> str:
    """The one that best explains the top of the file. csv.Sniffer is misled by prose."""

    def fit(separator: str) -> tuple[float, ...]:
        lines = _parse(file, separator, quote, strict=False)
        try:
            grid = Grid.of(islice(lines, _ROWS_COMPARED), expected)
        except InputError:
            return ()
        if not (widths := [len(line.cells) for line in grid.top]):
            return (grid.recognised,)
        width = len(grid.header.cells) if grid.header else mode(widths)
        regular = widths.count(width) / len(widths)
        return (grid.recognised, width > 1 and regular > 0.8, regular, width)

    return max(_SEPARATORS, key=fit)


def _refuse_single_quotes(file: TextFile, expected: Collection[str]) -> None:
    """Refuse a table whose cells seem to be quoted with ', since it would be misread."""
    if not any(map(_SINGLE_QUOTE.search, file.blocks(longest_line=MAX_CELL))):
        return
    separator = _separator(file, "'", expected)
    widths: Counter[int] = Counter()
    quoted, is_needed = [], False  # the lines; whether some cell could not do without its marks
    singles, doubles = _parse(file, separator, "'"), _parse(file, separator, '"', strict=False)
    try:
        for single, double in zip(singles, doubles, strict=False):
            widths[len(single.cells)] += 1
            if single.number == double.number and any(cell[:1] == "'" for cell in double.cells):
                quoted.append(single.number)
                inside = (c for c in single.cells if c not in double.cells and c[:1] != '"')
                is_needed = is_needed or any({"'", separator, "\n"} & set(c) for c in inside)
    except InputError:
        return
    [(width, rows)] = widths.most_common(1)
    is_regular = width > 1 and rows > 0.9 * widths.total()
    if is_regular and (is_needed or len(quoted) > max(1, 0.9 * rows - 1)):
        raise error_at(
            file.path,
            quoted[0],
            "cells seem to stand in single quotation marks. Add one of these settings:\n"
            """  data.quote="'"  # if they do\n"""
            """  data.quote='"'  # if those marks are part of the text""",
        )


def _is_unquoted(file: TextFile) -> bool:
    """Many TSV files use no quoting, and then a text may well begin with a quotation mark."""
    widths: Counter[int] = Counter()
    last_run = (0, 0)
    for width, lines in groupby(len(line.cells) for line in _cut_at_tabs(file)):
        last_run = (width, sum(1 for _ in lines))
        widths[width] += last_run[1]
    if widths.most_common(1) != [last_run]:  # some rows have another width, and not just a title
        return False
    try:
        return sum(1 for _ in _parse(file, "\t", '"')) != widths.total() and last_run[0] > 1
    except InputError:
        return True


def _cut_at_tabs(file: TextFile) -> Iterator[Line]:
    return (Line(n, line.split("\t")) for n, line in enumerate(file.lines(), 1) if line.strip(" "))


def _parse(file: TextFile, separator: str, quote: str, *, strict: bool = True) -> Iterator[Line]:
    lines = (line + "\n" for line in file.lines())
    reader = csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict
    )
    number = 1
    try:
        for cells in reader:
            if len(cells) > 1 or any(cells):
                yield Line(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        problem = "a quotation mark opens a cell but none ends it"
        if "field limit" in str(error):
            problem = f"a cell has over {MAX_CELL:,} characters, or {problem}"
        advice = f"Put the whole cell in quotation marks, and write those inside it as {2 * quote}."
        raise error_at(file.path, number, f"{problem}. {advice}") from error


def guarded(value: object) -> object:
    """The value, with an apostrophe in front if a spreadsheet would run it as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _without_guards(path: Path, lines: Iterator[Line]) -> Iterator[Line]:
    """Our own files have an apostrophe before a formula. In other files an apostrophe is text."""
    first = list(islice(lines, 1))
    header = first[0].cells if first else []
    is_ours = BY_MODEL in header or header[:2] in (["id", "text"], ["id", "tokens"])
    if not is_ours or read_bytes(path, 3) != codecs.BOM_UTF8:
        return chain(first, lines)
    return (Line(line.number, list(map(_unguarded, line.cells))) for line in chain(first, lines))


def _unshifted(path: Path, grid: Grid, separator: str, lines: Iterable[Line]) -> Iterator[Line]:
    """A separator inside an unquoted text pushes the rest of its row under the wrong names."""
    named = widest = mode([len(line.cells) for line in grid.top if line.width] or [0])
    if grid.header:
        named, widest = grid.header.width, max(widest, len(grid.header.cells))
    for line in lines:
        if (
            len(line.cells) > named
            and line.width
            and (len(line.cells) > widest or line.width > named)
        ):
            raise error_at(
                path,
                line.number,
                f"{len(line.cells)} cells in a table of {named} columns. Name every column, "
                f"and put texts that hold {_SEPARATORS[separator]} in quotation marks.",
            )
        yield line
