"""How well annotators agree: Krippendorff's alpha."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, starmap
from operator import ne
from typing import Any

from alsweep.core.parts import Part, disagree
from alsweep.core.scheme import Marks
from alsweep.core.spans import UNKNOWN_TAG
from alsweep.storage.history import Entry
from alsweep.storage.store import Store

Distance = Callable[[Any, Any], float]


@dataclass(frozen=True)
class AnnotatorAgreement:
    alpha: float | None  # None while all have given one and the same label
    items: int  # that several people have labelled
    agreed: int  # of those, the ones on which all said the same
    annotators: tuple[str, ...]


def agreement(store: Store) -> AnnotatorAgreement | None:
    """Of each person's first label for an item, since a later one may follow a discussion.

    Each part of a sentence counts as an item, with the words that several people have judged.
    """
    scheme, history = store.scheme, store.history
    firsts = {
        (item, part): _first_labels(entries, part)
        for item, entries in history.entries.items()
        if len(entries) > 1
        for part in {entry.part for entry in entries}
    }
    if not (shared := {asked: labels for asked, labels in firsts.items() if len(labels) > 1}):
        return None
    answers = [
        [scheme.labels_from(marks, text.text, text.words) for marks in labels.values()]
        for (item, _), labels in shared.items()
        for text in [store.text(item)]
    ]
    if scheme.task.one_label:
        positions = (position for item in answers for position in zip(*item, strict=False))
        value = alpha([tag for tag in tags if tag != UNKNOWN_TAG] for tags in positions)
    else:
        value = alpha(([frozenset(labels) for labels in item] for item in answers), jaccard)
    by_item = zip(answers, shared.values(), strict=True)
    agreed = sum(
        len(set(tags)) == 1 or not any(starmap(disagree, combinations(marks.values(), 2)))
        for tags, marks in by_item
    )
    return AnnotatorAgreement(
        value, len(shared), agreed, tuple(sorted(set(chain(*shared.values()))))
    )


def alpha(units: Iterable[Sequence[Hashable]], distance: Distance = ne) -> float | None:
    """Each unit holds the values that it was given. One with a single value does not count."""
    pairable = [Counter(unit) for unit in units if len(unit) > 1]
    everything: Counter[Hashable] = Counter()
    for values in pairable:
        everything.update(values)
    expected = _disagreement(everything, distance)
    observed = sum(_disagreement(values, distance) for values in pairable)
    return 1 - observed / expected if expected else None


def jaccard(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first ^ second) / len(first | second) if first != second else 0.0


def _disagreement(values: Counter[Hashable], distance: Distance) -> float:
    pairs = combinations(values.items(), 2)
    return sum(m * n * distance(a, b) for (a, m), (b, n) in pairs) / (values.total() - 1)


def _first_labels(entries: Sequence[Entry], part: Part | None) -> dict[str, Marks]:
    """Each annotator's first label, unless it was withdrawn or the item was asked about again."""
    labels: dict[str, Marks] = {}
    for entry in entries:
        if entry.action == "reopen":
            labels.clear()
        elif entry.part != part:
            continue
        elif entry.action == "withdraw":
            labels.pop(entry.by, None)
        elif entry.role == "annotator" and entry.marks is not None:
            labels.setdefault(entry.by, entry.marks)
    return labels
