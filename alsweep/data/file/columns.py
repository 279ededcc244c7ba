"""Which column holds what, and so which task a file is for."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from statistics import fmean
from typing import Any, TypeAlias

from alsweep.core.tasks import CLASSIFICATION, TAGGING, Task
from alsweep.core.words import words_of
from alsweep.data.file.annotations import annotation, is_span, unpacked
from alsweep.data.file.schemes import marks_spans
from alsweep.data.formats import names
from alsweep.data.formats.record import Contents, as_text, is_blank
from alsweep.utils.errors import InputError, suggest

Column: TypeAlias = str | int  # a name, or a number from 1
Columns: TypeAlias = Column | list[Column]

_SAMPLE = 1000


def listed(columns: Columns | None) -> list[Column]:
    return columns if isinstance(columns, list) else [] if columns is None else [columns]


def names_labels(columns: Sequence[str]) -> bool:
    return any(column in group for group in names.LABEL for column in columns)


def find_column(contents: Contents, column: Column) -> str | None:
    if (name := names.folded(str(column))) in contents.columns:
        return name
    numbered = isinstance(column, int) and 1 <= column <= len(contents.columns)
    return contents.columns[int(column) - 1] if numbered else None


def require_column(contents: Contents, column: Column, setting: str) -> str:
    if found := find_column(contents, column):
        return found
    hint = suggest(str(column), contents.columns)
    raise InputError(f"{contents.path} has no column '{column}' (data.{setting}). {hint}")


def infer_label_column(
    contents: Contents, free: Sequence[str], declared: Sequence[str]
) -> str | None:
    """By name, or else the only column of a few short values that repeat."""
    filled = [column for column in free if _is_annotated(contents, column)]
    if found := _by_name(contents, filled, names.LABEL, "label_column"):
        return found
    if classes := [column for column in filled if column in contents.class_names]:
        return _only(contents, classes, "label_column")
    if names_labels(free):
        return None  # it is there, and still empty

    def holds_labels(values: list[Any]) -> bool:
        distinct = {names.folded(as_text(value)) for value in values}
        if declared:  # the pool may have no labels, so a look-alike will not do
            parts = {part.strip() for cell in distinct for part in re.split("[#|;,]", cell)}
            return any(labels <= set(map(names.folded, declared)) for labels in (distinct, parts))
        return 1 < len(distinct) <= len(values) / 2 and max(map(len, distinct)) <= 50

    named_text = {name for group in names.TEXT for name in group}
    others = [column for column in filled if column not in named_text]
    return _by_content(contents, others, holds_labels, "label_column")


def infer_text_column(contents: Contents, free: Sequence[str], *, prefer_tokens: bool) -> str:
    """By name, or else the only column of prose."""
    tokens = [column for column in free if _holds_words(contents, column)]
    strings = [column for column in free if not any(map(is_span, contents.values(column)[:1]))]
    options = [
        (tokens, (*names.TOKENS, names.WORD, *names.TEXT)),
        (strings, (*names.TEXT, ["tokens"])),
    ]
    for candidates, groups in options if prefer_tokens else reversed(options):
        if found := _by_name(contents, candidates, groups, "text_column"):
            return found
    if len(free) == 1:
        return free[0]

    def holds_prose(values: list[Any]) -> bool:
        texts = list(map(as_text, values))
        return (
            fmean(len(words_of(text)) for text in texts) >= 3 and len(set(texts)) > len(texts) / 2
        )

    if found := _by_content(contents, free, holds_prose, "text_column"):
        return found
    raise InputError(
        f"{contents.path}: no column looks like the text. "
        f"Set data.text_column to one of: {', '.join(contents.columns)}."
    )


def infer_task(contents: Contents, text_column: str, label_column: str | None) -> Task | None:
    """None for plain texts without labels, which suit either task."""
    has_tokens = _holds_words(contents, text_column)
    if label_column is None:
        return TAGGING if has_tokens else None
    answered = ((r, marked) for r in contents.records if (marked := annotation(r, label_column)))
    lengths = []
    for record, marked in islice(answered, _SAMPLE):
        cell = unpacked(record.fields[label_column])
        if is_span(marked[0]) or (has_tokens and isinstance(cell, list)):
            return TAGGING
        text = unpacked(record.fields.get(text_column))
        words = text if isinstance(text, list) else as_text(text).split()
        tags = list(map(as_text, marked)) if isinstance(cell, list) else as_text(cell).split()
        if len(words) > 1 and len(tags) == len(words) and "O" in tags and marks_spans(tags):
            return TAGGING
        lengths.append((len(words), len(tags)))
    # Classes of several words may happen to be as long as their texts, but not at many lengths.
    agreeing = [words for words, tags in lengths if words == tags]
    tagged = len(agreeing) > 0.6 * len(lengths) and len(set(agreeing)) > 2
    return TAGGING if tagged else CLASSIFICATION


def holds_tags(contents: Contents, column: str) -> bool:
    """Whether the cells are lists of labels, rather than spans or single labels."""
    lists = [cell for cell in map(unpacked, contents.values(column)) if isinstance(cell, list)]
    return any(cell and not is_span(cell[0]) for cell in lists)


def _is_annotated(contents: Contents, column: str) -> bool:
    return any(value not in ([], {}, "[]") for value in contents.values(column))


def _holds_words(contents: Contents, column: str) -> bool:
    cells = (record.fields.get(column) for record in contents.records)
    first = next((cell for cell in cells if not is_blank(cell) and cell != []), None)
    words = unpacked(first) if column in names.TOKENS[0] else first
    return isinstance(words, list) and not any(map(is_span, words))


def _by_name(
    contents: Contents, candidates: Sequence[str], groups: Sequence[Sequence[str]], setting: str
) -> str | None:
    """A column with one of the names, or else with one as the last word of its own."""
    for name_of in (str, lambda column: re.split(r"[\W_]", column)[-1]):
        for group in groups:
            if found := [column for column in candidates if name_of(column) in group]:
                return _only(contents, found, setting)
    return None


def _by_content(
    contents: Contents, candidates: Sequence[str], fits: Callable[[list[Any]], bool], setting: str
) -> str | None:
    found = [column for column in candidates if (cells := contents.values(column)) and fits(cells)]
    return _only(contents, found, setting) if found else None


def _only(contents: Contents, found: Sequence[str], setting: str) -> str:
    if len(found) > 1:
        whole = "to join them" if setting == "text_column" else "for several labels"
        raise InputError(
            f"{contents.path}: several columns could be the {setting.removesuffix('_column')}. "
            f"Set data.{setting} to one of: {', '.join(found[:12])}. "
            f"Or list them, as in 'data.{setting}=[{','.join(found[:12])}]', {whole}."
        )
    return found[0]
