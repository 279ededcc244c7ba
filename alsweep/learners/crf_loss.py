"""The loss of pytorch-crf's layer on unpadded words, by a faster way for each kind of device."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchcrf import CRF

from alsweep.learners.crf import END, START, loss_and_gradients
from alsweep.learners.packing import Packing
from alsweep.learners.tensors import to_device
from alsweep.utils.arrays import Ints, bounds_of, ranges


def table_of(crf: CRF) -> Tensor:
    return torch.vstack([crf.transitions, crf.start_transitions, crf.end_transitions])


def crf_loss(crf: CRF, emissions: Tensor, lengths: Ints, gold: Ints) -> Tensor:
    """The mean negative log-likelihood of a batch's sentences."""
    summed = _CompiledLoss.apply if emissions.device.type == "cpu" else tensor_loss
    return summed(emissions, table_of(crf), lengths, gold) / len(lengths)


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


def tensor_loss(emissions: Tensor, table: Tensor, lengths: Ints, gold: Ints) -> Tensor:
    """In tensor operations that never wait for the device, as pytorch-crf's mask checks do."""
    device, packing = emissions.device, Packing.of(lengths)
    first, *later = emissions[to_device(packing.packed, device)].split(packing.step_sizes.tolist())
    forward, ended = first + table[START], []
    for step in later:
        if len(step) < len(forward):
            ended.append(forward[len(step) :])
        forward = step + torch.logsumexp(forward[: len(step), :, None] + table[:START], dim=1)
    log_partition = torch.logsumexp(torch.cat([*ended, forward]) + table[END], dim=1).sum()

    before = np.where(ranges(np.zeros_like(lengths), lengths) == 0, START, np.roll(gold, 1))
    uses = np.zeros(table.shape, np.float32)
    np.add.at(uses, (before, gold), 1)
    np.add.at(uses[END], gold[bounds_of(lengths)[1:] - 1], 1)
    emitted = emissions.gather(1, to_device(gold, device)[:, None]).sum()
    return log_partition - emitted - (table * to_device(uses, device)).sum()
