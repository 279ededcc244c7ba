"""Plain text: a text on each line or in each file, with any class given by a name on disk."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from alsweep.data.formats.decoding import Decoded, read_text, shared_encoding
from alsweep.data.formats.folders import entries, files_below
from alsweep.data.formats.record import Contents, Record

_UNLABELLED_FOLDER = "unsup"  # IMDB's, and that of corpora modelled on it


def read_lines(path: Path, labels: Mapping[Path, str | None], encoding: str | None) -> Contents:
    """A text on each line of these files, each of which has one label or none."""
    files = [lines_of(file, read_text(file, encoding), label) for file, label in labels.items()]
    return replace(
        files[0],
        path=path,
        kind=files[0].kind + (", a file per class" if len(files) > 1 else ""),
        records=[record for file in files for record in file.records],
        warnings=[warning for file in files for warning in file.warnings],
        files=[*labels],
    )


def lines_of(path: Path, decoded: Decoded, label: str | None = None) -> Contents:
    lines = enumerate(decoded.text.split("\n"), 1)  # splitlines() would also split at U+0085
    records = [Record(path, n, {"text": text, "label": label}) for n, text in lines if text.strip()]
    kind = "a text on each line"
    return Contents(path, kind, ["text", "label"], records, warnings=decoded.warnings)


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
    records = []
    warnings: list[str] = []
    for file, label in labels.items():
        decoded = read_text(file, encoding)
        warnings += decoded.warnings
        records.append(Record(file, 1, {"text": decoded.text, "label": label}))
    if len(warnings) > 1:
        warnings = [f"{warnings[0]} Nor are {len(warnings) - 1:,} more files UTF-8."]
    kind = "a text in each file" + (", a folder per class" if any(labels.values()) else "")
    return Contents(path, kind, ["text", "label"], records, warnings=warnings, files=[*labels])
