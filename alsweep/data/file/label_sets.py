"""Several labels in one cell: a list, a vector of 0 and 1, or labels joined by a separator."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from alsweep.core.tasks import CLASSIFICATION, MULTILABEL, Task
from alsweep.data.file.annotations import annotation, is_span, unpacked
from alsweep.data.formats.names import folded
from alsweep.data.formats.record import Contents, as_text, is_blank, quoted
from alsweep.utils.errors import InputError

_SEPARATORS = ("#", "|", ";", ",")
_ALSO_IN_NAMES = ("/", "+", "&", " ")  # as in "very good", so they are never taken unasked
_DECIMAL = re.compile(r"\d+,(0+|50?|25|75)")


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
            labels = _parts(labels[0], self.separator)
        return [label for label in labels if label]


class LabelForm(NamedTuple):
    task: Task
    label_sets: LabelSets = LabelSets()
    warnings: Sequence[str] = ()


def read_label_sets(
    columns: Sequence[tuple[Contents, str]],
    task: Task | None,
    declared: Sequence[str],
    separator: str | None,
) -> LabelForm:
    """From each file and its column of labels. `task` is None if it is to be inferred."""
    lists: dict[tuple[str, ...], str] = {}  # where each occurs first
    texts: Counter[str] = Counter()
    places: dict[str, str] = {}
    for contents, column in columns:
        for record in contents.records:
            if is_span(cell := unpacked(record.fields.get(column))):
                if (labels := tuple(map(as_text, annotation(record, column) or ()))) not in lists:
                    lists[labels] = record.place()
            elif not is_blank(cell):
                texts[text := folded(as_text(cell))] += 1
                if text not in places:
                    places[text] = record.place()
    if not separator and (lists or task is CLASSIFICATION):
        return _from_lists(lists, task, declared)
    whole = set(map(folded, declared))
    if separator:
        return LabelForm(MULTILABEL, LabelSets(separator, whole, blank_means_none=not lists))
    return _from_texts(texts, places, task, whole)


def _from_lists(
    lists: Mapping[tuple[str, ...], str], task: Task | None, declared: Sequence[str]
) -> LabelForm:
    filled = list(filter(None, lists))
    size = len(filled[0]) if filled else 0
    if size > 1 and all(len(flags) == size and {*flags} <= {"0", "1"} for flags in filled):
        places = declared if len(declared) == size else [str(place) for place in range(size)]
        one_hot = all(flags.count("1") == 1 for flags in filled)
        return LabelForm(
            task or (CLASSIFICATION if one_hot else MULTILABEL), LabelSets(places=places)
        )
    for labels, place in lists.items():
        if task is None and len(set(labels)) < len(labels):
            raise InputError(
                f"{place}: a label repeats in {quoted(list(labels))}. Set data.task=multilabel if "
                "these are the document's labels, or data.task=tagging for a tag for each word."
            )
    several = any(len(labels) > 1 for labels in filled)
    return LabelForm(task or (MULTILABEL if several else CLASSIFICATION))


def _from_texts(
    texts: Counter[str], places: Mapping[str, str], task: Task | None, whole: Collection[str]
) -> LabelForm:
    found = [_Joining.of(texts, separator, whole) for separator in (*_SEPARATORS, *_ALSO_IN_NAMES)]
    possible = [j for j in found if j.joined and (j.separator in _SEPARATORS or j.is_clear)]
    best = max(possible, key=lambda joining: joining.cells_explained, default=None)
    if task is MULTILABEL or (best and best.is_clear and best.separator in _SEPARATORS):
        separator = best.separator if best else None
        return LabelForm(MULTILABEL, LabelSets(separator, whole, blank_means_none=True))
    if best is None or not best.parts_explained:
        return LabelForm(CLASSIFICATION)
    place, example = places[best.joined[0]], quoted(best.joined[0])
    if best.is_plausible:
        raise InputError(
            f"{place}: {example} may be one class or several labels. "
            "Set data.task=multilabel, or data.task=classification."
        )
    advice = "counts as one class. If it is several labels, set data.task=multilabel."
    return LabelForm(CLASSIFICATION, warnings=[f"{place}: {example} {advice}"])


@dataclass(frozen=True)
class _Joining:
    """The evidence that cells such as a#b are joined labels, and not one class each.

    A part counts as a label if it also stands alone, or in another place of some cell.
    """

    separator: str
    joined: Sequence[str]  # the distinct cells that hold it
    cells_explained: float  # the share of those rows in which every part is a label
    parts_explained: float
    parts_move: bool
    is_exception: bool = False  # few rows and few labels are joined, as among ATIS's intents

    @classmethod
    def of(cls, texts: Counter[str], separator: str, whole: Collection[str]) -> "_Joining":
        parts = {t: _parts(t, separator) for t in texts if separator in t and t not in whole}
        joined = {text: cut for text, cut in parts.items() if all(cut)}
        if all(map(_DECIMAL.fullmatch, joined)):
            return cls(separator, [], 0, 0, parts_move=False)
        places = defaultdict(set)
        for cut in joined.values():
            for place, part in enumerate(cut):
                places[part].add(place)
        moving = {part for part, seen in places.items() if len(seen) > 1}
        labels = {*whole, *moving, *(text.strip("[]") for text in texts.keys() - parts.keys())}
        rows = sum(texts[text] for text in joined)
        explained = sum(texts[text] for text, cut in joined.items() if labels.issuperset(cut))
        return cls(
            separator,
            list(joined),
            cells_explained=explained / rows,
            parts_explained=len(labels & places.keys()) / len(places),
            parts_move=bool(moving),
            is_exception=rows < texts.total() / 5 and len(places) < len(labels) / 3,
        )

    @property
    def is_plausible(self) -> bool:
        return (self.parts_move or self.parts_explained > 0.5) and not self.is_exception

    @property
    def is_clear(self) -> bool:
        return self.is_plausible and len(self.joined) > 1 and self.cells_explained >= 0.9


def _parts(cell: str, separator: str) -> list[str]:
    cell = cell.strip()
    bare = cell[1:-1] if cell[:1] + cell[-1:] == "[]" else cell  # as Spark prints a list
    return [part.strip() for part in bare.split(separator)]
