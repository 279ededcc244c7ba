"""`goal=dataset` in a study, where each row of the pool is an item of its own."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alsweep.core.items import Labels
from alsweep.core.query import Answer
from alsweep.goals.check import Check, Known
from alsweep.goals.next_step import Finishing
from alsweep.goals.options import Dataset
from alsweep.goals.progress import Progress
from alsweep.goals.proposals import proposed
from alsweep.loop.journal import answers_in
from alsweep.loop.session import Session
from alsweep.storage.records import Episode, GoalRecord
from alsweep.utils.arrays import Floats, Ints
from alsweep.utils.errors import InputError


@dataclass(frozen=True, eq=False)
class DatasetRun:
    """The state of `goal=dataset` after the episodes in `history`, which the session knows."""

    session: Session
    goal: Dataset
    history: Sequence[Episode]

    @cached_property
    def progress(self) -> Progress:
        corpus = self.session.context.corpus
        by_people, by_others, skipped = dict[int, str](), dict[int, str](), set[int]()
        for answer in answers_in(self.history, corpus):
            is_a_persons = answer.query.size == 1 and not answer.is_model_labelled
            if answer.labels is not None:
                labels = by_people if is_a_persons else by_others
                labels[answer.query.item] = self._name(answer.labels)
            elif is_a_persons:
                skipped.add(answer.query.item)
        known = Known(np.ones(corpus.sizes["pool"], int), by_people, by_people, by_others, skipped)
        checks = [line["check"] for line in self.history if "check" in line]
        return Progress(self.goal, known, Check(**checks[-1]) if checks else None)

    @cached_property
    def finishing(self) -> Finishing:
        return Finishing(self.progress, self._proposed, self.session.context.components.seed)

    @cached_property
    def labels(self) -> list[Labels]:
        """The label of each item of the pool in the finished data set."""
        names = list(map(self.progress.label_of, range(len(self.progress.known.rows))))
        if unlabelled := [item for item, name in enumerate(names) if name is None]:
            for item, name in zip(unlabelled, self._proposed(np.array(unlabelled))[0], strict=True):
                names[item] = name
        return [tuple(json.loads(name or "")) for name in names]

    def outcome(self) -> GoalRecord:
        corpus, progress = self.session.context.corpus, self.progress
        record = progress.record(by_people=len(progress.known.by_people))
        if corpus.pool_is_labelled:
            gold = (self._name(item.labels or ()) for item in corpus.splits["pool"])
            record["wrong"] = sum(map(str.__ne__, gold, map(self._name, self.labels)))
        return record

    def _proposed(self, items: Ints) -> tuple[list[str], Floats]:
        context, others = self.session.context, self.progress.known.by_others
        given = [tuple(json.loads(others[i])) if i in others else None for i in items.tolist()]
        labels, chances = proposed(self.session.model, context.inputs(items), given, context.corpus)
        return list(map(self._name, labels)), chances

    def _name(self, labels: Labels) -> str:
        is_ordered = self.session.context.corpus.task.labels_words
        return json.dumps(labels if is_ordered else sorted(labels))


def ask_people(session: Session, items: Sequence[int], episode: int, left: float) -> list[Answer]:
    """People's answers, given without a suggestion or a model annotator, for at most `left`."""
    from alsweep.oracles.escalation import people_in  # `make gpu-check` runs without pydantic

    components = session.context.components
    people = replace(components, oracle=people_in(components.oracle))
    context = replace(session.context, components=people)
    if not (queries := replace(context.allowance, total=left).fill(items)):
        return []
    desk = replace(context.desk, is_audit=lambda _: True)
    answers = Session(context, session.answers).consult(queries, episode, desk)
    if any(answer.is_model_labelled for answer in answers):
        raise InputError("A model answered for the check, and only people can. Change the oracle.")
    return answers
