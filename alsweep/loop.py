"""The one loop: ask, get answers, fit, score, record."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from alsweep.budgets.allowance import Allowance, Query
from alsweep.journal import answers_in, episode_record
from alsweep.learners.base import LabelFrequencies
from alsweep.oracles.base import AsksPeople
from alsweep.results.milestones import ending_of
from alsweep.results.records import Ending, Episode
from alsweep.stops.rules import Evidence
from alsweep.strategies.base import Answer, NothingLeftToAsk, PicksFirstBatch, Pool, check_batch
from alsweep.strategies.subpool import Subpool
from alsweep.streams import stream
from alsweep.study import Study

STAND_IN = "The answers hold fewer than two labels, so their frequencies stood in for the model."


def run_episodes(
    study: Study, done: Sequence[Episode], record: Callable[[Episode], None]
) -> Ending:
    """Carry on after the episodes that are `done`, exactly as if there had been no break."""
    history = list(done)
    if ending := ending_of(history, study.setup.budget.episodes):
        return ending  # before the refit, which only a further episode needs
    answers = answers_in(history, study.corpus)
    model = study.fit(study.examples(answers))

    while not (ending := ending_of(history, study.setup.budget.episodes)):
        seconds: dict[str, float] = {}
        pool = study.pool(answers, model, len(history))
        if history and not study.allowance.affordable(pool.ids, study.sizes).any():
            return "pool"
        with _timed(seconds, "query"):
            try:
                queries = _choose(pool, study)
            except NothingLeftToAsk:
                return "strategy"
        bought = _ask(queries, pool, study)
        answers += bought

        with _timed(seconds, "train"):
            model = study.fit(study.examples(answers))
        if isinstance(model, LabelFrequencies):
            pool.note(STAND_IN)
        with _timed(seconds, "score"):
            scores = study.scores(model)
            earlier = [line["stop"] for line in history if "stop" in line]
            previous = pool.model if history else None
            evidence = Evidence(model, previous, study.unasked(answers), scores["dev"], earlier)
            stop = study.setup.stop.judge(evidence)

        history.append(
            episode_record(study, history, bought, scores, seconds, model.epochs, stop, pool.notes)
        )
        record(history[-1])
    return ending


def _choose(pool: Pool, study: Study) -> list[Query]:
    setup = study.setup
    # What people have been asked already comes before any new choice.
    if isinstance(setup.oracle, AsksPeople) and (ids := setup.oracle.pending(pool.ids, study.desk)):
        return [study.allowance.query(item) for item in ids]
    if pool.episode == 0:
        picker = setup.strategy if isinstance(setup.strategy, PicksFirstBatch) else setup.warm_start
        allowance = Allowance(setup.budget.initial, {1.0: np.ones(len(study.corpus.items))})
    else:
        picker = Subpool(setup.strategy, setup.subpool) if setup.subpool else setup.strategy
        allowance = study.allowance
    queries = picker.select(pool, allowance, stream(setup.seed, "strategy", pool.episode))
    check_batch(queries, pool, allowance, "The strategy" if pool.episode else "The warm start")
    return [study.allowance.query(query.item, query.size) for query in queries]


def _ask(queries: list[Query], pool: Pool, study: Study) -> list[Answer]:
    desk = replace(study.desk, may_abstain=False)
    if pool.episode:
        desk = replace(
            study.desk, suggest=lambda ids: study.predicted_labels(pool.model, study.inputs(ids))
        )
    answers = []
    for query, labels in zip(queries, study.setup.oracle.answer(queries, desk), strict=True):
        wanted = study.corpus.texts.positions[query.item]
        if labels is not None and (len(labels) != wanted or set(labels) - set(study.corpus.labels)):
            raise ValueError(f"The oracle answered {labels!r}, not {wanted} of the corpus's labels")
        answers.append(Answer(query, None if labels is None else tuple(labels), pool.episode))
    return answers


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[name] = round(time.perf_counter() - started, 4)
