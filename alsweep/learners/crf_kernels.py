"""Viterbi, forward-backward and the loss of a linear-chain CRF, compiled for the CPU.

They compute what pytorch-crf computes, on sentences that are not padded. `emissions` is
(words, tags), and sentence `i` has the rows from `bounds[i]` to `bounds[i + 1]`. `table` is as in
`CrfModel`.
"""

import numpy as np
from numba import njit

from alsweep.core.tasks import UNKNOWN
from alsweep.utils.arrays import Floats, Ints

START, END = -2, -1  # rows of the table


@njit(cache=True)
def viterbi(emissions: Floats, bounds: Ints, table: Floats) -> tuple[Ints, Floats]:
    """Each word's tag on the best path of its sentence, and each such path's score."""
    tags = emissions.shape[1]
    path = np.empty(len(emissions), np.int64)
    scores = np.empty(len(bounds) - 1)
    came_from = np.empty(emissions.shape, np.int32)
    best, following = np.empty(tags), np.empty(tags)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        for tag in range(tags):
            best[tag] = table[START, tag] + emissions[first, tag]
        for word in range(first + 1, last + 1):
            for tag in range(tags):
                top, source = -np.inf, 0
                for before in range(tags):
                    if best[before] + table[before, tag] > top:
                        top, source = best[before] + table[before, tag], before
                following[tag] = top + emissions[word, tag]
                came_from[word, tag] = source
            best, following = following, best
        best += table[END]
        path[last] = best.argmax()
        scores[sentence] = best[path[last]]
        for word in range(last, first, -1):
            path[word - 1] = came_from[word, path[word]]
    return path, scores


@njit(cache=True, error_model="numpy")
def forward_backward(
    emissions: Floats, bounds: Ints, table: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each word's marginals, each sentence's log partition, and the expected use of `table`.

    It multiplies probabilities and rescales them at each word, which spares most logarithms.
    """
    words, tags = emissions.shape
    weights = np.exp(table.astype(np.float64))
    local = np.empty((words, tags))
    marginals = np.empty((words, tags))  # holds the forward values until the way back
    scales = np.empty(words)
    log_partitions = np.zeros(len(bounds) - 1)
    expected = np.zeros(table.shape)
    backward, ahead = np.empty(tags), np.empty(tags)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        for word in range(first, last + 1):
            top, total = -np.inf, 0.0
            for tag in range(tags):
                top = max(top, emissions[word, tag])
            for tag in range(tags):
                local[word, tag] = np.exp(emissions[word, tag] - top)
                if word == last:
                    local[word, tag] *= weights[END, tag]
                arriving = weights[START, tag]
                if word > first:
                    arriving = 0.0
                    for before in range(tags):
                        arriving += marginals[word - 1, before] * weights[before, tag]
                marginals[word, tag] = arriving * local[word, tag]
                total += marginals[word, tag]
            for tag in range(tags):
                marginals[word, tag] /= total
            scales[word] = total
            log_partitions[sentence] += top + np.log(total)
        backward[:] = 1.0
        for word in range(last, first, -1):
            for tag in range(tags):
                ahead[tag] = backward[tag] * local[word, tag] / scales[word]
            for before in range(tags):
                total = 0.0
                for tag in range(tags):
                    share = weights[before, tag] * ahead[tag]
                    expected[before, tag] += marginals[word - 1, before] * share
                    total += share
                backward[before] = total
                marginals[word - 1, before] *= total
        for tag in range(tags):
            expected[START, tag] += marginals[first, tag]
            expected[END, tag] += marginals[last, tag]
    return marginals, log_partitions, expected


@njit(cache=True)
def loss_and_gradients(
    emissions: Floats, bounds: Ints, table: Floats, gold: Ints
) -> tuple[float, Floats, Floats]:
    """The summed negative log-likelihood, and its gradients for `emissions` and `table`.

    Where `gold` is `UNKNOWN`, the likelihood is that of all paths through the known tags
    (Tsuboi et al. 2008).
    """
    d_emissions, log_partitions, d_table = forward_backward(emissions, bounds, table)
    loss = log_partitions.sum()
    for sentence in range(len(bounds) - 1):
        words = slice(bounds[sentence], bounds[sentence + 1])
        if gold[words].min() == UNKNOWN:
            whole = np.array([0, len(gold[words])])
            marginals, log_partition, expected = forward_backward(
                _constrained(emissions[words], gold[words]), whole, table
            )
            loss -= log_partition[0]
            d_emissions[words] -= marginals
            d_table -= expected
            continue
        before = START
        for word in range(words.start, words.stop):
            tag = gold[word]
            loss -= emissions[word, tag] + table[before, tag]
            d_emissions[word, tag] -= 1
            d_table[before, tag] -= 1
            before = tag
        loss -= table[END, before]
        d_table[END, before] -= 1
    return loss, d_emissions, d_table


@njit(cache=True)
def _constrained(emissions: Floats, gold: Ints) -> Floats:
    """The emissions, with every tag but the right one ruled out where that is known."""
    constrained = emissions.copy()
    for word, known in enumerate(gold):
        for tag in range(emissions.shape[1]):
            if known != UNKNOWN and tag != known:
                constrained[word, tag] = -np.inf
    return constrained
