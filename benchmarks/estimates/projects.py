"""One simulated project: what it says of its model, beside the model's score on new text."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from alsweep.composing.grammar import written
from alsweep.core.query import Answer
from alsweep.loop.context import RunContext
from alsweep.loop.episodes import run_episodes
from alsweep.loop.journal import answers_in
from alsweep.project.estimate import LeftOut, SampleScore, metric_for
from alsweep.project.folder import ProjectFolder
from alsweep.project.project import Project
from alsweep.project.status import Assessment
from alsweep.storage.records import Episode
from alsweep.strategies.audit import DEFAULT_SHARE
from alsweep.utils.arrays import Floats, Mask
from alsweep.utils.streams import stream
from benchmarks.estimates.samples import project_of

BATCH = 50
BUDGET = f"recipe=quick budget.initial={BATCH} budget.batch={BATCH}"
AUDITED = f"{BUDGET} strategy.audit={DEFAULT_SHARE}"
ASSESSED_AT, LAST = (200, 400), 800
BINS = 5
Record = dict[str, object]


def audited(data: str, seed: int, *, avoids: float = 0.0) -> Iterator[Record]:
    """A real project. Its annotator skips this share of the items that the model gets wrong."""
    context, rng = project_of(f"{data} {AUDITED}", seed), stream(seed, "noise")
    metric, gold = metric_for(context.corpus.task), {i.id: i for i in context.corpus.items}
    truth, found = dict[int, float](), dict[int, Assessment]()
    with _real_project(context) as project:
        project.choose()
        for asked in range(BATCH, 1 + (ASSESSED_AT[-1] if avoids else LAST), BATCH):
            store, labels = project.store, dict[str, object]()
            for request in project.requests.lease("a1", BATCH, 60):
                item, learning = gold[id := store.id_of(request.item)], project.learning
                is_hard = avoids and asked > BATCH
                if is_hard:
                    own = learning.stored.id_of[request.item]
                    is_hard = learning.session.predict([own])[0] != item.labels
                label = store.scheme.written(
                    store.text(request.item).marks(item.labels, store.scheme)
                )
                labels[id] = "skip" if is_hard and rng.random() < avoids else label
            project.tell(labels, "a1")
            project.choose()
            learning = project.learning
            truth[asked] = learning.context.scores(learning.session.model)["test"][metric]
            if asked in ASSESSED_AT:
                project.assess()
                found[asked] = Assessment.stored_in(store)
    for labels, assessment in found.items():
        assert assessment.estimate and assessment.outlook and assessment.estimate.is_random
        # A text that is in the test set too comes with its label, so there may be a few more.
        bought = labels / assessment.assessed_at
        ahead = () if avoids else assessment.forecast
        forecasts = [(f, 10 * round(f.labels * bought / 10)) for f in ahead]
        for said, later in [(assessment.estimate, labels), *forecasts]:
            if later in truth:
                yield {
                    "method": "audit" if later == labels else "forecast",
                    "labels": labels,
                    "later": later,
                    "truth": truth[later],
                    "value": said.value,
                    "low": said.low,
                    "high": said.high,
                    "worth_buying": assessment.outlook.worth_buying,
                    "gain": truth[later] - truth[labels],
                }


@contextmanager
def _real_project(context: RunContext) -> Iterator[Project]:
    """On the pool without its labels. The test set is the new text that gives the true score."""
    corpus = context.corpus
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch, "data")).mkdir()
        for name, split in {"train": "pool", "test": "test"}.items():
            records = [corpus.task.record(i) | {"topic": i.topic} for i in corpus.splits[split]]
            hidden = ("label", "tags") if split == "pool" else ()
            rows = (
                {k: v for k, v in r.items() if k not in hidden and v is not None} for r in records
            )
            (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in rows))
        is_plain = corpus.task.labels_words and not corpus.has_spans
        settings = {
            "data.path": str(folder),
            "data.task": str(corpus.task),
            "data.labels": list(corpus.labels if is_plain else corpus.kinds),
            "data.label_names": dict(corpus.label_names) or None,
            "data.plain_tags": is_plain,
            "seed": context.components.seed,
        }
        overrides = [*AUDITED.split(), *(f"{k}={written(v)}" for k, v in settings.items())]
        with closing(Project.create(ProjectFolder.at(Path(scratch, "p")), overrides)) as project:
            yield project


def unaudited(data: str, seed: int) -> Iterator[Record]:
    """The two ways to do without an audit: score the chosen items as they are, or weight them."""
    context, labels = project_of(f"{data} {BUDGET}", seed), ASSESSED_AT[-1]
    answers, truth = _carried_out(context, labels)
    model = context.fit(examples := context.examples(answers))
    predicted = LeftOut.left_out(context, examples, model, stream(seed, "folds"))
    plain = SampleScore.of(examples, predicted.labels, context.scorer)
    estimates = {"unweighted": (plain.value, *plain.interval)}
    if metric_for(context.corpus.task) == "accuracy":
        pool = model.probabilities(context.unasked(answers)).max(axis=1)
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
