"""TF-IDF vectors of documents."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from alsweep.config.settings import Count
from alsweep.core.tasks import DOCUMENT_TASKS
from alsweep.core.texts import Texts
from alsweep.core.words import terms_of
from alsweep.utils.arrays import Matrix
from alsweep.utils.errors import InputError


@dataclass(frozen=True)
class Tfidf:
    """Sparse. The vocabulary and the document frequencies come from the pool alone."""

    tasks: ClassVar = DOCUMENT_TASKS

    min_df: Count = 3
    ngrams: Count = 1
    sublinear: bool = True

    def encode(self, texts: Texts, pool: Texts, device: str) -> Matrix:
        return self.fitted(pool).transform(texts.strings)

    def fitted(self, texts: Texts) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(
            tokenizer=terms_of,
            token_pattern=None,
            min_df=self.min_df,
            ngram_range=(1, self.ngrams),
            sublinear_tf=self.sublinear,
            dtype=np.float32,
        )
        try:
            return vectorizer.fit(texts.strings)
        except ValueError as error:
            raise InputError(
                f"TF-IDF finds no word that is in {self.min_df} of these {len(texts)} documents. "
                "Set encoding.min_df=1, or use encoding=hashing."
            ) from error
