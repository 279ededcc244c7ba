"""The loss of pytorch-crf's layer on unpadded words, computed on the CPU for every device.

A batch's emissions are a few kilobytes. Fetching them from a GPU for one compiled pass is far
quicker than running the recursion there, which takes several small kernels for each word.
"""

from typing import Any

import torch
from torch import Tensor
from torchcrf import CRF

from alsweep.learners.crf import loss_and_gradients
from alsweep.utils.arrays import Ints, bounds_of


def table_of(crf: CRF) -> Tensor:
    return torch.vstack([crf.transitions, crf.start_transitions, crf.end_transitions])


def crf_loss(crf: CRF, emissions: Tensor, lengths: Ints, gold: Ints) -> Tensor:
    """The mean negative log-likelihood of a batch's sentences."""
    return _CompiledLoss.apply(emissions.cpu(), table_of(crf).cpu(), lengths, gold) / len(lengths)


class _CompiledLoss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, emissions: Tensor, table: Tensor, lengths: Ints, gold: Ints) -> Tensor:
        loss, *gradients = loss_and_gradients(
            emissions.detach().numpy(), bounds_of(lengths), table.detach().numpy(), gold
        )
        ctx.gradients = [torch.from_numpy(gradient).to(emissions.dtype) for gradient in gradients]
        return emissions.new_tensor(loss)

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        return *(d_loss * gradient for gradient in ctx.gradients), None, None
