"""A project's own copy of its corpus. Items are only ever added, so their ids and order hold."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from alsweep.composing.assembly import Config
from alsweep.config.building import TARGET
from alsweep.config.settings import NotInId
from alsweep.core.corpus import Corpus
from alsweep.core.items import Item, Labels
from alsweep.core.tasks import TASKS
from alsweep.data.file.columns import Column, Columns
from alsweep.storage.records import FORMAT
from alsweep.utils.errors import InputError
from alsweep.utils.files import read_json, write_atomically

_ITEM_FIELDS = [field.name for field in fields(Item)]


@dataclass(frozen=True)
class KeptCorpus:
    corpus: Corpus
    existing: Mapping[str, Labels]  # by id, the labels that pool items came with
    last_paths: Sequence[str] = ()  # the files that were read last
    last_read: str = ""  # stands for their content, and how they were read

    @classmethod
    def open(cls, file: Path) -> "KeptCorpus":
        if not isinstance(stored := read_json(file), dict):
            raise InputError(
                f"{file} is missing or damaged. Restore it from a backup; it holds the texts."
            )
        if stored["format"] > FORMAT:
            raise InputError(f"{file} was written by a newer alsweep. Upgrade to open it.")
        corpus = Corpus(
            TASKS[stored["task"]],
            {split: list(map(_item, records)) for split, records in stored["splits"].items()},
            stored["labels"],
            notes=stored["notes"],
            label_names=stored["label_names"],
            offsets=stored["offsets"],
        )
        existing = {name: tuple(labels) for name, labels in stored["existing"].items()}
        return cls(corpus, existing, stored["last_paths"], stored["last_read"])

    def save(self, file: Path) -> None:
        corpus = self.corpus
        stored = {
            "format": FORMAT,
            "task": corpus.task,
            "labels": corpus.declared_labels,
            "label_names": corpus.label_names,
            "notes": corpus.notes,
            "offsets": corpus.offsets,
            "last_paths": self.last_paths,
            "last_read": self.last_read,
            "existing": self.existing,
            "splits": {split: list(map(_record, items)) for split, items in corpus.splits.items()},
        }
        write_atomically(file, json.dumps(stored))


@dataclass(frozen=True)
class Kept:
    """The `data` of a project's run. Its model reads new files by the other settings."""

    path: Path
    text_column: Annotated[Columns | None, NotInId()] = None
    topic_column: Annotated[Column | None, NotInId()] = None
    sentence_column: Annotated[Column | None, NotInId()] = None
    strip_positions: Annotated[bool, NotInId()] = False

    @classmethod
    def node(cls, file: Path, like: Config) -> Config:
        """With the settings of the node that the texts were read by."""
        reading = {field.name: like[field.name] for field in fields(cls) if field.name in like}
        return {TARGET: f"{cls.__module__}.{cls.__name__}", **reading, "path": str(file)}

    def load(self) -> Corpus:
        return KeptCorpus.open(self.path).corpus


def _record(item: Item) -> dict[str, object]:
    values = ((name, getattr(item, name)) for name in _ITEM_FIELDS)
    return {name: value for name, value in values if value or (name, value) == ("labels", ())}


def _item(record: dict[str, Any]) -> Item:
    labels, tokens = record.get("labels"), record.get("tokens")
    return Item(
        record["id"],
        record["text"],
        None if labels is None else tuple(labels),
        tokens and tuple(tokens),
        record.get("topic"),
        tuple(map(tuple, record.get("opinions", ()))),
    )
