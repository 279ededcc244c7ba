"""CSV and TSV, with whatever separator they were saved."""

import codecs
import csv
import io
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import mode

from alsweep.data.formats.decoding import Decoded, read_bytes
from alsweep.data.formats.grid import Header, Row, find_header, grid_contents
from alsweep.data.formats.record import Contents, error_at
from alsweep.data.writing import unguarded
from alsweep.utils.errors import InputError

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}


def read_delimited(path: Path, decoded: Decoded, expected: Collection[str]) -> Contents:
    text, warnings = decoded
    separator = _separator(path, text, expected)
    header = find_header(_rows(path, text, separator), expected)
    _refuse_shifted_cells(path, header, separator)
    if _is_our_own(path, header):
        body = [Row(row.line, list(map(unguarded, row.cells))) for row in header.body]
        header = header._replace(body=body)
    contents = grid_contents(path, f"cells between {_SEPARATORS[separator]}", header, expected)
    return replace(contents, warnings=[*warnings, *contents.warnings])


def whole_rows(
    path: Path, top: str, expected: Collection[str], lines: Iterable[str]
) -> Iterator[str]:
    """The lines of a table that begins with `top`, joined where a cell goes on over several."""
    taken: list[str] = []

    def taking() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line.replace("\r", " ")

    for _ in csv.reader(taking(), delimiter=_separator(path, top, expected), skipinitialspace=True):
        yield "".join(taken)
        taken.clear()


def _separator(path: Path, text: str, expected: Collection[str]) -> str:
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    return max(_SEPARATORS, key=lambda candidate: _fit(path, text, candidate, expected))


def _is_our_own(path: Path, header: Header) -> bool:
    """Whether it begins as exports and batches do. In other files an apostrophe is text."""
    columns = header.row.cells if header.row else []
    return columns[:2] == ["id", "text"] and read_bytes(path, 3) == codecs.BOM_UTF8


def _fit(path: Path, text: str, separator: str, expected: Collection[str]) -> tuple[float, ...]:
    """How well a separator explains the top of the file. csv.Sniffer is misled by prose."""
    rows = list(islice(_parse(path, text, separator, strict=False), 200))
    header = find_header(rows, expected)
    if not (widths := [len(row.cells) for row in header.body]):
        return (header.recognised,)
    width = len(header.row.cells) if header.row else mode(widths)
    regular = widths.count(width) / len(widths)
    return (header.recognised, width > 1 and regular > 0.8, regular, width)


def _rows(path: Path, text: str, separator: str) -> list[Row]:
    if separator != "\t":
        return list(_parse(path, text, separator))
    # Many TSV files use no quoting, and then a text may well begin with a quotation mark.
    lines = enumerate(text.split("\n"), 1)
    bare = [Row(number, line.split("\t")) for number, line in lines if line.strip(" ")]
    widths = [len(row.cells) for row in bare]
    table = widths[widths.index(mode(widths)) :]
    if len(set(table)) > 1:
        return list(_parse(path, text, separator))
    with suppress(InputError):
        rows = list(_parse(path, text, separator))
        if len(rows) == len(bare) or table[0] == 1:
            return rows
    return bare


def _parse(path: Path, text: str, separator: str, *, strict: bool = True) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            if len(cells) > 1 or any(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise error_at(
            path,
            line,
            "a quotation mark opens a cell but none ends it. "
            'Put the whole cell in quotation marks, and write those inside it as "".',
        ) from error


def _refuse_shifted_cells(path: Path, header: Header, separator: str) -> None:
    """A separator inside an unquoted text pushes the rest of its row under the wrong names."""
    rows = [row for row in header.body if row.filled]
    if not rows:
        return
    named = widest = mode(len(row.cells) for row in rows)
    if header.row:
        named = header.row.width
        widest = max(widest, len(header.row.cells))
    for row in rows:
        if len(row.cells) > widest or row.width > named:
            raise error_at(
                path,
                row.line,
                f"{len(row.cells)} cells in a table of {named} columns. Name every column, "
                f"and put texts that hold {_SEPARATORS[separator]} in quotation marks.",
            )
