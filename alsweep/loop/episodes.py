"""A study's loop over a session: ask, get answers, fit, score, record."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import TypeAlias

from alsweep.core.model import LabelFrequencies, Model
from alsweep.core.query import Answer, Query
from alsweep.goals.next_step import Step
from alsweep.goals.options import Dataset
from alsweep.loop.context import RunContext
from alsweep.loop.dataset_run import DatasetRun, ask_people
from alsweep.loop.journal import answers_in, episode_record
from alsweep.loop.session import Session
from alsweep.oracles.base import open_questions
from alsweep.stops.rules import Evidence
from alsweep.storage.records import Ending, Episode, ending_of
from alsweep.strategies.base import NothingLeftToAsk
from alsweep.utils.arrays import Ints

Batch: TypeAlias = list[Query] | Ending  # or why there is none

STAND_IN = "The answers hold fewer than two labels, so their frequencies stood in for the model."
PAID_OFF = "Nothing was asked: an earlier batch's widened answers had used up this one's allowance."


def run_episodes(
    context: RunContext,
    done: Sequence[Episode],
    record: Callable[[Episode], None],
    keep: Callable[[Episode, Mapping[str, Ints], Model], None] = lambda *_: None,
) -> Ending:
    """Carry on after the episodes that are `done`, exactly as if there had been no break.

    `keep` gets each episode's dev and test predictions and its model, and `record` then its line.
    """
    history, budget = list(done), context.components.budget
    if ending := ending_of(history, budget.episodes, budget.total):
        return ending  # before the refit, which only a further episode needs
    session = Session(context, answers_in(history, context.corpus))
    while not (ending := ending_of(history, budget.episodes, budget.total)):
        seconds: dict[str, float] = {}
        episode, previous = len(history), session.model
        left, check = budget.left(_spent(history)), None
        allowed = budget.allowed([e["cost"] for e in history]) if context.allowance.parts else left
        with _timed(seconds, "query"):
            step = _next_step(session, history, allowed)
        if step == "total" and allowed < left and context.can_ask(session.unasked.ids, left):
            bought, session.notes = list[Answer](), [PAID_OFF]
        elif isinstance(step, str):
            return step
        elif isinstance(step, Step):
            bought, check = ask_people(session, step.items, episode, left), step.check
            if not bought:
                return "total"
        else:
            bought = session.consult(step, episode, context.desk, allowed)
        session.tell(bought)
        with _timed(seconds, "train"):
            model = session.refit()
        with _timed(seconds, "score"):
            predictions = context.predictions(model)
            scores = context.scores_of(predictions)
            earlier = [line["stop"] for line in history if "stop" in line]
            evidence = Evidence(
                model, previous if history else None, session.unasked, scores["dev"], earlier
            )
            stop = context.components.stop.judge(evidence) if bought else None
        notes = session.notes + [STAND_IN] * isinstance(model, LabelFrequencies)
        history.append(
            episode_record(context, history, bought, scores, seconds, model.epochs, stop, notes)
        )
        if check:
            history[-1]["check"] = check.as_json()
        keep(history[-1], predictions, model)
        record(history[-1])
    return ending


def _next_step(session: Session, history: Sequence[Episode], left: float) -> Step | Batch:
    goal, session.notes = session.context.components.goal, []
    if not (isinstance(goal, Dataset) and history):
        return _next_batch(session, len(history), left)
    run = DatasetRun(session, goal, history)
    if run.progress.is_met or run.progress.is_out_of_reach:
        return "goal" if run.progress.is_met else "skips"
    batch = cache(partial(_next_batch, session, len(history), left))

    def picks() -> list[int]:
        return [] if isinstance(found := batch(), str) else [query.item for query in found]

    step = run.finishing.step(picks)
    return step if step.items else batch()


def _next_batch(session: Session, episode: int, left: float) -> Batch:
    """The next queries, or why there are none. Items that are out with people come first."""
    context = session.context
    sent = open_questions(context.components.oracle, session.unasked.ids, context.desk)
    try:
        queries = replace(context.allowance, total=left).fill(sent) or session.ask(episode, left)
    except NothingLeftToAsk:
        return "strategy"
    return queries or ("total" if context.can_ask(session.unasked.ids) else "pool")


def _spent(history: Sequence[Episode]) -> float:
    return history[-1]["cost"] if history else 0


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[name] = round(time.perf_counter() - started, 4)
