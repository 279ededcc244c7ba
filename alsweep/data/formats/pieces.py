"""A long file, read a piece at a time by the readers of whole files.

They infer a file's layout from its top. So each piece is parsed with the top put before it, and
with the next record after it, since a table's last row may be taken for its totals.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path

from alsweep.data.formats.decoding import Codec, Decoded, with_plain_lines
from alsweep.data.formats.delimited import whole_rows
from alsweep.data.formats.parquet import parquet_pieces
from alsweep.data.formats.reading import (
    Format,
    expected_names,
    format_of,
    parsed,
    read_file,
    stated_format,
)
from alsweep.data.formats.record import Contents, Record
from alsweep.utils.errors import InputError

TOP, PIECE = 1000, 3000  # records
_BLOCK, _BLOCKS_SAMPLED = 1 << 16, 16
_PLAIN_BYTES = re.compile(rb"[\x01-\x1a\x1c-\x7f]*")  # the same in every encoding


def read_in_pieces(path: Path, columns: Iterable[str] = ()) -> Iterator[Contents]:
    """A short file is one piece, and so is one that cannot be cut, such as a workbook."""
    format = stated_format(path)
    if format == "parquet":
        yield from parquet_pieces(path, PIECE)
    elif format == "xlsx":
        yield read_file(path, columns=columns)
    else:
        codec = Codec.of(path, _telling_bytes(path))
        with path.open(encoding=codec.name, errors=codec.errors, newline="\n") as lines:
            try:
                for piece in _pieces(path, lines, format, expected_names(columns)):
                    yield replace(piece, warnings=[*codec.warnings, *piece.warnings])
            except UnicodeDecodeError as error:
                raise InputError(
                    f"A part of {path} is not {codec.name}. Save it as UTF-8."
                ) from error


def _telling_bytes(path: Path) -> bytes:
    """The first parts that show the file's encoding, however far down they are."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK) + file.readline(), b"")
        telling = (block for block in blocks if not _PLAIN_BYTES.fullmatch(block))
        return b"".join(islice(telling, _BLOCKS_SAMPLED)) or b"plain"


def _pieces(
    path: Path, lines: Iterator[str], stated: Format | None, expected: Collection[str]
) -> Iterator[Contents]:
    opening = list(islice(lines, TOP + PIECE))
    sample = with_plain_lines(path, "".join(opening))
    format = stated or format_of(path, sample, expected)
    records = _record_texts(path, sample, format, expected, chain(opening, lines))

    def plain(texts: Iterable[str]) -> str:
        return with_plain_lines(path, "".join(texts))

    def contents_of(text: str) -> Contents:
        return parsed(path, Decoded(text), format, expected)

    top, passed = plain(islice(records, TOP)), 0  # the lines between the top and the piece
    pieces = chain([list(islice(records, PIECE))], iter(lambda: list(islice(records, PIECE)), []))
    for own, following in pairwise(chain(pieces, [[]])):
        text, after = plain(own), plain(following[:1])
        try:
            contents = contents_of(top + text + after)
        except InputError:
            contents_of(top + "\n" * passed + text + after)  # for the line's true number
            raise
        first, last = top.count("\n") if passed else 0, (top + text).count("\n")
        kept = (r for r in contents.records if first < r.line and (r.line <= last or not after))
        yield replace(contents, records=[_moved(record, passed) for record in kept])
        passed += text.count("\n")


def _record_texts(
    path: Path, sample: str, format: Format, expected: Collection[str], lines: Iterable[str]
) -> Iterator[str]:
    """The file's text, cut only where a record ends."""
    if format == "csv":
        return whole_rows(path, sample, expected, lines)
    if format == "conll":
        return _paragraphs(lines)
    if format == "json" and not _is_json_lines(sample):
        return iter(["".join(lines)])
    return iter(lines)


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    paragraph = []
    for line in lines:
        paragraph.append(line)
        if not line.strip():
            yield "".join(paragraph)
            paragraph = []
    if paragraph:
        yield "".join(paragraph)


def _is_json_lines(sample: str) -> bool:
    with suppress(ValueError, RecursionError):
        return bool([json.loads(line) for line in sample.split("\n") if line.strip()])
    return False


def _moved(record: Record, lines: int) -> Record:
    word_lines = [line + lines for line in record.word_lines]
    return Record(record.path, record.line + lines, record.fields, record.within, word_lines)
