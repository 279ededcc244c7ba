"""Classes and spans of characters, in the forms that doccano, Label Studio and spaCy export."""

import ast
import json
from contextlib import suppress
from typing import Any

from alsweep.core.spans import Span
from alsweep.data.formats import names
from alsweep.data.formats.record import Record, as_text, is_blank, quoted

_OFFSET_NAMES = (("start", "end"), ("start_offset", "end_offset"), ("start_char", "end_char"))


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


def character_spans(record: Record, text: str, column: str | None = None) -> list[Span] | None:
    """The spans marked in `text`, under `column` or a usual name. None if nobody answered."""
    columns = [column] if column else [name for group in names.LABEL for name in group]
    answers = [found for name in columns if (found := annotation(record, name)) is not None]
    if not answers:
        return None
    return [_span(record, text, entry) for entry in next(filter(None, answers), [])]


def unpacked(value: Any) -> Any:
    """A list or an object that a table holds as JSON or as Python prints it; else the value."""
    if isinstance(value, str) and value.strip()[:1] in ("[", "{"):
        for parse in (json.loads, ast.literal_eval):
            # Python would run NumPy's ['a' 'b'] together as one word.
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if parse is json.loads or "," in value or " " not in value.strip():
                    return parse(value.strip())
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


def _span(record: Record, text: str, entry: Any) -> Span:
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
    if not (first.isdecimal() and last.isdecimal()) or is_blank(label) or is_span(label):
        raise record.error(f"{quoted(entry)} is not a span. Write [start, end, label].")
    span = Span(int(first), int(last), as_text(label))
    if isinstance(covered, str):
        span = _covering(record, text, span, covered)
    if not span.start < span.end <= len(text):
        raise record.error(
            f"the span {span.start}-{span.end} is not within the text's {len(text)} characters. "
            "Count characters from 0, and end a span after its last one."
        )
    return span


def _covering(record: Record, text: str, span: Span, covered: str) -> Span:
    """The span that holds the words it claims to. Browsers count an emoji as two characters."""
    units = text.encode("utf-16-le", "surrogatepass")
    start, end = (len(units[: 2 * at].decode("utf-16-le", "replace")) for at in span[:2])
    for candidate in (span, Span(start, end, span.label)):
        if text[candidate.start : candidate.end].split() == covered.replace("\\n", "\n").split():
            return candidate
    raise record.error(
        f"the span {span.start}-{span.end} should cover {quoted(covered)} but covers "
        f"{quoted(text[span.start : span.end])}. Undo any change to the text, or mark it again."
    )
