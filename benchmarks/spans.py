"""Choosing a batch with `spans`, against `mnlp` on the same pool and model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from alsweep.core.pool import Pool
from alsweep.core.query import Allowance
from alsweep.loop.episodes import run_episodes
from alsweep.loop.journal import answers_in
from alsweep.loop.session import Session
from alsweep.storage.records import Episode
from alsweep.strategies.base import Strategy
from alsweep.strategies.uncertainty import Mnlp
from benchmarks.measuring import Row, context_for, peak_megabytes, side_by_side

RUN = "strategy=spans budget=tokens budget.initial_words=500 budget.batch=500 budget.episodes=6"
CASES = (
    "data=wnut17 recipe=quick",
    "data=wnut17 recipe=quick budget.reading=0.1",
    "data=aurc recipe=quick budget.reading=0.1",
    "data=aurc learner=lin_crf encoding=hashing budget.reading=0.1",  # the model takes least time
)


def rows() -> Iterator[Row]:
    for case in CASES:
        context, history = context_for(f"{RUN} {case}"), list[Episode]()
        run_episodes(context, [], history.append)
        session = Session(context, answers_in(history, context.corpus))
        pool = context.pool(session.answers, session.model, len(history))
        strategies = context.components.strategy, Mnlp()
        works = [partial(_choose, strategy, pool, context.allowance) for strategy in strategies]
        ours, theirs = side_by_side(*works, rounds=9)
        our_peak, their_peak = map(peak_megabytes, works)
        yield Row(
            f"`spans`, 500 words, `{case}`",
            f"{ours:.3f} s, {our_peak:.0f} MB",
            f"`mnlp` {theirs:.3f} s, {their_peak:.0f} MB",
            f"{ours / theirs:.1f} times the time, {our_peak / their_peak:.1f} times the memory",
        )


def _choose(strategy: Strategy, pool: Pool, allowance: Allowance) -> None:
    strategy.select(replace(pool), allowance, np.random.default_rng(0))  # with nothing cached
