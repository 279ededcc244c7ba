"""Records as files that `data=file` reads back and that a spreadsheet can safely open."""

import codecs
import csv
import io
import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from alsweep.data.formats.delimited import guarded
from alsweep.data.formats.names import ADDED, ORIGINAL, folded
from alsweep.data.spool import BATCH, Spool
from alsweep.utils.errors import InputError
from alsweep.utils.files import replacing

Records: TypeAlias = Iterable[Mapping[str, Any]]  # of values that JSON can hold

_LINE_ENDS = re.compile("[\x85\u2028\u2029]")  # for some readers of JSON Lines
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS, _XLSX_DIGITS = 1_048_575, 16_384, 32_767, 15


def with_our_columns(columns: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    """A user's columns and then ours. One of theirs that is named like ours gains `_original`."""
    reserved, taken = {*ADDED, *ours}, set(map(folded, columns))
    record = {}
    for name, value in columns.items():
        if folded(name) in reserved:
            name = name.strip() + ORIGINAL
            while folded(name) in taken:
                name += ORIGINAL
            taken.add(folded(name))
        record[name] = value
    return {**record, **ours}


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"The name of {path} must end in one of: {', '.join(_WRITERS)}.")


def write_records(records: Records, path: Path) -> int:
    """In the format that the suffix names. The file appears only when it is whole.

    Returns the number of records. A table gets every column that any of them has.
    """
    check_suffix(path)
    spool = Spool(records)
    with replacing(path) as file:
        _WRITERS[path.suffix.lower()](spool, file)
    return len(spool)


def print_records(records: Records) -> None:
    """Print them as JSON Lines, escaped if the terminal's encoding is not Unicode."""
    is_unicode = "utf" in (sys.stdout.encoding or "utf-8").lower()
    for record in records:
        print(as_json_lines([record], ensure_ascii=not is_unicode), end="")


def as_json_lines(records: Iterable[object], *, ensure_ascii: bool = False) -> str:
    lines = (json.dumps(record, ensure_ascii=ensure_ascii) + "\n" for record in records)
    text = _LINE_ENDS.sub(lambda end: f"\\u{ord(end[0]):04x}", "".join(lines))
    return text.encode(errors="backslashreplace").decode()  # half an emoji, as JSON writes it


def as_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    return _csv_rows([header, *rows])


def _csv_rows(rows: Iterable[Iterable[object]]) -> str:
    file = io.StringIO()
    csv.writer(file).writerows((guarded(_flat(value)) for value in row) for row in rows)
    return file.getvalue()


def _flat(value: Any) -> Any:
    """The value for a table's cell: a list or an object as JSON, and no lone surrogate."""
    if isinstance(value, list | tuple | dict):
        return as_json_lines([value])[:-1]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _table(records: Spool[Mapping[str, Any]]) -> Iterator[list[Any]]:
    """The header, and then the rows."""
    header = list(dict.fromkeys(chain.from_iterable(records)))
    return chain([header], (list(map(record.get, header)) for record in records))


def _batches(values: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(values)
    return iter(lambda: list(islice(remaining, BATCH)), [])


def _write_json_lines(records: Spool[Mapping[str, Any]], file: BinaryIO) -> None:
    file.writelines(as_json_lines(batch).encode() for batch in _batches(records))


def _write_csv(records: Spool[Mapping[str, Any]], file: BinaryIO) -> None:
    file.write(codecs.BOM_UTF8)  # without it, Excel takes the file for another encoding
    file.writelines(_csv_rows(batch).encode() for batch in _batches(_table(records)))


def _write_workbook(records: Spool[Mapping[str, Any]], file: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def refusal(what: str, limit: int, found: str) -> InputError:
        problem = f"xlsx holds at most {limit:,} {what}, and {found}"
        return InputError(f"{problem}. Write a .csv, .jsonl or .parquet file instead.")

    def in_xml(value: Any) -> Any:
        if isinstance(value, int) and len(str(abs(value))) > _XLSX_DIGITS:  # Excel would round it
            return str(value)
        if isinstance(value := _flat(value), str):
            return _NOT_IN_XML.sub(lambda character: f"_x{ord(character[0]):04X}_", value)
        return value

    if len(records) > _XLSX_ROWS:
        raise refusal("rows below its header", _XLSX_ROWS, f"there are {len(records):,}")
    for number, row in enumerate(_table(records), 1):
        if len(row) > _XLSX_COLUMNS:
            raise refusal("columns", _XLSX_COLUMNS, f"there are {len(row):,}")
        if any(len(str(in_xml(v)).encode("utf-16-le")) > 2 * _XLSX_CHARACTERS for v in row):
            raise refusal("characters in a cell", _XLSX_CHARACTERS, f"row {number:,} has more")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("alsweep")
    for row in _table(records):
        cells = [WriteOnlyCell(sheet, in_xml(value)) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # and not a formula or an error, whatever it begins with
        sheet.append(cells)
    book.save(file)


def _write_parquet(records: Spool[Mapping[str, Any]], file: BinaryIO) -> None:
    """A column of one plain type, or of lists of one, keeps that type. Any other holds JSON."""
    import pyarrow
    from pyarrow import parquet

    plain = {bool: "bool", int: "int64", float: "float64", str: "string"}
    kinds: dict[str, set[tuple[bool, type | None]]] = defaultdict(set)
    for name, value in chain.from_iterable(record.items() for record in records):
        is_list = isinstance(value, list | tuple)
        kinds[name] |= {
            (is_list, _kind(entry)) for entry in (value or [None] if is_list else [value])
        }

    def arrow_type(found: set[tuple[bool, type | None]]) -> Any:
        depths = {is_list for is_list, kind in found if is_list or kind}
        types = {kind for _, kind in found if kind} or {str}
        types = {float} if types == {int, float} else types
        if len(depths) > 1 or len(types) > 1 or not types <= plain.keys():
            return None
        entry = pyarrow.type_for_alias(plain[types.pop()])
        return pyarrow.list_(entry) if True in depths else entry

    def cell(value: Any, native: bool) -> Any:
        if native and isinstance(value, list | tuple):
            return list(map(_flat, value))
        return (
            _flat(value) if native or isinstance(value, str | None) else as_json_lines([value])[:-1]
        )

    types = {name: arrow_type(found) for name, found in kinds.items()}
    schema = pyarrow.schema(
        {name: pyarrow.string() if kind is None else kind for name, kind in types.items()}
    )
    with parquet.ParquetWriter(file, schema) as writer:
        for batch in _batches(records):
            columns = [
                [cell(r.get(name), kind is not None) for r in batch] for name, kind in types.items()
            ]
            writer.write_table(pyarrow.table(columns, schema=schema))


def _kind(value: Any) -> type | None:
    is_too_long = isinstance(value, int) and abs(value) >= 2**63
    return None if value is None else object if is_too_long else type(value)


_WRITERS: dict[str, Callable[[Spool[Mapping[str, Any]], BinaryIO], None]] = {
    ".csv": _write_csv,
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}
