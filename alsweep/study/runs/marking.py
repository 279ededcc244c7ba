"""Comparing a run's model annotators with the gold labels, once the run has ended."""

from collections.abc import Iterator
from dataclasses import replace

from alsweep.core.items import Labels
from alsweep.core.wrappers import layers
from alsweep.loop.context import RunContext
from alsweep.loop.journal import answers_in
from alsweep.oracles.models.annotator import ModelAnnotator
from alsweep.storage.annotator_marks import Mark, Marks
from alsweep.storage.run_folder import RunFolder


def marks_of(context: RunContext, run: RunFolder) -> Iterator[Marks]:
    """Each model's answers beside gold: on `oracle.test_items` if set, else on the items asked."""
    for annotator in layers(context.components.oracle):
        if not isinstance(annotator, ModelAnnotator):
            continue
        if annotator.test_items:
            said = _on_test_items(annotator, context)
        else:
            said = _on_asked_items(annotator, context, run)
        items = ((context.corpus.items[item], labels) for item, labels in said.items())
        marks = [
            Mark(id=item.id, gold=item.labels, said=labels)
            for item, labels in items
            if item.labels is not None
        ]
        if marks:
            yield Marks(
                by=annotator.model, split="test" if annotator.test_items else "pool", items=marks
            )


def _on_test_items(annotator: ModelAnnotator, context: RunContext) -> dict[int, Labels | None]:
    queries = [context.allowance.query(item) for item in annotator.test_sample(context.corpus)]
    answers = annotator.answer(queries, replace(context.desk, judgements={}))
    return {query.item: labels for query, labels in zip(queries, answers, strict=True)}


def _on_asked_items(
    annotator: ModelAnnotator, context: RunContext, run: RunFolder
) -> dict[int, Labels | None]:
    return {
        answer.query.item: judgement.said
        for answer in answers_in(run.episodes(), context.corpus)
        for judgement in answer.judgements
        if judgement.is_model and judgement.by == annotator.model
    }
