"""What a plan's runs may still buy from chat servers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alsweep.core.corpus import Corpus
from alsweep.core.query import Query
from alsweep.core.wrappers import layers
from alsweep.oracles.models.annotator import Question
from alsweep.oracles.models.kept import KeptReplies
from alsweep.oracles.models.llm import Llm
from alsweep.oracles.models.prompts import Tokens, likely_tokens
from alsweep.study.planning.plan import PlannedRun
from alsweep.utils.files import digest

_SAMPLE = 2000  # items whose requests are measured


@dataclass(frozen=True)
class Quotation:
    annotator: Llm
    items: int  # if no two runs ask for the same
    tokens: Tokens

    @property
    def price(self) -> float:
        return self.items * self.annotator.price_item + self.annotator.price_of_tokens(*self.tokens)


def chat_annotators(run: PlannedRun) -> list[Llm]:
    return [layer for layer in layers(run.context.components.oracle) if isinstance(layer, Llm)]


def quotations(runs: Sequence[PlannedRun]) -> list[Quotation]:
    """One for each set of runs that share their answers."""
    sharing: dict[object, list[tuple[Llm, PlannedRun]]] = {}
    for run in runs:
        corpus = run.context.corpus
        for llm in chat_annotators(run):
            key = (corpus.fingerprint, llm.model, digest(llm.prompt(corpus)), llm.answers)
            sharing.setdefault(key, []).append((llm, run))
    return [_quotation(*zip(*pairs, strict=True)) for pairs in sharing.values()]


def _quotation(annotators: Sequence[Llm], runs: Sequence[PlannedRun]) -> Quotation:
    llm, corpus = annotators[0], runs[0].context.corpus
    kept, sizes = llm.kept(runs[0].folder.sweep), {s for run in runs for s in run.context.sizes}
    tested = max((each.test_sample(corpus) for each in annotators), key=len)
    queries = (Query(item, size, 0) for item in corpus.ids("pool") for size in sorted(sizes))
    in_pool = llm.questions(queries, corpus)
    in_test = llm.questions((Query(item, 1, 0) for item in tested), corpus)

    def unsettled(questions: Sequence[Question]) -> int:
        return len({question.key for question in questions if not kept.settles(question.key)})

    count = min(unsettled(in_pool), sum(map(_items_left, runs))) + unsettled(in_test)
    return Quotation(llm, count, Tokens(*count * _tokens_per_item(llm, in_pool, kept, corpus)))


def _items_left(run: PlannedRun) -> int:
    """If it asks for items of the mean length, at the smallest size that it can."""
    context, budget = run.context, run.context.components.budget
    pool, first = context.corpus.ids("pool"), context.first_allowance.total
    spent = first * context.allowance.costs(pool).mean()
    later = min((run.episodes - 1) * budget.batch, max(0, budget.left(spent)))
    items = first + later / context.allowance.costs(pool, context.sizes[0]).mean()
    history = [] if run.fresh else run.folder.episodes()
    return max(0, math.ceil(items) - sum(len(episode["queries"]) for episode in history))


def _tokens_per_item(
    llm: Llm, questions: Sequence[Question], kept: KeptReplies, corpus: Corpus
) -> np.ndarray:
    """By the texts' lengths, corrected by what the server counted for those that it has seen."""
    prompt = llm.prompt_for(corpus)

    def by_length(some: Sequence[Question]) -> np.ndarray:
        items = (question.item for question in some[:: 1 + len(some) // _SAMPLE])
        tokens = [likely_tokens(prompt.request(item), prompt.form.sample(item)) for item in items]
        return np.mean(tokens, axis=0)

    if not (seen := [question for question in questions if kept.settles(question.key)]):
        return by_length(questions)
    counts = [(reply.tokens_in, reply.tokens_out) for each in seen for reply in kept.to(each.key)]
    return by_length(questions) * np.sum(counts, axis=0) / len(seen) / by_length(seen)
