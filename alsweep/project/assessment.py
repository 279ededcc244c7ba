"""All that can be said of a project's model, and which of its labels are probably wrong."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.random import Generator

from alsweep.channels.review import Doubt
from alsweep.core.inputs import Examples
from alsweep.core.tasks import UNKNOWN
from alsweep.loop.session import Session
from alsweep.project.estimate import LeftOut, RandomSample, SampleScore, metric_for
from alsweep.project.forecast import AHEAD, Belief, Growth
from alsweep.project.status import Assessment, LabelScore, Outlook, ScoreEstimate
from alsweep.project.stored_corpus import StoredCorpus
from alsweep.storage.history import Entry
from alsweep.storage.store import Store
from alsweep.utils.arrays import Floats
from alsweep.utils.streams import stream
from alsweep.utils.wording import listed

FEWEST_RANDOM, FEWEST_EXISTING = 30, 100  # items for an estimate
FEWEST_FOR_A_LABEL = 5
UNLABELLED = 500  # items for the forecast
USUAL_ERRORS = 0.1  # the share of items that are taken to have a wrong label
WORTH_A_LOOK = 0.2  # the chance of a wrong label from which an item is listed

_TOO_FEW = (
    "An estimate needs {needed} items that were drawn at random and labelled by people. "
    "There are {found} so far."
)
_NOT_RANDOM = (
    "Until {needed} items have been drawn at random ({found} so far), the estimate rests on the "
    "labels that came with the texts. If those texts are harder or easier than the rest, it may "
    "be off by more than its interval says."
)
_LAGGING = (
    "The estimate is for the older texts. The random draw has yet to catch up with those that "
    "were added."
)
_MISSING = (
    "The random items cannot speak for {share:.0%} of the texts, since such texts were skipped, "
    "left unanswered or picked by a search. The interval allows for any result on those."
)
_NO_EXAMPLE = (
    "No item has the label {names} yet, so the model cannot find it, and the estimate says "
    "nothing about it. Search for examples, or go on labelling."
)


@dataclass(frozen=True)
class Assessor:
    """The session's model must have been fitted on all its answers."""

    store: Store
    stored: StoredCorpus
    session: Session

    def assess(self) -> tuple[Assessment, list[Doubt]]:
        context = self.session.context
        examples = context.examples(self.session.answers)
        counts = [0] * len(context.scorer.kinds)
        if len(examples):
            counts = context.scorer.tally(examples, examples.labels).wanted[0].tolist()
        lacking = [kind for kind, n in zip(context.scorer.kinds, counts, strict=True) if not n]
        lacking = [self.stored.scheme.plain_names.get(kind, kind) for kind in lacking]
        unseen = [_NO_EXAMPLE.format(names=listed(lacking))] if lacking and len(examples) else []

        sample, notes = self._sample()
        if not sample.answers:
            scores = list(self._label_scores(counts, None))
            return Assessment(len(examples), label_scores=scores, notes=notes + unseen), []

        rng = stream(context.components.seed, "folds")
        predicted = LeftOut.left_out(context, examples, self.session.model, rng)
        scored = self._against(predicted, sample.answers)
        score = SampleScore.of(scored.examples, scored.labels, context.scorer).widened(
            sample.missing
        )
        is_random, metric = not notes, metric_for(context.corpus.task)
        if sample.missing >= 0.02:
            notes.append(_MISSING.format(share=sample.missing))
        growth = Growth.of(self._belief(rng), score, len(examples))
        assessment = Assessment(
            len(examples),
            ScoreEstimate(metric, score.value, *score.interval, len(scored.examples), is_random),
            [growth.forecast(times) for times in AHEAD],
            Outlook("yes", unseen[0]) if unseen else growth.outlook,
            list(self._label_scores(counts, scored)),
            notes,
        )
        return assessment, list(self._doubts(predicted))

    def _sample(self) -> tuple[RandomSample, list[str]]:
        """The estimate's sample, and notes if it is too small, lags behind or is not random."""
        sample = RandomSample.of(self.store)
        sample = replace(sample, answers=self._learnt_from(sample.answers))
        sizes = {"needed": FEWEST_RANDOM, "found": len(sample.answers)}
        if len(sample.answers) >= FEWEST_RANDOM:
            return sample, [_LAGGING] * sample.lags_behind
        history = self.store.history
        blind = ((item, history.blind_answer(item)) for item in history.answers)
        existing = self._learnt_from({i: a for i, a in blind if a and a.draw == "unasked"})
        if len(existing) >= FEWEST_EXISTING:
            return RandomSample(existing), [_NOT_RANDOM.format(**sizes)]
        return RandomSample({}), [_TOO_FEW.format(**sizes)]

    def _learnt_from(self, answers: Mapping[int, Entry]) -> dict[int, Entry]:
        """Others may have arrived since the fit."""
        labelled = (a.query.item for a in self.session.answers if a.labels is not None)
        items = set(self.stored.items[list(labelled)].tolist())
        return {
            i: answer for i, answer in answers.items() if i in items and answer.marks is not None
        }

    def _against(self, predicted: LeftOut, answers: Mapping[int, Entry]) -> LeftOut:
        """Scored against people's unprompted labels, since reviewed ones favour the model."""
        items = self.stored.items[predicted.examples.inputs.ids]
        scored = predicted.of(np.isin(items, list(answers)))
        inputs = scored.examples.inputs
        gold = (
            self.stored.labels(answers[item]) for item in self.stored.items[inputs.ids].tolist()
        )
        return replace(scored, examples=Examples(inputs, self.stored.corpus.label_ids(gold)))

    def _belief(self, rng: Generator) -> Belief:
        context, model = self.session.context, self.session.model
        kept = [answer for answer in self.session.answers if answer.labels is not None]
        # In the order in which they came, but a file's labels may be sorted.
        kept.sort(key=lambda answer: (answer.episode, rng.random()))
        # Unlabelled items in random order: no strategy has been able to pick over the first ones.
        in_order, answers = self.store.scan_in_random_order(), self.store.history.answers
        id_of = self.stored.id_of
        open_items = (id_of[item] for item in in_order if item not in answers and item in id_of)
        unseen = list(islice(open_items, UNLABELLED))
        if len(unseen) < UNLABELLED / 5:  # then some labelled items must stand in for new text
            left_out = set(rng.permutation(len(kept))[: len(kept) // 10].tolist())
            unseen += [kept[place].query.item for place in sorted(left_out)]
            kept = [answer for place, answer in enumerate(kept) if place not in left_out]
            model = context.fit(context.examples(kept))
        earlier = context.fit(context.examples(kept[: len(kept) // 2]))
        return Belief.of(model, earlier, context.inputs(unseen), context.scorer, rng)

    def _label_scores(self, counts: Sequence[int], scored: LeftOut | None) -> Iterator[LabelScore]:
        scorer = self.session.context.scorer
        tally = scored and scorer.tally(scored.examples, scored.labels)
        for number, (kind, count) in enumerate(zip(scorer.kinds, counts, strict=True)):
            if tally and tally.wanted[0, number] >= FEWEST_FOR_A_LABEL:
                yield LabelScore(kind, count, scorer.score(f"f1:{kind}", tally))
            else:
                yield LabelScore(kind, count, None)

    def _doubts(self, predicted: LeftOut) -> Iterator[Doubt]:
        corpus, examples, chances = self.stored.corpus, predicted.examples, chances_wrong(predicted)
        where_judged = np.where(examples.labels == UNKNOWN, UNKNOWN, predicted.labels)
        given, suggested = (
            corpus.task.answers(labels, examples.bounds, corpus.labels)
            for labels in (examples.labels, where_judged)
        )
        answers = self.store.history.answers
        for place in np.argsort(-chances, kind="stable"):
            id = examples.inputs.ids[place]
            answer = answers.get(item := int(self.stored.items[id]))
            if answer and chances[place] >= WORTH_A_LOOK and given[place] != suggested[place]:
                yield Doubt(item, answer.marks, self.stored.marks(id, suggested[place]))


def chances_wrong(predicted: LeftOut) -> Floats:
    """For each item, by Bayes' rule, if a slip hits any one of its choices and any other outcome.

    A choice is a document's label, a word's tag, or whether one of several labels applies. The
    result ranks items well, but trusts the model too much to be shown as a percentage.
    """
    inputs, probabilities = predicted.examples.inputs, predicted.probabilities
    given = inputs.task.indicators(predicted.examples.labels, probabilities.shape[1])
    believed = inputs.task.choices(probabilities)
    belief = (believed * inputs.task.choices(given)).sum(axis=-1).clip(1e-12, 1)
    evidence = (1 - belief) / belief / max(1, believed.shape[-1] - 1)
    known = (predicted.examples.labels != UNKNOWN).reshape(len(given), -1).all(axis=1)
    mean = inputs.item_means(evidence.mean(axis=1) * known) / inputs.item_means(1.0 * known)
    odds = USUAL_ERRORS / (1 - USUAL_ERRORS) * mean
    return odds / (1 + odds)
