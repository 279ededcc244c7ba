"""Texts cut into a model's pieces and windows, with each piece's part in the resulting rows."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from alsweep.core.texts import Texts
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.utils.arrays import Floats, Ints, bounds_of

# A row is a word's mean piece, or a document's mean word, mean piece or first special token.
Pooling: TypeAlias = Literal["word", "words", "pieces", "cls"]


class Window(NamedTuple):
    """What the model reads at once. Each piece's vector is added to a row, with a weight."""

    pieces: Ints
    rows: Ints
    weights: Floats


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


class Splitter:
    def __init__(self, tokenizer: Any, pooling: Pooling) -> None:
        self.tokenizer, self.pooling = tokenizer, pooling
        probe = self.tokenizer(["a"], is_split_into_words=True)
        plain = [place for place, word in enumerate(probe.word_ids()) if word is not None]
        self.opening: list[int] = probe["input_ids"][: plain[0]]
        self.closing: list[int] = probe["input_ids"][plain[-1] + 1 :]

    @classmethod
    def of(cls, checkpoint: Checkpoint, pooling: Pooling) -> "Splitter":
        # Byte-level BPE needs the space to tell the start of a word from its middle.
        options = {} if pooling == "pieces" else {"add_prefix_space": True}
        return cls(checkpoint.load(load_tokenizer, **options), pooling)

    def windows(self, texts: Texts, limit: int) -> Iterator[Window]:
        """Of at most `limit` pieces. Each begins with its text's topic, if that has one."""
        limit = min(limit, self.tokenizer.model_max_length)
        for item, first_row in enumerate(bounds_of(texts.positions)[:-1]):
            topic = texts.topics[item] if texts.topics else None
            context = self.split(self._units(f"{topic} :"))[0][: limit // 4] if topic else []
            text = f" {texts.strings[item]}" if topic else texts.strings[item]
            pieces, word_of = self.split(texts.tokens[item] if texts.tokens else self._units(text))
            counts = np.bincount(word_of)
            rows = first_row + word_of * (self.pooling == "word")
            weights = 1 / counts[word_of] / (1 if self.pooling == "word" else len(counts))

            opening = self.opening + context
            parts = list(overlapping_windows(len(pieces), limit - len(opening) - len(self.closing)))
            for shown, kept in parts:
                ids = np.array(opening + pieces[shown.start : shown.stop] + self.closing)
                window = Window(ids, np.full(len(ids), first_row), np.zeros(len(ids), np.float32))
                if self.pooling == "cls":
                    window.weights[0] = 1 / len(parts)
                else:
                    start = len(opening) + kept.start - shown.start
                    window.rows[start : start + len(kept)] = rows[kept.start : kept.stop]
                    window.weights[start : start + len(kept)] = weights[kept.start : kept.stop]
                yield window

    def split(self, words: Sequence[str]) -> tuple[list[int], Ints]:
        """The pieces, and for each the word that it is part of."""

        def split(words: Sequence[str]) -> Any:
            return self.tokenizer(list(words), is_split_into_words=True, add_special_tokens=False)

        encoded = split(words)
        if len(seen := set(encoded.word_ids())) < len(words):
            # Tokenizers drop some characters, yet every word needs a vector.
            unknown = self.tokenizer.unk_token or "?"
            encoded = split([word if i in seen else unknown for i, word in enumerate(words)])
        return encoded["input_ids"], np.array(encoded.word_ids())

    def _units(self, document: str) -> list[str]:
        """Spaces alone divide it, since the model was not trained on words cut in other ways."""
        return [document] if self.pooling == "pieces" else document.split() or [""]


def load_tokenizer(name: str, **options: Any) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    # The library makes one of special tokens alone where it finds no vocabulary.
    if tokenizer.vocab_size <= len(tokenizer.all_special_tokens) + 1:
        raise OSError("It has no tokenizer.")
    return tokenizer
