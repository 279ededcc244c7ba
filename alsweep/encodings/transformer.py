"""Frozen vectors from any Hugging Face model."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from alsweep.config.settings import NameOrFolder
from alsweep.core.needs import Need
from alsweep.core.texts import Texts
from alsweep.encodings.base import Pretrained
from alsweep.utils.arrays import Floats, bounds_of
from alsweep.utils.errors import InputError
from alsweep.utils.progress import progress

log = logging.getLogger(__name__)

MAX_WINDOW = 512
PIECES_PER_BATCH = 2048


@dataclass(frozen=True)
class Transformer(Pretrained):
    """A word is the mean of its pieces in the last layer; a document is the mean of its words."""

    provides: ClassVar = (Need.DENSE,)

    model: NameOrFolder

    def download(self) -> None:
        _Encoder(self.model, "cpu")

    def encode(self, texts: Texts, pool: Texts, device: str) -> Floats:
        encoder = _Encoder(self.model, device)
        windows = list(encoder.windows(texts))
        starts = bounds_of(texts.positions)
        rows = np.zeros((starts[-1], encoder.dim), np.float32)
        for window, states in encoder.run(windows):
            weighted = states[window.kept] * window.weights[:, None]
            if texts.task.labels_words:
                np.add.at(rows, starts[window.item] + window.words, weighted)
            else:
                rows[window.item] += weighted.sum(axis=0) / texts.lengths[window.item]
        return rows


@dataclass(frozen=True)
class ClsToken(Transformer):
    """A document is the last layer's [CLS] vector, averaged over its windows."""

    def encode(self, texts: Texts, pool: Texts, device: str) -> Floats:
        encoder = _Encoder(self.model, device)
        windows = list(encoder.windows(texts))
        counts = np.bincount([window.item for window in windows])
        rows = np.zeros((len(texts), encoder.dim), np.float32)
        for window, states in encoder.run(windows):
            rows[window.item] += states[0] / counts[window.item]
        return rows


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Silence the library's chatter, and turn its failures into advice."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the model '{model}': {str(error).strip().splitlines()[0]}\n"
            "Give a name from huggingface.co or a folder with a saved model. "
            "Without a network, encoding=hashing needs no download."
        ) from error


class _Window(NamedTuple):
    item: int
    pieces: list[int]  # with the special tokens
    kept: slice  # the pieces whose vectors come from this window
    words: Any  # for each kept piece, its word
    weights: Any  # and its share of that word


def overlapping_windows(length: int, width: int) -> Iterator[tuple[range, range]]:
    """Windows over `length` pieces, each with the part of it to keep.

    The kept parts tile the text, and each has context on both sides where the text has any.
    """
    margin, done = width // 8, 0
    while done < length:
        start = max(0, min(done - margin, length - width))
        end = min(start + width, length)
        kept = range(done, end if end == length else end - margin)
        yield range(start, end), kept
        done = kept.stop


class _Encoder:
    def __init__(self, name: str, device: str) -> None:
        from transformers import AutoModel, AutoTokenizer

        with loading(name):
            # Byte-level BPE needs the space to tell the start of a word from its middle.
            self.tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
            model = AutoModel.from_pretrained(name)
        self.name = name
        self.dim: int = model.config.hidden_size
        self.model = model.get_encoder() if model.config.is_encoder_decoder else model
        self.model.float().eval().to(device)
        self.device = device

        probe = self.tokenizer(["a"], is_split_into_words=True)
        plain = [place for place, word in enumerate(probe.word_ids()) if word is not None]
        self.opening: list[int] = probe["input_ids"][: plain[0]]
        self.closing: list[int] = probe["input_ids"][plain[-1] + 1 :]
        limit = getattr(model.config, "max_position_embeddings", MAX_WINDOW)
        limit = min(limit, self.tokenizer.model_max_length, MAX_WINDOW)
        self.width: int = limit - len(self.opening) - len(self.closing)

    def windows(self, texts: Texts) -> Iterator[_Window]:
        long_items = 0
        for item, words in enumerate(texts):
            pieces, word_of = self._pieces(words)
            weights = (1 / np.bincount(word_of)[word_of]).astype(np.float32)
            long_items += len(pieces) > self.width
            for shown, kept in overlapping_windows(len(pieces), self.width):
                shift = len(self.opening) - shown.start
                yield _Window(
                    item,
                    self.opening + pieces[shown.start : shown.stop] + self.closing,
                    slice(kept.start + shift, kept.stop + shift),
                    word_of[kept.start : kept.stop],
                    weights[kept.start : kept.stop],
                )
        if long_items:
            log.info("%d items are longer than the model's window: read in parts.", long_items)

    def _pieces(self, words: Sequence[str]) -> tuple[list[int], Any]:
        def split(words: Sequence[str]) -> Any:
            return self.tokenizer(list(words), is_split_into_words=True, add_special_tokens=False)

        encoded = split(words)
        if len(seen := set(encoded.word_ids())) < len(words):
            # Tokenizers drop some characters, yet every word needs a vector.
            unknown = self.tokenizer.unk_token or "?"
            encoded = split([word if i in seen else unknown for i, word in enumerate(words)])
        return encoded["input_ids"], np.array(encoded.word_ids())

    def run(self, windows: list[_Window]) -> Iterator[tuple[_Window, Floats]]:
        import torch
        from torch.nn.utils.rnn import pad_sequence

        for batch in progress(f"Encoding with {self.name}", list(_batches(windows))):
            pieces = [torch.tensor(window.pieces) for window in batch]
            padding = self.tokenizer.pad_token_id or 0
            ids = pad_sequence(pieces, batch_first=True, padding_value=padding)
            mask = pad_sequence([torch.ones_like(row) for row in pieces], batch_first=True)
            with torch.inference_mode():
                output = self.model(
                    input_ids=ids.to(self.device), attention_mask=mask.to(self.device)
                )
            yield from zip(batch, output.last_hidden_state.cpu().numpy(), strict=True)


def _batches(windows: list[_Window]) -> Iterator[list[_Window]]:
    """Windows of like length together, so that little is padding."""
    longest_first = sorted(windows, key=lambda window: -len(window.pieces))
    start = 0
    while start < len(longest_first):
        count = max(1, PIECES_PER_BATCH // len(longest_first[start].pieces))
        yield longest_first[start : start + count]
        start += count
