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
    return Contents(path, kind, columns, records, skipped)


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
    from openpyxl.utils.escape import unescape

    def text(cell: Any) -> str:
        value = None if cell.data_type == "e" else cell.value  # an error such as #N/A
        return unescape(as_text(value)).replace("\r\n", "\n")

    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    rows = [Row(number, list(map(text, cells))) for number, cells in enumerate(sheet.rows, 1)]
    while rows and not rows[-1].filled:
        rows.pop()
    return rows
