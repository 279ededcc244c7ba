"""Finding a file's columns by name or by content, and making new ones from them."""

import fnmatch
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Any, TypeAlias

from alsweep.core.tasks import CLASSIFICATION, TAGGING, Task
from alsweep.core.words import words_of
from alsweep.data.file import annotations
from alsweep.data.file.annotations import annotation, is_span, nested, unpacked
from alsweep.data.file.schemes import marks_spans
from alsweep.data.formats import names
from alsweep.data.formats.names import folded, setting
from alsweep.data.formats.record import Contents, Record, as_text, quoted
from alsweep.data.spool import Spool
from alsweep.utils.errors import InputError, suggest

Column: TypeAlias = str | int  # a name, or a number from 1
Columns: TypeAlias = Column | list[Column]

_SAMPLE, _CHOICES_SHOWN = 1000, 12
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}")
_FLAGS = dict.fromkeys(["1", "1.0", "true", "yes", "x"], True)
_FLAGS |= dict.fromkeys(["0", "0.0", "false", "no", ""], False)
_WITH_POSITION = re.compile(r"(\d|(\D)\2*)\d{1,2}")  # a broken character is several U+FFFD


def listed(columns: Columns | None) -> list[Column]:
    return columns if isinstance(columns, list) else [] if columns is None else [columns]


def find_column(contents: Contents, column: Column) -> str | None:
    if (name := folded(str(column))) in contents.columns:
        return name
    numbered = isinstance(column, int) and 1 <= column <= len(contents.columns)
    return contents.columns[int(column) - 1] if numbered else None


def no_such_column(contents: Contents, column: Column, key: str) -> InputError:
    hint = suggest(str(column), [*contents.columns, *_nested_columns(contents)])
    return InputError(f"{contents.path} has no column '{column}' (data.{key}). {hint}")


def questions_in(contents: Contents, column: str) -> list[str]:
    """The questions that annotators have answered in this column of Label Studio's or Argilla's."""
    if not is_span(unpacked(next(contents.cells(column), None))):
        return []
    return list(
        dict.fromkeys(q for r in contents.records for q in annotations.questions(r, column))
    )


def named_label_column(contents: Contents, free: Sequence[str]) -> str | None:
    """The column that its name or its format marks as the labels, if there is one."""
    if names.BY_MODEL in contents.columns:  # in our own files, even if it is empty
        free = [name for name in ("label", "tags") if name in free][:1] or free

    def is_filled(column: str) -> bool:
        return any(cell not in ([], {}, "[]") for cell in contents.cells(column))

    if found := _by_name(contents, free, names.LABEL, "label_column", is_filled):
        return found
    if "responses" in free and questions_in(contents, "responses"):
        return "responses"
    classes = [column for column in free if column in contents.class_names and is_filled(column)]
    return the_only(contents, classes, "label_column")


def label_like_columns(
    contents: Contents, free: Sequence[str], declared: Sequence[str]
) -> list[str]:
    """The columns that hold the declared labels, or else a few short values that repeat."""
    if any(column in group for group in names.LABEL for column in free):
        return []  # the column is there, and still empty
    known = set(map(folded, declared))

    def holds_labels(column: str) -> bool:
        distinct: set[str] = set()
        count = 0
        for count, cell in enumerate(contents.cells(column), 1):  # noqa: B007
            distinct.add(text := folded(as_text(cell)))
            if len(distinct) > 10 * _SAMPLE or (len(text) > 50 and not known):
                return False
        parts = {part.strip() for cell in distinct for part in re.split("[#|;,]", cell)}
        if known:  # the pool may have no labels, so a look-alike will not do
            return bool(distinct) and (distinct <= known or parts <= known)
        return 1 < len(distinct) <= count / 2 and not all(map(_DATE.match, distinct))

    named_text = {name for group in names.TEXT for name in group}
    return [column for column in free if column not in named_text and holds_labels(column)]


def flag_columns(contents: Contents, free: Sequence[str]) -> list[str]:
    """The columns that hold only 0 and 1, or yes and no."""
    return [column for column in free if _holds_flags(contents, column)]


def infer_text_column(contents: Contents, free: Sequence[str], *, prefer_tokens: bool) -> str:
    """The column with the texts: found by its name, or else the only one that holds prose."""

    def holds_strings(column: str) -> bool:
        return not is_span(next(contents.cells(column), None))

    def holds_prose(column: str) -> bool:
        texts = list(map(as_text, contents.values(column)))
        varied = len(set(texts)) > len(texts) / 2 and not isinstance(unpacked(texts[0]), dict)
        return varied and fmean(len(words_of(text)) for text in texts) >= 3

    options = [
        ((*names.TOKENS, names.WORD, *names.TEXT), lambda column: _holds_words(contents, column)),
        ((*names.TEXT, ["tokens"]), holds_strings),
    ]
    for groups, fits in options if prefer_tokens else reversed(options):
        if found := _by_name(contents, free, groups, "text_column", fits):
            return found
    inside = [path for path in _nested_columns(contents) if path.partition(".")[0] in free]
    named = [path for path in inside if path.endswith(".text")]
    if len(free) == 1 and not inside:
        return free[0]
    if found := the_only(contents, named or list(filter(holds_prose, free)), "text_column"):
        return found
    question = choices("text_column", [*contents.columns, *inside])
    raise InputError(f"{contents.path}: no column looks like the text. {question}")


def infer_task(contents: Contents, text_column: str, label_column: str | None) -> Task | None:
    """The task that the columns suggest. None for plain texts without labels, which suit any."""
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


def the_only(contents: Contents, found: Sequence[str], key: str) -> str | None:
    if len(found) > 1:
        together = "joins them" if key == "text_column" else "takes them as several labels"
        raise InputError(
            f"{contents.path}: several columns could be the {key.removesuffix('_column')}. "
            f"{choices(key, found)}\n  {setting(key, found[:_CHOICES_SHOWN])}  # {together}"
        )
    return next(iter(found), None)


def choices(key: str, columns: Sequence[str]) -> str:
    """The end of a message that asks which column is meant."""
    lines = (f"\n  {setting(key, column)}" for column in columns[:_CHOICES_SHOWN])
    return "Add one of these settings:" + "".join(lines)


def _nested_columns(contents: Contents) -> list[str]:
    cells = (cell for record in islice(contents.records, 10) for cell in record.fields.items())
    paths = (path for name, cell in cells for path in annotations.nested_names(cell, name))
    return [path for path in dict.fromkeys(paths) if path not in contents.columns]


def _holds_words(contents: Contents, column: str) -> bool:
    first = next((cell for cell in contents.cells(column) if cell != []), None)
    words = unpacked(first) if column in names.WORD else first
    return isinstance(words, list) and not any(map(is_span, words))


def _holds_flags(contents: Contents, column: str) -> bool:
    records = islice(contents.records, 10 * _SAMPLE)
    flags = {_flag(record, column) for record in records} - {""}
    return bool(flags) and flags <= {*_FLAGS, "-1"}


def _flag(record: Record, column: str) -> str:
    return folded(" ".join(map(as_text, annotation(record, column) or ())))


def _by_name(
    contents: Contents,
    candidates: Sequence[str],
    groups: Iterable[Sequence[str]],
    key: str,
    fits: Callable[[str], bool],
) -> str | None:
    """A column with one of the names, or else with one as the last word of its own."""
    for name_of in (str, lambda column: re.split(r"[\W_]", column)[-1]):
        for group in groups:
            if found := [c for c in candidates if name_of(c) in group and fits(c)]:
                return the_only(contents, found, key)
    return None


def with_nested(contents: Contents, wanted: Iterable[Column]) -> Contents:
    """With a column for each wanted name that is a path such as `a.b`, or names a question."""
    given = [folded(column) for column in wanted if isinstance(column, str) and column]
    patterns = [name for name in given if "*" in name]
    given += [path for name in patterns for path in fnmatch.filter(_nested_columns(contents), name)]
    for name in given:
        if name in contents.columns or name in patterns:
            continue
        asked = (c for c in contents.columns if name in questions_in(contents, c))
        path = name if "." in name else next((f"{column}.{name}" for column in asked), None)
        if path and any(nested(record, path) not in (None, []) for record in contents.records):
            contents = _with_column(contents, name, partial(nested, path=path))
    return contents


def with_joined_texts(contents: Contents, name: str, columns: Sequence[str]) -> Contents:
    def joined(record: Record) -> str:
        cells = [record.fields.get(column) for column in columns]
        if any(isinstance(cell, list | dict) for cell in cells):
            raise record.error("only plain texts can be joined. Give data.text_column one column.")
        return " ".join(as_text(cell).strip() for cell in cells if as_text(cell))

    return _with_column(contents, name, joined)


def with_label_sets(contents: Contents, name: str, columns: Sequence[str]) -> Contents:
    """From a column of 0 and 1 for each label, or from columns that hold a label each."""
    spelled_out = not flag_columns(contents, columns)

    def labels(record: Record) -> list[str] | None:
        if spelled_out:
            return [label for column in columns for label in annotation(record, column) or ()]
        flags = {column: _flag(record, column) for column in columns}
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


def with_class_names(contents: Contents, column: str, declared: Collection[str]) -> Contents:
    """Unless the user has declared labels of their own. A negative number means no label."""
    classes = contents.class_names.get(column)
    if not classes or (declared and not set(declared) & set(classes)):
        return contents

    def named(record: Record) -> str | list[str] | None:
        cell = record.fields.get(column)
        numbers: list[Any] = cell if isinstance(cell, list) else [cell]
        if not all(isinstance(number, int) and number >= 0 for number in numbers):
            return None
        if max(numbers, default=0) >= len(classes):
            raise record.error(
                f"the file names {len(classes)} labels, but has number {max(numbers)}."
            )
        labels = [classes[number] for number in numbers]
        return labels if isinstance(cell, list) else labels[0]

    return _with_column(contents, column, named)


def has_positions(contents: Contents, column: str) -> bool:
    """Whether each word is a character and its place in the word, as in the Weibo corpus."""
    cells = [record.fields.get(column) for record in islice(contents.records, 100)]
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
    """The words without the position that each ends in, or None unless all have one."""
    matches = [_WITH_POSITION.fullmatch(as_text(word)) for word in words]
    return [match[1] for match in matches if match] if all(matches) else None


def _with_column(contents: Contents, name: str, cell: Callable[[Record], Any]) -> Contents:
    records = Spool(replace(r, fields=r.fields | {name: cell(r)}) for r in contents.records)
    return replace(contents, columns=[*dict.fromkeys([*contents.columns, name])], records=records)
