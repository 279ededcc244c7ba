"""Static word vectors: word2vec, GloVe and fastText."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from alsweep.config.identity import content_key
from alsweep.core.needs import Need
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.spans import split_words
from alsweep.core.texts import Texts
from alsweep.encodings.base import Encoder, Encoding, Pretrained
from alsweep.encodings.vector_files import (
    WordVectors,
    check_readable,
    read_vectors,
    read_whole,
    require_gensim,
)
from alsweep.utils.arrays import Floats, Ints
from alsweep.utils.cache import cached_arrays, scratch_matrix
from alsweep.utils.downloads import data_folder, fetch
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware


class _NoKnownWord(InputError):
    pass


@dataclass(frozen=True)
class StaticVectors(Encoding, Pretrained, Checked):
    """A word is looked up as written, then in lower case, and is zero if unknown.

    A document is the mean of its known words.
    """

    provides: ClassVar = (Need.DENSE,)
    url: ClassVar[str]  # of the paper's vectors
    size: ClassVar[str]

    path: Path | None = None

    def check(self, preflight: Preflight) -> None:
        if self.path:
            check_readable(self.path)

    def download(self) -> Path:
        if self.path:
            return self.path
        file = data_folder() / "vectors" / self.url.rpartition("/")[2]
        return file if file.exists() else fetch(self.url, file, checksum=None, size=self.size)

    def licences(self, hardware: Hardware) -> dict[str, str | None]:
        return {self.path.name if self.path else self.url: None}

    def rows(self, texts: Texts, pool: Texts, hardware: Hardware) -> Floats:
        """Only the texts' words are read from the file."""
        try:
            return _rows(texts, *self._look_up(texts))
        except _NoKnownWord:  # labels' names may all be unknown; the pool's words may not
            table, _ = self._look_up(pool)
            return np.zeros((texts.positions.sum(), table.shape[1]), np.float32)

    def encoder(self, pool: Texts, hardware: Hardware) -> Encoder:
        return StaticEncoder(read_whole(self.download()))

    def coverage(self, texts: Texts) -> str:
        table, words_of_item = self._look_up(texts)
        known = np.count_nonzero(table, axis=1) > 0
        return (
            f"The word vectors cover {known[np.concatenate(words_of_item)].mean():.0%} of the "
            f"corpus's words ({known.mean():.0%} of its {len(table):,} different ones)."
        )

    def _look_up(self, texts: Texts) -> tuple[Floats, list[Ints]]:
        """A vector for each different word, and each item's words as rows of that table."""
        words, words_of_item = _numbered(texts)
        key = [content_key(self), words]
        arrays = cached_arrays("words", key, lambda: {"table": self._read(words)})
        return arrays["table"], words_of_item

    def _read(self, words: list[str]) -> Floats:
        file = self.download()
        vectors = read_vectors(file, {*words, *(word.lower() for word in words)})
        if not vectors:
            raise _NoKnownWord(f"{file} has none of the corpus's words. Is it for this language?")
        return _table(words, vectors.get, len(next(iter(vectors.values()))))


@dataclass
class StaticEncoder(Encoder):
    """It holds the whole file, since new texts have words that the corpus lacks."""

    known: WordVectors

    def rows(self, texts: Texts) -> Floats:
        words, words_of_item = _numbered(texts)
        table = _table(words, self.known.get, self.known.vectors.shape[1])
        return _rows(texts, table, words_of_item)


class Word2vec(StaticVectors):
    url = (
        "https://github.com/RaRe-Technologies/gensim-data/releases/download/"
        "word2vec-google-news-300/word2vec-google-news-300.gz"
    )
    size = "1.7 GB"

    def check(self, preflight: Preflight) -> None:
        super().check(preflight)
        if not self.path:
            require_gensim("The download of word2vec")


class Glove(StaticVectors):
    url = "https://nlp.stanford.edu/data/glove.840B.300d.zip"
    size = "2.2 GB"


class Fasttext(StaticVectors):
    url = "https://dl.fbaipublicfiles.com/fasttext/vectors-english/crawl-300d-2M.vec.zip"
    size = "1.5 GB"


def _numbered(texts: Texts) -> tuple[list[str], list[Ints]]:
    """The different words, and each item's words by their places in that list."""
    places: dict[str, int] = {}
    words_of_item = [
        np.array([places.setdefault(word, len(places)) for word in _words(texts, item)], np.int64)
        for item in range(len(texts))
    ]
    return list(places), words_of_item


def _table(words: Sequence[str], look_up: Callable[[str], Floats | None], dim: int) -> Floats:
    table = np.zeros((len(words), dim), np.float32)
    for row, word in zip(table, words, strict=True):
        if (vector := look_up(word)) is not None or (vector := look_up(word.lower())) is not None:
            row[:] = vector
    return table


def _rows(texts: Texts, table: Floats, words_of_item: Sequence[Ints]) -> Floats:
    if texts.task.labels_words:
        return table[np.concatenate(words_of_item)]
    known = np.count_nonzero(table, axis=1) > 0
    rows = scratch_matrix(len(texts), table.shape[1])
    for row, words in zip(rows, words_of_item, strict=True):
        row[:] = table[words].sum(axis=0) / max(1, known[words].sum())
    return rows


def _words(texts: Texts, index: int) -> Sequence[str]:
    if texts.task.labels_words:
        return texts.words(index)
    return [word.label for word in split_words(texts.strings[index])]
