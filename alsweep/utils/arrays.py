"""Names for the kinds of array that pass between components, and small helpers for them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any  # a 2-D NumPy array or a SciPy CSR array


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def is_sparse(matrix: Matrix) -> bool:
    return not isinstance(matrix, np.ndarray)


def dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if is_sparse(matrix) else matrix


def as_float32(matrix: Matrix) -> Matrix:
    """As learners get their rows: float32, and contiguous or CSR with sorted indices."""
    if not is_sparse(matrix):
        return np.ascontiguousarray(matrix, np.float32)
    from scipy.sparse import csr_array

    return csr_array(matrix).sorted_indices().astype(np.float32)


def squared_norms(matrix: Matrix) -> Floats:
    if is_sparse(matrix):
        return np.asarray(matrix.multiply(matrix).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", matrix, matrix)


def bounds_of(lengths: Ints) -> Ints:
    """Where consecutive runs of these lengths start, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, one after another."""
    bounds = bounds_of(lengths)
    return np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def sum_runs(rows: Floats, lengths: Ints, weights: Floats | None = None) -> Floats:
    """The weighted sum of each run of consecutive rows; several times as fast as `reduceat`."""
    from scipy.sparse import csr_array

    weights = np.ones(len(rows), rows.dtype) if weights is None else weights.astype(rows.dtype)
    return csr_array((weights, np.arange(len(rows)), bounds_of(lengths))) @ rows


def compact(matrix: Matrix, fit_on: Matrix, dim: int = 100) -> Floats:
    """Dense rows as they are; sparse rows reduced to their leading singular directions."""
    if not is_sparse(matrix) or min(fit_on.shape) <= 2:
        return dense(matrix)
    from sklearn.decomposition import TruncatedSVD

    return (
        TruncatedSVD(min(dim, min(fit_on.shape) - 1), random_state=0).fit(fit_on).transform(matrix)
    )
