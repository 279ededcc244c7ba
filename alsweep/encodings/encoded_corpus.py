"""A corpus with its encodings at hand, so that a process opens each of them once."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from alsweep.core.corpus import Corpus
from alsweep.core.inputs import Encoded
from alsweep.core.texts import Texts
from alsweep.encodings.base import Encoding, as_encoding, encoded
from alsweep.encodings.shards import Shards
from alsweep.encodings.tfidf import Tfidf
from alsweep.utils.arrays import Matrix
from alsweep.utils.cache import cached_matrix, is_cached
from alsweep.utils.hardware import Hardware


class EncodingProgress(NamedTuple):
    done: int  # texts
    total: int
    is_ready: bool  # the matrix is assembled, which takes a moment after the last text


class EncodedCorpus:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._encoded: dict[str, Encoded] = {}
        self._shards: dict[str, list[Shards]] = {}
        self._prefixes: dict[float, Matrix] = {}

    @cached_property
    def pool(self) -> Texts:
        return self.corpus.texts.take(self.corpus.ids("pool"))

    @cached_property
    def texts(self) -> Texts:
        """All but the reserve, which comes last and which no learner sees."""
        return self.corpus.texts.take(range(len(self.corpus.items) - self.corpus.sizes["reserve"]))

    def encoded(self, encoding: Encoding, hardware: Hardware) -> Encoded:
        key = repr(as_encoding(encoding).key(hardware))
        if key not in self._encoded:
            rows = partial(encoded, encoding, self.texts, self.pool, hardware)
            self._encoded[key] = Encoded(self.texts, rows)
        return self._encoded[key]

    def has(self, encoding: Encoding, hardware: Hardware) -> bool:
        """Whether the cache has the matrix."""
        return is_cached(partial(encoded, encoding, self.texts, self.pool, hardware))

    def progress(self, encoding: Encoding, hardware: Hardware) -> EncodingProgress:
        """How far any thread, process or cluster has come with `encoded`. Nothing is computed.

        An encoding without shards goes from none to all at once.
        """
        total, key = len(self.texts), repr(as_encoding(encoding).key(hardware))
        if self.has(encoding, hardware):
            return EncodingProgress(total, total, is_ready=True)
        if key not in self._shards:
            self._shards[key] = as_encoding(encoding).shards(self.texts, hardware)
        done = [shards.done() for shards in self._shards[key]] or [0]
        return EncodingProgress(sum(done) // len(done), total, is_ready=False)

    def pool_as_documents(self, encoding: Encoding, hardware: Hardware) -> Matrix:
        """A vector for each pool item. Always float32, since runs of any precision share its
        clusters.
        """
        documents = Texts(self.pool.strings)
        return encoded(encoding, documents, documents, replace(hardware, precision="float32"))

    def prefixes(self, size: float) -> Matrix:
        """TF-IDF of every item's beginning: what simulated annotators read."""
        if size not in self._prefixes:
            texts = self.corpus.texts
            self._prefixes[size] = cached_matrix(
                "prefixes",
                [texts.fingerprint, self.corpus.sizes, float(size)],
                lambda: self._prefix_vectorizer.transform(texts.prefixes(size).strings),
            )
        return self._prefixes[size]

    @cached_property
    def _prefix_vectorizer(self) -> Any:
        known = self.corpus.texts.take([*self.corpus.ids("pool"), *self.corpus.ids("reserve")])
        return Tfidf(min_df=3 if len(known) >= 100 else 1).fitted(known)
