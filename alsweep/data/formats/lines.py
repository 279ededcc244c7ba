"""Files of lines: a text on each, with or without its labels, and RIS's tagged references."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from alsweep.data.formats.decoding import TextFile
from alsweep.data.formats.record import Contents, Record, error_at
from alsweep.data.spool import Spool

RIS_OPENING = re.compile(r"^TY  - ", re.MULTILINE)

_RIS_TAG = re.compile(r"^([A-Z][A-Z\d])[ \xa0]{2}[-–—][ \xa0]?", re.MULTILINE)  # after autocorrect
_MARKED = re.compile(r"(?<!\S)__label__(\S+)\s*")  # fastText takes them anywhere in the line
_COARSE_AND_FINE = re.compile(r"([A-Z]+):[a-z]+")
_DIGIT = re.compile(r"[+-]?\d")


def plain_record(file: TextFile, line: int, text: str, label: str | None, /, **more: str) -> Record:
    """A record for a plain text, whose label, if any, is the name of its file or folder."""
    columns = {**more, "text": text} | ({"label": label} if label else {})
    return Record(file.path, line, {"text": text, "label": label}, columns)


def plain_lines(file: TextFile, label: str | None = None) -> Iterator[Record]:
    return (plain_record(file, number, text, label) for number, text in _filled_lines(file))


def read_lines(file: TextFile) -> Contents:
    return Contents(file.path, "a text on each line", ["text", "label"], Spool(plain_lines(file)))


def read_fasttext(file: TextFile) -> Contents:
    """fastText's `__label__x text`, TREC's `LOC:city text`, or `1 text`."""
    marked = any(map(_MARKED.search, file.blocks()))
    rows = ((n, _marked(line) if marked else _first_word(line)) for n, line in _filled_lines(file))
    records = Spool(Record(file.path, number, fields, fields) for number, fields in rows)
    columns = list(dict.fromkeys(name for record in records for name in record.fields))
    kind = "fastText" if marked else "a label and a text on each line"
    return Contents(file.path, kind, columns, records)


def read_ris(file: TextFile) -> Contents:
    """The text of a reference is its title and its abstract."""
    import rispy

    text = _RIS_TAG.sub(r"\1  - ", file.text)
    starts = [number for number, line in enumerate(text.split("\n"), 1) if RIS_OPENING.match(line)]
    try:
        references = rispy.loads(text, enforce_list_tags=False)  # a repeated tag gives a list
    except (KeyError, TypeError) as error:
        raise error_at(file.path, 1, f"this is not RIS ({error}). Export it again.") from error
    if len(references) != len(starts):
        problem = f"{len(starts)} references begin, but {len(references)} end with ER"
        raise error_at(file.path, starts[-1] if starts else 1, f"{problem}. Export it again.")
    records = []
    for line, tags in zip(starts, references, strict=True):
        title = tags.get("title") or tags.get("primary_title", "")
        abstract = tags.get("abstract") or tags.get("notes_abstract", "")
        parts = (part if isinstance(part, str) else " ".join(part) for part in (title, abstract))
        columns = {"text": " ".join(parts).strip(), **tags}
        records.append(Record(file.path, line, columns | {"label": None}, columns))  # LB is a key
    names = dict.fromkeys(name for record in records for name in record.fields)
    return Contents(file.path, "RIS, titles and abstracts", list(names), records)


def has_marked_labels(lines: Sequence[str]) -> bool:
    """Whether the lines hold marked labels and a text, with no further columns as a table has."""
    rests = (_MARKED.subn("", line) for line in lines)
    return fmean(bool(labels) and "\t" not in rest.strip() for rest, labels in rests) > 0.3


def opens_with_labels(lines: Sequence[str]) -> bool:
    """Whether every line's first word is a code, which no text would begin with so regularly."""
    words = {line.partition(" ")[0] for line in lines}
    repeating = len(words) <= len(lines) / 2
    return all(map(_COARSE_AND_FINE.fullmatch, words)) or (
        repeating and all(map(_DIGIT.fullmatch, words))
    )


def _filled_lines(file: TextFile) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())


def _marked(line: str) -> dict[str, Any]:
    return {"label": _MARKED.findall(line), "text": _MARKED.sub("", line)}


def _first_word(line: str) -> dict[str, Any]:
    label, text, *_ = *line.split(maxsplit=1), "", ""
    if levels := _COARSE_AND_FINE.fullmatch(label):
        return {"label": levels[1], "text": text, "fine": label}
    return {"label": label, "text": text}
