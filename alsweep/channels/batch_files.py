"""Batches as files to fill in, and as files that doccano and Label Studio can import."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from alsweep.channels.marks import SKIP, as_cell
from alsweep.channels.returned_files import IMPORT
from alsweep.channels.returned_records import CONTROL
from alsweep.core.scheme import Marks, Scheme
from alsweep.data.file.offsets import Counting
from alsweep.data.writing import as_csv, as_json_lines
from alsweep.storage.requests import Request, Requests
from alsweep.storage.store import Store
from alsweep.utils.files import write_atomically


class Channel(Protocol):
    """Takes batches to people. Each step may be repeated or cut short, and no item goes twice."""

    def receive(self) -> None:
        """Store what has come by other means than a file, since those are always read."""

    def deliver(self) -> None:
        """Send the batches' items that lack an answer and have not reached people."""

    def directions(self, batch: int) -> list[str]:
        """How to answer, a line for each step."""


@dataclass(frozen=True)
class BatchFiles:
    store: Store
    folder: Path
    suggests: bool = False

    def receive(self) -> None:
        pass

    def deliver(self) -> None:
        batches = defaultdict(list)
        for request in Requests(self.store).unanswered(in_batches=True):
            batches[request.batch or 0].append(request)
        for number, requests in batches.items():
            first, second = self._files(number)
            if first.exists():  # a file that people may have worked in is never written again
                continue
            if (shared := [r for r in requests if r.wanted > 1]) and not second.exists():
                self._write(second, shared)
            self._write(first, requests)

    def directions(self, batch: int) -> list[str]:
        (first, second), scheme = self._files(batch), self.store.scheme
        lines, names = [f"Open {first}"], ", ".join(scheme.names)
        if scheme.task.labels_words:
            lines += [
                'Set each "label" to [[start, end, name], ...], or to [] for no span; the names '
                f"are {names}.",
                f"Or give doccano or Label Studio its file from {self.folder / IMPORT}, and save "
                "the export beside the batch.",
            ]
        else:
            which = "one of" if scheme.task.one_label else "none, or all that apply with ; between"
            lines.append(f"In its column 'label', write {which}: {names}.")
        if second.exists():
            lines.append(f"Give {second.name} to another person. The work does not wait for it.")
        return [*lines, f"Write {SKIP} for an item that cannot be labelled."]

    def _files(self, batch: int) -> list[Path]:
        names = (f"batch-{batch:03d}", f"batch-{batch:03d}-second")
        return [file_to_fill(self.folder, name, self.store.scheme) for name in names]

    def _write(self, file: Path, requests: Sequence[Request]) -> None:
        """Suggestions never stand where answers are read, so that none is taken for a person's."""
        store, scheme = self.store, self.store.scheme
        hints = {
            r.item: r.suggestion for r in requests if self.suggests and r.suggestion is not None
        }
        cells = {item: as_cell(marks, scheme) for item, marks in hints.items()}
        if scheme.task.labels_words:
            doccano = [
                _doccano_record(store, r.item, hints.get(r.item), file.stem) for r in requests
            ]
            tasks = [label_studio_task(store, r.item, hints.get(r.item)) for r in requests]
            imports, cells = file.parent / IMPORT, {}
            write_atomically(imports / f"{file.stem}.doccano.jsonl", as_json_lines(doccano))
            write_atomically(
                imports / f"{file.stem}.label-studio.json", json.dumps(tasks, indent=1)
            )
        write_atomically(file, form_to_fill(store, [r.item for r in requests], suggestion=cells))


def file_to_fill(folder: Path, name: str, scheme: Scheme) -> Path:
    return folder / f"{name}.{'jsonl' if scheme.task.labels_words else 'csv'}"


def form_to_fill(store: Store, items: Sequence[int], **columns: Mapping[int, object]) -> str:
    """A row for each item, with `label` empty. `columns` follow, with their cells by item."""
    texts = list(map(store.text, items))
    topics = {text.item: text.topic for text in texts if text.topic}
    columns = {name: cells for name, cells in {"topic": topics, **columns}.items() if cells}
    rows = [
        {"id": store.id_of(text.item), "text": text.text, "label": None}
        | {name: cells.get(text.item) for name, cells in columns.items()}
        for text in texts
    ]
    if store.scheme.task.labels_words:
        return as_json_lines(rows)
    header = ["id", "text", "label", *columns]
    return "\ufeff" + as_csv(header, (row.values() for row in rows))  # the mark tells Excel: UTF-8


def label_studio_task(store: Store, item: int, suggested: Marks | None) -> dict[str, Any]:
    text, scheme = store.text(item), store.scheme
    task: dict[str, Any] = {"data": {"id": store.id_of(item), "text": text.text}}
    if store.fact("has_topics"):
        task["data"]["topic"] = text.topic or ""
    if suggested is None:
        return task
    keyed = scheme.keyed(suggested)
    values: list[dict[str, Any]] = [{"choices": list(keyed)}] * bool(keyed)
    kind = "choices"
    if scheme.task.labels_words:
        kind = "labels"
        values = [
            {"start": start, "end": end, "text": text.text[start:end], "labels": [key]}
            for start, end, key in keyed
        ]
    regions = [{"from_name": CONTROL, "to_name": "text", "type": kind, "value": v} for v in values]
    return task | {"predictions": [{"model_version": "alsweep", "result": regions}]}


def _doccano_record(store: Store, item: int, suggested: Marks | None, batch: str) -> object:
    """`batch` tells this file from a batch file in which someone has found no span."""
    text, units = store.text(item).text, Counting("utf16").length
    spans = [(units(text[:start]), units(text[:end]), name) for start, end, name in suggested or ()]
    return {"id": store.id_of(item), "text": text, "label": spans, "batch": batch}
