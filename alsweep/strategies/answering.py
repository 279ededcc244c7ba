"""Models of whether the oracle will answer when it is shown a prefix."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from alsweep.core.query import Answer
from alsweep.utils.arrays import Floats, Ints, Matrix

FOLDS = 3


class AnswerModel:
    """Learns from answers and abstentions. With too few of either, it gives the share answered."""

    def __init__(self, prefixes: Callable[[float], Matrix], answers: Sequence[Answer]) -> None:
        self.prefixes = prefixes
        answers = sorted(answers, key=lambda answer: (answer.query.size, answer.query.item))
        ids = np.array([answer.query.item for answer in answers], np.int64)
        sizes = np.array([answer.query.size for answer in answers])
        answered = np.array([answer.labels is not None for answer in answers], bool)
        self.share = float(answered.mean()) if answers else 1.0
        self.classifier = None
        if self.can_learn(ids, answered):
            from scipy.sparse import vstack

            rows = vstack([self._features(ids[sizes == size], size) for size in np.unique(sizes)])
            self.classifier = self.untrained(ids, answered).fit(rows, answered)

    def can_learn(self, ids: Ints, answered: Any) -> bool:
        return bool(answered.any() and not answered.all())

    def untrained(self, ids: Ints, answered: Any) -> Any:
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(max_iter=1000)

    def chances(self, ids: Ints, size: float) -> Floats:
        if self.classifier is None:
            return np.full(len(ids), self.share)
        return self.classifier.predict_proba(self._features(ids, size))[:, 1]

    def _features(self, ids: Ints, size: float) -> Matrix:
        from scipy.sparse import csr_array, hstack

        return hstack([self.prefixes(size)[ids], csr_array(np.full((len(ids), 1), size))], "csr")


class NeutralityModel(AnswerModel):
    """The paper's SVM, with Platt's scaling on folds that keep an item's prefixes together."""

    def can_learn(self, ids: Ints, answered: Any) -> bool:
        if min(len(set(ids[answered])), len(set(ids[~answered]))) < FOLDS:
            return False
        return all(0 < answered[train].mean() < 1 for train, _ in _folds(ids, answered))

    def untrained(self, ids: Ints, answered: Any) -> Any:
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.svm import LinearSVC

        svm = LinearSVC(C=0.1, dual=False)
        return CalibratedClassifierCV(svm, cv=_folds(ids, answered), ensemble=False)


def _folds(ids: Ints, answered: Any) -> list[tuple[Ints, Ints]]:
    from sklearn.model_selection import GroupKFold

    return list(GroupKFold(FOLDS).split(ids, answered, ids))
