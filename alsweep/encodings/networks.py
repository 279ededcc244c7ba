"""Running a Hugging Face model over windows, and pooling what its layers give."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from alsweep.encodings import bert
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.pieces import Window
from alsweep.utils.arrays import Floats
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.hardware import Hardware

MAX_WINDOW = 512
PIECES_PER_BATCH, PIECES_PER_GPU_BATCH = 2048, 8192


def load_model(checkpoint: Checkpoint) -> Any:
    """The part of the model that encodes, once it has shown that it gives each piece a vector."""
    model = checkpoint.model(AutoModel, unread=("pooler", "decoder"))
    model = (model.get_encoder() if model.config.is_encoder_decoder else model).float().eval()
    ids = torch.arange(8)[None]
    try:
        with torch.no_grad():
            states = model(input_ids=ids, attention_mask=torch.ones_like(ids)).last_hidden_state
        if states.shape[:2] != ids.shape or not model.config.num_hidden_layers:
            raise ValueError(f"its output has the shape {tuple(states.shape)}")
    except (AttributeError, TypeError, ValueError, RuntimeError, IndexError) as error:
        raise checkpoint.refusal(
            f"A {type(model).__name__} gives no vector for each piece of a text "
            f"({one_line(error)}). Choose a text encoder such as BERT."
        ) from error
    return model


def window_of(model: Any) -> int:
    """How many pieces it is given at once."""
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    if positions <= 0:  # XLNet says -1, and T5 nothing: their positions are relative
        return MAX_WINDOW
    # RoBERTa and its kin number their positions from after the id of the padding piece.
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return min(positions if padding is None else positions - padding - 1, MAX_WINDOW)


class ForwardPass:
    def __init__(
        self, checkpoint: Checkpoint, layers: Sequence[int] | None, hardware: Hardware
    ) -> None:
        model = load_model(checkpoint).to(hardware.device)
        depth = model.config.num_hidden_layers
        if layers and max(layers) > depth:
            raise InputError(
                f"{checkpoint.name} has no layer {max(layers)}. "
                f"Choose encoding.layers from 0 (the embeddings) to {depth}."
            )
        self.name, self.limit = checkpoint.name, window_of(model)
        self.batch_size = PIECES_PER_BATCH if hardware.device == "cpu" else PIECES_PER_GPU_BATCH
        kind = bert.Unpadded if bert.can_run(model) else Padded
        self.forward = kind(model, layers or [depth], getattr(torch, hardware.precision))

    @torch.inference_mode()
    def pooled(self, windows: Sequence[Window], count: int, *, average: bool) -> Floats:
        """`count` rows, with the layers averaged or else side by side."""
        result = torch.empty(0)
        for batch in _batches(windows, self.batch_size):
            layers = self.forward([torch.from_numpy(window.pieces) for window in batch])
            states = sum(layers[1:], layers[0]) / len(layers) if average else torch.cat(layers, 1)
            rows = torch.from_numpy(np.concatenate([window.rows for window in batch]))
            weights = torch.from_numpy(np.concatenate([window.weights for window in batch]))
            if not result.numel():
                result = torch.zeros(count, states.shape[1])
            # On the CPU, where the order of the additions is fixed.
            result.index_add_(0, rows, states.cpu() * weights[:, None])
        if not result.isfinite().all():
            raise InputError(
                f"{self.name} gives vectors that are not finite. Use precision=float32, or "
                "another model."
            )
        return result.numpy()


class Padded:
    """The library's own forward pass, which serves any model."""

    def __init__(self, model: Any, layers: Sequence[int], dtype: torch.dtype) -> None:
        self.model, self.layers, self.dtype = model, layers, dtype

    def __call__(self, windows: Sequence[Tensor]) -> list[Tensor]:
        """For each layer, a row for each piece."""
        device, depth = self.model.device, self.model.config.num_hidden_layers
        padding = getattr(self.model.config, "pad_token_id", None) or 0
        ids = pad_sequence(list(windows), batch_first=True, padding_value=padding).to(device)
        mask = pad_sequence([torch.ones_like(row) for row in windows], batch_first=True).to(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            output = self.model(
                input_ids=ids, attention_mask=mask, output_hidden_states=min(self.layers) < depth
            )
        states = [
            output.last_hidden_state if layer == depth else output.hidden_states[layer]
            for layer in self.layers
        ]
        return [state[:, : ids.shape[1]][mask.bool()].float() for state in states]


def _batches(windows: Sequence[Window], size: int) -> Iterator[list[Window]]:
    """Windows of like length together."""
    longest_first = sorted(windows, key=lambda window: -len(window.pieces))
    start = 0
    while start < len(longest_first):
        count = max(1, size // len(longest_first[start].pieces))
        yield longest_first[start : start + count]
        start += count
