"""From a project's answers to all that can be said of its model."""

from collections.abc import Iterator, Sequence

import numpy as np

from alsweep.core.query import Answer
from alsweep.core.scoring import Scorer
from alsweep.loop.context import RunContext
from alsweep.projects.assessment.findings import Assessment, Estimate, LabelScore
from alsweep.projects.assessment.folds import Predicted, cross_validated, dealt
from alsweep.projects.assessment.forecast import AHEAD, LOOK_BACK, Growth
from alsweep.projects.assessment.sample import lags_behind, random_sample
from alsweep.projects.assessment.scores import SampleScore, metric_for
from alsweep.projects.assessment.suspects import suspects
from alsweep.utils.arrays import Mask
from alsweep.utils.streams import stream

FEWEST_RANDOM, FEWEST_OTHERS = 30, 100  # items for an estimate
FEWEST_FOR_A_LABEL = 5

_TOO_FEW = (
    "An estimate needs {needed} items that were drawn at random and labelled by people. "
    "There are {found} so far."
)
_NOT_RANDOM = (
    "Only {found} of the labelled items were drawn at random, so the estimate rests on all that "
    "people have labelled. If those are harder or easier than the rest, it is off by more than "
    "its interval says. Batches with strategy.audit mend that."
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
        notes = [_NOT_RANDOM.format(found=found)]

    rng, everything = stream(context.components.seed, "folds"), np.ones(len(labelled), bool)
    folds, is_early = dealt(is_scored, rng), _earliest(labelled, rng)
    predicted = cross_validated(context, examples, folds, trains=everything, wanted=everything)
    earlier = cross_validated(context, examples, folds, trains=is_early, wanted=is_scored)

    metric, scored = metric_for(context.corpus.task), predicted.of(is_scored)
    score = SampleScore.of(scored, scorer, metric)
    growth = Growth.since(SampleScore.of(earlier, scorer, metric), score, len(labelled))
    return Assessment(
        estimate=Estimate(metric, score.value, *score.interval, len(scored.examples), not notes),
        forecast=[growth.forecast(times) for times in AHEAD],
        outlook=growth.outlook,
        label_scores=list(_label_scores(scorer, counts, scored)),
        suspects=suspects(predicted, context.corpus),
        notes=notes,
    )


def _earliest(labelled: Sequence[Answer], rng: np.random.Generator) -> Mask:
    """Shuffled within a batch, since labels that came in a file may be sorted."""
    episodes = [answer.episode for answer in labelled]
    places = np.argsort(np.lexsort((rng.random(len(labelled)), episodes)))
    return places < len(labelled) / LOOK_BACK


def _label_scores(
    scorer: Scorer, counts: Sequence[int], scored: Predicted | None
) -> Iterator[LabelScore]:
    tally = scored and scorer.tally(scored.examples, scored.labels)
    for number, (kind, count) in enumerate(zip(scorer.kinds, counts, strict=True)):
        if tally and tally.wanted[0, number] >= FEWEST_FOR_A_LABEL:
            yield LabelScore(kind, count, scorer.score(f"f1:{kind}", tally))
        else:
            yield LabelScore(kind, count, None)
