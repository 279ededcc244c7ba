"""Texts in one file and their labels in another, line by line."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from alsweep.data.formats.decoding import read_text
from alsweep.data.formats.names import name_words
from alsweep.data.formats.record import Contents, Record
from alsweep.utils.errors import InputError

Pairs: TypeAlias = Mapping[Path, Mapping[str, Path]]  # by file of texts, the file of each column

_ROLES = {
    **dict.fromkeys(["text", "texts", "sentence", "sentences", "sents", "docs", "data"], "text"),
    **dict.fromkeys(["words", "tokens", "tok", "x", "src", "source", "input"], "text"),
    **dict.fromkeys(["label", "labels", "lab", "y", "tgt", "target", "targets", "intent"], "label"),
    **dict.fromkeys(["tag", "tags", "ner", "slots"], "tags"),
}
_SLOT_FILLING = {"seq.in": "text", "seq.out": "tags"}  # as ATIS and SNIPS circulate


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
        records += (
            Record(texts, number, dict(zip(columns, row, strict=True)))
            for number, row in enumerate(zip(*columns.values(), strict=False), 1)
            if any(row)
        )
    names = sorted({column for files in pairs.values() for column in files}, reverse=True)
    read = [file for files in pairs.values() for file in files.values()]
    return Contents(path, "paired files", names, records, warnings=warnings, files=read)
