"""Which files under `data.path` make up the corpus, and which split each belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from alsweep.core.corpus import SPLITS
from alsweep.data.formats import folders
from alsweep.data.formats.folders import Pairs, entries, files_below, paired_files
from alsweep.data.formats.names import split_named
from alsweep.data.formats.reading import SUFFIXES, Format, read_file
from alsweep.data.formats.record import Contents
from alsweep.utils.errors import InputError, suggest

_SHARD = re.compile(r"\d+-of-\d+")
_SIDE_FILES = 3  # such as a list of the classes, beside the one table


class Part(NamedTuple):
    contents: Contents
    split: str | None  # None if the name says nothing


class Found(NamedTuple):
    """All that makes up one corpus."""

    name: str  # for messages
    parts: Sequence[Part]
    passed_over: Counter[str]  # what went into no part


@dataclass(frozen=True)
class Layout:
    format: Format | None = None
    encoding: str | None = None
    quote: str | None = None
    columns: Sequence[str] = ()

    def found(self, paths: Sequence[Path]) -> Found:
        parts = [part for path in paths for part in self.parts(path)]
        return Found(" with ".join(map(str, paths)), parts, _unread_files(paths, parts))

    def parts(self, path: Path) -> list[Part]:
        path = path.expanduser()
        if not path.exists():
            near = entries(path.parent)[:20] if path.parent.is_dir() else []
            hint = suggest(path.name, (p.name for p in near)) if near else "Check data.path."
            raise InputError(f"{path} does not exist. {hint}")
        try:
            parts = self._parts(path)
        except (PermissionError, FileNotFoundError) as error:
            raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from error
        for contents, _ in parts:
            if not contents.records:
                raise InputError(f"{contents.path} holds no items. Check data.path.")
        return parts

    def _parts(self, path: Path) -> list[Part]:
        while path.is_dir() and len(inside := entries(path)) == 1:
            path = inside[0]
        inside = entries(path) if path.is_dir() else []
        pairs = self._pairs(inside)
        labels = {file for texts, files in pairs.items() for file in {*files.values()} - {texts}}
        splits = [] if _has_brat(inside) else _by_split([e for e in inside if e not in labels])
        return [
            Part(folders.read_paired(entry, {entry: pairs[entry]}, self.encoding), split)
            if entry in pairs
            else Part(self._read(entry), split)
            for split, entry in splits
        ] or [Part(self._read(path), None)]

    def _read(self, path: Path) -> Contents:
        files = list(files_below(path)) if path.is_dir() else [path]
        if _has_brat(files):
            return folders.read_brat(path, files, self.encoding)
        if not path.is_dir():
            return read_file(path, self.format, self.encoding, self.quote, self.columns)
        if any(entry.is_dir() for entry in entries(path)):
            return folders.read_class_folders(path, self.encoding)
        tables = list(filter(_is_table, files))
        if len(files) == 1 or (len(tables) == 1 and len(files) <= 1 + _SIDE_FILES):
            return self._read((tables or files)[0])
        if tables or not files:
            found = ", ".join(file.name for file in files[:5]) or "no files"
            raise InputError(
                f"{path} holds {found}: neither a train file nor a folder per class. "
                "Set data.path to one file, or put train, dev and test in the files' names."
            )
        if pairs := self._pairs(files):
            return folders.read_paired(path, pairs, self.encoding)
        by_suffix = len({file.stem for file in files}) == 1  # such as reviews.neg and reviews.pos
        if by_suffix or self.format == "text":
            labels = {file: file.suffix[1:] if by_suffix else file.stem for file in files}
            return folders.read_class_files(path, labels, self.encoding)
        return folders.read_documents(path, dict.fromkeys(files), self.encoding)

    def _pairs(self, inside: Sequence[Path]) -> Pairs:
        plain = [path for path in inside if not path.is_dir() and not _is_table(path)]
        return {} if self.format else paired_files(plain)


def _unread_files(paths: Sequence[Path], parts: Iterable[Part]) -> Counter[str]:
    """Whatever lies under the paths and went into no part, so that nothing vanishes unseen."""
    read = {str(file) for contents, _ in parts for file in contents.files or [contents.path]}
    unread = defaultdict(list)
    for folder in filter(Path.is_dir, map(Path.expanduser, paths)):
        for file in files_below(folder, with_clutter=True):
            if str(file) not in read:
                is_clutter = folders.is_clutter(file)
                kind = "of documentation or of the system" if is_clutter else "in no split or class"
                unread[kind].append(file.name)
    counts: Counter[str] = Counter()
    for kind, files in unread.items():
        names = list(dict.fromkeys(files))
        counts[f"file(s) {kind} ({', '.join(names[:3] + ['...'] * (len(names) > 3))})"] = len(files)
    return counts


def _is_table(file: Path) -> bool:
    return file.suffix.lower() in (*SUFFIXES, ".tsv")


def _has_brat(files: Iterable[Path]) -> bool:
    return any(file.name.endswith(".ann") for file in files)


def _by_split(inside: Sequence[Path]) -> list[tuple[str, Path]]:
    """The files or folders named after splits, if one of them is for training."""
    found = defaultdict(list)
    for entry in inside:
        if split := split_named(entry.name):
            found[split].append(entry)
    if "pool" not in found:
        return []
    # A folder of documents called "training" may be one class among others.
    training = found["pool"][0]
    others = any(entry.is_dir() and not split_named(entry.name) for entry in inside)
    if others and training.is_dir() and _holds_documents(training):
        return []
    for split, of_split in found.items():
        if len(of_split) > 1 and not all(_SHARD.search(entry.name) for entry in of_split):
            both = " and ".join(entry.name for entry in of_split[:2])
            raise InputError(
                f"{training.parent}: both {both} could be the {split} set. Move one away."
            )
    return [(split, entry) for split in SPLITS for entry in found.get(split, ())]


def _holds_documents(folder: Path) -> bool:
    inside = entries(folder)
    annotated = _has_brat(inside) or paired_files(inside)
    return not annotated and not any(path.is_dir() or _is_table(path) for path in inside)
