"""brat's standoff format: a text in each .txt file, and its spans in the .ann file beside it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from alsweep.data.formats.decoding import read_text
from alsweep.data.formats.record import Contents, Record, error_at
from alsweep.utils.errors import InputError

_SPAN = re.compile(r"T\S*\s+(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\s(.*))?")
_NO_SPAN = re.compile(r"[REAMN#*]\S*\t.*")


def read_brat(path: Path, files: Sequence[Path], encoding: str | None) -> Contents:
    """A text without an .ann file has no labels, and one with an empty file has no spans."""
    annotated = {file.with_suffix(".txt"): file for file in files if file.suffix == ".ann"}
    texts = sorted({*annotated, *(file for file in files if file.suffix == ".txt")})
    records = []
    warnings: list[str] = []
    passed_over: Counter[str] = Counter()
    for file in texts:
        if not file.exists():
            raise InputError(f"{annotated[file]} has no {file.name} beside it. Put the text there.")
        decoded = read_text(file, encoding)
        warnings += decoded.warnings
        text, spans = decoded.text, None
        if file in annotated:
            spans = list(_spans(annotated[file], text, encoding, passed_over))
        fields = {"text": text, "spans": spans}
        columns = {"file": file.relative_to(path.parent).as_posix(), **fields}
        records.append(Record(annotated.get(file, file), 1, fields, columns))
    read = [*texts, *annotated.values()]
    return Contents(
        path, "brat", ["text", "spans"], records, Counter(), warnings, passed_over, read
    )


def _spans(
    file: Path, text: str, encoding: str | None, passed_over: Counter[str]
) -> Iterator[dict[str, Any]]:
    texts = (text, text.replace("\n", "\r\n"))  # as it may have been when it was annotated
    for number, line in enumerate(read_text(file, encoding).text.split("\n"), 1):
        if match := _SPAN.fullmatch(line):
            label, places, covered = match.groups()
            pieces = _pieces(places, texts)
            if len(pieces) > 1:
                passed_over["links between the pieces of a span, which count as spans"] += 1
            for start, end, begins, ends in pieces:
                quote = covered and (covered if len(pieces) == 1 else covered[begins:ends])
                yield {"start": start, "end": end, "label": label, "text": quote or None}
        elif _NO_SPAN.fullmatch(line):
            passed_over["relations, events, attributes and notes"] += 1
        elif line.strip():
            raise error_at(file, number, "this is no span. Write T1<tab>TYPE START END<tab>TEXT.")


def _pieces(places: str, texts: Sequence[str]) -> list[list[int]]:
    """Each piece's place in the text, and in the quoted words, which have a space between pieces.

    brat also cuts a span at each line break. Such pieces are joined again.
    """
    pieces: list[list[int]] = []
    quoted = 0
    for place in places.split(";"):
        start, end = map(int, place.split())
        if pieces and any(text[pieces[-1][1] : start].isspace() for text in texts):
            pieces[-1][1], pieces[-1][3] = end, quoted + end - start
        else:
            pieces.append([start, end, quoted, quoted + end - start])
        quoted += end - start + 1
    return pieces
