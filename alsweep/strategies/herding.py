"""Uncertainty herding (Bae et al.): the items that best stand for what is still in doubt."""

import heapq
from collections import Counter
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from alsweep.config.fields import Count, Positive
from alsweep.core.inputs import Inputs
from alsweep.core.needs import Need
from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
from alsweep.strategies.uncertainty import doubts
from alsweep.utils.arrays import Floats, Ints
from alsweep.utils.kernels import Directions, cosines, gaussian

ITEMS_PER_CHUNK = 1024
SENTENCES_PER_CHUNK = 32
FIRST_SHARE = 2 / 3  # of the items beyond the first batch, at most this share are its candidates


@dataclass(frozen=True)
class Coverage:
    """How well each candidate would cover each reference, and how well each is covered so far."""

    offered: Floats  # (candidates, references)
    covered: Floats
    weights: Floats  # what covering a reference is worth

    def greedy(self, candidates: Ints, allowance: Allowance) -> list[Query]:
        """Repeatedly pick the candidate that adds most coverage, among those that still fit."""
        covered, left = self.covered, allowance.left([])
        queries: list[Query] = []
        # Lazy greedy: a gain can only shrink, so only the leader's needs to be computed again.
        leaders = [(-np.inf, place, -1) for place in range(len(candidates))]
        while leaders:
            _, place, computed_at = heapq.heappop(leaders)
            query = allowance.query(candidates[place])
            if query.cost > left:
                continue
            if computed_at == len(queries):
                queries.append(query)
                covered, left = np.maximum(covered, self.offered[place]), left - query.cost
            else:
                gain = np.maximum(self.offered[place] - covered, 0) @ self.weights
                heapq.heappush(leaders, (-float(gain), place, len(queries)))
        return queries


@dataclass(frozen=True)
class Herding:
    """Uncertainty herding (Bae et al. 2025).

    It greedily picks the items that best cover the pool under a Gaussian kernel, where each item
    of the pool counts by how unsure the model is of it. The `candidates` least sure items are
    compared with `references` random ones, in an array of (candidates, references). As a warm start
    it has no model, and covers all items alike.
    """

    uses: ClassVar = (Need.VECTORS,)

    sharpness: Positive = 4.0
    candidates: Count = 500
    references: Count = 1500

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        doubt = _doubt(pool)
        ranked = pool.ranked_by(doubt)
        ranked = ranked[allowance.within_reach(ranked, [])]
        candidates = ranked[: self._candidate_count(pool, len(allowance.fill(ranked)))]
        shortlist = Inputs(pool.inputs.corpus, candidates)
        if pool.inputs.task.labels_words and not len(pool.labelled):
            coverage = self._of_words(shortlist, pool.inputs, rng)
        else:
            coverage = self._of_items(shortlist, pool, doubt, rng)
        queries = coverage.greedy(candidates, allowance)
        return queries + allowance.fill(ranked, after=queries)

    def _candidate_count(self, pool: Pool, batch: int) -> int:
        count = max(self.candidates, 2 * batch)  # or there might be nothing to choose
        if len(pool.labelled) or pool.inputs.task.labels_words:
            return count
        # The first candidates are random. If they were the whole of a small pool, every seed would
        # give the same run. In tagging the words to cover are drawn at random, which is enough.
        return min(count, batch + int((len(pool) - batch) * FIRST_SHARE))

    def _of_items(self, shortlist: Inputs, pool: Pool, doubt: Floats, rng: Generator) -> Coverage:
        places = rng.permutation(len(pool))[: self.references]
        vectors = pool.model.embed(pool.inputs.subset(places))
        directions = Directions.among(vectors)
        references = directions.of(vectors)

        def cover(items: Inputs) -> Floats:
            own = directions.of(pool.model.embed(items))
            return gaussian(cosines(own, references), self.sharpness)

        covered = np.zeros(len(places))
        for chunk in pool.labelled.inputs.chunks(ITEMS_PER_CHUNK):
            covered = np.maximum(covered, cover(chunk).max(axis=0))
        return Coverage(cover(shortlist), covered, doubt[places])

    def _of_words(self, shortlist: Inputs, pool: Inputs, rng: Generator) -> Coverage:
        """For a first batch of sentences: cover the rarer words, which are more often names."""
        chances = _rarity(pool) ** 2
        drawn = rng.choice(pool.row_numbers, self.references, p=chances / chances.sum())
        rows = pool.corpus.matrix[drawn]
        directions = Directions.among(rows)
        references = directions.of(rows)
        nearest = [
            of_sentence.max(axis=0)
            for chunk in shortlist.chunks(SENTENCES_PER_CHUNK)
            for of_sentence in np.split(
                cosines(directions.of(chunk.rows), references), chunk.bounds[1:-1]
            )
        ]
        offered = gaussian(np.array(nearest), self.sharpness)
        return Coverage(offered, np.zeros(len(drawn)), np.ones(len(drawn)))


def _doubt(pool: Pool) -> Floats:
    if not len(pool.labelled):
        return np.ones(len(pool))

    def score(items: Inputs) -> Floats:
        return items.item_means(doubts(_closeness, pool.model.probabilities(items), items.task))

    return pool.scores(score)


def _closeness(probabilities: Floats) -> Floats:
    """The second highest probability over the highest. Among many labels, margins are tiny."""
    leading = np.sort(probabilities, axis=-1)[..., -2:]
    return leading[..., 0] / leading[..., -1]


def _rarity(sentences: Inputs) -> Floats:
    """For each word, minus the logarithm of its share of all words."""
    words = [word.lower() for sentence in sentences.texts for word in sentence]
    counts = Counter(words)
    return np.log((len(words) + 1) / np.array([counts[word] for word in words]))
