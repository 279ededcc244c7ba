"""A project's model in the service of `goal=dataset`, and its forecast of the work that is left."""

from typing import Any

from alsweep.core.items import Labels
from alsweep.goals.next_step import Finishing
from alsweep.goals.progress import Progress
from alsweep.goals.proposals import proposed
from alsweep.loop.session import Session
from alsweep.project.dataset import label_namer, marks_named
from alsweep.project.stored_corpus import StoredCorpus
from alsweep.utils.arrays import Floats, Ints

FEWEST_FOR_A_FORECAST = 60  # labels


def finishing_of(progress: Progress, stored: StoredCorpus, session: Session) -> Finishing:
    scheme, corpus, others = stored.scheme, stored.corpus, progress.known.by_others
    name = label_namer(scheme)

    def given(item: int) -> Labels | None:
        if item not in others:
            return None
        own = corpus.items[stored.id_of[item]]
        return scheme.labels_from(marks_named(others[item], scheme), own.text, own.tokens)

    def propose(numbers: Ints) -> tuple[list[str], Floats]:
        items = numbers.tolist()
        ids = [stored.id_of[item] for item in items]
        inputs = session.context.inputs(ids)
        labels, chances = proposed(session.model, inputs, list(map(given, items)), corpus)
        pairs = zip(items, map(stored.marks, ids, labels), strict=True)
        return [others.get(item) or name(marks) for item, marks in pairs], chances

    return Finishing(progress, propose, session.context.components.seed)


def work_left(finishing: Finishing) -> dict[str, Any] | None:
    """Also for half and twice the limit. It is stored, so that the status needs no model."""
    progress = finishing.progress
    known, error = progress.known, progress.goal.error
    if progress.is_met or len(known.by_people) + len(known.by_others) < FEWEST_FOR_A_FORECAST:
        return None
    limits = [each for each in (error, error / 2, error * 2) if each < 1]
    return {
        "labelled": len(known.by_people),
        "left": [(each, finishing.labels_left(each)) for each in limits],
        "checks_again": bool(progress.verdict) and finishing.wants_a_check,
    }
