"""Dropout for the CPU. Hashing a counter gives masks far faster than a generator does."""

import numpy as np
from numba import njit

from alsweep.utils.arrays import Floats


@njit(cache=True, fastmath=True)
def drop(values: Floats, rate: float, key: int, out: Floats) -> None:
    """Write the 1-D `values` to `out`, each zeroed with probability `rate` or else scaled up."""
    threshold, scale = np.uint32(rate * 2.0**32), np.float32(1 / (1 - rate))
    # Counters read from memory, and the casts, keep the hash in 32 bits: twice the lanes of 64.
    counters, counter = out.view(np.uint32), np.uint32(key)
    for index in range(len(values)):
        counters[index] = counter
        counter = np.uint32(counter + np.uint32(1))
    for index in range(len(values)):
        bits = counters[index]  # through MurmurHash3's finaliser
        bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
        bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
        out[index] = values[index] * (scale if bits >= threshold else np.float32(0))


def dropped(values: Floats, rate: float, key: int) -> Floats:
    out = np.empty(values.shape, np.float32)
    drop(np.ascontiguousarray(values, np.float32).ravel(), rate, key, out.ravel())
    return out
