"""Simulated projects with `goal=dataset`: how often the guarantee and the shares' intervals hold.

The decisions are alsweep's own. The model and the annotators are made up, so that thousands of
projects take minutes, and so that the model can be as sure and wrong as we like.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from alsweep.goals.check import Check, Known
from alsweep.goals.next_step import Finishing
from alsweep.goals.options import Dataset
from alsweep.goals.progress import Progress
from alsweep.goals.shares import label_shares
from alsweep.utils.arrays import Floats, Ints
from benchmarks.measuring import Row

LABELS, SHARES = ("a", "b", "c", "d"), (0.5, 0.3, 0.17, 0.03)
BATCH = 100


@dataclass(frozen=True)
class Scenario:
    unforeseen: float = 0.0  # the share of the items that the model gets wrong while it is sure
    is_blind_to_rare: bool = False  # it surely gives "a" to every "d"
    repeats: bool = False  # some texts come in many rows
    skips: float = 0.0  # the share of the items that annotators skip, mostly hard ones
    existing: float = 0.0  # the share that comes with a label, of which a tenth are wrong


SCENARIOS = {
    "a model that knows when it errs": Scenario(),
    "a model that is sure and wrong on 5% more": Scenario(unforeseen=0.05),
    "a model that is sure and wrong on 15% more": Scenario(unforeseen=0.15),
    "a model that never sees a rare label": Scenario(unforeseen=0.02, is_blind_to_rare=True),
    "repeated texts": Scenario(unforeseen=0.05, repeats=True),
    "annotators who skip 1%": Scenario(unforeseen=0.04, skips=0.01),
    "existing labels, a tenth of them wrong": Scenario(unforeseen=0.02, existing=0.5),
}


class Outcome(NamedTuple):
    is_met: bool
    wrong: float  # shares of the rows
    by_people: float
    checks: int
    intervals_held: list[bool]


def rows(projects: int = 1000) -> Iterator[Row]:
    for number, (name, scenario) in enumerate(SCENARIOS.items()):
        outcomes = [simulated(scenario, number * projects + n) for n in range(projects)]
        met = [outcome for outcome in outcomes if outcome.is_met]
        breaches = sum(outcome.wrong > Dataset().error for outcome in met)
        held = np.mean([outcome.intervals_held for outcome in met], axis=0)
        yield Row(
            f"{name}: {len(met)} of {projects} met the goal",
            f"{breaches} breaches ({breaches / projects:.1%})",
            f"intervals held {held.mean():.1%}, and {held.min():.1%} for the worst label",
            f"people labelled {fmean(o.by_people for o in met):.0%}, "
            f"in {fmean(o.checks for o in met):.2f} checks",
        )


def simulated(scenario: Scenario, seed: int) -> Outcome:
    world = _World(scenario, np.random.default_rng(seed))
    by_people, skipped, check = dict[int, str](), set[int](), None
    while True:
        known = Known(world.rows, by_people, by_people, world.existing, skipped)
        progress, propose = (
            Progress(Dataset(), known, check),
            partial(world.proposed, len(by_people)),
        )
        if progress.is_met or progress.is_out_of_reach:
            return world.outcome(progress, check)
        unlabelled = np.setdiff1d(known.rest, list(world.existing))
        least_sure = unlabelled[np.argsort(-propose(unlabelled)[1])][:BATCH].tolist()
        step = Finishing(progress, propose, seed).step(least_sure.copy)
        check = step.check or check
        for item in step.items or least_sure:
            if world.is_skipped[item]:
                skipped.add(item)
            else:
                by_people[item] = LABELS[world.truth[item]]


class _World:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        count = int(rng.choice([400, 1500, 4000]))
        self.rows = (
            np.minimum(rng.zipf(2.2, count), 60) if scenario.repeats else np.ones(count, int)
        )
        self.truth = rng.choice(len(LABELS), count, p=SHARES)
        self.hardness, self.luck = rng.beta(0.4, 2.5, count), rng.random(count)
        self.mistake = (self.truth + rng.integers(1, len(LABELS), count)) % len(LABELS)
        self.is_unforeseen = rng.random(count) < scenario.unforeseen
        if scenario.is_blind_to_rare:
            self.is_unforeseen |= self.truth == 3
            self.mistake[self.truth == 3] = 0
        self.is_skipped = rng.random(count) < scenario.skips * self.hardness / self.hardness.mean()
        given = np.where(rng.random(count) < 0.1, self.mistake, self.truth)
        with_label = np.flatnonzero(rng.random(count) < scenario.existing).tolist()
        self.existing = {item: LABELS[given[item]] for item in with_label}

    def proposed(self, labelled: int, items: Ints) -> tuple[list[str], Floats]:
        chances = self.hardness[items] * (1 + labelled / 100) ** -0.15
        is_wrong = (self.luck[items] < chances) | self.is_unforeseen[items]
        guessed = np.where(is_wrong, self.mistake[items], self.truth[items])
        pairs = zip(items.tolist(), guessed.tolist(), strict=True)
        return [self.existing.get(item) or LABELS[label] for item, label in pairs], chances

    def outcome(self, progress: Progress, check: Check | None) -> Outcome:
        """A skipped item has no right label."""
        items, total = np.arange(len(self.rows)), self.rows.sum()
        latest = self.proposed(len(progress.known.by_people), items)[0]
        final = np.array([LABELS.index(progress.label_of(i) or latest[i]) for i in items])
        true_shares = np.bincount(self.truth, self.rows, len(LABELS)) / total
        found = zip(label_shares(progress, LABELS, lambda name: [name]), true_shares, strict=True)
        return Outcome(
            progress.is_met,
            self.rows[(final != self.truth) | self.is_skipped].sum() / total,
            len(progress.known.by_people) / len(items),
            check.number if check else 0,
            [each.low - 1e-6 <= share <= each.high + 1e-6 for each, share in found],
        )
