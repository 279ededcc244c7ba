"""`oracle=recorded`: a model's labels that came with the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Labels
from alsweep.core.needs import Need
from alsweep.core.preflight import Preflight
from alsweep.core.query import Judgement, Query
from alsweep.oracles.models.annotator import NO_THRESHOLD, ModelAnnotator
from alsweep.utils.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Recorded(ModelAnnotator):
    """Answers with each item's guess and its confidence, and abstains where there is no guess."""

    uses: ClassVar = (Need.GUESSES,)

    model: str = "recorded"

    def check(self, preflight: Preflight) -> None:
        super().check(preflight)
        corpus = preflight.corpus
        if all(item.guess is None for item in corpus.splits["pool"]):
            raise InputError(
                "oracle=recorded needs a model's labels for the pool. With data=file or data=hub, "
                "name the column that holds them in data.guess_column."
            )
        if self.test_items and all(item.guess is None for item in corpus.splits["test"]):
            raise InputError("oracle.test_items needs guesses in the test set. Leave it out.")
        if preflight.sizes != (1.0,):
            raise InputError(
                "oracle=recorded has answers for whole texts only, and this strategy asks for "
                "parts. Use another strategy, or budget=items."
            )

    def check_confidence(self, corpus: Corpus) -> None:
        pool = corpus.splits["pool"]
        if {item.guess_confidence for item in pool if item.guess is not None} == {None}:
            raise InputError(
                "oracle.threshold needs the model's confidence. Name its column in "
                f"data.guess_confidence_column, or {NO_THRESHOLD}."
            )

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        items = [desk.corpus.items[query.item] for query in queries]
        for query, item in zip(queries, items, strict=True):
            judgement = Judgement(
                by=self.model,
                is_model=True,
                confidence=item.guess_confidence,
                price=self.price_item,
                said=item.guess,
            )
            desk.sign(query.item, judgement)
        return [item.guess for item in items]
