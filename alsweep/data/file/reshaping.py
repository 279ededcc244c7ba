"""Columns that are made from others: joined texts, label sets, named classes, bare characters."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from alsweep.data.formats.names import folded
from alsweep.data.formats.record import Contents, Record, as_text, quoted

_FLAGS = dict.fromkeys(["1", "1.0", "true", "yes", "x"], True)
_FLAGS |= dict.fromkeys(["0", "0.0", "false", "no", ""], False)
_WITH_POSITION = re.compile(r"(\d|(\D)\2*)\d{1,2}")  # a broken character is several U+FFFD


def with_joined_texts(contents: Contents, name: str, columns: Sequence[str]) -> Contents:
    def joined(record: Record) -> str:
        cells = [record.fields.get(column) for column in columns]
        if any(isinstance(cell, list | dict) for cell in cells):
            raise record.error("only plain texts can be joined. Give data.text_column one column.")
        return " ".join(as_text(cell).strip() for cell in cells if as_text(cell))

    return _with_column(contents, name, joined)


def with_label_sets(contents: Contents, name: str, columns: Sequence[str]) -> Contents:
    """From a column of 0 and 1 for each label, or from columns that hold a label each."""
    spelled_out = not any(holds_flags(contents, column) for column in columns)

    def labels(record: Record) -> list[str] | None:
        if spelled_out:
            return [label for column in columns if (label := as_text(record.fields.get(column)))]
        flags = {column: folded(as_text(record.fields.get(column))) for column in columns}
        if set(flags.values()) == {"-1"}:  # withheld
            return None
        for column, flag in flags.items():
            if flag not in _FLAGS:
                raise record.error(
                    f"{quoted(flag)} stands under '{column}', beside columns of 0 and 1. "
                    "Mend it, or take that column out of data.label_column."
                )
        return [column for column, flag in flags.items() if _FLAGS[flag]]

    return _with_column(contents, name, labels)


def holds_flags(contents: Contents, column: str) -> bool:
    cells = {folded(as_text(cell)) for cell in contents.values(column)}
    return bool(cells) and cells <= {*_FLAGS, "-1"}


def with_class_names(contents: Contents, column: str, declared: Collection[str]) -> Contents:
    """Unless the user has declared labels of their own. A negative number means no label."""
    names = contents.class_names.get(column)
    if not names or (declared and not set(declared) & set(names)):
        return contents

    def named(record: Record) -> str | list[str] | None:
        cell = record.fields.get(column)
        numbers: list[Any] = cell if isinstance(cell, list) else [cell]
        if not all(isinstance(number, int) and number >= 0 for number in numbers):
            return None
        if max(numbers, default=0) >= len(names):
            raise record.error(
                f"the file names {len(names)} labels, but has number {max(numbers)}."
            )
        labels = [names[number] for number in numbers]
        return labels if isinstance(cell, list) else labels[0]

    return _with_column(contents, column, named)


def has_positions(contents: Contents, column: str) -> bool:
    """Whether each word is a character and its place in the word, as in the Weibo corpus."""
    cells = [record.fields.get(column) for record in contents.records[:100]]
    words = [as_text(word) for cell in cells if isinstance(cell, list) for word in cell]
    return not "".join(words).isascii() and all(map(_WITH_POSITION.fullmatch, words))


def without_positions(contents: Contents, column: str) -> Contents:
    def bare(record: Record) -> list[str]:
        cell = record.fields.get(column)
        if (characters := bare_characters(cell if isinstance(cell, list) else [cell])) is None:
            raise record.error("a word ends in no position. Unset data.strip_positions.")
        return characters

    return _with_column(contents, column, bare)


def bare_characters(words: Sequence[object]) -> list[str] | None:
    """None unless every word ends in its position."""
    matches = [_WITH_POSITION.fullmatch(as_text(word)) for word in words]
    return [match[1] for match in matches if match] if all(matches) else None


def _with_column(contents: Contents, name: str, cell: Callable[[Record], Any]) -> Contents:
    records = [replace(row, fields=row.fields | {name: cell(row)}) for row in contents.records]
    return replace(contents, columns=[*dict.fromkeys([*contents.columns, name])], records=records)
