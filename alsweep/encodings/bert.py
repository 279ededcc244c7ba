"""A quicker forward pass for BERT and the models that share its layers.

Nothing is padded, the layers above the last one read are left out, and the products are oneDNN's.
In bfloat16, the sums between the layers and their normalisation stay in float32.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional


class _Names(NamedTuple):
    """Where a family of models keeps its blocks, and a block its parts."""

    blocks: str = "encoder.layer"
    query_key_value: tuple[str, ...] = (
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
    )
    mix: str = "attention.output.dense"
    first_norm: str = "attention.output.LayerNorm"
    widen: str = "intermediate.dense"
    narrow: str = "output.dense"
    second_norm: str = "output.LayerNorm"


_FAMILIES = {
    **dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert"], _Names()),
    "mpnet": _Names(
        query_key_value=tuple(f"attention.attn.{part}" for part in "qkv"),
        mix="attention.attn.o",
        first_norm="attention.LayerNorm",
    ),
    "distilbert": _Names(
        blocks="transformer.layer",
        query_key_value=tuple(f"attention.{part}_lin" for part in "qkv"),
        mix="attention.out_lin",
        first_norm="sa_layer_norm",
        widen="ffn.lin1",
        narrow="ffn.lin2",
        second_norm="output_layer_norm",
    ),
}


def can_run(model: Any) -> bool:
    config = model.config
    return (
        config.model_type in _FAMILIES
        and (getattr(config, "hidden_act", None) or config.activation) == "gelu"
        and not getattr(config, "is_decoder", False)
    )


class Unpadded:
    def __init__(self, model: Any, layers: Sequence[int], dtype: torch.dtype) -> None:
        names, heads = _FAMILIES[model.config.model_type], model.config.num_attention_heads
        blocks = model.get_submodule(names.blocks)
        self.blocks = [_Block(block, names, heads, dtype) for block in blocks[: max(layers)]]
        del blocks[:]  # frees the weights that were copied
        self.model, self.layers, self.dtype = model, layers, dtype

    def __call__(self, windows: Sequence[Tensor]) -> list[Tensor]:
        """For each layer, a row for each piece."""
        alike = [torch.stack(list(same)).to(self.model.device) for _, same in groupby(windows, len)]
        embedded = [self.model.embeddings(input_ids=ids) for ids in alike]
        groups = [_Group(len(each), each.shape[1], self._bias(each)) for each in embedded]
        states = torch.cat([each.flatten(0, 1) for each in embedded])
        read = {0: states}
        for layer, block in enumerate(self.blocks, start=1):
            states = block(states, groups)
            if layer in self.layers:
                read[layer] = states
        return [read[layer] for layer in self.layers]

    def _bias(self, embedded: Tensor) -> Tensor | None:
        """What MPNet adds to the attention's scores, by the distance between two pieces."""
        if self.model.config.model_type != "mpnet":
            return None
        return self.model.encoder.compute_position_bias(embedded[:1]).to(self.dtype)


class _Group(NamedTuple):
    """Consecutive windows of one length, which attend in one call and need no mask."""

    windows: int
    length: int
    bias: Tensor | None


class _Block:
    def __init__(self, block: nn.Module, names: _Names, heads: int, dtype: torch.dtype) -> None:
        part = block.get_submodule
        self.project = _linear([part(name) for name in names.query_key_value], dtype)
        self.mix = _linear([part(names.mix)], dtype)
        self.widen = _linear([part(names.widen)], dtype, gelu=True)
        self.narrow = _linear([part(names.narrow)], dtype)
        self.first_norm, self.second_norm = part(names.first_norm), part(names.second_norm)
        self.heads = heads

    def __call__(self, states: Tensor, groups: Sequence[_Group]) -> Tensor:
        projected = self.project(states).split([group.windows * group.length for group in groups])
        attended = torch.cat(list(map(self._attend, projected, groups)))
        states = self.first_norm(self.mix(attended).float().add_(states))
        return self.second_norm(self.narrow(self.widen(states)).float().add_(states))

    def _attend(self, projected: Tensor, group: _Group) -> Tensor:
        by_head = projected.view(group.windows, group.length, 3, self.heads, -1)
        query, key, value = by_head.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, group.bias)
        return attended.transpose(1, 2).reshape(len(projected), -1)


def _linear(
    layers: Sequence[Any], dtype: torch.dtype, *, gelu: bool = False
) -> Callable[[Tensor], Tensor]:
    """Linear layers with one input, as one product."""
    weights = [layer.weight.detach().to(dtype) for layer in layers]
    weight = torch.cat(weights) if len(weights) > 1 else weights[0]
    bias = torch.cat([layer.bias.detach().to(dtype) for layer in layers])
    if not _suits_onednn(weight):
        activation = functional.gelu if gelu else nn.Identity()
        return lambda rows: activation(functional.linear(rows.to(dtype), weight, bias))
    # The operators of torch.compile: they lay the weight out once, and apply GELU in passing.
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 2048)
    after: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
    return lambda rows: torch.ops.mkldnn._linear_pointwise(rows.to(dtype), packed, bias, *after)


def _suits_onednn(weight: Tensor) -> bool:
    if not weight.is_cpu or not torch.backends.mkldnn.is_available():
        return False
    return weight.dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()
