"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from alsweep.data.formats import names
from alsweep.data.formats.decoding import TextFile, read_text
from alsweep.data.formats.record import MAX_NESTING, Contents, Record, error_at, quoted
from alsweep.data.spool import Spool

_GAP = re.compile(r"[\s,]*")
_PAIR = re.compile(r'\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*\{')  # spaCy's [text, {"entities": ...}]
_TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} levels deep. Export flat records."


def read_json_records(path: Path, file: TextFile | None = None) -> Contents:
    """Records one after another, in a list, or in lists under the keys of one object."""
    values = _values(file or read_text(path))
    first = list(islice(values, 3))
    if len(first) == 1:
        first = [(first[0][0], value) for value in _unwrapped(first[0][1])]
    numbered = len({line for line, _ in first}) < len(first)
    columns: dict[str, Any] = {}

    def records() -> Iterator[Record]:
        for number, (line, value) in enumerate(chain(first, values), 1):
            record = _record(path, line, f"record {number}" if numbered else "", value)
            columns.update(record.fields)
            yield record

    spool = Spool(records())
    return Contents(path, "JSON", list(columns), spool)


def _values(file: TextFile) -> Iterator[tuple[int, Any]]:
    """Each value with its line. An outer list is walked by hand, since `json` keeps no places."""
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_null, strict=False)
    path, line, in_list = file.path, 1, False
    for text in file.blocks() if _is_json_lines(file.top) else [file.text]:
        position, counted, first_line = 0, 0, line
        while (gap := _GAP.match(text, position)) and (position := gap.end()) < len(text):
            line += text.count("\n", counted, position)
            counted = position
            if text[position] == ("]" if in_list else "[") and not _PAIR.match(text, position):
                in_list, position = not in_list, position + 1
                continue
            try:
                value, position = decoder.raw_decode(text, position)
            except json.JSONDecodeError as error:
                where = f"line {first_line + error.lineno - 1} column {error.colno}"
                problem = f"this record is not JSON: {error.msg.removesuffix(' at')} at {where}"
                raise error_at(path, line, f"{problem}. Mend it, or export it again.") from error
            except RecursionError as error:
                raise error_at(path, line, _TOO_DEEP) from error
            except ValueError as error:
                raise error_at(path, line, str(error)) from error
            if _too_deep(value):
                raise error_at(path, line, _TOO_DEEP)
            yield line, value
        line += text.count("\n", counted)
    if in_list:
        raise error_at(path, line, "the file ends before its list does. Export it again.")


def _is_json_lines(top: str) -> bool:
    with suppress(ValueError, RecursionError):
        return bool([json.loads(line) for line in top.split("\n")[:-1] if line.strip()])
    return False


def _null(constant: str) -> None:
    """For NaN and Infinity, which Python writes although JSON has neither."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) is not value:
            raise ValueError(f"the key {quoted(name)} occurs twice. Remove one.")
    return fields


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, list | dict)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, list | dict)
        ]
        if not level:
            return False
    return True


def _unwrapped(value: Any) -> list[Any]:
    """The records of a file that is one object."""
    if not isinstance(value, dict):
        return [value]
    parts = {names.folded(name): part for name, part in value.items()}
    written = {names.folded(name): name for name in value}
    if isinstance(texts := parts.get("text"), dict | list):  # a column under each key
        columns = {
            name: dict(enumerate(part)) if isinstance(part, list) else part
            for name, part in parts.items()
            if isinstance(part, type(texts)) and len(part) == len(texts)
        }
        return [
            {written[n]: cells.get(at) for n, cells in columns.items()} for at in columns["text"]
        ]
    if parts.keys() & {"text", "tokens"} or isinstance(parts.get("data"), dict):
        return [value]
    lists = {
        name: part
        for name, part in parts.items()
        if isinstance(part, list) and part and isinstance(part[0], dict | list)
    }
    if len(lists) > 1 and lists.keys() <= names.SPLIT_NAMES.keys():
        return [_columns(entry) | {"split": name} for name, part in lists.items() for entry in part]
    return next(iter(lists.values())) if len(lists) == 1 else [value]


def _columns(value: Any) -> dict[str, Any]:
    match value:
        case dict():
            return value
        case str(text):
            return {"text": text}
        case [str(text), dict(annotations)]:
            return {"text": text, **annotations}
    return {}


def _record(path: Path, line: int, within: str, value: Any) -> Record:
    given = columns = _columns(value)
    if isinstance(data := columns.get("data"), dict):  # Label Studio keeps imported fields apart
        given = {name: field for name, field in columns.items() if name != "data"} | data
        if names.BY_MODEL in columns:
            given |= {name: columns[name] for name in names.ADDED if name in columns}
    fields = {names.folded(name): field for name, field in given.items()}
    record = Record(path, line, fields, columns, within)
    if not columns and value not in ({}, None):
        raise record.error(f'{quoted(value)} is no record. Write {{"text": ..., "label": ...}}.')
    if len(fields) < len(given):
        raise record.error("two keys differ only in case or spaces. Rename one.")
    return record
