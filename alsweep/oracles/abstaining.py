"""The sub-instance paper's oracle, which reads only what it is shown and may decline to answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from alsweep.config.fields import Count, Percent, Positive, Size
from alsweep.config.identity import content_key
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Labels
from alsweep.core.needs import Need
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Query
from alsweep.core.tasks import CLASSIFICATION
from alsweep.core.wrappers import Wrapper
from alsweep.oracles.base import GOLD, InnerOracle
from alsweep.utils.arrays import Ints, Mask, Matrix
from alsweep.utils.cache import cached_arrays
from alsweep.utils.errors import InputError
from alsweep.utils.streams import stream

SMALLEST_RESERVE = 16


class Reserve(NamedTuple):
    """The items that a corpus holds back, in the paper's three roles."""

    training: Ints  # of the simulated annotators
    threshold: Ints  # sets how unsure they must be to abstain
    neutrality: Ints  # their answers here train the neutrality model

    @classmethod
    def of(cls, corpus: Corpus) -> "Reserve":
        """Five, one and two eighths; the same for every seed."""
        ids = stream(0, "reserve").permutation(corpus.ids("reserve"))
        return cls(*np.split(ids, [len(ids) * 5 // 8, len(ids) * 6 // 8]))


@dataclass(frozen=True)
class Abstaining(Wrapper, Checked):
    """Simulates annotators who abstain when the prefix that they are shown is too little.

    Each is an L1 logistic regression on TF-IDF, trained on a random `subset` of the reserve. It
    abstains where its uncertainty, 1 minus its highest probability, is above the `percentile` of
    its uncertainty on whole documents. Otherwise `inner` answers.
    """

    tasks: ClassVar = (CLASSIFICATION,)
    needs: ClassVar = (Need.GOLD,)

    annotators: Count = 3
    subset: Size = 0.8
    percentile: Percent = 75.0
    C: Positive = 10.0
    inner: InnerOracle = GOLD

    def check(self, preflight: Preflight) -> None:
        corpus = preflight.corpus
        if corpus.sizes["reserve"] < SMALLEST_RESERVE or any(
            len({corpus.items[item].labels for item in ids}) < 2 for ids in self._subsets(corpus)
        ):
            raise InputError(
                f"An oracle that abstains is trained on a reserve of at least {SMALLEST_RESERVE} "
                f"items with two labels or more, and this corpus keeps {corpus.sizes['reserve']}. "
                "Ask for one with data.reserve=0.4."
            )

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        if not desk.may_abstain:
            return self.inner.answer(queries, desk)
        unsure = {size: self._unsure(desk, size) for size in {query.size for query in queries}}
        sure = [
            query
            for query in queries
            if not unsure[query.size][desk.rng(query.item).integers(self.annotators), query.item]
        ]
        answers = dict(zip(sure, self.inner.answer(sure, desk), strict=True))
        return [answers.get(query) for query in queries]

    def _unsure(self, desk: Desk, size: float) -> Mask:
        """Whether each annotator abstains on each item's prefix, as (annotators, items)."""

        def compute() -> dict[str, Mask]:
            whole, threshold_ids = desk.prefixes(1.0), Reserve.of(desk.corpus).threshold
            rows = []
            for ids in self._subsets(desk.corpus):
                annotator = self._trained(whole[ids], desk.corpus.label_ids(map(desk.gold, ids)))
                limit = np.percentile(_doubts(annotator, whole[threshold_ids]), self.percentile)
                rows.append(_doubts(annotator, desk.prefixes(size)) > limit)
            return {"unsure": np.array(rows)}

        key = [content_key(self), desk.corpus.fingerprint, size]
        return cached_arrays("abstentions", key, compute)["unsure"]

    def _subsets(self, corpus: Corpus) -> list[Ints]:
        ids = Reserve.of(corpus).training
        count = round(self.subset * len(ids))
        return [stream(0, "annotator", n).permutation(ids)[:count] for n in range(self.annotators)]

    def _trained(self, rows: Matrix, labels: Ints) -> Any:
        from sklearn.linear_model import LogisticRegression
        from sklearn.multiclass import OneVsRestClassifier

        lasso = LogisticRegression(C=self.C, l1_ratio=1, solver="liblinear", random_state=0)
        return OneVsRestClassifier(lasso).fit(rows, labels)


def _doubts(annotator: Any, rows: Matrix) -> Any:
    return 1 - annotator.predict_proba(rows).max(axis=1)
