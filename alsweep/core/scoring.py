"""Scores of predicted labels against gold ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from alsweep.core.spans import OUTSIDE, span_kinds
from alsweep.utils.arrays import Floats, Ints, Mask


class Labelled(Protocol):
    """Items with their gold labels. Item `i` has the positions from `bounds[i]` to the next."""

    @property
    def labels(self) -> Ints: ...

    @property
    def bounds(self) -> Ints: ...


class Tally(NamedTuple):
    """Counts, with a row for each item (or one for all) and a column for each kind of label.

    `right` are the true positives, `claimed` the predictions, and `wanted` the gold labels.
    Accuracy is `hits` over `chances`.
    """

    right: Ints
    claimed: Ints
    wanted: Ints
    hits: Ints  # for accuracy, in one column
    chances: Ints


@dataclass(frozen=True)
class Scorer:
    """Macro-F1 over all positions, pooled. Every score is the mean of some fractions of counts.

    Words whose gold tag is unknown, which a negative id marks, count for nothing.
    """

    metrics: ClassVar[tuple[str, ...]] = ("f1", "accuracy", "precision", "recall")
    micro: ClassVar[bool] = False  # whether the kinds are added up before dividing

    labels: Sequence[str]

    @property
    def kinds(self) -> Sequence[str]:
        """What has a score of its own, as `f1:KIND`."""
        return self.labels

    def scores(self, gold: Labelled, predicted: Ints) -> dict[str, float]:
        tally = self.tally(gold, predicted)
        return {metric: self.score(metric, tally) for metric in self.metrics}

    def score(self, metric: str, tally: Tally) -> float:
        return float(_mean_ratios(*self._fractions(metric, tally))[0])

    def without_each_item(self, metric: str, gold: Labelled, predicted: Ints) -> Floats:
        """For each item, the score of all the others."""
        fractions = self._fractions(metric, self.tally(gold, predicted, by_item=True))
        return _mean_ratios(*(counts.sum(axis=0) - counts for counts in fractions))

    def wrong_items(self, gold: Labelled, predicted: Ints) -> Mask:
        """Items with at most half their positions right."""
        tally = self.tally(gold, predicted, by_item=True)
        return (2 * tally.hits <= tally.chances).ravel()

    def tally(self, gold: Labelled, predicted: Ints, *, by_item: bool = False) -> Tally:
        bounds = gold.bounds if by_item else np.array([0, len(predicted)])
        rows, width = len(bounds) - 1, len(self.kinds)
        row_of = np.repeat(np.arange(rows), np.diff(bounds))
        right, claimed, wanted = (
            np.bincount(row_of[places] * width + kinds, minlength=rows * width).reshape(rows, width)
            for places, kinds in self._occurrences(gold, predicted)
        )
        is_hit = (gold.labels == predicted).reshape(len(predicted), -1).all(axis=1)
        is_known = (gold.labels >= 0).reshape(len(predicted), -1).all(axis=1)
        hits = np.bincount(row_of[is_hit & is_known], minlength=rows)
        chances = np.bincount(row_of[is_known], minlength=rows)
        return Tally(right, claimed, wanted, hits[:, None], chances[:, None])

    def _occurrences(self, gold: Labelled, predicted: Ints) -> Iterable[tuple[Any, ...]]:
        """The positions and kinds of the true positives, the predictions and the gold labels."""
        known = gold.labels >= 0
        right = known & (gold.labels == predicted)
        return (right, predicted[right]), (known, predicted[known]), (known, gold.labels[known])

    def _fractions(self, metric: str, tally: Tally) -> tuple[Ints, Ints]:
        if metric == "accuracy":
            return tally.hits, tally.chances
        name, _, kind = metric.removeprefix("micro_").partition(":")
        if name == "f1":
            part, whole = 2 * tally.right, tally.claimed + tally.wanted
        else:
            part, whole = tally.right, tally.claimed if name == "precision" else tally.wanted
        if kind:
            return part[:, [self.kinds.index(kind)]], whole[:, [self.kinds.index(kind)]]
        if self.micro or metric.startswith("micro_"):
            return part.sum(axis=1, keepdims=True), whole.sum(axis=1, keepdims=True)
        return part, whole


class MultilabelScorer(Scorer):
    """Accuracy is the share of documents whose labels are all right."""

    metrics = (*Scorer.metrics, "micro_f1")

    def _occurrences(self, gold: Labelled, predicted: Ints) -> Iterable[tuple[Any, ...]]:
        return [rows.nonzero() for rows in (predicted * gold.labels, predicted, gold.labels)]


class SpanScorer(Scorer):
    """Micro-F1 over exact spans, for BIO tags."""

    micro = True

    @cached_property
    def kinds(self) -> Sequence[str]:
        return span_kinds(self.labels)

    def wrong_items(self, gold: Labelled, predicted: Ints) -> Mask:
        """Items with any span wrong."""
        tally = self.tally(gold, predicted, by_item=True)
        return (tally.claimed + tally.wanted - 2 * tally.right).sum(axis=1) > 0

    def _occurrences(self, gold: Labelled, predicted: Ints) -> Iterable[tuple[Any, ...]]:
        shape = (len(predicted), len(predicted) + 1, len(self.kinds))
        claimed, wanted = (
            np.ravel_multi_index(self._spans(tags, gold), shape)
            for tags in (predicted, gold.labels)
        )
        groups = (np.intersect1d(claimed, wanted, assume_unique=True), claimed, wanted)
        return [np.unravel_index(spans, shape)[::2] for spans in groups]

    def _spans(self, tags: Ints, gold: Labelled) -> tuple[Ints, Ints, Ints]:
        """The start, end and kind of each span with a word whose gold tag is known.

        An I- tag that continues nothing begins a span.
        """
        of_label = [-1 if tag == OUTSIDE else self.kinds.index(tag[2:]) for tag in self.labels]
        kinds = np.where(tags < 0, -1, np.array(of_label)[tags])
        breaks = np.array([label.startswith("B-") for label in self.labels])[tags]
        breaks[1:] |= kinds[1:] != kinds[:-1]
        breaks[gold.bounds[:-1]] = True
        starts = np.flatnonzero(breaks)
        inside = (kinds[starts] >= 0) & np.logical_or.reduceat(gold.labels >= 0, starts)
        return starts[inside], np.append(starts[1:], len(tags))[inside], kinds[starts[inside]]


def _mean_ratios(parts: Ints, wholes: Ints) -> Floats:
    return (parts / np.maximum(wholes, 1)).mean(axis=1)
