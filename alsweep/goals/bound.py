"""An exact bound on the wrong labels that a random sample has not found.

The rows are put in a fixed order, and `sample` of all `rows` are drawn uniformly. Go down the
order, and cut just before the sampled error number `found + 1`. More than `wrong` unsampled errors
lie above that cut only if at most `found` of the first `wrong + 1 + found` errors were drawn. Which
rows are errors was settled before the draw, so that count is hypergeometric, whatever the model is
like. This is a distribution-free tolerance limit (Wilks 1941) for a finite population.
"""

from collections.abc import Callable

import numpy as np

from alsweep.utils.arrays import Floats, Ints, Mask


def chance_of_more(rows: int, sample: int | Ints, found: Ints, wrong: int | Ints) -> Floats:
    """The largest probability that more than `wrong` errors are left above the cut."""
    from scipy.stats import hypergeom

    errors = np.minimum(wrong + 1 + found, rows)
    return np.where(wrong >= rows - sample, 0.0, hypergeom.cdf(found, rows, errors, sample))


def sample_sizes(rows: int, found: Ints, wrong: int, risk: float) -> Ints:
    """For each number of errors that a sample may find, the smallest that proves the bound."""
    return _least(lambda sample: chance_of_more(rows, sample, found, wrong) <= risk, rows, found)


def bounds(rows: int, sample: int, found: Ints, risk: float) -> Ints:
    """For each number of errors that the sample has found, the most that are left."""
    return _least(lambda wrong: chance_of_more(rows, sample, found, wrong) <= risk, rows, found)


def _least(is_enough: Callable[[Ints], Mask], most: int, like: Ints) -> Ints:
    """By bisection, for all entries at once."""
    low, high = np.zeros_like(like), np.full_like(like, most)
    while (low < high).any():
        enough = is_enough(middle := (low + high) // 2)
        low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
    return high
