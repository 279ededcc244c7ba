"""Plain text: a text on each line or in each file, with any class given by a name on disk."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from alsweep.data.formats.decoding import read_text
from alsweep.data.formats.record import Contents, Record

_NOT_DATA = ("readme", "license", "licence", "__macosx", "thumbs.db", "desktop.ini", "~$", ".")
_UNLABELLED_FOLDER = "unsup"  # IMDB's, and that of corpora modelled on it


def entries(folder: Path) -> list[Path]:
    """What a folder holds, less what operating systems and publishers add."""
    kept = (path for path in folder.iterdir() if not path.name.lower().startswith(_NOT_DATA))
    return sorted(kept, key=lambda path: path.name)


def read_lines(path: Path, labels: Mapping[Path, str | None], encoding: str | None) -> Contents:
    """A text on each line of these files, each of which has one label or none."""
    records: list[Record] = []
    warnings: list[str] = []
    for file, label in labels.items():
        decoded = read_text(file, encoding)
        warnings += decoded.warnings
        lines = enumerate(decoded.text.split("\n"), 1)  # splitlines() would also split at U+0085
        records += (Record(file, n, {"text": t, "label": label}) for n, t in lines if t.strip())
    kind = "a text on each line" + (", a file per class" if len(labels) > 1 else "")
    return Contents(path, kind, ["text", "label"], records, warnings=warnings)


def read_class_folders(path: Path, encoding: str | None) -> Contents:
    labels: dict[Path, str | None] = {}
    skipped: Counter[str] = Counter()
    for folder in filter(Path.is_dir, entries(path)):
        if folder.name == _UNLABELLED_FOLDER:
            skipped["without a label"] += len(entries(folder))
        else:
            labels |= dict.fromkeys(_files_below(folder), folder.name)
    return read_documents(path, labels, encoding, skipped)


def read_documents(
    path: Path,
    labels: Mapping[Path, str | None],
    encoding: str | None,
    skipped: Counter[str] | None = None,
) -> Contents:
    """A text in each of these files."""
    records = []
    warnings: list[str] = []
    for file, label in labels.items():
        decoded = read_text(file, encoding)
        warnings += decoded.warnings
        records.append(Record(file, 1, {"text": decoded.text, "label": label}))
    if len(warnings) > 1:
        warnings = [f"{warnings[0]} Nor are {len(warnings) - 1:,} more files UTF-8."]
    kind = "a text in each file" + (", a folder per class" if any(labels.values()) else "")
    return Contents(path, kind, ["text", "label"], records, skipped or Counter(), warnings)


def _files_below(folder: Path) -> Iterable[Path]:
    for path in entries(folder):
        if not path.is_dir():
            yield path
        elif not path.is_symlink():  # a link to a folder may lead in a circle
            yield from _files_below(path)
