"""small-text's own classifier and strategy, as components of alsweep's loop."""

from dataclasses import dataclass

import numpy as np
import small_text
from numpy.random import Generator
from sklearn.feature_extraction.text import TfidfVectorizer

from alsweep import Allowance, Examples, Inputs, Model, Pool, Query, Texts, Training
from alsweep.utils.arrays import Floats, Ints, Matrix


@dataclass(frozen=True)
class Tfidf:
    """As in its quick start."""

    def encode(self, texts: Texts, pool: Texts, device: str) -> Matrix:
        return TfidfVectorizer(stop_words="english").fit(pool.strings).transform(texts.strings)


@dataclass(frozen=True)
class Svm:
    def fit(self, train: Examples, training: Training) -> Model:
        # Its columns would be misnumbered while a label is missing, so it gets those seen so far.
        seen, labels = np.unique(train.labels, return_inverse=True)
        svm = small_text.ConfidenceEnhancedLinearSVC({"random_state": 0})
        classifier = small_text.SklearnClassifier(svm, len(seen))
        classifier.fit(_dataset(train.inputs, labels))
        return Fitted(classifier, seen, training.label_count)


@dataclass
class Fitted(Model):
    classifier: small_text.SklearnClassifier
    seen: Ints
    label_count: int

    def probabilities(self, inputs: Inputs) -> Floats:
        probabilities = np.zeros((len(inputs), self.label_count))
        probabilities[:, self.seen] = self.classifier.predict_proba(_dataset(inputs))
        return probabilities


@dataclass(frozen=True)
class BreakingTies:
    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        places, count = np.arange(len(pool)), len(allowance.fill(pool.ids))
        chosen = small_text.BreakingTies().query(
            pool.model.classifier, _dataset(pool.inputs), places, [], [], n=count
        )
        return allowance.fill(pool.ids[chosen])


def _dataset(inputs: Inputs, labels: Ints | None = None) -> small_text.SklearnDataset:
    labels = np.zeros(len(inputs), int) if labels is None else labels
    return small_text.SklearnDataset(inputs.rows, labels, target_labels=np.unique(labels))
