"""Label Studio's exports as plain rows, one for each annotation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from alsweep.core.corpus import Corpus
from alsweep.data.file.annotations import annotation, is_span
from alsweep.data.file.labels import Vocabulary
from alsweep.data.formats.record import Contents, Record, as_text
from alsweep.oracles.human.answers import ANSWER_COLUMNS
from alsweep.utils.errors import InputError
from alsweep.utils.wording import listed

_ITS_OWN = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_OURS = {"id", "text", "topic", "suggestion", "current", "why"}


def is_short_export(contents: Contents) -> bool:
    """CSV or JSON-MIN."""
    return "annotation_id" in contents.columns


def rows_of(contents: Contents, corpus: Corpus) -> Sequence[Record]:
    """Any other file's records stay as they are."""
    if not is_short_export(contents):
        return list(chain.from_iterable(map(annotations_of, contents.records)))
    if any(map(contents.values, ANSWER_COLUMNS)):
        return list(contents.records)
    column = _control(contents, corpus)
    return [replace(r, fields=r.fields | {"label": r.fields.get(column)}) for r in contents.records]


def annotations_of(task: Record) -> Iterator[Record]:
    match task.fields.get("annotations"):
        case [{"result": _}, *_] as annotations if all(isinstance(a, dict) for a in annotations):
            item = {name: cell for name, cell in task.fields.items() if name in ("id", "text")}
            for one in annotations:
                who = one.get("completed_by")
                about = {
                    key: one.get(key) for key in ("updated_at", "was_cancelled", "ground_truth")
                }
                about["annotator"] = who.get("id") if isinstance(who, dict) else who
                about["annotation_id"] = one.get("id", "unnumbered")
                yield replace(task, fields={**item, **about, "annotations": [one]})
        case _:
            yield task


def _control(contents: Contents, corpus: Corpus) -> str:
    """The column of the answers, which is named as the project's choices are."""
    known = Vocabulary(corpus.kinds)

    def holds_labels(column: str) -> bool:
        entries = (entry for r in contents.records for entry in annotation(r, column) or ())
        return any(is_span(entry) or known.matches(as_text(entry)) for entry in entries)

    filled = [c for c in contents.columns if c not in _ITS_OWN | _OURS and contents.values(c)]
    columns = list(filter(holds_labels, filled)) or filled
    if len(columns) > 1:
        raise InputError(
            f"{contents.path} could have its answers under {listed(columns)}. "
            "Rename the right one to 'label'."
        )
    return columns[0] if columns else "label"
