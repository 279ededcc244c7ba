"""Running a library's network so that the same generator gives the same numbers."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from numpy.random import Generator

from alsweep.utils.streams import draw_seed


@contextmanager
def repeatably(device: str, rng: Generator | None) -> Iterator[None]:
    """Lends torch's global generators a seed, and leaves everything as it was."""
    cards = [] if device == "cpu" else [torch.device(device)]
    was_deterministic = torch.are_deterministic_algorithms_enabled()
    with torch.random.fork_rng(cards):
        if rng is not None:
            torch.default_generator.manual_seed(seed := draw_seed(rng))
            if cards:
                torch.cuda.manual_seed(seed)
        if cards:  # which otherwise add up attention's gradients, and scattered rows, in any order
            torch.use_deterministic_algorithms(True)
        try:
            yield
        finally:
            if cards:
                torch.use_deterministic_algorithms(was_deterministic)
