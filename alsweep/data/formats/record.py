"""What a file says about its items, and where it says so."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from alsweep.utils.errors import InputError


@dataclass(frozen=True, slots=True)
class Record:
    path: Path
    line: int  # where the record begins; the row, in a file that has no lines
    fields: dict[str, Any]
    within: str = ""  # what finds the record where the line does not, such as "record 7"
    word_lines: Sequence[int] = ()  # in a file with a word on each line

    def place(self, word: int = 0) -> str:
        line = self.word_lines[word] if self.word_lines else self.line
        return place(self.path, line) + (f" ({self.within})" if self.within else "")

    def error(self, message: str, word: int = 0) -> InputError:
        return InputError(f"{self.place(word)}: {message}")


@dataclass(frozen=True)
class Contents:
    path: Path
    kind: str  # how it was read, such as "JSON"
    columns: Sequence[str]  # the names of the fields, in the file's order
    records: Sequence[Record]
    skipped: Counter[str] = field(default_factory=Counter)  # rows that are no items, by reason
    warnings: Sequence[str] = ()
    passed_over: Counter[str] = field(default_factory=Counter)  # whatever else, such as comments
    files: Sequence[Path] = ()  # all that were read, if not just `path`
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column of numbers

    def values(self, column: str) -> list[Any]:
        """The column's values that are not blank."""
        values = (record.fields.get(column) for record in self.records)
        return [value for value in values if not is_blank(value)]


def place(path: Path, line: int) -> str:
    return f"{path}, {'row' if path.suffix.lower() in ('.xlsx', '.parquet') else 'line'} {line}"


def error_at(path: Path, line: int, message: str) -> InputError:
    return InputError(f"{place(path, line)}: {message}")


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_text(value: object) -> str:
    """A typed cell as it would stand in a CSV file."""
    if is_blank(value):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).encode(errors="replace").decode()  # JSON can hold half an emoji; UTF-8 cannot


def quoted(value: object) -> str:
    """A value for a message, cut short if need be."""
    text = " ".join(str(value).split())
    return f"'{text}'" if len(text) <= 40 else f"'{text[:37]}...'"
