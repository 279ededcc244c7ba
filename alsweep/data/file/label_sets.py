"""Several labels in one cell: a list, a vector of 0 and 1, or labels joined by a separator."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from alsweep.core.tasks import CLASSIFICATION, MULTILABEL, Task
from alsweep.data.file.annotations import annotation, unpacked
from alsweep.data.file.joining import Joining, parts_of
from alsweep.data.formats.names import folded
from alsweep.data.formats.record import Record, as_text, is_blank, quoted

_SEPARATORS = ("#", "|", ";", ",")
_ALSO_IN_NAMES = ("/", "+", "&", " ")  # as in "very good", so they are never taken unasked


@dataclass(frozen=True)
class LabelSets:
    separator: str | None = None
    whole: Collection[str] = ()  # declared labels, which are never cut
    places: Sequence[str] = ()  # the label of each place in a vector
    blank_means_none: bool = False  # joined labels have no other way to say that none applies

    def labels(self, marked: list[Any]) -> list[str]:
        labels = list(map(as_text, marked))
        if self.places and len(labels) == len(self.places):
            return [name for name, flag in zip(self.places, labels, strict=True) if flag == "1"]
        if self.separator and len(labels) == 1 and folded(labels[0]) not in self.whole:
            labels = parts_of(labels[0], self.separator)
        return [label for label in labels if label]


class Reading(NamedTuple):
    task: Task
    label_sets: LabelSets = LabelSets()
    warnings: Sequence[str] = ()


def read_label_sets(
    cells: Sequence[tuple[Record, str]],
    task: Task | None,
    declared: Sequence[str],
    separator: str | None,
) -> Reading:
    """From each document's record and label column. `task` is None if it is to be inferred."""
    lists: list[tuple[Record, list[str]]] = []
    texts: Counter[str] = Counter()
    first: dict[str, Record] = {}
    for record, column in cells:
        if isinstance(cell := unpacked(record.fields.get(column)), list | dict):
            lists.append((record, list(map(as_text, annotation(record, column) or ()))))
        elif not is_blank(cell):
            texts[text := folded(as_text(cell))] += 1
            first.setdefault(text, record)
    if not separator and (lists or task is CLASSIFICATION):
        return _from_lists(lists, task, declared)
    whole = set(map(folded, declared))
    if separator:
        return Reading(MULTILABEL, LabelSets(separator, whole, blank_means_none=not lists))
    return _from_texts(texts, first, task, whole)


def _from_lists(
    lists: Sequence[tuple[Record, list[str]]], task: Task | None, declared: Sequence[str]
) -> Reading:
    filled = [labels for _, labels in lists if labels]
    size = len(filled[0]) if filled else 0
    if size > 1 and all(len(flags) == size and {*flags} <= {"0", "1"} for flags in filled):
        places = declared if len(declared) == size else [str(place) for place in range(size)]
        one_hot = all(flags.count("1") == 1 for flags in filled)
        return Reading(
            task or (CLASSIFICATION if one_hot else MULTILABEL), LabelSets(places=places)
        )
    for record, labels in lists:
        if task is None and len(set(labels)) < len(labels):
            raise record.error(
                f"a label repeats in {quoted(labels)}. Set data.task=multilabel if these are the "
                "document's labels, or data.task=tagging if they are a tag for each word."
            )
    several = any(len(labels) > 1 for labels in filled)
    return Reading(task or (MULTILABEL if several else CLASSIFICATION))


def _from_texts(
    texts: Counter[str], first: dict[str, Record], task: Task | None, whole: Collection[str]
) -> Reading:
    found = [Joining.of(texts, separator, whole) for separator in (*_SEPARATORS, *_ALSO_IN_NAMES)]
    possible = [j for j in found if j.joined and (j.separator in _SEPARATORS or j.is_clear)]
    best = max(possible, key=lambda joining: joining.cells_explained, default=None)
    if task is MULTILABEL or (best and best.is_clear and best.separator in _SEPARATORS):
        separator = best.separator if best else None
        return Reading(MULTILABEL, LabelSets(separator, whole, blank_means_none=True))
    if best is None or not best.parts_explained:
        return Reading(CLASSIFICATION)
    record, example = first[best.joined[0]], quoted(best.joined[0])
    if best.is_plausible:
        raise record.error(
            f"{example} may be one class or several labels. "
            "Set data.task=multilabel, or data.task=classification."
        )
    advice = "counts as one class. If it is several labels, set data.task=multilabel."
    return Reading(CLASSIFICATION, warnings=[f"{record.place()}: {example} {advice}"])
