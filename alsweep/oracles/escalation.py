"""`oracle=escalation`: one oracle answers every item, and a second one the doubtful ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np
from pydantic.alias_generators import to_snake

from alsweep.config.fields import NonNegative, Share
from alsweep.core.desk import Desk
from alsweep.core.items import Labels
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Judgement, Query
from alsweep.core.wrappers import Wrapper, in_role
from alsweep.oracles.base import GOLD, KeepsBatches, Oracle, open_questions, votes_of
from alsweep.oracles.human import Human
from alsweep.oracles.models.annotator import ModelAnnotator
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError
from alsweep.utils.files import read_json, write_json

Said: TypeAlias = dict[Query, Labels | None]


@dataclass(frozen=True)
class Escalation(Wrapper, KeepsBatches, Checked):
    """Asks `second` where `first` abstains, is unsure, or disagrees with the learner.

    The second oracle's answer stands, even if it is to abstain.
    """

    slots: ClassVar = ("first", "second")

    first: Oracle
    second: Oracle = GOLD
    threshold: Share = 0.8
    disagreement: bool = True
    price_first: NonNegative | None = None

    def __post_init__(self) -> None:
        model = in_role(self.first, ModelAnnotator)
        if model and self.price_first is not None:
            raise InputError(
                "oracle.price_first is for a first oracle without prices of its own. "
                "For a model, set oracle.price_item."
            )

    def check(self, preflight: Preflight) -> None:
        if (model := in_role(self.first, ModelAnnotator)) and self._reads_confidence:
            model.check_confidence(preflight.corpus)

    @property
    def _reads_confidence(self) -> bool:
        return 0 < self.threshold < 1

    def answer(self, queries: Sequence[Query], desk: Desk) -> Sequence[Labels | None]:
        self._keep(queries, desk)
        first_desk = replace(desk, needs_confidence=self._reads_confidence)
        said = _signed(self.first, queries, first_desk, self.price_first)
        doubtful = self._doubtful(said, desk)
        # A suggestion that people take over would bring the model's label into the estimate.
        by_item = {q.item: labels for q, labels in said.items() if not desk.is_audit(q.item)}
        with_suggestions = replace(desk, suggest=lambda items: [by_item.get(i) for i in items])
        said |= _signed(self.second, doubtful, with_suggestions, price=None)
        return [said[query] for query in queries]

    def pending(self, unasked: Ints, desk: Desk) -> list[int]:
        """The open batch in full, with the items that only the first oracle was asked about."""
        if not in_role(self, Human):
            return []
        open_items = {desk.corpus.items[item].id: int(item) for item in unasked}
        kept = read_json(_batches_file(desk)) or []
        batches = [[open_items[name] for name in batch if name in open_items] for batch in kept]
        batches += [open_questions(oracle, unasked, desk) for oracle in self.wrapped]
        return next(filter(None, batches), [])

    def _keep(self, queries: Sequence[Query], desk: Desk) -> None:
        if in_role(self, Human) and desk.deferred is None:
            kept = read_json(_batches_file(desk)) or []
            names = [desk.corpus.items[query.item].id for query in queries]
            if not any(set(names) <= set(batch) for batch in kept):
                write_json(_batches_file(desk), [*kept, names])

    def _doubtful(self, said: Said, desk: Desk) -> list[Query]:
        items = [query.item for query in said]
        due = _disputed(said, desk) if self.disagreement else set()
        # What people have been sent stays theirs, though the settings or the learner have changed.
        while sent := open_questions(self.second, np.setdiff1d(items, list(due)), desk):
            due.update(sent)
        return [
            query
            for query, labels in said.items()
            if labels is None or query.item in due or self._is_unsure(query.item, desk)
        ]

    def _is_unsure(self, item: int, desk: Desk) -> bool:
        judgement = desk.judgements[item][-1]
        if self.threshold == 1 or (judgement.is_model and desk.is_audit(item)):
            return True
        if judgement.confidence is None:  # a model that does not say is not known to be sure
            return judgement.is_model and self._reads_confidence
        return judgement.confidence < self.threshold


def people_in(oracle: Oracle) -> Any:
    """The oracle whose answers are final, or None if that is a model."""
    if isinstance(oracle, Escalation):
        return people_in(oracle.second)
    return None if in_role(oracle, ModelAnnotator) else oracle


def _signed(oracle: Oracle, queries: Sequence[Query], desk: Desk, price: float | None) -> Said:
    """The oracle's answers, each with a judgement. `price` stands in for the run's."""
    own = replace(desk, judgements={})
    said = dict(zip(queries, oracle.answer(queries, own) if queries else [], strict=True))
    name, votes = to_snake(type(oracle).__name__), votes_of(oracle)
    for query, labels in said.items():
        for judgement in own.judgements.get(query.item) or [
            Judgement(name, said=labels, votes=votes)
        ]:
            charge = judgement.price if price is None else price * judgement.votes
            desk.sign(query.item, replace(judgement, price=charge))
    return said


def _disputed(said: Said, desk: Desk) -> set[int]:
    """The items that the learner would label otherwise. Before the first batch there is none."""
    answered = {query.item: labels for query, labels in said.items() if labels is not None}
    if not (desk.suggest and answered):
        return set()
    ids = desk.corpus.label_ids
    return {
        item
        for (item, labels), predicted in zip(
            answered.items(), desk.suggest(list(answered)), strict=True
        )
        if predicted is not None and not np.array_equal(ids([labels]), ids([predicted]))
    }


def _batches_file(desk: Desk) -> Path:
    return desk.folder / "kept" / "escalation.json"
