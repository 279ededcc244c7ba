"""What the torch learners share: seeded randomness, and moving data to their device."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from alsweep.learners.dropout import dropped
from alsweep.utils.streams import draw_seed


@contextmanager
def seeded(rng: Generator) -> Iterator[None]:
    """torch's layers draw their first weights from its global generator: lend them a seeded one."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(draw_seed(rng))
        yield


def to_device(array: NDArray[Any], device: torch.device) -> Tensor:
    """The copy to a GPU is queued: the host does not wait for it."""
    tensor = torch.from_numpy(array if array.flags.writeable else array.copy())
    if device.type == "cuda":
        tensor = tensor.pin_memory()
    return tensor.to(device, non_blocking=True)


def dropout(values: Tensor, rate: float, rng: Generator | None) -> Tensor:
    """Without a generator, dropout is off."""
    if rng is None or not rate:
        return values
    if values.device.type == "cpu":
        mask = dropped(np.ones(values.shape, np.float32), rate, draw_seed(rng))
        return values * torch.from_numpy(mask)
    generator = torch.Generator(values.device).manual_seed(draw_seed(rng))
    return values * torch.empty_like(values).bernoulli_(1 - rate, generator=generator) / (1 - rate)
