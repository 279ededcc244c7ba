"""What a file says about its items, and where it says so."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from alsweep.utils.errors import InputError

# Sizes beyond any real corpus. A file that passes one was most likely misread.
MAX_CELL = 10_000_000  # characters in a table's cell, or in a line
MAX_CHARACTERS = 1_000_000  # of one text
MAX_WORDS_TO_TAG = 5_000  # of one sentence
MAX_LABELS = 1_000
MAX_LABEL_CHARACTERS = 200
MAX_NESTING = 32  # levels of JSON in one record

_VALUES_SAMPLED = 10_000


@dataclass(frozen=True, slots=True)
class Record:
    path: Path
    line: int  # where the record begins; the row, in a file that has no lines
    fields: dict[str, Any]  # by folded name, with any that were derived from others
    columns: dict[str, Any] = field(default_factory=dict)  # as the file has them, fit for JSON
    within: str = ""  # what finds the record where the line does not, such as "record 7"
    word_lines: Sequence[int] = ()  # in a file with a word on each line

    def place(self, word: int = 0) -> str:
        line = self.word_lines[word] if word < len(self.word_lines) else self.line
        return place(self.path, line) + (f" ({self.within})" if self.within else "")

    def error(self, message: str) -> InputError:
        return InputError(f"{self.place()}: {message}")

    def __reduce__(self) -> tuple[Any, ...]:  # several times as fast as a dataclass's own
        cells = (self.fields, self.columns)
        return Record, (self.path, self.line, *cells, self.within, self.word_lines)


@dataclass(frozen=True)
class Contents:
    path: Path
    kind: str  # how it was read, such as "JSON"
    columns: Sequence[str]  # the names of the fields, in the file's order
    records: Collection[Record]
    skipped: Counter[str] = field(default_factory=Counter)  # rows that are no items, by reason
    warnings: Sequence[str] = ()
    passed_over: Counter[str] = field(default_factory=Counter)  # whatever else, such as comments
    files: Sequence[Path] = ()  # all that were read, if not just `path`
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column of numbers

    def cells(self, column: str) -> Iterator[Any]:
        """The column's cells that are not blank."""
        records = self.records if column in self.columns else ()
        return (cell for record in records if not is_blank(cell := record.fields.get(column)))

    def values(self, column: str) -> list[Any]:
        """The first of `cells`: enough to tell what the column holds."""
        return list(islice(self.cells(column), _VALUES_SAMPLED))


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
    if isinstance(value, str) and value.isascii():
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).encode(errors="replace").decode()  # JSON can hold half an emoji; UTF-8 cannot


def quoted(value: object) -> str:
    """A value for a message, cut short if need be."""
    text = " ".join(str(value).split())
    return f"'{text}'" if len(text) <= 40 else f"'{text[:37]}...'"
