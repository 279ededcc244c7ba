"""How well annotators agree: Krippendorff's alpha."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from operator import ne
from typing import Any

from alsweep.core.corpus import Corpus
from alsweep.core.items import Labels
from alsweep.oracles.ledger import Ledger
from alsweep.oracles.opinions import SKIP, Opinion, by_annotator

Distance = Callable[[Any, Any], float]


@dataclass(frozen=True)
class Agreement:
    alpha: float | None  # None while all have given one and the same label
    items: int  # that several people have labelled
    agreed: int  # of those, the ones on which all said the same
    annotators: tuple[str, ...]


def agreement(ledger: Ledger, corpus: Corpus) -> Agreement | None:
    """Of each person's first label for an item, since a later one may follow a discussion."""
    shared = [labels for labels in map(_first_labels, ledger.opinions.values()) if len(labels) > 1]
    if not shared:
        return None
    answers = [list(labels.values()) for labels in shared]
    if corpus.task.one_label:
        positions = (position for item in answers for position in zip(*item, strict=False))
        value = alpha(positions)
    else:
        value = alpha(([frozenset(labels) for labels in item] for item in answers), jaccard)
    agreed = sum(len(set(item)) == 1 for item in answers)
    return Agreement(value, len(shared), agreed, tuple(sorted(set(chain(*shared)))))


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


def _first_labels(history: Sequence[Opinion]) -> dict[str, Labels]:
    labels = {}
    for own in by_annotator(history):
        if given := [opinion.said for opinion in own if opinion.said != SKIP]:
            labels[own[-1].annotator] = given[0]
    return labels
