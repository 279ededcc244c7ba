"""Excel workbooks."""

import io
import warnings
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from alsweep.data.formats.decoding import read_bytes
from alsweep.data.formats.grid import Row, find_header, grid_contents
from alsweep.data.formats.names import SPLIT_NAMES, folded
from alsweep.data.formats.record import Contents, as_text
from alsweep.utils.errors import InputError, one_line

_NUMBERED_COLUMNS = 100


def read_workbook(path: Path, expected: Collection[str]) -> Contents:
    """The sheets named after splits if there are several, or else the likeliest sheet."""
    headers = {name: find_header(rows, expected) for name, rows in _sheets(path).items() if rows}
    if not headers:
        return Contents(path, "xlsx", [], [])
    chosen = [name for name in headers if folded(name) in SPLIT_NAMES]
    if len(chosen) < 2:
        chosen = [max(headers, key=lambda name: headers[name].recognised)]
    kind = f"xlsx, sheet {' and '.join(chosen)}"
    sheets = {name: grid_contents(path, kind, headers[name], expected) for name in chosen}
    contents = sheets[chosen[0]] if len(sheets) == 1 else _as_splits(path, kind, sheets)
    if others := [name for name in headers if name not in chosen]:
        unread = f"Sheets of {path} not read: {', '.join(others)}."
        return replace(contents, warnings=[*contents.warnings, unread])
    return contents


def _as_splits(path: Path, kind: str, sheets: dict[str, Contents]) -> Contents:
    records = [
        replace(record, fields=record.fields | {"split": name}, within=f"sheet {name}")
        for name, sheet in sheets.items()
        for record in sheet.records
    ]
    columns = list(dict.fromkeys(column for record in records for column in record.fields))
    skipped = sum((sheet.skipped for sheet in sheets.values()), Counter[str]())
    above = sum((sheet.passed_over for sheet in sheets.values()), Counter[str]())
    return Contents(path, kind, columns, records, skipped, passed_over=above)


def _sheets(path: Path) -> dict[str, list[Row]]:
    from openpyxl import load_workbook

    content = io.BytesIO(read_bytes(path))
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = load_workbook(content, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _rows(sheet) for sheet in visible}
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"{path} is not a readable xlsx workbook ({one_line(error)}). "
            "Unpack it if it is an archive, or save it again as xlsx or CSV."
        ) from error


def _rows(sheet: Any) -> list[Row]:
    filled = _filled_cells(sheet)
    used = {column for cells in filled.values() for column in cells}
    # Empty columns keep the others' numbers, but not on the way to a stray cell in column XFD.
    columns = sorted(used | set(range(1, min(max(used, default=0), _NUMBERED_COLUMNS))))
    return [
        Row(number, [filled[number].get(c, "") for c in columns] if number in filled else [])
        for number in range(1, max(filled, default=0) + 1)
    ]


def _filled_cells(sheet: Any) -> dict[int, dict[int, str]]:
    """By row and column."""
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    # openpyxl has no public way to get only the stored cells. It would pad each row up to its
    # last formatted one, which may be the 16,384th.
    sheet._get_row = lambda stored, *_: stored
    filled: dict[int, dict[int, str]] = {}
    for number, cells in enumerate(sheet.rows, 1):
        for cell in cells:
            if cell["data_type"] != "e" and (text := as_text(cell["value"])):  # e: such as #N/A
                filled.setdefault(number, {})[cell["column"]] = unescape(text).replace("\r\n", "\n")
    return filled
