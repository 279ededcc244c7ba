"""Vectors that need no download and no vocabulary."""

from dataclasses import dataclass

import numpy as np

from alsweep.config.fields import Count
from alsweep.core.texts import Texts
from alsweep.core.words import terms_of
from alsweep.encodings.base import Encoder, Encoding
from alsweep.utils.arrays import Matrix
from alsweep.utils.hardware import Hardware


@dataclass(frozen=True)
class Hashing(Encoding):
    """A word is its hashed spelling and shape; a document is its hashed words, kept sparse."""

    dim: Count = 256
    document_dim: Count = 16384

    def encoder(self, pool: Texts, hardware: Hardware) -> Encoder:
        return HashingEncoder(self.dim, self.document_dim)


@dataclass
class HashingEncoder(Encoder):
    dim: int
    document_dim: int

    def rows(self, texts: Texts) -> Matrix:
        from sklearn.feature_extraction.text import HashingVectorizer

        if not texts.task.labels_words:
            bags = HashingVectorizer(
                tokenizer=terms_of,
                token_pattern=None,
                n_features=self.document_dim,
                alternate_sign=False,
                binary=True,
            )
            return bags.transform(texts.strings)
        vocabulary: dict[str, int] = {}
        numbers = [
            vocabulary.setdefault(word, len(vocabulary)) for words in texts for word in words
        ]
        table = HashingVectorizer(n_features=self.dim, analyzer=_features, dtype=np.float32)
        # As long as a transformer's vectors, which the taggers' learning rate suits.
        scale = np.float32(np.sqrt(self.dim) / 2)
        return (table.transform(list(vocabulary)).toarray() * scale)[numbers]


def _features(word: str) -> list[str]:
    marked = f"<{word.lower()}>"
    shape = f"shape {word[:1].isupper()} {word.isupper()} {word.isdigit()} {word.isalnum()}"
    return [f"word {marked}", shape, *(marked[i : i + 3] for i in range(len(word)))]
