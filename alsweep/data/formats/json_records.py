"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alsweep.data.formats import names
from alsweep.data.formats.decoding import Decoded, read_text
from alsweep.data.formats.limits import MAX_NESTING
from alsweep.data.formats.record import Contents, Record, error_at, quoted

_GAP = re.compile(r"[\s,]*")
_PAIR = re.compile(r'\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*\{')  # spaCy's [text, {"entities": ...}]
_TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} levels deep. Export flat records."


def read_json_records(path: Path, decoded: Decoded | None = None) -> Contents:
    """Records one after another, in a list, or in lists under the keys of one object."""
    text, warnings = decoded or read_text(path)
    values = list(_values(path, text))
    if len(values) == 1:
        line, only = values[0]
        values = [(line, value) for value in _unwrapped(only)]
    numbered = len({line for line, _ in values}) < len(values)
    records = [
        _record(Record(path, line, {}, f"record {number}" if numbered else ""), value)
        for number, (line, value) in enumerate(values, 1)
    ]
    columns = list(dict.fromkeys(name for record in records for name in record.fields))
    return Contents(path, "JSON", columns, records, warnings=warnings)


def _values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each value with its line. An outer list is walked by hand, since `json` keeps no places."""
    decoder = json.JSONDecoder(object_pairs_hook=_object, strict=False)
    position = counted = 0
    line, in_list = 1, False
    while (gap := _GAP.match(text, position)) and (position := gap.end()) < len(text):
        line += text.count("\n", counted, position)
        counted = position
        if text[position] == ("]" if in_list else "[") and not _PAIR.match(text, position):
            in_list, position = not in_list, position + 1
            continue
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            problem = f"{error.msg.removesuffix(' at')} at line {error.lineno} column {error.colno}"
            message = f"this record is not JSON: {problem}. Mend it, or export the file again."
            raise error_at(path, line, message) from error
        except RecursionError as error:
            raise error_at(path, line, _TOO_DEEP) from error
        except ValueError as error:
            raise error_at(path, line, str(error)) from error
        if _too_deep(value):
            raise error_at(path, line, _TOO_DEEP)
        yield line, value
    if in_list:
        raise error_at(path, line, "the file ends before its list does. Export it again.")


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
    if isinstance(texts := parts.get("text"), dict | list):  # a column under each key
        columns = {
            name: dict(enumerate(part)) if isinstance(part, list) else part
            for name, part in parts.items()
            if isinstance(part, type(texts)) and len(part) == len(texts)
        }
        return [{name: cells.get(at) for name, cells in columns.items()} for at in columns["text"]]
    if parts.keys() & {"text", "tokens"} or isinstance(parts.get("data"), dict):
        return [value]
    lists = {
        name: part
        for name, part in parts.items()
        if isinstance(part, list) and part and isinstance(part[0], dict | list)
    }
    if len(lists) > 1 and lists.keys() <= names.SPLIT_NAMES.keys():
        return [_fields(entry) | {"split": name} for name, part in lists.items() for entry in part]
    return next(iter(lists.values())) if len(lists) == 1 else [value]


def _fields(value: Any) -> dict[str, Any]:
    match value:
        case {"data": dict(data)}:  # Label Studio keeps the imported fields apart
            return {name: field for name, field in value.items() if name != "data"} | data
        case dict():
            return value
        case str(text):
            return {"text": text}
        case [str(text), dict(annotations)]:
            return {"text": text, **annotations}
    return {}


def _record(at: Record, value: Any) -> Record:
    given = _fields(value)
    if not given and value not in ({}, None):
        raise at.error(f'{quoted(value)} is no record. Write {{"text": ..., "label": ...}}.')
    fields = {names.folded(name): field for name, field in given.items()}
    if len(fields) < len(given):
        raise at.error("two keys differ only in case or spaces. Rename one.")
    return Record(at.path, at.line, fields, at.within)
