"""Corpora whose labels or texts are spread over the files of a folder."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from alsweep.data.formats.decoding import read_text, shared_encoding
from alsweep.data.formats.lines import plain_lines, plain_record
from alsweep.data.formats.names import name_words
from alsweep.data.formats.record import Contents, Record
from alsweep.data.spool import Spool
from alsweep.utils.errors import InputError

Pairs: TypeAlias = Mapping[Path, Mapping[str, Path]]  # by file of texts, the file of each column

_ROLES = {
    **dict.fromkeys(["text", "texts", "sentence", "sentences", "sents", "docs", "data"], "text"),
    **dict.fromkeys(["words", "tokens", "tok", "x", "src", "source", "input"], "text"),
    **dict.fromkeys(["label", "labels", "lab", "y", "tgt", "target", "targets", "intent"], "label"),
    **dict.fromkeys(["tag", "tags", "ner", "slots"], "tags"),
}
_SLOT_FILLING = {"seq.in": "text", "seq.out": "tags"}  # as ATIS and SNIPS circulate
_UNLABELLED_FOLDER = "unsup"  # IMDB's, and that of corpora modelled on it
_SYSTEM = re.compile(r"(\.|~\$).*|__macosx|thumbs\.db|desktop\.ini", re.IGNORECASE | re.DOTALL)
# LICENSE-MIT is a licence, while license_renewal.txt may well be data.
_DOCUMENTATION = re.compile(
    r"(?i:readme.*|licen[cs]e([-_](cc|mit|apache|gpl|bsd)\b.*|\..*)?)|LICEN[CS]E.*"
)


def is_clutter(path: Path | os.DirEntry[str]) -> bool:
    if _SYSTEM.fullmatch(path.name) or path.name == "LICENSES":
        return True
    return bool(_DOCUMENTATION.fullmatch(path.name)) and not path.is_dir()


def entries(folder: Path) -> list[Path]:
    return [Path(entry) for entry in _listed(folder) if not is_clutter(entry)]


def files_below(folder: Path, *, with_clutter: bool = False) -> Iterator[Path]:
    """A hidden folder, such as .git, counts as one file of clutter."""
    for entry in _listed(folder):
        path = folder / entry.name
        if is_clutter(entry):
            yield from [path] if with_clutter else []
        elif not entry.is_dir():
            yield path
        elif not any(map(path.samefile, path.parents)):  # a link may lead in a circle
            yield from files_below(path, with_clutter=with_clutter)


def _listed(folder: Path) -> list[os.DirEntry[str]]:
    """Unlike paths, these know whether they are folders without asking the disk again."""
    return sorted(os.scandir(folder), key=lambda entry: entry.name)


def read_class_files(path: Path, labels: Mapping[Path, str], encoding: str | None) -> Contents:
    """A text on each line of these files, each of which has one label."""
    files = [read_text(file, encoding) for file in labels]
    records = Spool(record for file in files for record in plain_lines(file, labels[file.path]))
    warnings = [warning for file in files for warning in file.warnings]
    kind = "a text on each line, a file per class"
    return Contents(path, kind, ["text", "label"], records, warnings=warnings, files=[*labels])


def read_class_folders(path: Path, encoding: str | None) -> Contents:
    labels: dict[Path, str | None] = {}
    unlabelled: list[Path] = []
    for folder in filter(Path.is_dir, entries(path)):
        if folder.name == _UNLABELLED_FOLDER:
            unlabelled += files_below(folder)
        else:
            labels |= dict.fromkeys(files_below(folder), folder.name)
    skipped = +Counter({"without a label": len(unlabelled)})
    contents = read_documents(path, labels, encoding)
    return replace(contents, skipped=skipped, files=[*labels, *unlabelled])


def read_documents(path: Path, labels: Mapping[Path, str | None], encoding: str | None) -> Contents:
    """A text in each of these files."""
    encoding = encoding or shared_encoding(labels)
    files = [read_text(file, encoding) for file in labels]
    records = Spool(
        plain_record(one, 1, one.text, label, file=one.path.relative_to(path.parent).as_posix())
        for one, label in zip(files, labels.values(), strict=True)
    )
    warnings = [warning for file in files for warning in file.warnings]
    if len(warnings) > 1:
        warnings = [f"{warnings[0]} Nor are {len(warnings) - 1:,} more files UTF-8."]
    kind = "a text in each file" + (", a folder per class" if any(labels.values()) else "")
    return Contents(path, kind, ["text", "label"], records, warnings=warnings, files=[*labels])


def paired_files(files: Sequence[Path]) -> Pairs:
    """Those whose names differ only in a word for their role, as in dev.txt and dev_labels.txt."""
    groups: dict[tuple[str, ...], dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        words = name_words(_SLOT_FILLING.get(file.name, file.name).removesuffix(".txt"))
        role = next((_ROLES[word] for word in reversed(words) if word in _ROLES), "text")
        groups[tuple(word for word in words if word not in _ROLES)][role].append(file)
    return {
        roles["text"][0]: {role: file for role, (file,) in roles.items()}
        for roles in groups.values()
        if "text" in roles and len(roles) > 1 and all(len(found) == 1 for found in roles.values())
    }


def read_paired(path: Path, pairs: Pairs, encoding: str | None) -> Contents:
    """Texts in one file and their labels in another, line by line."""
    records: list[Record] = []
    warnings: list[str] = []
    for texts, files in pairs.items():
        columns = {}
        for column, file in files.items():
            decoded = read_text(file, encoding)
            warnings += decoded.warnings
            columns[column] = decoded.text.removesuffix("\n").split("\n")
        count = min(map(len, columns.values()))
        if any(line.strip() for lines in columns.values() for line in lines[count:]):
            sizes = " and ".join(f"{files[c]} has {len(lines):,}" for c, lines in columns.items())
            raise InputError(f"{sizes} lines. Give each text one line, and its labels one.")
        for number, row in enumerate(zip(*columns.values(), strict=False), 1):
            if any(row):
                fields = dict(zip(columns, row, strict=True))
                records.append(Record(texts, number, fields, fields))
    names = sorted({column for files in pairs.values() for column in files}, reverse=True)
    read = [file for files in pairs.values() for file in files.values()]
    return Contents(path, "paired files", names, records, warnings=warnings, files=read)
