"""Which files under `data.path` make up the corpus, and which split each belongs to."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from alsweep.core.corpus import SPLITS
from alsweep.data.formats.names import SPLIT_NAMES
from alsweep.data.formats.plain import entries, read_class_folders, read_documents, read_lines
from alsweep.data.formats.reading import SUFFIXES, Format, read_file
from alsweep.data.formats.record import Contents
from alsweep.utils.errors import InputError, suggest

_SHARD = re.compile(r"\d+-of-\d+")


class Part(NamedTuple):
    contents: Contents
    split: str | None  # None if the name says nothing


@dataclass(frozen=True)
class Layout:
    format: Format | None = None
    encoding: str | None = None
    columns: Sequence[str] = ()

    def parts(self, path: Path) -> list[Part]:
        parts = self._parts(path.expanduser())
        for contents, _ in parts:
            if not contents.records:
                raise InputError(f"{contents.path} holds no items. Check data.path.")
        return parts

    def _parts(self, path: Path) -> list[Part]:
        if not path.exists():
            near = entries(path.parent)[:20] if path.parent.is_dir() else []
            hint = suggest(path.name, (p.name for p in near)) if near else "Check data.path."
            raise InputError(f"{path} does not exist. {hint}")
        try:
            while path.is_dir() and len(inside := entries(path)) == 1:
                path = inside[0]
            if splits := _split_entries(path):
                return [Part(self._read(entry), split) for split, entry in splits]
            return [Part(self._read(path), None)]
        except OSError as error:
            raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from error

    def _read(self, path: Path) -> Contents:
        if not path.is_dir():
            return read_file(path, self.format, self.encoding, self.columns)
        inside = entries(path)
        if any(entry.is_dir() for entry in inside):
            return read_class_folders(path, self.encoding)
        if len(inside) == 1:
            return self._read(inside[0])
        suffixes = {file.suffix.lower() for file in inside}
        if inside and not suffixes & {*SUFFIXES, ".tsv"}:
            if len({file.stem for file in inside}) == 1:  # such as reviews.neg and reviews.pos
                return read_lines(path, {file: file.suffix[1:] for file in inside}, self.encoding)
            if self.format == "text":
                return read_lines(path, {file: file.stem for file in inside}, self.encoding)
            return read_documents(path, dict.fromkeys(inside), self.encoding)
        found = ", ".join(file.name for file in inside[:5]) or "no files"
        raise InputError(
            f"{path} holds {found}: neither a train file nor a folder per class. "
            "Set data.path to one file, or put train, dev and test in the files' names."
        )


def _split_entries(path: Path) -> list[tuple[str, Path]]:
    """The files or folders named after splits, if one of them is for training."""
    inside = entries(path) if path.is_dir() else []
    found = defaultdict(list)
    for entry in inside:
        words = re.findall(r"[a-z]+", entry.name.lower())
        if len(splits := {SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES}) == 1:
            found[splits.pop()].append(entry)
    if "pool" not in found:
        return []
    # A folder of documents called "training" may be one class among others.
    named = {entry for of_split in found.values() for entry in of_split}
    training = found["pool"][0]
    others = any(entry.is_dir() and entry not in named for entry in inside)
    if others and training.is_dir() and not any(map(Path.is_dir, entries(training))):
        return []
    for split, of_split in found.items():
        if len(of_split) > 1 and not all(_SHARD.search(entry.name) for entry in of_split):
            both = " and ".join(entry.name for entry in of_split[:2])
            raise InputError(f"{path}: both {both} could be the {split} set. Move one away.")
    return [(split, entry) for split in SPLITS for entry in found.get(split, ())]
