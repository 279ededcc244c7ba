"""Choosing the reader for a file."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Literal, TypeAlias

from alsweep.data.formats import lines, names
from alsweep.data.formats.binary import read_parquet, read_workbook
from alsweep.data.formats.conll import looks_like_conll, read_conll
from alsweep.data.formats.decoding import TextFile, read_bytes, read_text
from alsweep.data.formats.delimited import read_delimited
from alsweep.data.formats.json_records import read_json_records
from alsweep.data.formats.record import Contents
from alsweep.utils.errors import InputError

Format: TypeAlias = Literal["csv", "xlsx", "parquet", "json", "conll", "fasttext", "ris", "text"]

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
    ".ris": "ris",
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".conll", ".conllu", ".iob", ".iob2", ".bio"], "conll"),
}
_JSON_OPENING = re.compile(r'\s*(\{\s*"|\[\s*[\[{"])')
_OTHER_REFERENCES = {
    "PubMed": re.compile(r"^PMID- \d", re.MULTILINE),
    "BibTeX": re.compile(r"^@\w+ ?\{\S*,\s*\w+\s*=", re.MULTILINE),
    "EndNote": re.compile(r"^%0 .+\n%\S ", re.MULTILINE),
    "Web of Science": re.compile(r"^PT [A-Z]\n[A-Z][A-Z\d] ", re.MULTILINE),
}


def read_file(
    path: Path,
    format: Format | None = None,
    encoding: str | None = None,
    quote: str | None = None,
    columns: Iterable[str] = (),
) -> Contents:
    """`columns` are names to look for in a table's header, besides the usual ones."""
    expected = names.COLUMNS | set(map(names.folded, columns))
    format = format or _binary_format(path) or SUFFIXES.get(path.suffix.lower())
    if format == "xlsx":
        return read_workbook(path, expected)
    if format == "parquet":
        return read_parquet(path)
    file = read_text(path, encoding)
    match format or _format_of(file, expected):
        case "csv":
            contents = read_delimited(file, expected, quote)
        case "json":
            contents = read_json_records(path, file)
        case "conll":
            contents = read_conll(file)
        case "fasttext":
            contents = lines.read_fasttext(file)
        case "ris":
            contents = lines.read_ris(file)
        case _:
            contents = lines.read_lines(file)
    return replace(contents, warnings=[*file.warnings, *contents.warnings])


def read_table(path: Path, columns: Iterable[str] = ()) -> Contents:
    """CSV, TSV or xlsx, whatever the file is called. Cells are strings, under folded names."""
    return read_file(path, _binary_format(path) or "csv", columns=columns)


def _binary_format(path: Path) -> Format | None:
    opening = read_bytes(path, 16)
    for signature, problem in _UNREADABLE.items():
        if opening.startswith(signature):
            raise InputError(f"{path} is {problem}.")
    return _SIGNATURES.get(opening[:4])


def _format_of(file: TextFile, expected: Collection[str]) -> Format:
    if _JSON_OPENING.match(file.top):
        return "json"
    if lines.RIS_OPENING.search(file.top):
        return "ris"
    for name in (name for name, mark in _OTHER_REFERENCES.items() if mark.search(file.top)):
        raise InputError(
            f"{file.path} holds references in the format of {name}. Export them as RIS or CSV. "
            "If each line is a text after all, set data.format=text."
        )
    top = [line for line in file.top.split("\n") if line.strip()] or [""]
    header = [names.folded(cell.strip('"')) for cell in re.split(r"[\t,;|]", top[0])]
    named = sum(cell in expected for cell in header) > 1
    if not named and lines.has_marked_labels(top):
        return "fasttext"
    if _heads_word_rows(header, expected):
        return "csv"
    if not (named and "text" in header) and looks_like_conll(file.top):
        return "conll"
    tabbed = file.path.suffix.lower() == ".tsv" or fmean("\t" in line.strip() for line in top) > 0.8
    if named or tabbed:
        return "csv"
    return "fasttext" if lines.opens_with_labels(top) else "text"


def _heads_word_rows(header: Collection[str], expected: Collection[str]) -> bool:
    """Whether this heads a table with a row for each word, and a sentence or user-named column."""
    own = set(expected) - names.COLUMNS
    telling = any(cell in own or names.SENTENCE.fullmatch(cell) for cell in header)
    return telling and len(header) > 1 and any(cell in names.WORD for cell in header)
