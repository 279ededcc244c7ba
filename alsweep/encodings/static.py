"""Static word vectors: word2vec, GloVe and fastText."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from alsweep.config.identity import content_key
from alsweep.core.needs import Need
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.spans import split_words
from alsweep.core.texts import Texts
from alsweep.encodings.base import Pretrained
from alsweep.encodings.vector_files import check_readable, read_vectors, require_gensim
from alsweep.utils.arrays import Floats, Ints
from alsweep.utils.cache import cached_arrays
from alsweep.utils.downloads import data_folder, fetch
from alsweep.utils.errors import InputError


@dataclass(frozen=True)
class StaticVectors(Pretrained, Checked):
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

    def encode(self, texts: Texts, pool: Texts, device: str) -> Floats:
        table, words_of_item = self._look_up(texts)
        if texts.task.labels_words:
            return table[np.concatenate(words_of_item)]
        known = np.count_nonzero(table, axis=1) > 0
        return np.stack([table[w].sum(axis=0) / max(1, known[w].sum()) for w in words_of_item])

    def coverage(self, texts: Texts) -> str:
        table, words_of_item = self._look_up(texts)
        known = np.count_nonzero(table, axis=1) > 0
        return (
            f"The word vectors cover {known[np.concatenate(words_of_item)].mean():.0%} of the "
            f"corpus's words ({known.mean():.0%} of its {len(table):,} different ones)."
        )

    def _look_up(self, texts: Texts) -> tuple[Floats, list[Ints]]:
        """A vector for each different word, and each item's words as rows of that table."""
        vocabulary: dict[str, int] = {}
        words_of_item = [
            np.array(
                [vocabulary.setdefault(w, len(vocabulary)) for w in _words(texts, i)], np.int64
            )
            for i in range(len(texts))
        ]
        key = [content_key(self), texts.cache_key]
        arrays = cached_arrays("words", key, lambda: {"table": self._read(list(vocabulary))})
        return arrays["table"], words_of_item

    def _read(self, words: list[str]) -> Floats:
        file = self.download()
        vectors = read_vectors(file, {*words, *(word.lower() for word in words)})
        if not vectors:
            raise InputError(f"{file} has none of the corpus's words. Is it for this language?")
        unknown = np.zeros_like(next(iter(vectors.values())))
        return np.stack([vectors.get(word, vectors.get(word.lower(), unknown)) for word in words])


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


def _words(texts: Texts, index: int) -> Sequence[str]:
    if texts.task.labels_words:
        return texts.words(index)
    return [word.label for word in split_words(texts.strings[index])]
