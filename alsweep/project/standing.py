"""Working out how a project stands after its run has gone as far as it can."""

from alsweep.core.corpus import Corpus
from alsweep.loop.context import RunContext
from alsweep.loop.journal import answers_in
from alsweep.oracles.base import AsksPeople
from alsweep.oracles.human.agreement import agreement
from alsweep.oracles.human.outbox import in_words
from alsweep.oracles.opinions import Doubt
from alsweep.project.assessment import assess
from alsweep.project.folder import ProjectFolder
from alsweep.project.status import Status, ToReview
from alsweep.storage.records import Ending

_WHY_DONE: dict[Ending, str] = {
    "total": "The budget is spent. To go on, give `next` a larger budget.total.",
    "episodes": "The last batch is in. To go on, give `next` a larger budget.episodes.",
    "pool": "No text is left to ask about. To add some, give `next` data.path=FILE.",
    "stop": "The stop rule is met. To go on, give `next` stop=never.",
    "strategy": "The strategy has nothing left to ask. To go on, give `next` another.",
}


def status_of(folder: ProjectFolder, context: RunContext, people: AsksPeople) -> Status:
    """The labels that are probably wrong are put up for review on the way."""
    corpus, components = context.corpus, context.components
    history, summary = folder.run.episodes(), folder.run.summary()
    assert summary is not None
    answers = answers_in(history, corpus)
    labelled = [answer for answer in answers if answer.labels is not None]
    assessment = assess(context, answers)
    suspects = [Doubt(s.item, s.label, s.why, s.suggestion) for s in assessment.suspects]
    review = people.review(corpus, folder.path, suspects)
    ledger, ending = people.ledger(folder.path), summary["ended"]
    message = (
        "\n  ".join([_WHY_DONE[ending], *ledger.notes]) if ending else summary["message"] or ""
    )
    is_inside = review.file.is_relative_to(folder.path)
    return Status(
        folder=str(folder.path),
        task=str(corpus.task),
        state="done" if ending else "waiting",
        message=message,
        pool=corpus.sizes["pool"],
        labelled=len(labelled),
        existing=sum(not answer.query.cost for answer in labelled),
        model_labelled=sum(answer.is_model_labelled for answer in labelled),
        skipped=len(answers) - len(labelled),
        spent=history[-1]["cost"] if history else 0,
        total=components.budget.total,
        unit=summary["unit"],
        price=(history and history[-1].get("price")) or None,
        price_unit=components.price.unit,
        assessment=assessment,
        agreement=agreement(ledger, corpus),
        review=[_to_review(doubt, corpus) for doubt in review.doubts],
        review_file=str(review.file.relative_to(folder.path) if is_inside else review.file),
    )


def _to_review(doubt: Doubt, corpus: Corpus) -> ToReview:
    item = corpus.items[doubt.item]
    label, suggestion = (
        "" if said is None else in_words(item, said, corpus)
        for said in (doubt.label, doubt.suggestion)
    )
    return ToReview(item.text, label, suggestion, doubt.why)
