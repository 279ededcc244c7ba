"""Separate random streams of one seed, so that no draw depends on how many came before it."""

import numpy as np
from numpy.random import Generator

from alsweep.utils.files import digest


def stream(seed: int, *purpose: str | int) -> Generator:
    return np.random.default_rng([seed, int(digest(purpose)[:32], 16)])


def draw_seed(rng: Generator) -> int:
    """A seed for a library that takes no generator."""
    return int(rng.integers(2**31))
