"""All that a strategy may see."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from alsweep.core.inputs import Examples, Inputs
from alsweep.core.model import Model
from alsweep.core.query import Answer
from alsweep.core.scoring import Scorer
from alsweep.core.spans import outside_label
from alsweep.utils.arrays import Floats, Ints, Mask, Matrix, read_only
from alsweep.utils.streams import stream

CELLS_PER_CHUNK = 2**21  # 16 MB of probabilities


@dataclass(frozen=True)
class PoolFeatures:
    """Work that some strategies need, done only if one asks for it."""

    points: Callable[[Ints], Floats]  # items in the warm start's two dimensions
    clusters: Callable[[Ints], Ints]  # a fresh clustering of these items
    prefixes: Callable[[float], Matrix]  # TF-IDF of every item's prefix of a size
    neutrality: Callable[[Ints, float], Floats]  # the chance of an answer at a size
    id_of: Mapping[str, int]  # from an item's name in journals
    fit: Callable[[Examples], Model]  # the run's learner


@dataclass(frozen=True, eq=False)
class Pool:
    """The items not yet asked. Every array with an entry per item follows the order of `ids`.

    A sentence stays in the pool until all its words have been judged.
    """

    inputs: Inputs
    model: Model  # fitted on `labelled`
    labelled: Examples
    answers: Sequence[Answer]
    dev: Examples | None
    scorer: Scorer
    seed: int
    episode: int
    features: PoolFeatures
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def ids(self) -> Ints:
        return self.inputs.ids

    @cached_property
    def lengths(self) -> Ints:
        """Each item's length in words."""
        return read_only(self.inputs.corpus.texts.lengths[self.ids])

    @property
    def labels(self) -> Sequence[str]:
        """The labels' names, in the order of the model's columns."""
        return self.scorer.labels

    @property
    def outside(self) -> str | None:
        """The tag of words in no span, such as `O`. None for documents and parts of speech."""
        return outside_label(self.labels) if self.inputs.task.labels_words else None

    @cached_property
    def unjudged(self) -> Mask:
        """For each position, whether it is still to be asked about."""
        unjudged, bounds = np.ones(self.inputs.bounds[-1], bool), self.inputs.bounds
        parts = [answer.query for answer in self.answers if answer.query.is_part]
        touched = np.flatnonzero(np.isin(self.ids, [query.item for query in parts]))
        place_of = dict(zip(self.ids[touched].tolist(), touched, strict=True))
        for query in parts:
            if (place := place_of.get(query.item)) is not None:
                unjudged[bounds[place] : bounds[place + 1]][query.words] = False
        return read_only(unjudged)

    @property
    def vectors(self) -> Matrix:
        """The encoding's vector for each item; sparse for some encodings."""
        return self.inputs.vectors

    @cached_property
    def clusters(self) -> Ints:
        clusters = read_only(self.features.clusters(self.ids))
        if len(np.unique(clusters)) < 2:
            self.note("The pool forms a single cluster, so clustering did not shape this batch.")
        return clusters

    def chunks(self) -> Iterator["Pool"]:
        """The pool in pieces, so that probabilities for all of it are never in memory at once."""
        cells = np.cumsum(self.inputs.positions) * len(self.scorer.labels)
        starts = np.flatnonzero(np.diff((cells - 1) // CELLS_PER_CHUNK)) + 1
        return map(self.subset, np.split(np.arange(len(self)), starts))

    def scores(self, score: Callable[[Inputs], Floats]) -> Floats:
        """A number for each item or position, from a function that is given a chunk at a time."""
        return np.concatenate([score(chunk.inputs) for chunk in self.chunks()])

    def ranked_by(self, scores: Floats | Ints) -> Ints:
        """The ids, highest score first. Ties fall at random, since files are often sorted."""
        scores = np.asarray(scores, dtype=float)
        if scores.shape != self.ids.shape or np.isnan(scores).any():
            raise ValueError(
                f"ranked_by needs a number for each of the {len(self)} items, and no NaN; "
                "pool.inputs.item_means(...) turns scores for words into that"
            )
        shuffled = stream(self.seed, "ties", self.episode).permutation(len(self))
        return self.ids[shuffled[np.argsort(-scores[shuffled], kind="stable")]]

    def subset(self, places: Ints) -> "Pool":
        return replace(self, inputs=self.inputs.subset(places))

    def ignoring(self, is_hidden: Mask) -> "Pool":
        """As if the corpus did not have these items, whether they were asked already or not."""
        labelled = self.labelled.subset(np.flatnonzero(~is_hidden[self.labelled.inputs.ids]))
        return replace(
            self.subset(np.flatnonzero(~is_hidden[self.ids])),
            model=self.features.fit(labelled),
            labelled=labelled,
            answers=tuple(answer for answer in self.answers if not is_hidden[answer.query.item]),
        )

    def note(self, message: str) -> None:
        """Write a fallback into the journal."""
        if message not in self.notes:
            self.notes.append(message)
