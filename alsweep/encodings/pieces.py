"""Texts cut into a model's pieces and windows, with each piece's part in the resulting rows."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from alsweep.core.texts import Texts
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.utils.arrays import Floats, Ints, bounds_of
from alsweep.utils.errors import InputError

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
        probe = tokenizer(["a", "b"], is_split_into_words=True)
        plain = [place for place, word in enumerate(probe.word_ids()) if word is not None]
        self.opening: list[int] = probe["input_ids"][: plain[0]]
        self.closing: list[int] = probe["input_ids"][plain[-1] + 1 :]
        # BERT's, RoBERTa's and T5's tokenizers mark the start of each word that they are given.
        # ModernBERT's and Gemma's see a start only where the text has a space.
        self.reads_spaces = probe["input_ids"] != tokenizer("a b")["input_ids"]

    @classmethod
    def of(cls, checkpoint: Checkpoint, pooling: Pooling) -> "Splitter":
        if checkpoint.is_static:
            raise checkpoint.refusal(
                "It is a table of static vectors, and no transformer. For documents, use it with "
                "encoding=sentence_model."
            )
        options = {} if pooling == "pieces" else {"add_prefix_space": True}
        tokenizer = checkpoint.load(load_tokenizer, **options)
        if not tokenizer.is_fast:
            raise checkpoint.refusal(
                "Its tokenizer cannot tell which word a piece is from. Choose a model that has a "
                "tokenizer.json."
            )
        return cls(tokenizer, pooling)

    def windows(self, texts: Texts, limit: int, prefix: str | None = None) -> Iterator[Window]:
        """Windows of at most `limit` pieces. Each begins with the prefix, and then its text's
        topic.
        """
        limit = min(limit, self.tokenizer.model_max_length)
        prefixed = self.split(prefix.rstrip())[0] if prefix else []
        if len(prefixed) > limit // 4:
            raise InputError(
                f"encoding.prefix takes {len(prefixed)} of the {limit} pieces that the model reads "
                f"at once. Shorten it to {limit // 4}."
            )
        for item, first_row in enumerate(bounds_of(texts.positions)[:-1]):
            context = prefixed
            if topic := texts.topics[item] if texts.topics else None:
                context = context + self.split(" " * bool(context) + f"{topic} :")[0][: limit // 4]
            text = " " * bool(context) + texts.strings[item]
            pieces, word_of = self.split(text, texts.tokens[item] if texts.tokens else None)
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

    def split(self, text: str, words: Sequence[str] | None = None) -> tuple[list[int], Ints]:
        """The text's pieces, and for each the word that it is part of. No piece is in two words.

        A document has no words given. Spaces alone divide it, as in the model's training.
        """

        def split(words: Sequence[str]) -> Any:
            return self.tokenizer(list(words), is_split_into_words=True, add_special_tokens=False)

        if words is None and self.pooling == "pieces":
            words = [text]
        else:
            words = words or text.split() or [""]
            words = list(_with_spaces(text, words)) if self.reads_spaces else words
        encoded = split(words)
        if len(seen := set(encoded.word_ids())) < len(words):
            # Tokenizers drop some characters, yet every word needs a vector.
            unknown = self.tokenizer.unk_token or "?"
            encoded = split([word if i in seen else unknown for i, word in enumerate(words)])
        return encoded["input_ids"], np.array(encoded.word_ids())


def _with_spaces(text: str, words: Sequence[str]) -> Iterator[str]:
    """Each word with a space before it, unless the text has it right after the previous one."""
    end = 0
    for word in words:
        start = text.find(word, end)
        yield word if start == end else f" {word}"
        end = start + len(word) if start >= 0 else end


def load_tokenizer(name: str, **options: Any) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    # The library makes one of special tokens alone where it finds no vocabulary.
    if tokenizer.vocab_size <= len(tokenizer.all_special_tokens) + 1:
        raise OSError("It has no tokenizer.")
    return tokenizer
