"""Scores of predicted labels against gold ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from alsweep.core.spans import OUTSIDE
from alsweep.utils.arrays import Floats, Ints, Mask


class Labelled(Protocol):
    """Items with their gold labels. Item `i` has the positions from `bounds[i]` to the next."""

    @property
    def labels(self) -> Ints: ...

    @property
    def bounds(self) -> Ints: ...


@dataclass(frozen=True)
class Scorer:
    """Macro-F1 over all positions, pooled."""

    labels: Sequence[str]

    def scores(self, gold: Labelled, predicted: Ints) -> dict[str, float]:
        right, claimed, wanted = self._counts(gold, predicted)
        return {
            "f1": _mean_ratio(2 * right, claimed + wanted),
            "accuracy": float(np.mean(gold.labels == predicted)),
            "precision": _mean_ratio(right, claimed),
            "recall": _mean_ratio(right, wanted),
        }

    def wrong_items(self, gold: Labelled, predicted: Ints) -> Mask:
        """Items with at most half their positions right."""
        right = np.add.reduceat(1 * (gold.labels == predicted), gold.bounds[:-1])
        return 2 * right <= np.diff(gold.bounds)

    def _counts(self, gold: Labelled, predicted: Ints) -> tuple[Floats, ...]:
        """For each thing that F1 is averaged over: how many were right, claimed and wanted."""
        groups = (predicted[predicted == gold.labels], predicted, gold.labels)
        return tuple(np.bincount(ids, minlength=len(self.labels)).astype(float) for ids in groups)


class MultilabelScorer(Scorer):
    """F1 is the macro mean. Accuracy is the share of documents whose labels are all right."""

    def scores(self, gold: Labelled, predicted: Ints) -> dict[str, float]:
        right, claimed, wanted = (each.sum(keepdims=True) for each in self._counts(gold, predicted))
        return super().scores(gold, predicted) | {
            "accuracy": 1 - float(self.wrong_items(gold, predicted).mean()),
            "micro_f1": _mean_ratio(2 * right, claimed + wanted),
        }

    def wrong_items(self, gold: Labelled, predicted: Ints) -> Mask:
        return (gold.labels != predicted).any(axis=1)

    def _counts(self, gold: Labelled, predicted: Ints) -> tuple[Floats, ...]:
        groups = (predicted * gold.labels, predicted, gold.labels)
        return tuple(rows.sum(axis=0).astype(float) for rows in groups)


class SpanScorer(Scorer):
    """Micro-F1 over exact spans, for BIO tags."""

    def wrong_items(self, gold: Labelled, predicted: Ints) -> Mask:
        """Items with any span wrong."""
        (kinds, begins), (gold_kinds, gold_begins) = (
            self._read_tags(tags, gold.bounds) for tags in (predicted, gold.labels)
        )
        differs = (kinds != gold_kinds) | (begins != gold_begins)
        return np.logical_or.reduceat(differs, gold.bounds[:-1])

    def _counts(self, gold: Labelled, predicted: Ints) -> tuple[Floats, ...]:
        claimed, wanted = (self._spans(tags, gold.bounds) for tags in (predicted, gold.labels))
        groups = (np.intersect1d(claimed, wanted, assume_unique=True), claimed, wanted)
        return tuple(np.array([len(spans)], float) for spans in groups)

    def _read_tags(self, tags: Ints, bounds: Ints) -> tuple[Ints, Mask]:
        """For each word, the kind of span that it is in (0: none), and whether it begins one."""
        names = [label[2:] for label in self.labels]
        kinds = np.array(
            [0 if label == OUTSIDE else 1 + names.index(label[2:]) for label in self.labels]
        )[tags]
        begins = np.array([label.startswith("B-") for label in self.labels])[tags]
        begins[1:] |= kinds[1:] != kinds[:-1]
        begins[bounds[:-1]] = True
        return kinds, begins & (kinds > 0)

    def _spans(self, tags: Ints, bounds: Ints) -> Ints:
        """Each span as one number, made of its start, its end and its kind."""
        kinds, begins = self._read_tags(tags, bounds)
        starts = np.flatnonzero(begins)
        breaks = np.append(np.flatnonzero(begins | (kinds == 0)), len(tags))
        ends = breaks[np.searchsorted(breaks, starts, side="right")]
        return (starts * (len(tags) + 1) + ends) * (len(self.labels) + 1) + kinds[starts]


def _mean_ratio(part: Floats, whole: Floats) -> float:
    return float(np.mean(part / np.maximum(whole, 1)))
