"""What a cell holds: nested fields, and classes and spans as labelling tools export them."""

import ast
import json
import re
import warnings
from collections import defaultdict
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
    tools = {} if names.BY_MODEL in record.fields else record.fields  # what they say is older
    verdict = (
        names.folded(as_text(tools.get("answer"))) if "_task_hash" in tools else ""
    )  # Prodigy's
    if verdict in ("reject", "ignore"):
        return None
    match value := unpacked(record.fields.get(column)):
        case _ if is_blank(value):
            # Prodigy, and Label Studio's short export, leave the key out where nothing was marked.
            is_done = tools.get("annotation_id") or (verdict == "accept" and column == "spans")
            return [] if is_done else None
        case str():
            pass
        case _ if answers := _answers(record, value):
            return _agreed(record, answers)
        case [{"result": _}, *_] | [] if value or column == "annotations":
            return None
        case list():
            return value
        case {"entities": list(marked)} | {"choices": list(marked)} | {"sc": list(marked)}:
            return marked
        case dict() if all(isinstance(score, int | float) for score in value.values()):
            return [label for label, score in value.items() if score > 0.5]  # spaCy's cats
    return [value]


def nested(record: Record, path: str) -> Any:
    """The field that `a.b` names. In a list, a number picks an entry and a name reads them all."""
    value: Any = record.columns
    for key in path.split("."):
        if answers := _answers(record, value := unpacked(value)):
            return _agreed(record, answers, key)
        value = _field(value, key)
    return value


def _field(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return next(
            (field for name, field in value.items() if names.folded(str(name)) == key), None
        )
    if isinstance(value, list) and key.isdecimal():
        return value[int(key)] if int(key) < len(value) else None
    return [_field(entry, key) for entry in value] if isinstance(value, list) else None


def nested_names(value: Any, path: str) -> list[str]:
    """The paths to the fields of an object, such as `a.b`; or just `path` for any other value."""
    if not isinstance(value := unpacked(value), dict):
        return [path]
    return [
        n for key, v in value.items() for n in nested_names(v, f"{path}.{names.folded(str(key))}")
    ]


def questions(record: Record, column: str) -> list[str]:
    """The names of those that a cell from Label Studio or Argilla has answers to."""
    answers = _answers(record, unpacked(record.fields.get(column)))
    return [question for of_annotator in answers for question in of_annotator]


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


def _answers(record: Record, value: Any) -> list[dict[str, list[Any]]]:
    """Each annotator's labels or spans by question, if the value has such a form."""
    by_annotator: dict[Any, dict[str, list[Any]]] = defaultdict(dict)
    try:
        match value:
            case [{"result": _}, *_]:  # Label Studio's annotations
                done = [one for one in value if not one.get("was_cancelled")]
                for number, one in enumerate([d for d in done if d.get("ground_truth")] or done):
                    answers = by_annotator[number]
                    for region in one["result"]:
                        if entries := _entries(region.get("value", {})):
                            name = names.folded(region.get("from_name", "label"))
                            answers.setdefault(name, []).extend(entries)
            case dict() if any(map(_are_responses, value.values())):  # Argilla's
                for name, responses in value.items():
                    for one in responses:
                        if one.get("status") not in ("draft", "discarded"):
                            given = (
                                one["value"] if isinstance(one["value"], list) else [one["value"]]
                            )
                            by_annotator[one["user_id"]][names.folded(name)] = given
    except (AttributeError, KeyError, TypeError) as error:
        raise record.error("the annotations are damaged. Export the project again.") from error
    return list(by_annotator.values())


def _are_responses(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and {"value", "user_id"} <= first.keys()


def _entries(value: dict[str, Any]) -> list[Any]:
    """What one region of Label Studio marks."""
    paths = ["/".join(path) for path in value.get("taxonomy", [])]
    if paths and "start" in value:
        return [value | {"labels": [path]} for path in paths]
    return [value] if "labels" in value else [*value.get("choices", []), *paths]


def _agreed(record: Record, answers: list[dict[str, list[Any]]], question: str = "") -> list[Any]:
    """The answer to one question, or else to all."""
    results = [
        [entry for name, entries in one.items() if question in ("", name) for entry in entries]
        for one in answers
    ]
    if len({frozenset(map(repr, result)) for result in results}) > 1:
        raise record.error("the annotations disagree. Mark one as ground truth, or keep only one.")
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
    is_unknown = label is None and isinstance(entry, list)  # words that nobody has judged
    is_named = is_unknown or not (is_blank(label) or is_span(label))
    if not (is_named and all(map(_OFFSET.fullmatch, (first, last)))):
        raise record.error(f"{quoted(entry)} is not a span. Write [start, end, label].")
    span = Span(int(first), int(last), as_text(label))
    return Marked(span, covered if isinstance(covered, str) else None)
