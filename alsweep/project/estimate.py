"""How good the model is, from labels that chance has picked and that the model has not seen."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit, ndtri

from alsweep.core.inputs import Examples
from alsweep.core.model import Model
from alsweep.core.scoring import Scorer
from alsweep.core.tasks import Task
from alsweep.loop.context import RunContext
from alsweep.storage.history import PEOPLE, Entry
from alsweep.storage.requests import Requests
from alsweep.storage.store import Store
from alsweep.utils.arrays import Floats, Ints, Mask

Z = float(ndtri(0.975))
FOLDS = 10
# The models that leave items out are not the final one, so a score varies more than its items do.
EXCESS_VARIANCE = 1.3


@dataclass(frozen=True)
class RandomSample:
    answers: dict[int, Entry]  # by the store's item
    missing: float = 0.0  # the share of the pool that it cannot speak for
    lags_behind: bool = False  # whether the draw has yet to reach texts that were added

    @classmethod
    def of(cls, store: Store) -> "RandomSample":
        """Items go out in handouts. One that nobody has begun says nothing about its items. In any
        other, people may have passed over the hard ones, so those count as missing.
        """
        history, pool = (
            store.history,
            store.value("SELECT count(*) FROM items WHERE split = 'pool'"),
        )
        blind = {
            i: a for i in history.answers if (a := history.blind_answer(i)) and a.marks is not None
        }
        # So few move an accuracy by at most half of its largest standard error, which is 0.5 / √n.
        if pool - len(blind) <= 0.25 * len(blind) ** 0.5:
            return cls(blind)

        requests = Requests(store).where("handout IS NOT NULL")
        begun = {
            r.handout
            for r in requests
            if any(o.role in PEOPLE for o in history.opinions(r.item) if o.part == r.part)
        }
        drawn = [r.item for r in requests if r.draw == "random" and r.handout in begun]
        answers = {item: blind[item] for item in drawn if item in blind}
        asked = {request.item for request in requests}
        asked |= {item for item in history.answers if any(o.part for o in history.opinions(item))}
        # A sentence that came with only some of its tags can still be drawn, like any other.
        closed = (
            i for i, a in history.answers.items() if a.role != "model" and history.is_closed(i)
        )
        unasked = set(closed) - asked
        # Labels that nobody asked for join in the same share as the draw has taken of the rest.
        share = len(answers) / max(1, pool - len(unasked))
        keys = _random_keys(store, [*unasked, *drawn])
        answers |= {item: blind[item] for item in unasked & blind.keys() if keys[item] < share}

        passed_over = 1 - sum(item in blind for item in drawn) / len(drawn) if drawn else 0
        missing = 1 - (1 - passed_over) * (1 - len(unasked - blind.keys()) / pool)
        reach = max((keys[i] for i in drawn if keys[i] < (store.fact("audit") or 0)), default=0)
        behind = store.value(
            "SELECT count(*) FROM items WHERE split = 'pool' AND random_key < ? AND item NOT IN "
            "(SELECT item FROM requests UNION SELECT item FROM history)",
            reach,
        )
        return cls(answers, missing, behind > 0.25 * len(drawn))


def _random_keys(store: Store, items: Collection[int]) -> dict[int, float]:
    key = "SELECT random_key FROM items WHERE item = ?"
    return defaultdict(float, {item: store.value(key, item) for item in items})


@dataclass(frozen=True, eq=False)
class LeftOut:
    """What the learner says of labelled items without having seen them, for each position."""

    examples: Examples
    labels: Ints
    probabilities: Floats

    @classmethod
    def left_out(
        cls, context: RunContext, examples: Examples, model: Model, rng: Generator
    ) -> "LeftOut":
        """`model` was fitted on the examples. If it has no closed form, by cross-validation."""
        if (closed_form := model.left_out()) is not None:
            return cls(examples, *closed_form)
        folds = rng.permutation(len(examples)) % FOLDS
        labels = np.empty_like(examples.labels)
        probabilities = np.empty((len(labels), len(context.corpus.labels)))
        for fold in np.unique(folds):
            model = context.fit(examples.subset(np.flatnonzero(folds != fold)))
            inputs = examples.inputs.subset(np.flatnonzero(folds == fold))
            places = np.repeat(folds == fold, examples.inputs.positions)
            labels[places], probabilities[places] = model.predict(inputs), model.marginals(inputs)
        return cls(examples, labels, probabilities)

    def of(self, items: Mask) -> "LeftOut":
        places = np.repeat(items, self.examples.inputs.positions)
        examples = self.examples.subset(np.flatnonzero(items))
        return LeftOut(examples, self.labels[places], self.probabilities[places])


def metric_for(task: Task) -> str:
    """Several labels are pooled: a small sample says too little of each for a mean over them."""
    return "f1" if task.labels_words else "accuracy" if task.one_label else "micro_f1"


@dataclass(frozen=True)
class SampleScore:
    value: float
    trials: float  # the number of tosses of a coin whose share of heads would be as uncertain
    missing: float = 0.0  # the share of the items on which the score could be anything

    @classmethod
    def of(cls, gold: Examples, predicted: Ints, scorer: Scorer) -> "SampleScore":
        metric = metric_for(gold.inputs.task)
        value = scorer.score(metric, scorer.tally(gold, predicted))
        jackknifed = (len(gold) - 1) * scorer.without_each_item(metric, gold, predicted).var()
        if 0 < value < 1 and jackknifed > 1e-12:
            return cls(value, float(value * (1 - value) / jackknifed))
        tally = scorer.tally(gold, predicted, by_item=True)
        return cls(value, max(1, int((tally.claimed + tally.wanted).any(axis=1).sum())))

    def widened(self, missing: float = 0.0) -> "SampleScore":
        """With the extra variance of speaking for the model fitted on all labels, and the whole
        pool.
        """
        return SampleScore(self.value, self.trials / EXCESS_VARIANCE, missing)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which stays honest near 0 and 1. SciPy's takes whole numbers only."""
        n, p = self.trials, self.value
        middle, half = p + Z**2 / (2 * n), Z * np.sqrt(p * (1 - p) / n + (Z / (2 * n)) ** 2)
        low, high = np.clip(np.array([middle - half, middle + half]) / (1 + Z**2 / n), 0, 1)
        low, high = (1 - self.missing) * low, (1 - self.missing) * high + self.missing
        return min(float(low), p), max(float(high), p)


def log_odds(score: float, trials: float) -> float:
    """With half a trial more on each side, so that 0 and 1 stay finite."""
    return float(logit((score * trials + 0.5) / (trials + 1)))


def from_log_odds(value: float, trials: float) -> float:
    return float(np.clip((expit(value) * (trials + 1) - 0.5) / trials, 0, 1))
