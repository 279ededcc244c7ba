"""Items and labels in the forms in which they go out."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item, Labels
from alsweep.core.spans import OUTSIDE, Span, spans_of
from alsweep.data.file.offsets import Counting
from alsweep.data.writing import as_csv, as_json_lines
from alsweep.oracles.opinions import SKIP, Said
from alsweep.utils.files import write_atomically

IMPORT, REVIEW = "import", "review"  # folders beside the batches


def file_to_fill(folder: Path, name: str, corpus: Corpus) -> Path:
    return folder / f"{name}.{'jsonl' if corpus.task.labels_words else 'csv'}"


def form_to_fill(
    items: Mapping[str, Item], columns: Mapping[str, Mapping[str, object]], corpus: Corpus
) -> str:
    """A row for each item, with `label` empty. `columns` follow, with their cells by key."""
    topics = {key: item.topic for key, item in items.items() if item.topic}
    columns = {name: cells for name, cells in {"topic": topics, **columns}.items() if cells}
    rows = [
        {"id": key, "text": shown_text(item), "label": None}
        | {name: cells.get(key) for name, cells in columns.items()}
        for key, item in items.items()
    ]
    if corpus.task.labels_words:
        return as_json_lines(rows)
    header = ["id", "text", "label", *columns]
    return "\ufeff" + as_csv(header, (row.values() for row in rows))  # the mark tells Excel: UTF-8


def write_batch(
    file: Path, items: Mapping[str, Item], suggested: Mapping[str, Labels], corpus: Corpus
) -> None:
    """Suggestions never stand where answers are read, so that none is taken for a person's."""
    marks = {
        key: as_marked(items[key], suggested[key], corpus) for key in items if key in suggested
    }
    if corpus.task.labels_words:
        doccano = [
            {"id": key, "text": text, "label": _as_doccano_counts(text, marks.get(key, []))}
            for key, text in zip(items, map(shown_text, items.values()), strict=True)
        ]
        tasks = [label_studio_task(key, i, suggested.get(key), corpus) for key, i in items.items()]
        imports, marks = file.parent / IMPORT, {}
        write_atomically(imports / f"{file.stem}.doccano.jsonl", as_json_lines(doccano))
        write_atomically(imports / f"{file.stem}.label-studio.json", json.dumps(tasks, indent=1))
    write_atomically(file, form_to_fill(items, {"suggestion": marks}, corpus))


def as_marked(item: Item, labels: Labels, corpus: Corpus) -> Any:
    """As a person would write it under `label`."""
    if not corpus.task.labels_words:
        return "; ".join(labels) or "none"
    words = word_places(item)
    spans = spans_of(labels, bio=corpus.has_spans, outside=corpus.outside or OUTSIDE)
    return [Span(words[start].start, words[end - 1].end, label) for start, end, label in spans]


def in_words(item: Item, said: Said, corpus: Corpus) -> str:
    """For a message."""
    if said == SKIP:
        return SKIP
    marked = as_marked(item, said, corpus)
    if isinstance(marked, str):
        return marked
    text = shown_text(item)
    return ", ".join(f"{text[start:end]} ({label})" for start, end, label in marked) or "no span"


def label_studio_task(key: str, item: Item, suggested: Labels | None, corpus: Corpus) -> Any:
    text = shown_text(item)
    task: dict[str, Any] = {"data": {"id": key, "text": text}}
    if corpus.texts.topics:
        task["data"]["topic"] = item.topic or ""
    if suggested is None:
        return task
    values: list[dict[str, object]] = [{"choices": list(suggested)}] if suggested else []
    if corpus.task.labels_words:
        values = [
            {"start": start, "end": end, "text": text[start:end], "labels": [label]}
            for start, end, label in as_marked(item, suggested, corpus)
        ]
    kind = "labels" if corpus.task.labels_words else "choices"
    regions = [{"from_name": "label", "to_name": "text", "type": kind, "value": v} for v in values]
    return task | {"predictions": [{"model_version": "alsweep", "result": regions}]}


def shown_text(item: Item) -> str:
    """The text as it was written, unless a sentence's words cannot be found in that."""
    return item.text if not item.tokens or _find_words(item.text, item) else " ".join(item.tokens)


def word_places(item: Item) -> list[Span]:
    return _find_words(shown_text(item), item)


def _find_words(text: str, item: Item) -> list[Span]:
    places, end = [], 0
    for word in item.tokens or ():
        if (start := text.find(word, end)) < 0:
            return []
        end = start + len(word)
        places.append(Span(start, end, word))
    return places


def _as_doccano_counts(text: str, spans: Sequence[Span]) -> list[Span]:
    units = Counting("utf16").length
    return [Span(units(text[:start]), units(text[:end]), label) for start, end, label in spans]
