"""Corpora whose labels or texts are spread over the files of a folder."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from alsweep.data.formats.decoding import read_text, shared_encoding
from alsweep.data.formats.lines import plain_lines, plain_record
from alsweep.data.formats.names import name_words
from alsweep.data.formats.record import Contents, Record, error_at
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
_BRAT_SPAN = re.compile(r"T\S*\s+(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\s(.*))?")
_BRAT_OTHER = re.compile(r"[REAMN#*]\S*\t.*")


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
    """The folder's entries, by name. `os.scandir` tells files from folders without more calls."""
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
    """Files whose names differ only in a word for their role, as dev.txt and dev_labels.txt do."""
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


def read_brat(path: Path, files: Sequence[Path], encoding: str | None) -> Contents:
    """brat's standoff format: a text in each .txt file, and its spans in the .ann file beside it.

    A text without an .ann file has no labels, and one with an empty file has no spans.
    """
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
            spans = list(_brat_spans(annotated[file], text, encoding, passed_over))
        fields = {"text": text, "spans": spans}
        columns = {"file": file.relative_to(path.parent).as_posix(), **fields}
        records.append(Record(annotated.get(file, file), 1, fields, columns))
    read = [*texts, *annotated.values()]
    return Contents(
        path, "brat", ["text", "spans"], records, Counter(), warnings, passed_over, read
    )


def _brat_spans(
    file: Path, text: str, encoding: str | None, passed_over: Counter[str]
) -> Iterator[dict[str, Any]]:
    texts = (text, text.replace("\n", "\r\n"))  # as it may have been when it was annotated
    for number, line in enumerate(read_text(file, encoding).text.split("\n"), 1):
        if match := _BRAT_SPAN.fullmatch(line):
            label, places, covered = match.groups()
            pieces = _brat_pieces(places, texts)
            if len(pieces) > 1:
                passed_over["links between the pieces of a span, which count as spans"] += 1
            for start, end, begins, ends in pieces:
                quote = covered and (covered if len(pieces) == 1 else covered[begins:ends])
                yield {"start": start, "end": end, "label": label, "text": quote or None}
        elif _BRAT_OTHER.fullmatch(line):
            passed_over["relations, events, attributes and notes"] += 1
        elif line.strip():
            raise error_at(file, number, "this is no span. Write T1<tab>TYPE START END<tab>TEXT.")


def _brat_pieces(places: str, texts: Sequence[str]) -> list[list[int]]:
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
