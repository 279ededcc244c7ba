"""One simulated project: what it says of its model, beside the model's score on new text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from alsweep.core.query import Answer
from alsweep.loop.context import RunContext
from alsweep.loop.episodes import run_episodes
from alsweep.loop.journal import answers_in
from alsweep.project.assessment import assess
from alsweep.project.assessment.folds import cross_validated, dealt
from alsweep.project.assessment.scores import SampleScore, metric_for
from alsweep.storage.records import Episode
from alsweep.strategies.audit import DEFAULT_SHARE
from alsweep.utils.arrays import Floats, Mask
from alsweep.utils.streams import stream
from benchmarks.estimates.samples import project_of

BUDGET = "recipe=quick budget.initial=50 budget.batch=50"
AUDITED = f"{BUDGET} strategy.audit={DEFAULT_SHARE}"
ASSESSED_AT, LAST = (200, 400), 800
BINS = 5
Record = dict[str, object]


def audited(data: str, seed: int) -> Iterator[Record]:
    context = project_of(f"{data} {AUDITED}", seed)
    answers, truth = _carried_out(context, LAST)
    for labels in ASSESSED_AT:
        found = assess(context, answers[:labels])
        assert found.estimate and found.outlook and found.estimate.is_random
        for said, later in [(found.estimate, labels), *((f, f.labels) for f in found.forecast)]:
            if later in truth:
                yield {
                    "method": "audit" if later == labels else "forecast",
                    "labels": labels,
                    "later": later,
                    "truth": truth[later],
                    "value": said.value,
                    "low": said.low,
                    "high": said.high,
                    "worth_buying": found.outlook.worth_buying,
                    "gain": truth[later] - truth[labels],
                }


def unaudited(data: str, seed: int) -> Iterator[Record]:
    """The two ways to do without an audit: score the chosen items as they are, or weight them."""
    context, labels = project_of(f"{data} {BUDGET}", seed), ASSESSED_AT[-1]
    answers, truth = _carried_out(context, labels)
    examples, everything = context.examples(answers), np.ones(labels, bool)
    folds = dealt(everything, stream(seed, "folds"))
    predicted = cross_validated(context, examples, folds)
    plain = SampleScore.of(predicted, context.scorer)
    estimates = {"unweighted": (plain.value, *plain.interval)}
    if metric_for(context.corpus.task) == "accuracy":
        pool = context.fit(examples).probabilities(context.unasked(answers)).max(axis=1)
        is_right = predicted.labels == examples.labels
        estimates["weighted"] = _weighted(is_right, predicted.probabilities.max(axis=1), pool)
    _, with_audit = _carried_out(project_of(f"{data} {AUDITED}", seed), labels)
    known = {"labels": labels, "later": labels, "truth": truth[labels]}
    for method, (value, low, high) in estimates.items():
        said = {"method": method, "value": value, "low": low, "high": high}
        yield known | said | {"cost": truth[labels] - with_audit[labels]}


def _weighted(is_right: Mask, sure: Floats, pool: Floats) -> tuple[float, ...]:
    """Each band of the model's confidence counts as much as it does in the pool."""
    edges = np.quantile(sure, np.linspace(0, 1, BINS + 1)[1:-1])
    bands = np.digitize(sure, edges)
    shares = np.bincount(np.digitize(pool, edges), minlength=BINS) / len(pool)
    counts, rights = np.bincount(bands, minlength=BINS), np.bincount(bands, is_right, BINS)
    smoothed = (rights + 1) / (counts + 2)
    value = shares @ (rights / np.maximum(counts, 1))
    half = 1.96 * np.sqrt(shares**2 @ (smoothed * (1 - smoothed) / np.maximum(counts, 1)))
    return value, value - half, min(1, value + half)


def _carried_out(context: RunContext, total: int) -> tuple[Sequence[Answer], dict[int, float]]:
    budget = replace(context.components.budget, total=total, episodes=None)
    context = replace(context, components=replace(context.components, budget=budget))
    history: list[Episode] = []
    run_episodes(context, [], history.append)
    metric = metric_for(context.corpus.task)
    truth = {round(line["cost"]): line["test"][metric] for line in history}
    return answers_in(history, context.corpus), truth
