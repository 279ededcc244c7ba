"""The files in which a batch goes out."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item, Labels
from alsweep.core.spans import OUTSIDE, Span, spans_of
from alsweep.data.file.offsets import Counting
from alsweep.data.writing import as_csv, as_json_lines
from alsweep.utils.storage import write_atomically


def batch_file(folder: Path, number: int, corpus: Corpus) -> Path:
    return folder / f"batch-{number:03d}.{'jsonl' if corpus.task.labels_words else 'csv'}"


def write_batch(
    file: Path, items: Mapping[str, Item], suggested: Mapping[str, Labels], corpus: Corpus
) -> None:
    """Suggestions never stand where answers are read, so that none is taken for a person's."""
    if not corpus.task.labels_words:
        header = ["id", "text", "label", *(["suggestion"] if suggested else [])]
        cells = {key: ["; ".join(labels) or "none"] for key, labels in suggested.items()}
        rows = [[key, item.text, "", *cells.get(key, ())] for key, item in items.items()]
        write_atomically(file, "\ufeff" + as_csv(header, rows))  # the mark tells Excel it is UTF-8
        return
    spans = {key: _character_spans(items[key], tags, corpus) for key, tags in suggested.items()}
    lines = [{"id": key, "text": shown_text(item), "label": None} for key, item in items.items()]
    doccano = [
        line | {"label": _in_utf16(shown_text(item), spans.get(key, []))}
        for (key, item), line in zip(items.items(), lines, strict=True)
    ]
    tasks = [_label_studio_task(key, item, spans.get(key)) for key, item in items.items()]
    imports = file.parent / "import"
    write_atomically(imports / f"{file.stem}.doccano.jsonl", as_json_lines(doccano))
    write_atomically(imports / f"{file.stem}.label-studio.json", json.dumps(tasks, indent=1))
    write_atomically(file, as_json_lines(lines))


def shown_text(item: Item) -> str:
    """The sentence as it was written, if its words can be found in that."""
    return item.text if _find_words(item.text, item) else " ".join(item.tokens or ())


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


def _character_spans(item: Item, tags: Labels, corpus: Corpus) -> list[Span]:
    words = word_places(item)
    spans = spans_of(tags, bio=corpus.has_spans, outside=corpus.outside or OUTSIDE)
    return [Span(words[start].start, words[end - 1].end, label) for start, end, label in spans]


def _in_utf16(text: str, spans: list[Span]) -> list[Span]:
    """As doccano counts."""
    units = Counting("utf16").length
    return [Span(units(text[:start]), units(text[:end]), label) for start, end, label in spans]


def _label_studio_task(key: str, item: Item, spans: list[Span] | None) -> dict[str, Any]:
    text = shown_text(item)
    regions = [
        {
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": text[start:end], "labels": [label]},
        }
        for start, end, label in spans or ()
    ]
    predictions = {} if spans is None else {"predictions": [{"result": regions}]}
    return {"data": {"id": key, "text": text}, **predictions}
