"""Active learning on one corpus, for a caller that owns the loop."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from alsweep.core.desk import Desk
from alsweep.core.inputs import Inputs
from alsweep.core.items import Labels
from alsweep.core.model import Model, item_sureness
from alsweep.core.pool import Pool
from alsweep.core.query import Answer, Query
from alsweep.core.spans import spans_of, widened
from alsweep.core.wrappers import in_role
from alsweep.loop.context import RunContext
from alsweep.strategies.base import PicksFirstBatch, check_batch
from alsweep.utils.streams import stream


class Session:
    """The encoded corpus, the answers so far, and the model that was last fitted on them.

    The caller asks for queries, tells their answers, and has the model refitted when it likes.
    A study does that in `episodes`, and a project whenever people have answered. Items go by
    their corpus-wide ids. Nothing is stored: a session with the same answers does the same.
    """

    def __init__(self, context: RunContext, answers: Iterable[Answer] = ()) -> None:
        self.context = context
        self.notes: list[str] = []  # on the fallbacks that the last `ask` took
        self._answers: dict[int, list[Answer]] = {}  # by item: for the whole, or for parts
        self._model: Model | None = None
        self.tell(answers)

    @property
    def answers(self) -> list[Answer]:
        """The answers not corrected or withdrawn since, in the order of first answering."""
        return [answer for of_item in self._answers.values() for answer in of_item]

    @property
    def model(self) -> Model:
        """As of the last `refit`. The first fit happens when it is first needed."""
        return self._model or self.refit()

    @property
    def unasked(self) -> Inputs:
        return self.context.unasked(self.answers)

    def tell(self, answers: Iterable[Answer]) -> None:
        """An answer for a whole item corrects all earlier ones. One for a part adds to them."""
        for answer in answers:
            earlier = self._answers.get(answer.query.item, []) if answer.query.is_part else []
            self._answers[answer.query.item] = [*earlier, answer]

    def withdraw(self, items: Iterable[int]) -> None:
        """Forget their answers, so that they can be asked about again."""
        for item in items:
            del self._answers[item]

    def refit(self) -> Model:
        self._model = self.context.fit(self.context.examples(self.answers))
        return self._model

    def predict(self, items: Iterable[int]) -> list[Labels]:
        return self.context.predicted_labels(self.model, self.context.inputs(items))

    def confidence(self, items: Sequence[int], labels: Sequence[Labels]) -> list[float]:
        """The model's probability of these labels, at each item's least sure decision."""
        inputs, ids = self.context.inputs(items), self.context.corpus.label_ids(labels)
        return item_sureness(self.model, inputs, ids).round(6).tolist()

    def ask(
        self, episode: int, left: float = math.inf, pending: Collection[int] = (), batches: int = 1
    ) -> list[Query]:
        """The next batch, at a cost of at most `left`. It is empty if no item is affordable.

        The warm start chooses while there is no answer, and then the strategy. `pending` items
        are with an annotator already. `episode` numbers the batch, and seeds its random draws.
        The strategy may be asked for several `batches` at once.
        """
        context, components = self.context, self.context.components
        pool = self._pool(episode, pending)
        self.notes = pool.notes
        if not (context.can_ask(pool.ids, left) if self._answers else len(pool) and left > 0):
            return []
        enlarged = replace(context.allowance, total=batches * context.allowance.total)
        picker, allowance = components.strategy, enlarged.at_most(left)
        if not self._answers:
            picker, allowance = components.warm_start, context.first_allowance
        queries = picker.select(pool, allowance, stream(components.seed, "strategy", episode))
        check_batch(queries, pool, allowance, "The strategy" if self._answers else "The warm start")
        if not self._answers and not in_role(picker, PicksFirstBatch):
            queries = self._made_exact(queries, pool)
        priced = replace(context.allowance, total=left)
        return priced.take(map(priced.priced, queries))

    def consult(
        self, queries: Sequence[Query], episode: int, desk: Desk, left: float = math.inf
    ) -> list[Answer]:
        """What the oracle says. The caller decides whether to `tell` it.

        The answer for a part may be wider, and so dearer, than its query. So parts are asked in
        turn until `left` is used up, and only the last can overspend it.
        """
        if not any(query.is_part for query in queries):
            return self._consult(queries, episode, desk)
        answers: list[Answer] = []
        for query in queries:
            answers += map(self._cut_to_its_part, self._consult([query], episode, desk))
            if (left := round(left - answers[-1].query.cost, 9)) <= 0:
                break
        return answers

    def _consult(self, queries: Sequence[Query], episode: int, desk: Desk) -> list[Answer]:
        """The oracle's answers, which label whole items even where a query is for a part."""
        corpus, has_answers = self.context.corpus, bool(self._answers)
        suggest = self.predict if has_answers else None
        desk = replace(desk, may_abstain=has_answers, judgements={}, suggest=suggest)
        said = self.context.components.oracle.answer(queries, desk)
        answers = []
        for query, labels in zip(queries, said, strict=True):
            wanted = corpus.texts.positions[query.item]
            if labels is not None and not corpus.task.is_answer(labels, wanted, corpus.labels):
                raise ValueError(
                    f"The oracle answered {labels!r}, not {wanted} of the corpus's labels"
                )
            judgements = tuple(desk.judgements.get(query.item, ()))
            answers.append(
                Answer(query, None if labels is None else tuple(labels), episode, judgements)
            )
        return answers

    def _cut_to_its_part(self, answer: Answer) -> Answer:
        """The answer for just the part that was asked about, widened to whole spans.

        Those are the spans that the oracle gave, which need not be the gold ones.
        """
        query, tags, corpus = answer.query, answer.labels, self.context.corpus
        if query.start is None or query.end is None or tags is None:
            return answer
        if corpus.outside is not None:
            spans = spans_of(tags, bio=corpus.has_spans, outside=corpus.outside)
            query = self.context.allowance.part(query.item, *widened(query.start, query.end, spans))
        return Answer(
            query,
            tags[query.words],
            answer.episode,
            tuple(replace(j, said=j.said and j.said[query.words]) for j in answer.judgements),
        )

    def _made_exact(self, first_batch: list[Query], pool: Pool) -> list[Query]:
        """The first batch, brought to exactly `budget.initial_words` if it is a few words short.

        The last choice for which that is possible is swapped for a random item that is so much
        longer.
        """
        context, allowance = self.context, self.context.first_allowance
        gap = int(allowance.left(first_batch))
        if not (gap and context.components.budget.initial_words):
            return first_batch
        others = np.setdiff1d(pool.ids, [query.item for query in first_batch])
        others = stream(pool.seed, "first batch").permutation(others[~context.is_audit[others]])
        for query in reversed(first_batch):
            fitting = others[allowance.costs(others) == query.cost + gap]
            if len(fitting) and not context.is_audit[query.item]:
                return [allowance.query(fitting[0]) if q is query else q for q in first_batch]
        return first_batch

    def _pool(self, episode: int, pending: Collection[int]) -> Pool:
        pool = self.context.pool(self.answers, self.model, episode)
        if pending:
            return pool.subset(np.flatnonzero(~np.isin(pool.ids, list(pending))))
        return pool
