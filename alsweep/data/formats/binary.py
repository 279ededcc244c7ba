"""Tables that are not text: Excel workbooks, and Parquet and other Arrow tables."""

import json
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from alsweep.data.formats.cells import Grid, Line
from alsweep.data.formats.names import SPLIT_NAMES, folded
from alsweep.data.formats.record import Contents, Record, as_text
from alsweep.data.spool import BATCH, Spool
from alsweep.utils.errors import InputError, one_line

_NUMBERED_COLUMNS = 100


def read_workbook(path: Path, expected: Collection[str]) -> Contents:
    """The sheets named after splits if there are several, or else the likeliest sheet."""
    grids = {name: Grid.of(_lines(rows), expected) for name, rows in _sheets(path).items() if rows}
    if not grids:
        return Contents(path, "xlsx", [], [])
    chosen = [name for name in grids if folded(name) in SPLIT_NAMES]
    if len(chosen) < 2:
        chosen = [max(grids, key=lambda name: grids[name].recognised)]
    kind = f"xlsx, sheet {' and '.join(chosen)}"
    sheets = {name: grids[name].contents(path, kind, expected) for name in chosen}
    contents = sheets[chosen[0]] if len(sheets) == 1 else _as_splits(path, kind, sheets)
    if others := [name for name in grids if name not in chosen]:
        unread = f"Sheets of {path} not read: {', '.join(others)}."
        return replace(contents, warnings=[*contents.warnings, unread])
    return contents


def read_sheets(path: Path, expected: Collection[str]) -> dict[str, Contents]:
    """Every sheet that is not empty, by its name."""
    return {
        name: Grid.of(_lines(rows), expected).contents(path, f"xlsx, sheet {name}", expected)
        for name, rows in _sheets(path).items()
        if rows
    }


def _as_splits(path: Path, kind: str, sheets: dict[str, Contents]) -> Contents:
    records = Spool(
        Record(
            path, r.line, r.fields | {"split": name}, {"split": name} | r.columns, f"sheet {name}"
        )
        for name, sheet in sheets.items()
        for r in sheet.records
    )
    columns = dict.fromkeys(c for sheet in sheets.values() for c in (*sheet.columns, "split"))
    skipped = sum((sheet.skipped for sheet in sheets.values()), Counter[str]())
    above = sum((sheet.passed_over for sheet in sheets.values()), Counter[str]())
    return Contents(path, kind, list(columns), records, skipped, passed_over=above)


def _sheets(path: Path) -> dict[str, Spool[tuple[int, dict[int, Any]]]]:
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles
            book = load_workbook(file, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: Spool(_filled_rows(sheet)) for sheet in visible}
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"{path} is not a readable xlsx workbook ({one_line(error)}). "
            "Unpack it if it is an archive, or save it again as xlsx or CSV."
        ) from error


def _filled_rows(sheet: Any) -> Iterator[tuple[int, dict[int, Any]]]:
    """Each row's number, and its values by the column's."""
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    # openpyxl has no public way to get only the stored cells. It would pad each row up to its
    # last formatted one, which may be the 16,384th.
    sheet._get_row = lambda stored, *_: stored
    for number, cells in enumerate(sheet.rows, 1):
        values = {c["column"]: c["value"] for c in cells if c["data_type"] != "e"}  # e: as #N/A
        filled = {
            column: value
            if isinstance(value, int | float)
            else unescape(text).replace("\r\n", "\n")
            for column, value in values.items()
            if (text := as_text(value))
        }
        if filled:
            yield number, filled


def _lines(rows: Collection[tuple[int, dict[int, Any]]]) -> Iterator[Line]:
    used = {column for _, cells in rows for column in cells}
    # Empty columns keep the others' numbers, but not on the way to a stray cell in column XFD.
    columns = sorted(used | set(range(1, min(max(used), _NUMBERED_COLUMNS))))
    following = 1
    for number, cells in rows:
        yield from (Line(empty, []) for empty in range(following, number))
        values = [cells.get(column) for column in columns]
        yield Line(number, list(map(as_text, values)), values)
        following = number + 1


def read_parquet(path: Path) -> Contents:
    """The file's records. Labels stored as numbers get the names in Hugging Face's metadata."""
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
            schema = file.schema_arrow
            described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
            features = described.get("info", {}).get("features", {})
            return arrow_contents(path, "Parquet", schema.names, file.iter_batches(BATCH), features)
    except (ArrowException, OSError, ValueError) as error:
        message = f"{path} is not a readable Parquet file ({one_line(error)}). Export it again."
        raise InputError(message) from error


def arrow_contents(
    path: Path, kind: str, names: Sequence[str], batches: Iterable[Any], features: Mapping[str, Any]
) -> Contents:
    """`features` describe the columns as the datasets library does it."""
    from pydantic_core import to_json

    def records() -> Iterator[Record]:
        number = 0
        for rows in (batch.to_pylist() for batch in batches):
            plain = json.loads(
                to_json(rows, bytes_mode="base64", inf_nan_mode="null", fallback=str)
            )
            for row, written in zip(rows, plain, strict=True):
                fields = {folded(name): cell for name, cell in row.items()}
                yield Record(path, number := number + 1, fields, written)

    classes = {
        folded(name): found for name, one in features.items() if (found := _class_names(one))
    }
    return Contents(path, kind, list(map(folded, names)), Spool(records()), class_names=classes)


def _class_names(feature: Any) -> list[str]:
    match feature:
        case {"_type": "ClassLabel", "names": list(names)}:
            return names
        case {"feature": inner} | [inner]:  # a list of labels
            return _class_names(inner)
    return []
