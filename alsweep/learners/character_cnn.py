"""The character CNN of `bilstm_cnn_crf`."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from torch import Tensor, nn

from alsweep.core.texts import Texts
from alsweep.learners.tensors import dropout, to_device
from alsweep.utils.arrays import Floats, Ints, bounds_of, ranges


class CharacterCnn(nn.Module):
    """A convolution over a word's UTF-8 bytes, which need no alphabet, and its maximum.

    The words stand in one row with gaps between them: no word is padded to another's length.
    """

    def __init__(self, dim: int, window: int, filters: int, rate: float) -> None:
        super().__init__()
        self.rate, self.window = rate, window
        self.embedding = nn.Embedding(256, dim, padding_idx=0)
        self.convolution = nn.Conv1d(dim, filters, window)

    def forward(self, texts: Texts, words: Ints, rng: Generator | None) -> Tensor:
        """(words, filters). `words` are numbered through all of `texts`."""
        device = self.embedding.weight.device
        codes, bounds = _utf8(texts)
        lengths, gap = bounds[words + 1] - bounds[words], self.window // 2
        starts = bounds_of(lengths + gap)[:-1]
        places = ranges(starts, lengths)
        row = np.zeros(places[-1] + self.window, np.int64)
        row[places + gap] = codes[ranges(bounds[words], lengths)]

        characters = dropout(self.embedding(to_device(row, device)), self.rate, rng)
        if characters.is_cpu:
            return _Pooled.apply(characters, *self.convolution.parameters(), starts, lengths)
        filtered = self.convolution(characters.T).T.index_select(0, to_device(places, device))
        return torch.segment_reduce(
            filtered, "max", lengths=to_device(lengths, device), unsafe=True
        )


class _Pooled(torch.autograd.Function):
    """The convolution and its maximum over each word. Only the best windows have a gradient."""

    @staticmethod
    def forward(
        ctx: Any, characters: Tensor, weight: Tensor, bias: Tensor, starts: Ints, lengths: Ints
    ) -> Tensor:
        row, filters = characters.detach().numpy(), weight.detach().mT.flatten(1).numpy()
        windows = sliding_window_view(row.ravel(), filters.shape[1])[:: row.shape[1]]
        pooled, best = _maxima(windows.copy() @ filters.T, starts, lengths)
        ctx.state = row, filters, best
        return torch.from_numpy(pooled) + bias

    @staticmethod
    def backward(ctx: Any, d_pooled: Tensor) -> tuple[Tensor | None, ...]:
        d_row, d_filters = map(
            torch.from_numpy, _gradients(*ctx.state, d_pooled.contiguous().numpy())
        )
        d_weight = d_filters.unflatten(1, (-1, d_row.shape[1])).mT
        return d_row, d_weight, d_pooled.sum(0), None, None


@njit(cache=True)
def _maxima(filtered: Floats, starts: Ints, lengths: Ints) -> tuple[Floats, Ints]:
    """For each word and filter, the highest value and its place."""
    pooled = np.full((len(starts), filtered.shape[1]), -np.inf, np.float32)
    best = np.zeros(pooled.shape, np.int64)
    for word, start in enumerate(starts):
        for place in range(start, start + lengths[word]):
            for i in range(filtered.shape[1]):
                best[word, i] = place if filtered[place, i] > pooled[word, i] else best[word, i]
                pooled[word, i] = max(pooled[word, i], filtered[place, i])
    return pooled, best


@njit(cache=True, fastmath={"contract"})
def _gradients(row: Floats, filters: Floats, best: Ints, d_pooled: Floats) -> tuple[Floats, Floats]:
    d_row, d_filters = np.zeros_like(row), np.zeros_like(filters)
    values, d_values = row.reshape(-1), d_row.reshape(-1)
    for word in range(len(best)):
        for n in range(len(filters)):
            first, d_out = np.uint64(best[word, n] * row.shape[1]), d_pooled[word, n]
            for i in range(np.uint64(filters.shape[1])):  # unsigned indices let it vectorise
                d_filters[n, i] += d_out * values[first + i]
                d_values[first + i] += d_out * filters[n, i]
    return d_row, d_filters


@lru_cache(maxsize=2)
def _utf8(texts: Texts) -> tuple[Ints, Ints]:
    """The bytes of all words in one array, and the words' bounds in it."""
    spelled = [word.encode(errors="replace") or b" " for words in texts for word in words]
    codes = np.frombuffer(b"".join(spelled), np.uint8).astype(np.int64)
    return codes, bounds_of(np.array([len(word) for word in spelled]))
