"""The one loop: ask, get answers, fit, score, record."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from alsweep.core.model import LabelFrequencies
from alsweep.core.pool import Pool
from alsweep.core.query import Answer, Query
from alsweep.loop.context import RunContext
from alsweep.loop.journal import answers_in, episode_record
from alsweep.oracles.base import open_questions
from alsweep.stops.rules import Evidence
from alsweep.storage.milestones import ending_of
from alsweep.storage.records import Ending, Episode
from alsweep.strategies.base import NothingLeftToAsk, check_batch
from alsweep.utils.arrays import Ints
from alsweep.utils.streams import stream

STAND_IN = "The answers hold fewer than two labels, so their frequencies stood in for the model."


def run_episodes(
    context: RunContext,
    done: Sequence[Episode],
    record: Callable[[Episode], None],
    keep: Callable[[Episode, Mapping[str, Ints]], None] = lambda *_: None,
) -> Ending:
    """Carry on after the episodes that are `done`, exactly as if there had been no break.

    `keep` gets each episode's dev and test predictions, and `record` then its line.
    """
    history, budget = list(done), context.components.budget
    if ending := ending_of(history, budget.episodes, budget.total):
        return ending  # before the refit, which only a further episode needs
    answers = answers_in(history, context.corpus)
    model = context.fit(context.examples(answers))

    while not (ending := ending_of(history, budget.episodes, budget.total)):
        seconds: dict[str, float] = {}
        pool = context.pool(answers, model, len(history))
        left = budget.left(history[-1]["cost"] if history else 0)
        if history and not context.can_ask(pool.ids, left):
            return "total" if context.can_ask(pool.ids) else "pool"
        with _timed(seconds, "query"):
            try:
                queries = _choose(pool, context, left)
            except NothingLeftToAsk:
                return "strategy"
        bought = _ask(queries, pool, context)
        answers += bought

        with _timed(seconds, "train"):
            model = context.fit(context.examples(answers))
        if isinstance(model, LabelFrequencies):
            pool.note(STAND_IN)
        with _timed(seconds, "score"):
            predictions = context.predictions(model)
            scores = context.scores_of(predictions)
            earlier = [line["stop"] for line in history if "stop" in line]
            previous = pool.model if history else None
            evidence = Evidence(model, previous, context.unasked(answers), scores["dev"], earlier)
            stop = context.components.stop.judge(evidence)

        history.append(
            episode_record(
                context, history, bought, scores, seconds, model.epochs, stop, pool.notes
            )
        )
        keep(history[-1], predictions)
        record(history[-1])
    return ending


def _choose(pool: Pool, context: RunContext, left: float) -> list[Query]:
    """The next batch, cut to what is `left` of the total."""
    components, priced = context.components, replace(context.allowance, total=left)
    if queries := priced.fill(open_questions(components.oracle, pool.ids, context.desk)):
        return queries
    picker, allowance = components.strategy, context.allowance.at_most(left)
    if pool.episode == 0:
        picker, allowance = components.warm_start, context.first_allowance
    queries = picker.select(pool, allowance, stream(components.seed, "strategy", pool.episode))
    check_batch(queries, pool, allowance, "The strategy" if pool.episode else "The warm start")
    return priced.fill([query.item for query in queries], [query.size for query in queries])


def _ask(queries: list[Query], pool: Pool, context: RunContext) -> list[Answer]:
    desk = replace(context.desk, may_abstain=pool.episode > 0, judgements={})
    if pool.episode:
        desk = replace(
            desk, suggest=lambda ids: context.predicted_labels(pool.model, context.inputs(ids))
        )
    answers, corpus = [], context.corpus
    for query, labels in zip(queries, context.components.oracle.answer(queries, desk), strict=True):
        wanted = corpus.texts.positions[query.item]
        if labels is not None and not corpus.task.is_answer(labels, wanted, corpus.labels):
            raise ValueError(f"The oracle answered {labels!r}, not {wanted} of the corpus's labels")
        said = None if labels is None else tuple(labels)
        answers.append(
            Answer(query, said, pool.episode, tuple(desk.judgements.get(query.item, ())))
        )
    return answers


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[name] = round(time.perf_counter() - started, 4)
