"""From a project's answers to all that can be said of its model."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from alsweep.core.query import Answer
from alsweep.core.scoring import Scorer
from alsweep.loop.context import RunContext
from alsweep.project.assessment.findings import Assessment, Estimate, LabelScore
from alsweep.project.assessment.folds import FOLDS, Predicted, cross_validated, dealt
from alsweep.project.assessment.forecast import AHEAD, Belief, Growth
from alsweep.project.assessment.sample import lags_behind, next_to_be_drawn, random_sample
from alsweep.project.assessment.scores import SampleScore, metric_for
from alsweep.project.assessment.suspects import suspects
from alsweep.utils.arrays import Ints
from alsweep.utils.streams import stream

FEWEST_RANDOM, FEWEST_OTHERS = 30, 100  # items for an estimate
FEWEST_FOR_A_LABEL = 5
UNLABELLED = 500  # items for the forecast

_TOO_FEW = (
    "An estimate needs {needed} items that were drawn at random and labelled by people. "
    "There are {found} so far."
)
_NOT_RANDOM = (
    "Until the audit has drawn {needed} random items ({found} so far), the estimate rests on all "
    "that people have labelled. If those are harder or easier than the rest, it may be off by "
    "more than its interval says."
)
_LAGGING = (
    "The random items do not yet cover the texts that were added. The estimate leans towards the "
    "older texts until the coming batches have caught up."
)


def assess(context: RunContext, answers: Sequence[Answer]) -> Assessment:
    labelled = sorted((a for a in answers if a.labels is not None), key=lambda a: a.query.item)
    if not labelled:
        return Assessment(notes=[_TOO_FEW.format(needed=FEWEST_RANDOM, found=0)])
    examples, scorer = context.examples(labelled), context.scorer
    counts = scorer.tally(examples, examples.labels).wanted[0].tolist()

    is_scored = np.isin(examples.inputs.ids, list(random_sample(context, answers)))
    notes = [_LAGGING] if lags_behind(context, answers) else []
    if (found := int(is_scored.sum())) < FEWEST_RANDOM:
        is_scored = np.array([not answer.is_model_labelled for answer in labelled])
        if is_scored.sum() < FEWEST_OTHERS:
            return Assessment(
                label_scores=list(_label_scores(scorer, counts, None)),
                notes=[_TOO_FEW.format(needed=FEWEST_RANDOM, found=found)],
            )
        notes = [_NOT_RANDOM.format(needed=FEWEST_RANDOM, found=found)]

    rng = stream(context.components.seed, "folds")
    folds = dealt(is_scored, rng)
    predicted = cross_validated(context, examples, folds)
    scored = predicted.of(is_scored)
    score, metric = SampleScore.of(scored, scorer).widened(), metric_for(context.corpus.task)
    left_out = examples.inputs.ids[folds == FOLDS - 1]
    growth = Growth.of(_belief(context, answers, left_out, rng), score, len(labelled))
    return Assessment(
        estimate=Estimate(metric, score.value, *score.interval, len(scored.examples), not notes),
        forecast=[growth.forecast(times) for times in AHEAD],
        outlook=growth.outlook,
        label_scores=list(_label_scores(scorer, counts, scored)),
        suspects=suspects(predicted, context.corpus),
        notes=notes,
    )


def _belief(
    context: RunContext, answers: Sequence[Answer], left_out: Ints, rng: Generator
) -> Belief:
    """Some labelled items are left out, so that there is unseen text when the pool has run out."""
    kept = [a for a in answers if a.labels is not None and a.query.item not in left_out]
    kept.sort(key=lambda answer: answer.query.item)
    kept.sort(key=lambda answer: (answer.episode, rng.random()))  # a file's labels may be sorted
    model, earlier = (context.fit(context.examples(kept[:n])) for n in (len(kept), len(kept) // 2))
    unseen = context.inputs([*left_out, *next_to_be_drawn(context, answers, UNLABELLED)])
    return Belief.of(model, earlier, unseen, context.scorer, rng)


def _label_scores(
    scorer: Scorer, counts: Sequence[int], scored: Predicted | None
) -> Iterator[LabelScore]:
    tally = scored and scorer.tally(scored.examples, scored.labels)
    for number, (kind, count) in enumerate(zip(scorer.kinds, counts, strict=True)):
        if tally and tally.wanted[0, number] >= FEWEST_FOR_A_LABEL:
            yield LabelScore(kind, count, scorer.score(f"f1:{kind}", tally))
        else:
            yield LabelScore(kind, count, None)
