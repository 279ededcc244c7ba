"""The character CNN of `bilstm_cnn_crf`."""

from functools import lru_cache

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from alsweep.core.texts import Texts
from alsweep.learners.taggers import BilstmCnnCrf
from alsweep.learners.tensors import dropout, to_device
from alsweep.utils.arrays import Ints, bounds_of, ranges


class SpellingCnn(nn.Module):
    """Reads a word's UTF-8 bytes, so it needs no alphabet.

    The words stand in one row with gaps between them: no word is padded to another's length.
    """

    def __init__(self, learner: BilstmCnnCrf) -> None:
        super().__init__()
        self.rate, self.window = learner.dropout, learner.char_window
        self.embedding = nn.Embedding(256, learner.char_dim, padding_idx=0)
        self.convolution = nn.Conv1d(learner.char_dim, learner.char_filters, learner.char_window)

    def forward(self, texts: Texts, words: Ints, rng: Generator | None) -> Tensor:
        """A vector for each of `words`, which number the words of all of `texts`."""
        device = self.embedding.weight.device
        codes, bounds = _spellings(texts)
        lengths, gap = bounds[words + 1] - bounds[words], self.window // 2
        places = ranges(bounds_of(lengths + gap)[:-1], lengths)
        row = np.zeros(places[-1] + self.window, np.int64)
        row[places + gap] = codes[ranges(bounds[words], lengths)]

        characters = dropout(self.embedding(to_device(row, device)), self.rate, rng)
        filtered = self.convolution(characters.T).T.index_select(0, to_device(places, device))
        return torch.segment_reduce(
            filtered, "max", lengths=to_device(lengths, device), unsafe=True
        )


@lru_cache(maxsize=2)
def _spellings(texts: Texts) -> tuple[Ints, Ints]:
    spelled = [word.encode(errors="replace") or b" " for words in texts for word in words]
    codes = np.frombuffer(b"".join(spelled), np.uint8).astype(np.int64)
    return codes, bounds_of(np.array([len(word) for word in spelled]))
