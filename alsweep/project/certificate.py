"""What a project says of `goal=dataset`: how far it has come, and at the end its certificate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from alsweep import __version__
from alsweep.core.scheme import Scheme, names_in
from alsweep.goals.progress import Progress
from alsweep.goals.shares import LabelShare, label_shares
from alsweep.project.dataset import last_check, marks_named
from alsweep.project.folder import ProjectFolder
from alsweep.storage.store import Store
from alsweep.utils.files import write_atomically
from alsweep.utils.markdown import plain, table
from alsweep.utils.wording import counted, listed, points

Stage: TypeAlias = Literal["learning", "checking", "finishing", "met", "out of reach"]

WRONG = (
    "Wrong means that a row's label differs, in any part, from what the annotators would have said."
)
HARDLY_HELPS = 0.9  # the share of the rows left to people


@dataclass(frozen=True)
class Alternative:
    error: float
    left: int


@dataclass(frozen=True)
class CheckSummary:
    number: int
    date: str
    model: str  # the hash of the frozen labels
    rows: int  # that were frozen
    sample: int  # rows
    errors: int | None  # in the whole sample; None while it is incomplete
    kept: int  # rows that keep their frozen label
    bound: int  # on the wrong ones among those


@dataclass(frozen=True, kw_only=True)
class GoalStatus:
    """Counts are rows of the pool, but for `left`, which counts texts."""

    met: bool
    by_people: int
    by_model: int
    wrong_at_most: int
    error: float
    confidence: float
    stage: Stage
    one_by_one: int  # of `by_people`. The others were existing labels, or given in bulk
    skipped: int
    left: int | None  # about how many more people must label; None while it is too early to say
    alternatives: Sequence[Alternative]  # the same for a stricter and a looser limit
    check: CheckSummary | None
    ended_check: bool  # whether an earlier check no longer counts
    shares: Sequence[LabelShare]  # once the goal is met

    @classmethod
    def of(cls, progress: Progress, store: Store) -> "GoalStatus":
        known, scheme, answers = progress.known, store.scheme, store.history.answers
        peoples = (i for i in known.by_others if i in answers and answers[i].role != "model")
        one_by_one = progress.rows_of(known.mask(known.by_people))
        forecast = store.fact("goal_forecast", {})
        since = len(known.by_people) - forecast.get("labelled", 0)
        costs = {error: max(1, left - since) for error, left in forecast.get("left", ())}
        left = costs.pop(progress.goal.error, None)
        stage: Stage = "learning"
        if progress.is_met:
            stage, left = "met", 0
        elif progress.is_out_of_reach:
            stage, left = "out of reach", None
        elif progress.to_check:
            stage, left = "checking", max(left or 0, len(progress.to_check))
        elif progress.verdict and progress.to_finish and not forecast.get("checks_again"):
            stage, left = "finishing", len(progress.to_finish)

        def names(label: str) -> set[str]:
            return set(names_in(marks_named(label, scheme)))

        record: Any = progress.record(one_by_one + progress.rows_of(known.mask(peoples)))
        return cls(
            **record,
            stage=stage,
            one_by_one=one_by_one,
            skipped=known.skipped_rows,
            left=left,
            alternatives=[Alternative(*pair) for pair in costs.items() if not progress.is_met],
            check=_check_summary(progress, store),
            ended_check=bool(progress.last and not progress.check),
            shares=list(label_shares(progress, scheme.names, names)) if progress.is_met else [],
        )

    @property
    def rows(self) -> int:
        return self.by_people + self.by_model

    @property
    def promise(self) -> str:
        return f"at most {percent(self.error)} wrong, with {percent(self.confidence)} confidence"


def goal_lines(goal: GoalStatus) -> Iterator[str]:
    """For the terminal and the page."""
    if goal.met:
        yield f"The goal is met: all {goal.rows:,} rows have a label, {goal.promise}."
        yield f"People labelled {_part(goal.by_people, goal)}, and a model the rest. {WRONG}"
        yield from rare_labels(goal)
        return
    yield f"Goal: every row labelled, {goal.promise}. {WRONG}"
    if goal.ended_check:
        yield "The labels or the confidence have changed, so the last check no longer counts."
    if goal.stage == "out of reach":
        yield (
            f"People have skipped {counted(goal.skipped, 'row')}, which is more than may be wrong. "
            "Label some of those, add a label that suits them, or raise goal.error."
        )
    elif goal.left is None:
        yield "It is too early to say how much is left for people."
    else:
        texts = counted(goal.left, "more text")
        yield {
            "learning": f"Left for people: about {texts}, and usually fewer as the model learns.",
            "checking": f"The model is frozen, and people are checking a random sample of its "
            f"labels. Left for people: about {texts}.",
            "finishing": f"The check is done. Left for people: {texts}, which it did not clear.",
        }[goal.stage]
        if costs := [f"{each.left:,} at {percent(each.error)}" for each in goal.alternatives]:
            yield f"With another limit (goal.error), that would be about {listed(costs)}."
        if goal.stage == "learning" and goal.one_by_one + goal.left >= HARDLY_HELPS * goal.rows:
            yield "So far the model hardly helps: people would label nearly every row."
    if goal.stage == "finishing":
        yield f"If people stop now, at most {_bound(goal)} of the rows are wrong."
    elif goal.stage != "out of reach":
        yield "If people stop before the check is done, nothing is guaranteed."


def write_certificate(folder: ProjectFolder, goal: GoalStatus | None, scheme: Scheme) -> None:
    """One that no longer holds is taken away."""
    if goal and goal.met:
        text = certificate(goal, folder.path.name, scheme.task.labels_words)
        write_atomically(folder.certificate, text)
    else:
        folder.certificate.unlink(missing_ok=True)


def certificate(goal: GoalStatus, title: str, are_spans: bool) -> str:
    """In Markdown, once the goal is met."""
    rows = (
        [plain(each.label), f"{points(each.share)}%", f"{points(each.low)} to {points(each.high)}"]
        for each in sorted(goal.shares, key=lambda each: -each.share)
    )
    paragraphs = [
        f"# Certificate for {plain(title)}",
        " ".join(certificate_lines(goal)),
        table(["label", share_heading(are_spans), "95% interval"], rows),
        "The shares are corrected for the errors that the sample found, and their intervals allow "
        "for those that it did not.",
        *map(plain, rare_labels(goal)),
    ]
    if check := goal.check:
        paragraphs.append(f"The labels were frozen on {check.date}, with the hash `{check.model}`.")
    return "\n\n".join(paragraphs) + "\n"


def share_heading(are_spans: bool) -> str:
    return "sentences with such a span" if are_spans else "share of the rows"


def certificate_lines(goal: GoalStatus) -> Iterator[str]:
    yield f"The corpus has {goal.rows:,} rows, which were labelled with alsweep {__version__}."
    yield f"People labelled {_part(goal.one_by_one, goal)} one by one."
    if others := goal.by_people - goal.one_by_one:
        yield f"Another {others:,} had an existing label, or one that was given in bulk."
    yield f"The other {goal.by_model:,} are model-labelled."
    if check := goal.check:
        yield (
            f"The labels of {check.rows:,} rows were frozen, and put in order from the surest to "
            f"the least sure. Annotators then labelled a uniform random sample of {check.sample:,} "
            f"of those rows without suggestions, and disagreed on {check.errors:,}. An exact "
            f"hypergeometric tolerance limit shows that at most {check.bound:,} of the "
            f"{check.kept:,} surest rows that keep their frozen label are wrong."
        )
        if check.number > 1:
            yield f"This was check number {check.number}, and the confidence allows for them all."
    if unchecked := goal.wrong_at_most - (check.bound if check else 0):
        skips = f", {goal.skipped:,} of them skipped by annotators," * bool(goal.skipped)
        yield f"The {counted(unchecked, 'row')} that no check covers{skips} count as wrong."
    yield (
        f"With {percent(goal.confidence)} confidence, at most {goal.wrong_at_most:,} of the "
        f"{goal.rows:,} rows ({_bound(goal)}) are therefore wrong. {WRONG}"
    )


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def _check_summary(progress: Progress, store: Store) -> CheckSummary | None:
    if not ((check := progress.check) and (stored := last_check(store))):
        return None
    errors = len(check.errors(progress.known)) if progress.verdict else None
    about = check.number, stored.date, check.model, check.rows, len(check.sample), errors
    return CheckSummary(*about, progress.rows_of(progress.covered), progress.bound)


def rare_labels(goal: GoalStatus) -> Iterator[str]:
    if rare := [each.label for each in goal.shares if each.could_hide]:
        yield (
            f"A rare label could hide within the allowance, so the guarantee says little about "
            f"{listed(rare)}: the model could miss or mistake all such rows."
        )


def _part(rows: int, goal: GoalStatus) -> str:
    return f"{rows:,} ({rows / goal.rows:.0%})"


def _bound(goal: GoalStatus) -> str:
    """Rounded up."""
    return percent(math.ceil(1000 * goal.wrong_at_most / goal.rows - 1e-9) / 1000)
