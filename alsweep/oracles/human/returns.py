"""The files that people hand back: those that can be read, and a word on each of the others."""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from alsweep.data.formats.json_records import read_json_records
from alsweep.data.formats.reading import read_table
from alsweep.data.formats.record import Contents
from alsweep.oracles.human.answers import ANSWER_COLUMNS
from alsweep.oracles.human.exports import is_short_export
from alsweep.oracles.human.outbox import IMPORT, REVIEW
from alsweep.oracles.ledger import KEPT
from alsweep.utils.errors import InputError

_TABLES, _JSON = (".csv", ".tsv", ".xlsx"), (".json", ".jsonl")
_HIDDEN = (".", "~", "__MACOSX", "Thumbs.db", "desktop.ini")  # such as office programs' locks
_MOST_UNPACKED = 500_000_000  # bytes


def returned_files(folder: Path, notes: list[str]) -> Iterator[Contents]:
    """The oldest first, so that of two versions the newer is heard last."""
    paths = (p for p in folder.glob("*") if not p.name.startswith(_HIDDEN) and p.exists())
    for path in sorted(paths, key=lambda path: (path.stat().st_mtime_ns, path.stem, path.suffix)):
        if path.is_dir():
            if path.name not in (KEPT, IMPORT, REVIEW):
                notes.append(f"{path} was not read. Put its files directly in {folder}.")
        elif path.suffix.lower() == ".zip":
            yield from _unzipped(path, notes)
        else:
            yield from _read(path, path, notes)


def _read(file: Path, known_as: Path, notes: list[str]) -> Iterator[Contents]:
    if (suffix := file.suffix.lower()) not in (*_TABLES, *_JSON):
        notes.append(f"{known_as} was not read. Save or export answers as CSV, xlsx or JSON.")
        return
    contents = read_table(file, ["suggestion"]) if suffix in _TABLES else read_json_records(file)
    if is_short_export(contents) or set(ANSWER_COLUMNS) & set(contents.columns):
        yield contents
    elif suffix in _TABLES:
        raise InputError(f"{file} has no column 'label'. Put the header row back.")
    else:
        notes.append(f"{known_as} was not read, since no record in it has a 'label'.")


def _unzipped(archive: Path, notes: list[str]) -> Iterator[Contents]:
    """doccano exports one, with a file for each annotator."""
    try:
        with zipfile.ZipFile(archive) as zipped:
            if sum(member.file_size for member in zipped.infolist()) > _MOST_UNPACKED:
                raise InputError(f"{archive} holds over 500 MB. Unpack the files with answers.")
            members = {
                PurePosixPath(name): zipped.read(name)
                for name in sorted(zipped.namelist())
                if not name.endswith("/")
            }
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:  # RuntimeError: a password
        raise InputError(f"{archive} cannot be unpacked ({error}). Export it again.") from error
    for name, content in members.items():
        if not any(part.startswith(_HIDDEN) for part in name.parts):
            yield from _read_member(archive / name.name, content, notes)


def _read_member(known_as: Path, content: bytes, notes: list[str]) -> Iterator[Contents]:
    with TemporaryDirectory() as scratch:
        file = Path(scratch, known_as.name)
        file.write_bytes(content)
        try:
            found = list(_read(file, known_as, notes))
        except InputError as error:
            raise InputError(str(error).replace(str(file), str(known_as))) from error
    for contents in found:
        records = [replace(record, path=known_as) for record in contents.records]
        yield replace(contents, path=known_as, records=records)
