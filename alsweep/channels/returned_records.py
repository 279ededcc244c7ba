"""What one returned record says, and about which item, whichever tool or spreadsheet saved it."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from typing import Any

from alsweep.channels.marks import SKIP, MarksReader
from alsweep.channels.returned_files import ANSWER_COLUMNS, is_short_export
from alsweep.core.scheme import Marks
from alsweep.data.file.annotations import annotation, is_span, marked_spans
from alsweep.data.file.offsets import Annotated, Counting, counting_of, in_characters, is_doccano
from alsweep.data.formats.record import Contents, Record, as_text
from alsweep.storage.store import Store, Text
from alsweep.utils.errors import InputError
from alsweep.utils.wording import listed

CONTROL = "label"  # the part of Label Studio's page that holds the answer
_NO_ANSWERS = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_NO_ANSWERS |= {"id", "text", "topic", "suggestion", "current", "why"}


def answered_records(contents: Contents, reader: MarksReader) -> list[Record]:
    """The records that hold an answer. A Label Studio export gives one for each annotation."""
    records = list(contents.records)
    if not is_short_export(contents):
        records = list(chain.from_iterable(map(annotations_of, records)))
    elif not any(map(contents.values, ANSWER_COLUMNS)):
        column = _answer_column(contents, reader)
        records = [replace(r, fields=r.fields | {"label": r.fields.get(column)}) for r in records]
    task = reader.scheme.task
    takes_one = task.one_label and not task.labels_words  # doccano also exports unopened texts
    return [
        record
        for record in records
        if (marked := marked_in(record))
        or (marked == [] and not (takes_one and is_doccano(record)))
    ]


def annotations_of(task: Record, only_ours: bool = False) -> Iterator[Record]:
    """A record for each of a task's annotations. If our control was used, others are ignored."""
    match task.fields.get("annotations"):
        case [{"result": _}, *_] as annotations if all(isinstance(a, dict) for a in annotations):
            item = {name: cell for name, cell in task.fields.items() if name in ("id", "text")}
            for one in annotations:
                who, regions = one.get("completed_by"), one.get("result")
                if isinstance(regions, list):
                    ours = [
                        r for r in regions if isinstance(r, dict) and r.get("from_name") == CONTROL
                    ]
                    one = one | {"result": ours if ours or only_ours else regions}
                about = {k: one.get(k) for k in ("updated_at", "was_cancelled", "ground_truth")}
                about["annotator"] = who.get("id") if isinstance(who, dict) else who
                about["annotation_id"] = one.get("id", "unnumbered")
                yield replace(task, fields={**item, **about, "annotations": [one]})
        case _:
            yield task


def marked_in(record: Record) -> list[Any] | None:
    """Labels or spans as they are written. None if nobody has answered."""
    if record.fields.get("was_cancelled") is True:  # Label Studio's button Skip
        return [SKIP]
    found = [annotation(record, column) for column in ANSWER_COLUMNS]
    answers = [marked for marked in found if marked is not None]
    return next(filter(None, answers), []) if answers else None


def marks_in(record: Record, text: Text, reader: MarksReader, counting: Counting) -> Marks | None:
    if record.fields.get("was_cancelled") is True:
        return None
    marked = marked_in(record) or []
    if text.words is not None and marked and is_span(marked[0]):
        if as_text(record.fields.get("text", text.text)).rstrip() != text.text.rstrip():
            raise record.error("the text was changed, so its spans may be misplaced. Restore it.")
        marked = [
            in_characters(record, text.text, s, counting) for s in marked_spans(record, marked)
        ]
    try:
        return reader.read(marked, text)
    except InputError as error:
        raise record.error(str(error)) from None


def is_from_a_tool(record: Record) -> bool:
    return is_doccano(record) or "annotation_id" in record.fields


def saved_at(record: Record) -> str:
    """When Label Studio last saved the annotation, in a form that sorts; else empty."""
    try:
        time = datetime.fromisoformat(as_text(record.fields.get("updated_at")))
    except ValueError:
        return ""
    time = time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    return time.isoformat(timespec="microseconds") if "annotation_id" in record.fields else ""


def counting_in(records: Sequence[tuple[Record, Text]], store: Store) -> Counting:
    """A file of ours that was filled in counts characters. An export may count otherwise."""
    unit, ids = store.fact("offsets"), (as_text(r.fields.get("id")) for r, _ in records)
    has_our_ids = all(map(Matcher(store).by_id, ids)) and not any(is_doccano(r) for r, _ in records)
    has_our_name = all(r.path.name.startswith(("batch-", "review.")) for r, _ in records)
    if has_our_ids and (has_our_name or not unit):
        return Counting()
    annotated = (Annotated(r, t.text, marked_spans(r, marked_in(r))) for r, t in records)
    return counting_of(annotated, unit)


@dataclass(frozen=True)
class Matcher:
    store: Store

    def item(self, record: Record, taken: Container[int]) -> int | None:
        """By the id, or by the text where a tool has put in ids of its own.

        Of several items whose texts look the same, it is one that is not `taken` yet.
        """
        id, written = (as_text(record.fields.get(name)) for name in ("id", "text"))
        by_id, text = self.by_id(id), _loosely(written)
        if by_id and (not text or _loosely(self.store.text(by_id).text) == text):
            return by_id
        topic = as_text(record.fields.get("topic")) or None
        by_text = self._sent.get(text) or [self.store.item_of(Text(written, topic))]
        item = next((item for item in by_text if item not in taken), by_text[0])
        if is_from_a_tool(record) or not by_id:
            return item
        if item and self.store.id_of(item).lstrip("0") != id:  # a spreadsheet drops leading zeros
            raise record.error(
                f"the id {id} stands beside another item's text, as happens when one column is "
                "sorted alone. Undo that; or, if the labels go with the texts, empty the id column."
            )
        return item or by_id

    def by_id(self, id: str) -> int | None:
        shown = "SELECT item FROM requests WHERE shown_as = ?"
        forms = dict.fromkeys([id, id.strip(), id.removeprefix("'")])
        found = (self.store.value(shown, form) or self.store.item_with_id(form) for form in forms)
        return next(filter(None, found), None)

    @cached_property
    def _sent(self) -> dict[str, list[int | None]]:
        items = defaultdict(list)
        sent = "SELECT item, text FROM items JOIN requests USING (item) WHERE shown_as NOT NULL"
        for item, text in self.store.sql(sent):
            items[_loosely(text)].append(item)
        return items


def _loosely(text: str) -> str:
    """What is left of a text after a spreadsheet has saved it."""
    return "".join(text.split()).lstrip("'")


def _answer_column(contents: Contents, reader: MarksReader) -> str:
    """The column with the answers. In Label Studio's short export it has the control's name."""

    def holds_labels(column: str) -> bool:
        entries = (entry for r in contents.records for entry in annotation(r, column) or ())
        return any(is_span(entry) or reader.matches(as_text(entry)) for entry in entries)

    filled = [c for c in contents.columns if c not in _NO_ANSWERS and contents.values(c)]
    columns = list(filter(holds_labels, filled)) or filled
    if len(columns) > 1:
        raise InputError(
            f"{contents.path} could have its answers under {listed(columns)}. "
            "Rename the right one to 'label'."
        )
    return columns[0] if columns else "label"
