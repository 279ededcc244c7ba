"""Classes and spans of characters, in the forms that doccano, Label Studio and spaCy export."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from alsweep.core.spans import Span
from alsweep.data.file.offsets import Marked
from alsweep.data.formats import names
from alsweep.data.formats.record import Record, as_text, is_blank, quoted

_OFFSET_NAMES = (("start", "end"), ("start_offset", "end_offset"), ("start_char", "end_char"))
_OFFSET = re.compile(r"\d{1,12}")
_ENTRY = re.compile(r""" '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" | -?\d++\.?\d*+ """, re.VERBOSE)
_NUMPY_ARRAY = re.compile(rf"\[\s*+(?:(?:{_ENTRY.pattern})\s*+)++\]", re.VERBOSE)  # has no commas


def annotation(record: Record, column: str) -> list[Any] | None:
    """A cell without its tool's wrapping: a list of labels or of spans. None if nobody answered."""
    if record.fields.get("answer") in ("reject", "ignore") and "_task_hash" in record.fields:
        return None  # Prodigy exports what was turned down, too
    match value := unpacked(record.fields.get(column)):
        case [{"result": _}, *_]:
            return _label_studio_result(record, value)
        case [] if column == "annotations":
            return None
        case list():
            return value
        case {"entities": list(marked)} | {"choices": list(marked)} | {"sc": list(marked)}:
            return marked
        case dict() if all(isinstance(score, int | float) for score in value.values()):
            return [label for label, score in value.items() if score > 0.5]  # spaCy's cats
        case _ if is_blank(value):
            # Label Studio's short export leaves the key out where nothing was marked.
            return [] if record.fields.get("annotation_id") else None
    return [value]


def marked_spans(record: Record, marked: list[Any] | None) -> list[Marked]:
    """The spans of an annotation. There are none if it is a list of labels."""
    return [_span(record, entry) for entry in marked] if marked and is_span(marked[0]) else []


def unpacked(value: Any) -> Any:
    """A list or an object that a table holds as JSON or as Python prints it; else the value."""
    if not isinstance(value, str) or (text := value.strip())[:1] not in ("[", "{", "("):
        return value
    if _NUMPY_ARRAY.fullmatch(text):
        text = f"[{','.join(_ENTRY.findall(text))}]"
    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),  # Python's, about text that is not Python
        ):
            match parse(text):
                case list() | dict() as parsed:
                    return parsed
                case set() as parsed:
                    return sorted(parsed)
                case (str(), *_) as parsed:
                    return list(parsed)
    return value


def is_span(entry: Any) -> bool:
    return isinstance(entry, list | tuple | dict)


def _label_studio_result(record: Record, annotations: list[Any]) -> list[Any] | None:
    try:
        done = [one for one in annotations if not one.get("was_cancelled")]
        results = [
            [
                entry
                for value in (region.get("value", {}) for region in one["result"])
                for entry in ([value] if "labels" in value else value.get("choices", []))
            ]
            for one in [one for one in done if one.get("ground_truth")] or done
        ]
    except (AttributeError, KeyError, TypeError) as error:
        raise record.error("the annotations are damaged. Export the project again.") from error
    if len({frozenset(map(repr, result)) for result in results}) > 1:
        raise record.error("the annotations disagree. Mark one as ground truth, or keep only one.")
    if not results:
        return None
    return [entry for entry in results[0] if is_span(entry)] or results[0]


def _span(record: Record, entry: Any) -> Marked:
    start = end = label = covered = None
    if isinstance(entry, list | tuple) and len(entry) >= 3:
        start, end, label = entry[:3]
    elif isinstance(entry, dict):
        fields = {names.folded(str(name)): value for name, value in entry.items()}
        offsets = [(fields.get(a), fields.get(b)) for a, b in _OFFSET_NAMES if a in fields]
        start, end = offsets[-1] if offsets else (None, None)
        label = next((fields[key] for key in ("label", "labels", "type") if key in fields), None)
        covered = fields.get("text")
    if isinstance(label, list) and len(label) == 1:
        label = label[0]
    first, last = as_text(start), as_text(end)
    if not all(map(_OFFSET.fullmatch, (first, last))) or is_blank(label) or is_span(label):
        raise record.error(f"{quoted(entry)} is not a span. Write [start, end, label].")
    span = Span(int(first), int(last), as_text(label))
    return Marked(span, covered if isinstance(covered, str) else None)
