"""Lines that carry their labels: fastText's `__label__x text`, TREC's `LOC:city text`, `1 text`."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from alsweep.data.formats.decoding import Decoded
from alsweep.data.formats.record import Contents, Record

_MARKED = re.compile(r"(?<!\S)__label__(\S+)\s*")  # fastText takes them anywhere in the line
_COARSE_AND_FINE = re.compile(r"([A-Z]+):[a-z]+")
_DIGIT = re.compile(r"[+-]?\d")


def read_fasttext(path: Path, decoded: Decoded) -> Contents:
    text, warnings = decoded
    marked = _MARKED.search(text)
    records = [
        Record(path, number, _marked(line) if marked else _first_word(line))
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()
    ]
    columns = list(dict.fromkeys(name for record in records for name in record.fields))
    kind = "fastText" if marked else "a label and a text on each line"
    return Contents(path, kind, columns, records, warnings=warnings)


def has_marked_labels(lines: Sequence[str]) -> bool:
    """And nothing else but a text, unlike a table with more columns."""
    rests = (_MARKED.subn("", line) for line in lines)
    return fmean(bool(labels) and "\t" not in rest.strip() for rest, labels in rests) > 0.3


def opens_with_labels(lines: Sequence[str]) -> bool:
    """Whether every line's first word is a code, which no text would begin with so regularly."""
    words = {line.partition(" ")[0] for line in lines}
    repeating = len(words) <= len(lines) / 2
    return all(map(_COARSE_AND_FINE.fullmatch, words)) or (
        repeating and all(map(_DIGIT.fullmatch, words))
    )


def _marked(line: str) -> dict[str, Any]:
    return {"label": _MARKED.findall(line), "text": _MARKED.sub("", line)}


def _first_word(line: str) -> dict[str, Any]:
    label, text, *_ = *line.split(maxsplit=1), "", ""
    if levels := _COARSE_AND_FINE.fullmatch(label):
        return {"label": levels[1], "text": text, "fine": label}
    return {"label": label, "text": text}
