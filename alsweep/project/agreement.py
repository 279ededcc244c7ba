"""How well annotators agree: Krippendorff's alpha."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from operator import ne
from typing import Any

from alsweep.core.scheme import Marks
from alsweep.storage.history import Entry
from alsweep.storage.store import Store

Distance = Callable[[Any, Any], float]


@dataclass(frozen=True)
class Agreement:
    alpha: float | None  # None while all have given one and the same label
    items: int  # that several people have labelled
    agreed: int  # of those, the ones on which all said the same
    annotators: tuple[str, ...]


def agreement(store: Store) -> Agreement | None:
    """Of each person's first label for an item, since a later one may follow a discussion."""
    scheme, history = store.scheme, store.history
    firsts = {item: _first_labels(of) for item, of in history.entries.items() if len(of) > 1}
    if not (shared := {item: labels for item, labels in firsts.items() if len(labels) > 1}):
        return None
    answers = [
        [scheme.labels_from(marks, text.text, text.words) for marks in labels.values()]
        for text, labels in zip(map(store.text, shared), shared.values(), strict=True)
    ]
    if scheme.task.one_label:
        positions = (position for item in answers for position in zip(*item, strict=False))
        value = alpha(positions)
    else:
        value = alpha(([frozenset(labels) for labels in item] for item in answers), jaccard)
    agreed = sum(len(set(item)) == 1 for item in answers)
    return Agreement(value, len(shared), agreed, tuple(sorted(set(chain(*shared.values())))))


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


def _first_labels(entries: Sequence[Entry]) -> dict[str, Marks]:
    """By annotator. What was withdrawn, or said before the item was asked again, is left out."""
    labels: dict[str, Marks] = {}
    for entry in entries:
        if entry.action == "reopen":
            labels.clear()
        elif entry.action == "withdraw":
            labels.pop(entry.by, None)
        elif entry.role == "annotator" and entry.marks is not None:
            labels.setdefault(entry.by, entry.marks)
    return labels
