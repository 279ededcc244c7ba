"""What the torch learners share: seeded randomness, and moving data to their device."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from alsweep.learners.dropout import dropped
from alsweep.utils.hardware import Precision
from alsweep.utils.streams import draw_seed


@contextmanager
def seeded(rng: Generator) -> Iterator[None]:
    """Seeds torch's global generator for a while, since layers draw their first weights from it."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(draw_seed(rng))
        yield


@contextmanager
def repeatably(device: str, rng: Generator | None) -> Iterator[None]:
    """Seeds torch's global generators from `rng`, if there is one, and restores them afterwards.

    A GPU also takes its deterministic kernels. The usual ones add up scattered rows, and the
    gradients of embeddings and of attention, in any order.
    """
    cards = [] if device == "cpu" else [torch.device(device)]
    was_deterministic = torch.are_deterministic_algorithms_enabled()
    with torch.random.fork_rng(cards):
        if rng is not None:
            torch.default_generator.manual_seed(seed := draw_seed(rng))
            if cards:
                torch.cuda.manual_seed(seed)
        if cards:
            torch.use_deterministic_algorithms(True)
        try:
            yield
        finally:
            if cards:
                torch.use_deterministic_algorithms(was_deterministic)


def cudnn_in(precision: Precision) -> AbstractContextManager[None]:
    """For bfloat16, cuDNN multiplies in TF32: as wide a range, more digits, and no casts."""
    return torch.backends.cudnn.flags(True, deterministic=True, allow_tf32=precision == "bfloat16")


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
    if values.is_cpu:
        return _Dropout.apply(values, rate, draw_seed(rng))
    generator = torch.Generator(values.device).manual_seed(draw_seed(rng))
    return values * torch.empty_like(values).bernoulli_(1 - rate, generator=generator) / (1 - rate)


class _Dropout(torch.autograd.Function):
    """The key gives the same mask on the way back, so that none is stored."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, rate: float, key: int) -> Tensor:
        ctx.mask = rate, key
        return torch.from_numpy(dropped(values.detach().numpy(), rate, key))

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        return torch.from_numpy(dropped(d_output.numpy(), *ctx.mask)), None, None
