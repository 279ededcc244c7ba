"""The way to `goal=dataset`: when to freeze the model, how large a check to draw, what to ask.

These choices rest on the model's opinion of itself. So they decide what the work costs, and never
what is promised.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from alsweep.goals.bound import bounds, sample_sizes
from alsweep.goals.check import Check
from alsweep.goals.progress import Progress
from alsweep.utils.arrays import Floats, Ints
from alsweep.utils.files import digest
from alsweep.utils.streams import stream

# For some items, the label that each would keep, and its chance of being wrong.
Propose: TypeAlias = Callable[[Ints], tuple[Sequence[str], Floats]]

FREEZE_AT = 1.2  # the errors that the model expects, as a multiple of those that are allowed
UNFORESEEN = 0.01  # the share of wrong labels that no model expects, such as annotators' slips
_LOOKED_AT = 20_000  # items, for a forecast
_TOLERATED = np.unique(np.geomspace(1, 300, 40).round().astype(np.int64) - 1)


class Step(NamedTuple):
    """What people are to label next. With no items, the strategy chooses."""

    items: Sequence[int] = ()
    is_sample: bool = False  # if so, they must come without a suggestion
    check: Check | None = None  # one that begins with this step


class CheckPlan(NamedTuple):
    """The forecast for a new check, and the size of its sample."""

    labels: float  # how many items people would label, the sample included
    sample: int = 0  # in rows
    tolerated: int = 0  # errors in it
    kept: float = 0.0  # the share of the items that would lie before the cut


@dataclass(frozen=True, eq=False)
class Finishing:
    progress: Progress
    propose: Propose
    seed: int

    def step(self, strategys_picks: Callable[[], Sequence[int]]) -> Step:
        """What to label next, while the goal is still open. It asks the strategy at most once."""
        progress = self.progress
        if progress.to_check:
            return Step(progress.to_check, is_sample=True)
        plan = self._plan(progress)
        if not _is_worth_it(plan, progress):
            if not progress.verdict and strategys_picks():  # a better model may make it worth it
                return Step()
            return Step(progress.to_finish or sorted(progress.known.out))
        if not self._has_learnt_enough(plan) and self._pays_to_learn(strategys_picks(), plan):
            return Step()
        check = self._frozen(plan)
        return Step(check.unanswered(progress.known), is_sample=True, check=check)

    @property
    def wants_a_check(self) -> bool:
        """Whether a new check promises less work than going on without one."""
        return _is_worth_it(self._plan(self.progress), self.progress)

    def labels_left(self, error: float) -> int:
        """About how many people would give under this limit, if the model learnt no more."""
        progress = replace(self.progress, goal=replace(self.progress.goal, error=error))
        known, pending = progress.known, len(progress.to_check)
        if progress.is_met:
            return 0
        if pending and (check := progress.check):
            spare = progress.goal.allowed(progress.rows) - check.bounds[-1] - known.skipped_rows
            if spare >= 0:
                return pending + max(0, round(check.planned - len(set(check.sample)) - spare))
        plan = self._plan(progress)
        if _is_worth_it(plan, progress):
            return round(pending + plan.labels)
        return len(known.rest) if progress.to_finish is None else len(progress.to_finish)

    def _has_learnt_enough(self, plan: CheckPlan) -> bool:
        """Whether the model expects few enough errors to be frozen.

        A model with few labels misjudges itself, so it must first have as many labels as the plan
        would take. The strategy asks only about items without any label, so only their errors
        count.
        """
        progress, (items, chances) = self.progress, self._glance
        rows, known = progress.known.rows[items], progress.known
        if len(known.by_people) + len(known.by_others) < plan.labels:
            return False
        is_unlabelled = ~known.mask(known.by_others)[items]
        expected = chances[is_unlabelled] @ rows[is_unlabelled] * self._rest_rows / rows.sum()
        return bool(expected <= FREEZE_AT * _allowance(progress))

    def _pays_to_learn(self, picks: Sequence[int], plan: CheckPlan) -> bool:
        """Whether labelling the strategy's picks before the freeze will save work in the end.

        A pick beyond the cut costs nothing, since people would label it anyway. Random picks mostly
        lie before the cut. The work that is left for people falls with about the cube root of the
        number of labels, so such picks pay only until they add up to a third of that work.
        """
        if not picks:
            return False
        chances = self.propose(np.array(picks))[1] + self._unforeseen
        before_the_cut = np.mean(chances < np.quantile(self._glance[1], plan.kept))
        added = before_the_cut * len(self.progress.known.by_people)
        return bool(before_the_cut < plan.kept / 2 or added < plan.labels / 3)

    def _plan(self, progress: Progress) -> CheckPlan:
        """The cheapest check. Some of the allowed errors are held back for items that people may
        skip.
        """
        known, allowance = progress.known, _allowance(progress)
        if not len(known.rest) or allowance < 0:
            return CheckPlan(math.inf)
        risk = progress.goal.risk(progress.next_check)
        plan = self._cheapest(allowance - allowance // 50, risk)
        if known.skipped:
            rate = known.skipped_rows / (len(known.skipped) + len(known.by_people))
            expected = rate * plan.labels
            reserve = min(allowance // 2, math.ceil(expected + 3 * math.sqrt(expected)))
            plan = self._cheapest(allowance - max(reserve, allowance // 50), risk)
        return plan._replace(labels=plan.labels + len(known.out))

    def _cheapest(self, wrong: int, risk: float) -> CheckPlan:
        """The sample size with the least expected work, if `wrong` errors may remain.

        A larger sample costs more labels, but its bound is tighter, so more of the model's labels
        can stay.
        """
        from scipy.special import gammaincinv

        items, chances = self._glance
        order = _surest_first(chances, rows := self.progress.known.rows[items])
        rows, chances, scale = rows[order], chances[order], self._rest_rows / rows.sum()
        errors_before = np.concatenate([[0], np.cumsum(chances * rows) * scale])
        rows_before = np.concatenate([[0], np.cumsum(rows) * scale])
        sizes = np.maximum(sample_sizes(self._rest_rows, _TOLERATED, wrong, risk), 1)
        share = sizes[:, None] / self._rest_rows
        # The sample meets errors at this rate, so the wait for one too many has a gamma law.
        passed = gammaincinv(_TOLERATED[:, None] + 1, np.arange(0.05, 1, 0.1)) / share
        cuts = np.searchsorted(errors_before, passed, "right") - 1
        drawn = np.minimum(share * rows_before[cuts], cuts * scale)
        costs = ((len(rows) - cuts) * scale + drawn).mean(axis=1)
        best = int(np.argmin(costs))
        kept = float(cuts[best].mean() / len(rows))
        return CheckPlan(float(costs[best]), int(sizes[best]), int(_TOLERATED[best]), kept)

    def _frozen(self, plan: CheckPlan) -> Check:
        progress, rest = self.progress, self.progress.known.rest
        labels, chances = self.propose(rest)
        order = _surest_first(chances + self._unforeseen, rows := progress.known.rows[rest])
        # Drawn from the rows in the order of their items' numbers, which the model has no say in.
        rng = stream(self.seed, "check", number := progress.next_check)
        drawn = np.searchsorted(
            np.cumsum(rows), rng.choice(rows.sum(), plan.sample, False), "right"
        )
        names = {name: code for code, name in enumerate(dict.fromkeys(labels))}
        items, codes = rest[order].tolist(), [names[labels[place]] for place in order]
        found, risk = np.arange(plan.tolerated + 1), progress.goal.risk(number)
        return Check(
            number=number,
            model=digest([items, list(names), codes]),
            items=items,
            names=list(names),
            codes=codes,
            rows=self._rest_rows,
            sample=np.argsort(order)[drawn].tolist(),
            expected=round(float(chances[drawn].sum()), 3),
            planned=round(plan.labels),
            risk=risk,
            bounds=bounds(self._rest_rows, plan.sample, found, risk).tolist(),
        )

    @cached_property
    def _glance(self) -> tuple[Ints, Floats]:
        """The rest or a random part of it, with each item's chance of being wrong."""
        rest = self.progress.known.rest
        items = np.sort(stream(self.seed, "forecast").permutation(rest)[:_LOOKED_AT])
        return items, np.minimum(self.propose(items)[1] + self._unforeseen, 1)

    @property
    def _unforeseen(self) -> float:
        """The error rate added to the model's own. It rises if the last check found more."""
        check, known = self.progress.check, self.progress.known
        if not (check and self.progress.verdict):
            return UNFORESEEN
        return max(UNFORESEEN, (len(check.errors(known)) - check.expected) / len(check.sample))

    @cached_property
    def _rest_rows(self) -> int:
        return int(self.progress.known.rows[self.progress.known.rest].sum())


def _allowance(progress: Progress) -> int:
    """How many rows the model may get wrong. Skipped rows count against the limit."""
    return progress.goal.allowed(progress.rows) - progress.known.skipped_rows


def _is_worth_it(plan: CheckPlan, progress: Progress) -> bool:
    """Whether the check saves work. To replace a finished check, it must halve the work."""
    without = math.inf if progress.to_finish is None else len(progress.to_finish)
    return plan.labels < without / (2 if progress.verdict else 1)


def _surest_first(chances: Floats, rows: Ints) -> Ints:
    """The items in order of their expected wrong rows, fewest first."""
    return np.argsort(chances * rows, kind="stable")
