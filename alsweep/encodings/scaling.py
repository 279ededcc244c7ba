"""Scaling that is learnt from the pool's vectors."""

import numpy as np

from alsweep.utils.arrays import Floats, squared_norms
from alsweep.utils.cache import Arrays

_BLOCK = 8192  # rows at a time, so that no second copy of them all is made


def moments(rows: Floats) -> Arrays:
    mean = rows.mean(axis=0, dtype=np.float64)
    blocks = (rows[start : start + _BLOCK] - mean for start in range(0, len(rows), _BLOCK))
    variance = sum(np.square(block).sum(axis=0) for block in blocks) / len(rows)
    return {"mean": mean.astype(np.float32), "deviation": np.sqrt(variance).astype(np.float32)}


def standardise(rows: Floats, pool: Arrays) -> None:
    """Some dimensions hardly vary, and without a floor their rounding errors would be blown up."""
    rows -= pool["mean"]
    rows /= pool["deviation"] + (1e-3 * pool["deviation"].mean() or 1)


def centre_and_normalise(rows: Floats, pool: Arrays, layers: int) -> None:
    """Each layer's part of a row gets unit length."""
    rows -= pool["mean"]
    for layer in np.split(rows, layers, axis=1):
        layer /= np.maximum(np.sqrt(squared_norms(layer)), 1e-6)[:, None]
