"""A model annotator against the gold labels, and against the model that it taught."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from alsweep.pages.tables import Table
from alsweep.storage.annotator_marks import Marks, read_marks
from alsweep.storage.predictions import HeldOut
from alsweep.study.report.curves import View
from alsweep.study.report.estimates import (
    Estimate,
    Judged,
    Statement,
    evidence,
    holm_where_tested,
    verdict_on,
)
from alsweep.study.report.predicted import Predicted, with_items
from alsweep.study.report.variants import Run, Variant
from alsweep.utils.arrays import Floats, bounds_of
from alsweep.utils.wording import amount, points


@dataclass(frozen=True)
class Lesson:
    """A model annotator's labels, and those of the model that it taught, for one seed."""

    teacher: Predicted  # on the items that it answered
    student: Predicted  # at the last episode; on the same items, if those are test items
    abstained: int

    def pulls(self, metric: str) -> tuple[HeldOut, Floats]:
        """Each item's influence on the student's lead. An item that both labelled counts once."""
        names = [*self.student.gold.ids, *self.teacher.gold.ids]
        ids, places = np.unique(names, return_inverse=True)
        ours, theirs = (side.influences(metric)[0] for side in (self.student, self.teacher))
        pulls = np.bincount(places, [*ours, *-theirs]).astype(float)
        return replace(self.student.gold, ids=ids.tolist()), pulls


@dataclass(frozen=True)
class Teaching:
    """One annotator in one variant. Its figures are means over the seeds."""

    variant: Variant
    name: str
    split: str  # of the teacher's items
    lessons: Sequence[Lesson]
    lead: Estimate | None  # the student's; None where the strategy chose the teacher's items
    p_adjusted: float | None = None

    @property
    def verdict(self) -> Judged:
        return verdict_on(self.lead, self.p_adjusted) if self.lead else "inconclusive"

    @property
    def answered(self) -> float:
        return float(np.mean([len(lesson.teacher.gold.ids) for lesson in self.lessons]))

    @property
    def abstained(self) -> float:
        return float(np.mean([lesson.abstained for lesson in self.lessons]))

    @property
    def counts(self) -> dict[str, float]:
        """Each label's mean count in the gold labels of the teacher's items."""
        teachers = [lesson.teacher for lesson in self.lessons]
        wanted = [each.scorer.tally(each.gold, each.episodes[0]).wanted[0] for each in teachers]
        return dict(zip(teachers[0].scorer.kinds, np.mean(wanted, axis=0).tolist(), strict=True))

    def teacher(self, metric: str) -> float:
        return float(np.mean([lesson.teacher.scores(metric) for lesson in self.lessons]))

    def student(self, metric: str) -> float:
        return float(np.mean([lesson.student.scores(metric) for lesson in self.lessons]))


def teachings(variants: Sequence[Variant], view: View) -> list[Teaching]:
    found = []
    for variant in variants:
        if not variant.models:
            continue
        runs = list(variant.runs.values())
        for marks in zip(*(read_marks(run.folder) for run in runs), strict=False):
            if teaching := _teaching(variant, marks, view):
                found.append(teaching)
    adjusted = holm_where_tested([each.lead.p_value if each.lead else None for each in found])
    return [replace(each, p_adjusted=p) for each, p in zip(found, adjusted, strict=True)]


def _teaching(variant: Variant, by_seed: Sequence[Marks], view: View) -> Teaching | None:
    """Over the seeds that were scored on the same split as the first. None if it never answered."""
    name, split = by_seed[0]["by"], by_seed[0]["split"]
    marked = [
        (run, marks)
        for run, marks in zip(variant.runs.values(), by_seed, strict=True)
        if marks["split"] == split
    ]
    if not (lessons := [lesson for pair in marked if (lesson := _lesson(*pair, view))]):
        return None
    is_random = variant.factors["strategy"] == variant.factors["warm_start"] == "random"
    is_all = all(len(m["items"]) == run.summary["corpus"]["items"][split] for run, m in marked)
    is_fair = split == "test" or is_random or is_all
    return Teaching(variant, name, split, lessons, _lead(lessons, view.metric) if is_fair else None)


def _lesson(run: Run, marks: Marks, view: View) -> Lesson | None:
    is_on_test = marks["split"] == "test"
    last = replace(run, episodes=run.episodes[-1:])
    student = Predicted.of(last, "test" if is_on_test else view.split)
    said = {mark["id"]: tuple(mark["said"]) for mark in marks["items"] if mark["said"] is not None}
    if not (student and said):
        return None
    task, labels = run.task, tuple(run.scorer.labels)
    gold = [tuple(mark["gold"]) for mark in marks["items"] if mark["id"] in said]
    positions = np.array([len(each) if task.labels_words else 1 for each in gold])
    items = HeldOut(list(said), task.label_ids(gold, labels), bounds_of(positions))
    teacher = Predicted(run.scorer, items, [task.label_ids(said.values(), labels)])
    student = student.on(items.ids) if is_on_test else student
    return Lesson(teacher, student, abstained=len(marks["items"]) - len(said))


def _lead(lessons: Sequence[Lesson], metric: str) -> Estimate:
    lead = Estimate.paired(
        [lesson.student.scores(metric)[0] for lesson in lessons],
        [lesson.teacher.scores(metric)[0] for lesson in lessons],
    )
    return with_items(lead, [lesson.pulls(metric) for lesson in lessons])


def teacher_statement(teaching: Teaching, view: View) -> Statement:
    student, teacher = teaching.student(view.metric), teaching.teacher(view.metric)
    scores = f"{points(student)} against {points(teacher)} {view.metric_name} points"
    items = f"{amount(teaching.answered)} {teaching.split} items"
    name = f"its teacher, {teaching.name}"
    if (lead := teaching.lead) is None:
        predicate = (
            f"is not tested against {name}, whose {items} the strategy chose and which may be "
            f"hard ones: {scores}"
        )
    elif teaching.verdict == "inconclusive":
        size = f"{points(lead.mean, '+')}; {evidence(lead, 'seed')}"
        predicate = f"is not clearly apart from {name}: {scores} ({size})"
    else:
        verb = "beats" if teaching.verdict == "better" else "loses to"
        lead = replace(lead, mean=abs(lead.mean))
        predicate = f"{verb} {name}: {scores} (by {points(lead.mean)}; {evidence(lead, 'seed')})"
    return Statement(teaching.variant.name, f"trains a model that {predicate}", teaching.verdict)


def agreement_table(teachings: Sequence[Teaching]) -> Table:
    return Table(
        "annotators",
        "The annotator's answers against the gold labels, in points, as means over seeds. Recall "
        "is the share of a gold label that the annotator found. The last column is for the model "
        "that was trained, at the last episode.",
        ["Variant", "Label", "In gold", "Precision", "Recall", "F1", "Trained model's F1"],
        [
            [
                *(each.variant.name, label, amount(count)),
                *(points(each.teacher(f"{name}{of}")) for name in ("precision", "recall", "f1")),
                points(each.student(f"f1{of}")),
            ]
            for each in teachings
            for label, of, count in [
                ("all labels", "", sum(each.counts.values())),
                *((label, f":{label}", count) for label, count in each.counts.items()),
            ]
        ],
        text_columns=2,
    )


def agreement_notes(teachings: Sequence[Teaching]) -> list[str]:
    return [
        f"In {each.variant.name}, {each.name} answered {amount(each.answered)} {each.split} items "
        f"and abstained on {amount(each.abstained)}. Its accuracy against the gold labels is "
        f"{points(each.teacher('accuracy'))}%."
        for each in teachings
    ]
