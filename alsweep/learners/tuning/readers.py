"""A transformer as a differentiable function from windows of text to a row for each position."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from alsweep.core.texts import Texts
from alsweep.encodings.networks import PIECES_PER_BATCH, PIECES_PER_GPU_BATCH
from alsweep.encodings.pieces import Splitter, Window
from alsweep.learners.tensors import repeatably
from alsweep.utils.arrays import Floats
from alsweep.utils.hardware import Hardware


@dataclass(frozen=True, eq=False)
class Reader(ABC):
    network: Any  # the torch module that is trained
    splitter: Splitter
    window: int
    with_topic: bool
    dropout: float
    hardware: Hardware

    def __post_init__(self) -> None:
        self.network.float().to(self.hardware.device).eval()
        for module in self.network.modules():
            if isinstance(module, nn.Dropout):
                module.p = self.dropout

    @property
    @abstractmethod
    def transformer(self) -> Any:
        """The Hugging Face model within `network`."""

    @abstractmethod
    def states(self, ids: Tensor, mask: Tensor) -> Tensor:
        """For each window and piece, what is pooled."""

    @abstractmethod
    def normalised(self, rows: Tensor) -> Tensor:
        """The rows on one scale for all models, so that one setting of the head suits them."""

    def windows(self, texts: Texts) -> list[Window]:
        positions = getattr(self.transformer.config, "max_position_embeddings", 0)
        # RoBERTa keeps two of its positions for itself.
        limit = min(self.window, positions - 2) if positions > 0 else self.window
        read = texts if self.with_topic else replace(texts, topics=None)
        return list(self.splitter.windows(read, limit))

    def pooled(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
        """The positions that these windows hold, and for each the weighted sum of its pieces."""
        device = torch.device(self.hardware.device)
        pieces, rows, weights = (
            list(map(torch.from_numpy, part)) for part in zip(*windows, strict=True)
        )
        padding = getattr(self.transformer.config, "pad_token_id", None) or 0
        ids = pad_sequence(pieces, batch_first=True, padding_value=padding)
        mask = pad_sequence([torch.ones_like(each) for each in pieces], batch_first=True)
        with torch.autocast(device.type, torch.bfloat16, self.hardware.precision == "bfloat16"):
            states = self.states(ids.to(device), mask.to(device))

        weight = torch.cat(weights)
        kept = weight > 0
        places = mask.flatten().nonzero().flatten()[kept]
        positions, row_of = torch.cat(rows)[kept].unique(return_inverse=True)
        shares = states.flatten(0, 1).index_select(0, places.to(device)).float()
        shares = shares * weight[kept, None].to(device)
        sums = shares.new_zeros(len(positions), shares.shape[1])
        return positions, sums.index_add(0, row_of.to(device), shares)

    def for_head(self, sums: Tensor) -> Tensor:
        return functional.dropout(self.normalised(sums), self.dropout, self.network.training)

    @torch.no_grad()
    def read(self, texts: Texts, rng: Generator | None = None) -> Floats:
        """A row for each position. A generator turns dropout on."""
        size = PIECES_PER_BATCH if self.hardware.device == "cpu" else PIECES_PER_GPU_BATCH
        rows = torch.empty(0)
        with self.running(rng):
            for batch in _of_equal_length(self.windows(texts), size):
                positions, sums = self.pooled(batch)
                if not rows.numel():
                    rows = torch.zeros(texts.positions.sum(), sums.shape[1])
                rows[positions] += sums.cpu()
            return self.for_head(rows).numpy()

    @contextmanager
    def running(self, rng: Generator | None) -> Iterator[None]:
        """With dropout drawn from the generator, if there is one."""
        # Some models drop attention by a rate of their own, which only this mode turns off.
        self.network.train(rng is not None and self.dropout > 0)
        try:
            with repeatably(self.hardware.device, rng):
                yield
        finally:
            self.network.eval()


class PieceReader(Reader):
    """A word or a document is the mean of its pieces in the last layer."""

    @property
    def transformer(self) -> Any:
        return self.network

    def states(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.network(input_ids=ids, attention_mask=mask).last_hidden_state

    def normalised(self, rows: Tensor) -> Tensor:
        return functional.layer_norm(rows, rows.shape[1:])


class SentenceReader(Reader):
    """A window has the sentence encoder's own pooling, and a document is its windows' mean."""

    @property
    def transformer(self) -> Any:
        return self.network.transformers_model

    def states(self, ids: Tensor, mask: Tensor) -> Tensor:
        vectors = self.network({"input_ids": ids, "attention_mask": mask})["sentence_embedding"]
        return vectors[:, None].expand(-1, ids.shape[1], -1)

    def normalised(self, rows: Tensor) -> Tensor:
        return functional.normalize(rows)


def _of_equal_length(windows: Sequence[Window], size: int) -> Iterator[list[Window]]:
    """Batches of equally long windows. With no padding, a text's rows do not depend on others."""
    lengths = np.array([len(window.pieces) for window in windows])
    for length, places in groupby(np.argsort(lengths, kind="stable"), lengths.__getitem__):
        alike, count = [windows[place] for place in places], max(1, size // length)
        yield from (alike[start : start + count] for start in range(0, len(alike), count))
