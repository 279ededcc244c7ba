"""Choosing the reader for a file."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from statistics import fmean
from typing import Literal, TypeAlias

from alsweep.data.formats import names
from alsweep.data.formats.conll import looks_like_conll, read_conll
from alsweep.data.formats.decoding import Decoded, read_bytes, read_text
from alsweep.data.formats.delimited import read_delimited
from alsweep.data.formats.fasttext import has_marked_labels, opens_with_labels, read_fasttext
from alsweep.data.formats.json_records import read_json_records
from alsweep.data.formats.parquet import read_parquet
from alsweep.data.formats.plain import lines_of
from alsweep.data.formats.record import Contents
from alsweep.data.formats.workbook import read_workbook
from alsweep.utils.errors import InputError

Format: TypeAlias = Literal["csv", "xlsx", "parquet", "json", "conll", "fasttext", "text"]

_SIGNATURES: dict[bytes, Format] = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Office file. Save it as xlsx or CSV",
    b"\x1f\x8b": "compressed. Unpack it first",
    b"%PDF": "a PDF file. Save its texts as CSV",
    b"#FORMAT=WebAnno": "WebAnno TSV. Export the project as CoNLL 2002",
}
SUFFIXES: dict[str, Format] = {
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".conll", ".conllu", ".iob", ".iob2", ".bio"], "conll"),
}
_JSON_OPENING = re.compile(r'\s*(\{\s*"|\[\s*[\[{"])')


def read_file(
    path: Path,
    format: Format | None = None,
    encoding: str | None = None,
    columns: Iterable[str] = (),
) -> Contents:
    """`columns` are names to look for in a table's header, besides the usual ones."""
    expected, format = expected_names(columns), format or stated_format(path)
    if format == "xlsx":
        return read_workbook(path, expected)
    if format == "parquet":
        return read_parquet(path)
    decoded = read_text(path, encoding)
    return parsed(path, decoded, format or format_of(path, decoded.text, expected), expected)


def parsed(path: Path, decoded: Decoded, format: Format, expected: Collection[str]) -> Contents:
    match format:
        case "csv":
            return read_delimited(path, decoded, expected)
        case "json":
            return read_json_records(path, decoded)
        case "conll":
            return read_conll(path, decoded)
        case "fasttext":
            return read_fasttext(path, decoded)
        case _:
            return lines_of(path, decoded)


def expected_names(columns: Iterable[str]) -> frozenset[str]:
    return names.COLUMNS | set(map(names.folded, columns))


def stated_format(path: Path) -> Format | None:
    """By the file's first bytes or its name."""
    return _binary_format(path) or SUFFIXES.get(path.suffix.lower())


def read_table(path: Path, columns: Iterable[str] = ()) -> Contents:
    """CSV, TSV or xlsx, whatever the file is called. Cells are strings, under folded names."""
    return read_file(path, _binary_format(path) or "csv", columns=columns)


def _binary_format(path: Path) -> Format | None:
    opening = read_bytes(path, 16)
    for signature, problem in _UNREADABLE.items():
        if opening.startswith(signature):
            raise InputError(f"{path} is {problem}.")
    return _SIGNATURES.get(opening[:4])


def format_of(path: Path, text: str, expected: Collection[str]) -> Format:
    if _JSON_OPENING.match(text):
        return "json"
    lines = [line for line in text[:50_000].split("\n") if line.strip()] or [""]
    header = [names.folded(cell.strip('"')) for cell in re.split(r"[\t,;|]", lines[0])]
    named = sum(cell in expected for cell in header) > 1
    if not named and has_marked_labels(lines):
        return "fasttext"
    if _heads_word_rows(header, expected):
        return "csv"
    if not (named and "text" in header) and looks_like_conll(text):
        return "conll"
    if (
        named
        or path.suffix.lower() == ".tsv"
        or fmean("\t" in line.strip() for line in lines) > 0.8
    ):
        return "csv"
    return "fasttext" if opens_with_labels(lines) else "text"


def _heads_word_rows(header: Collection[str], expected: Collection[str]) -> bool:
    """Unlike CoNLL, such a table has a column for the sentence, or one that the user has named."""
    own = set(expected) - names.COLUMNS
    telling = any(cell in own or names.SENTENCE.fullmatch(cell) for cell in header)
    return telling and len(header) > 1 and any(cell in names.WORD for cell in header)
