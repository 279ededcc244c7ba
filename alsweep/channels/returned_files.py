"""The files that people hand back: which can be read, and whose work each one is."""

import hashlib
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from alsweep.data.formats.binary import read_sheets
from alsweep.data.formats.json_records import read_json_records
from alsweep.data.formats.names import BY_MODEL, COLUMNS
from alsweep.data.formats.reading import read_table
from alsweep.data.formats.record import Contents
from alsweep.utils.errors import InputError

ANSWER_COLUMNS = ("label", "labels", "tags", "entities", "annotations")
KEPT, IMPORT, REVIEW = "kept", "import", "review"  # our own folders beside the batches

_TABLES, _JSON = (".csv", ".tsv", ".xlsx"), (".json", ".jsonl")
_HIDDEN = (".", "~", "__MACOSX", "Thumbs.db", "desktop.ini")  # such as office programs' locks
_MOST_UNPACKED = 500_000_000  # bytes
# What a name says besides whose it is: its batch, that it is a copy, or what any file is called.
_NOBODYS = re.compile(
    r"(batch|review)([\W_]?\d+)?|\(\d+\)|\bcopy( of| \d+)?\b"
    r"|^(all|answers?|labels?|export|data|alsweep|sheet|tabelle|feuil|hoja)[\W\d_]*$",
    re.IGNORECASE,
)


class Returned(NamedTuple):
    """One table of answers: a file, a file in a zip, or a sheet."""

    contents: Contents
    source: PurePosixPath  # from the folder on; a zip or a workbook counts as a folder

    @property
    def annotator(self) -> str:
        """The innermost name on the way to it: batch-002-a1.csv and a1/batch-002.csv are a1's."""
        stems = (
            part.removesuffix(suffix) if suffix.lower() in (*_TABLES, *_JSON, ".zip") else part
            for part in reversed(self.source.parts)
            for suffix in [PurePosixPath(part).suffix]
        )
        names = (_NOBODYS.sub("", _NOBODYS.sub("", stem).strip(" -_.")) for stem in stems)
        return next(filter(None, names), "").casefold()

    @property
    def batch(self) -> int | None:
        numbers = re.findall(r"batch[\W_]?(\d{1,9})", self.source.as_posix(), re.IGNORECASE)
        return int(numbers[-1]) if numbers else None


def files_in(folder: Path) -> list[Path]:
    """The users' files, sorted by name and not by date, which copying a folder changes."""
    paths = (p for p in folder.glob("*") if not p.name.startswith(_HIDDEN) and p.exists())
    theirs = (p for p in paths if not (p.is_dir() and p.name in (KEPT, IMPORT, REVIEW)))
    return sorted(theirs, key=lambda path: (path.stem, path.suffix))


def checksum_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


def is_short_export(contents: Contents) -> bool:
    """Label Studio's CSV or JSON-MIN."""
    return "annotation_id" in contents.columns


@dataclass
class Unpacker:
    folder: Path
    notes: list[str] = field(default_factory=list)  # on what was not read

    def tables(self, path: Path) -> Iterator[Returned]:
        source = PurePosixPath(path.relative_to(self.folder))
        if path.is_dir():
            self.notes.append(f"{source} was not read. Put its files directly beside the batches.")
        elif path.suffix.lower() == ".zip":
            yield from self._unzipped(path, source)
        else:
            yield from self._read(path, source)

    def _read(self, file: Path, source: PurePosixPath) -> Iterator[Returned]:
        if (suffix := file.suffix.lower()) not in (*_TABLES, *_JSON):
            self.notes.append(
                f"{source} was not read. Save or export answers as CSV, xlsx or JSON."
            )
            return
        if suffix in _JSON:
            tables = {source: read_json_records(file)}
        elif zipfile.is_zipfile(file):
            sheets = read_sheets(file, {*COLUMNS, "suggestion"}).items()
            tables = {source / name: sheet for name, sheet in sheets}
        else:
            tables = {source: read_table(file, ["suggestion"])}
        answers = {name: table for name, table in tables.items() if _has_answers(table)}
        if not answers and suffix in _TABLES:
            raise InputError(f"{file} has no column 'label'. Put the header row back.")
        if not answers:
            self.notes.append(f"{source} was not read, since no record in it has a 'label'.")
        for name, table in answers.items():
            if BY_MODEL in table.columns:
                self.notes.append(
                    f"{name} was not read, since it holds predictions or an export, and not "
                    "annotators' answers. To bring its labels in, give it as data.path."
                )
            else:
                yield Returned(table, name if len(answers) > 1 else source)

    def _unzipped(self, archive: Path, source: PurePosixPath) -> Iterator[Returned]:
        """doccano exports one, with a file for each annotator."""
        try:
            with zipfile.ZipFile(archive) as zipped:
                if sum(member.file_size for member in zipped.infolist()) > _MOST_UNPACKED:
                    raise InputError(f"{archive} holds over 500 MB. Unpack the files with answers.")
                names = sorted(name for name in zipped.namelist() if not name.endswith("/"))
                members = {PurePosixPath(name.lstrip("/")): zipped.read(name) for name in names}
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:  # RuntimeError: a password
            raise InputError(f"{archive} cannot be unpacked ({error}). Export it again.") from error
        for name, content in members.items():
            if not any(part.startswith(_HIDDEN) for part in name.parts):
                yield from self._member(source / name, content)

    def _member(self, source: PurePosixPath, content: bytes) -> Iterator[Returned]:
        known_as = self.folder / source
        with TemporaryDirectory() as scratch:
            file = Path(scratch, source.name)
            file.write_bytes(content)
            try:
                found = list(self._read(file, source))
            except InputError as error:
                raise InputError(str(error).replace(str(file), str(known_as))) from error
        for contents, name in found:
            records = [replace(record, path=known_as) for record in contents.records]
            yield Returned(replace(contents, path=known_as, records=records), name)


def _has_answers(contents: Contents) -> bool:
    return is_short_export(contents) or bool(set(ANSWER_COLUMNS) & set(contents.columns))
