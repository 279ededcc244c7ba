"""TF-IDF vectors of documents."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from alsweep.config.fields import Count
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.core.texts import Texts
from alsweep.core.words import terms_of
from alsweep.encodings.base import Encoder, Encoding
from alsweep.utils.arrays import Floats, Matrix
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware


@dataclass(frozen=True)
class Tfidf(Encoding):
    """Sparse. The vocabulary and the document frequencies come from the pool alone."""

    tasks: ClassVar = DOCUMENT_TASKS

    min_df: Count = 3
    ngrams: Count = 1
    sublinear: bool = True

    def encoder(self, pool: Texts, hardware: Hardware) -> Encoder:
        fitted = self.fitted(pool)
        terms = fitted.get_feature_names_out().tolist()
        return TfidfEncoder(terms, fitted.idf_, self.ngrams, self.sublinear)

    def fitted(self, texts: Texts) -> Any:
        try:
            return _vectorizer(self.ngrams, self.sublinear, min_df=self.min_df).fit(texts.strings)
        except ValueError as error:
            raise InputError(
                f"TF-IDF finds no word that is in {self.min_df} of these {len(texts)} documents. "
                "Set encoding.min_df=1, or use encoding=hashing."
            ) from error


@dataclass
class TfidfEncoder(Encoder):
    terms: list[str]
    idf: Floats
    ngrams: int
    sublinear: bool

    def rows(self, texts: Texts) -> Matrix:
        return self._fitted.transform(texts.strings)

    @cached_property
    def _fitted(self) -> Any:
        vectorizer = _vectorizer(self.ngrams, self.sublinear, vocabulary=self.terms)
        vectorizer.idf_ = self.idf
        return vectorizer


def _vectorizer(ngrams: int, sublinear: bool, **options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(
        tokenizer=terms_of,
        token_pattern=None,
        ngram_range=(1, ngrams),
        sublinear_tf=sublinear,
        dtype=np.float32,
        **options,
    )
