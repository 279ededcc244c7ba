"""What is taken away from a project: the user's rows with their labels, and the model."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from alsweep.composing.frozen import source_of
from alsweep.core.parts import gaps_in, overlaid, touches
from alsweep.core.scheme import Marks, Scheme
from alsweep.core.spans import Span, word_places
from alsweep.data.file.unlabelled import Reading
from alsweep.data.writing import with_our_columns
from alsweep.goals.progress import Progress
from alsweep.project.certificate import GoalStatus, write_certificate
from alsweep.project.dataset import marks_named, progress_in
from alsweep.project.learning import Learning
from alsweep.project.project import Project
from alsweep.project.prose import estimated
from alsweep.project.status import Assessment
from alsweep.saving.placement import Placement
from alsweep.saving.trained import Trained
from alsweep.storage.history import Entry
from alsweep.storage.store import Store, Text
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import limited_threads

log = logging.getLogger(__name__)

MODEL = "model"  # under `labelled_by`, for the project's own
_ROWS_AT_ONCE = 2048
_NO_LABELS = "The project has no labels yet. Label some items, and run `next`."


@dataclass(frozen=True)
class ProjectLabels:
    project: Project
    placement: Placement = field(default_factory=Placement)  # overrules the settings for once

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        folder, paths = self.project.folder, self.project.store.sql("SELECT path FROM files")
        return [folder.store, *(folder.path / path for (path,) in paths)]

    @property
    def reading(self) -> Reading:
        setup = self.project.setup
        node = setup.data | {key: "" for key in ["path"] if isinstance(setup.data.get(key), list)}
        with setup.trust.guarding():
            return Reading.of(source_of({"data": node}), self.project.store.scheme.task)

    def exported(self) -> Iterator[dict[str, Any]]:
        return labelled_rows(self.project.store)

    def all_rows(self) -> Iterator[dict[str, Any]]:
        with limited_threads(self._learning.config["threads"]):
            store = self.project.store
            with store.lock:  # the certificate is about the very labels that are written
                answers, progress = dict(store.history.answers), progress_in(store)
                goal = GoalStatus.of(progress, store) if progress else None
            yield from _all_rows(self._learning, answers, progress)
        write_certificate(self.project.folder, goal, store.scheme)
        if goal and goal.met:
            log.info("Its certificate is %s.", self.project.folder.certificate)
        elif goal:
            log.warning("Warning: the goal is not met yet, so these rows have no certificate.")

    def trained(self) -> Trained:
        store, learning = self.project.store, self._learning
        answers = [answer for answer in store.history.answers.values() if answer.marks is not None]
        if not answers:
            raise InputError(_NO_LABELS)
        with limited_threads(learning.config["threads"]):
            learning.refit()
        found = Assessment.stored_in(store)
        remarks = [f"{estimated(found.estimate)}."] if found.estimate else []
        if found.estimate and found.assessed_at != len(answers):
            remarks.append(f"That was estimated at {found.assessed_at:,} labels.")
        remarks += [found.outlook.reason] if found.outlook else []
        return Trained(
            name=self.project.folder.path.name,
            session=learning.session,
            config=learning.config,
            reading=self.reading,
            labellers=Counter((answer.by, answer.role == "model") for answer in answers),
            existing=sum(answer.role == "existing" for answer in answers),
            remarks=[*remarks, *found.notes],
            scores_then={},
        )

    @cached_property
    def _learning(self) -> Learning:
        _ = self.reading  # so that all of these commands refuse the same settings
        learning = Learning(self.project.store, self.project.setup, asks=False)
        learning.config = learning.config | self.placement.given
        learning.prepare()
        return learning


def labelled_rows(store: Store) -> Iterator[dict[str, Any]]:
    """Each row that has a label, in the form that `data=file` reads back."""
    scheme, answers = store.scheme, store.history.answers
    if all(answer.marks is None for answer in answers.values()):
        raise InputError(_NO_LABELS)
    for item, id, own_id, _ in _rows(store, with_columns=False):
        if (answer := answers.get(item)) and answer.marks is not None:
            text = store.text(item)
            record = {"id": own_id or id, "text": text.text} | _label(answer.marks, text, scheme)
            yield record | {"labelled_by": answer.by, "model_labelled": answer.role == "model"}


def _all_rows(
    learning: Learning, answers: Mapping[int, Entry], progress: Progress | None
) -> Iterator[dict[str, Any]]:
    """Every row with all its columns. The model labels those that nobody else has."""
    store, scheme, rows = learning.store, learning.store.scheme, _rows(learning.store)
    learning.refit()
    while chunk := list(islice(rows, _ROWS_AT_ONCE)):
        given: dict[int, tuple[Marks, str, bool]] = {}
        items = {item for item, *_ in chunk if item in learning.stored.id_of}
        for item in items:
            gold = learning.stored.corpus.items[id := learning.stored.id_of[item]].labels
            answer, frozen = answers.get(item), progress.label_of(item) if progress else None
            if answer and answer.marks is not None and not (frozen and gaps_in(answer.marks)):
                given[item] = answer.marks, answer.by, answer.role == "model"
            elif frozen is not None:
                given[item] = marks_named(frozen, scheme), MODEL, True
            elif gold is not None and id >= learning.stored.corpus.sizes["pool"]:  # held out
                given[item] = learning.stored.marks(id, gold), "existing", False
        confidences = _complete(given, sorted(items), learning)
        for item, *_, columns in chunk:
            marks, by, is_models = given.get(item, (None, None, False))
            ours = {"label": None if marks is None else scheme.written(marks), "labelled_by": by}
            ours |= {"model_labelled": is_models, "confidence": confidences.get(item)}
            yield with_our_columns(store.parsed(columns), ours)


def _complete(
    given: dict[int, tuple[Marks, str, bool]], items: list[int], learning: Learning
) -> dict[int, float]:
    """Adds the model's labels to `given`. Gives the model's confidence in each item's label."""
    session, stored = learning.session, learning.stored
    if not items or all(answer.labels is None for answer in session.answers):
        return {}
    ids = [stored.id_of[item] for item in items]
    labels = []
    for item, id, predicted in zip(items, ids, session.predict(ids), strict=True):
        marks, by, _ = given.setdefault(item, (stored.marks(id, predicted), MODEL, True))
        if gaps_in(marks):
            marks = _filled(marks, stored.marks(id, predicted))
            given[item] = marks, f"{by}, {MODEL}", True
        text = stored.corpus.items[id]
        labels.append(stored.scheme.labels_from(marks, text.text, text.tokens))
    return dict(zip(items, session.confidence(ids, labels), strict=True))


def _filled(judged: Marks, predicted: Marks) -> Marks:
    """The judged spans, and the model's in the gaps. A model's span is cut to fit its gap."""
    pieces = (
        Span(max(span.start, gap.start), min(span.end, gap.end), span.label)
        for gap in gaps_in(judged)
        for span in predicted
        if touches(span, [gap])
    )
    return overlaid(tuple(pieces), judged)


def _rows(store: Store, *, with_columns: bool = True) -> Iterator[Any]:
    """The user's rows, in the order of the files and of the rows in each."""
    numbers = [row for (row,) in store.sql("SELECT row FROM rows ORDER BY file, position, row")]
    select = f"SELECT item, id, own_id, {'columns' if with_columns else 'NULL'} FROM rows"
    return (store.sql(f"{select} WHERE row = ?", number)[0] for number in numbers)


def _label(marks: Marks, text: Text, scheme: Scheme) -> dict[str, Any]:
    if text.words is None:
        return {"label": scheme.written(marks)}
    cuts = sorted({place for span in marks for place in span[:2]})  # a span may end inside a word
    words = [
        text.text[start:end] if (start, end) != place else word
        for word, place in zip(text.words, word_places(text.text, text.words), strict=True)
        for start, end in pairwise(
            [place[0], *(c for c in cuts if place[0] < c < place[1]), place[1]]
        )
    ]
    tags = scheme.labels_from(marks, text.text, words)
    return {"tokens": words, "tags": scheme.task.written(tags), "spans": scheme.written(marks)}
