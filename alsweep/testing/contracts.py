"""What every strategy, learner, oracle and encoding must do."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from alsweep.core.corpus import Corpus
from alsweep.core.model import Learner
from alsweep.encodings.base import Encoding
from alsweep.loop.context import RunContext
from alsweep.loop.episodes import run_episodes
from alsweep.oracles.base import Oracle
from alsweep.storage.records import Episode
from alsweep.strategies.base import Strategy
from alsweep.testing.cases import for_each_case
from alsweep.utils.arrays import dense


def check_strategy(strategy: Strategy) -> None:
    """Valid batches that use their allowance, and depend on the pool and the generator alone."""

    def check(context: RunContext) -> None:
        history = _repeatable_history(context)
        for episode in history[1:]:
            asked = {
                query["id"]
                for line in history[: episode["episode"] + 1]
                for query in line["queries"]
            }
            unasked = [
                i for i in context.corpus.ids("pool") if context.corpus.items[i].id not in asked
            ]
            *before, spent = (line["cost"] for line in history[: episode["episode"] + 1])
            left = context.components.budget.allowed(before) - (spent - before[-1])
            dearest = context.allowance.costs(np.array(unasked, np.int64)).max(initial=0)
            _require(not unasked or left < dearest, f"It left {left:g} of an allowance unspent.")

    for_each_case("strategy", strategy, check)


def check_learner(learner: Learner) -> None:
    """A column for every label, the same numbers for an item in any batch, repeatable fits."""

    def check(context: RunContext) -> None:
        _repeatable_history(context)
        train, inputs = context.gold("pool"), context.gold("dev").inputs
        model = context.fit(train)
        probabilities = model.probabilities(inputs)
        shape = (inputs.bounds[-1], len(context.corpus.labels))
        _require(probabilities.shape == shape, f"Probabilities must have the shape {shape}.")
        choices = inputs.task.choices(probabilities)
        adds_up = np.allclose(choices.sum(axis=-1), 1, atol=1e-4) and (choices > -1e-6).all()
        _require(bool(adds_up), "Rows must add up to 1, or with several labels lie in 0 to 1.")
        same_form = model.predict(inputs).shape == context.gold("dev").labels.shape
        _require(same_form, "It must predict a label per position, in the form of the examples'.")
        _require(model.embed(inputs).shape[0] == len(inputs), "It must embed each item as one row.")
        singly = np.vstack([model.probabilities(one) for one in inputs.chunks(1)])
        _require(np.allclose(singly, probabilities, atol=1e-4), "Items must not affect each other.")

        has_first = inputs.task.indicators(train.labels, shape[1])[:, 0]
        last = np.flatnonzero(train.inputs.item_means(has_first) == 0)
        without_a_label = context.fit(train.subset(last)).probabilities(inputs)
        _require(
            without_a_label.shape == shape, "A label not seen in training must keep its column."
        )

    for_each_case("learner", learner, check)


def check_oracle(oracle: Oracle) -> None:
    """Well-formed answers that depend on the seed and the query alone, not on its batch."""

    def check(context: RunContext) -> None:
        _repeatable_history(context)
        queries = [context.allowance.query(item) for item in context.corpus.ids("pool")]
        together = list(oracle.answer(queries, context.desk))
        singly = [oracle.answer([query], context.desk)[0] for query in reversed(queries)]
        _require(together == singly[::-1], "An answer must not depend on what else is asked.")

    for_each_case("oracle", oracle, check)


def check_encoding(encoding: Encoding) -> None:
    """A finite row for each position, which depends on its own text and on the pool alone."""
    seen: set[str] = set()

    def check(context: RunContext) -> None:
        corpus: Corpus = context.corpus
        if corpus.task in seen:
            return
        seen.add(corpus.task)
        test = context.gold("test").inputs
        alone = dense(encoding.encode(test.texts, context.encoded_corpus.pool, "cpu"))
        _require(bool(np.isfinite(alone).all()), "Vectors must be finite.")
        same = alone.shape == test.rows.shape and np.allclose(alone, dense(test.rows), atol=1e-3)
        _require(same, "A text's vectors must not depend on the texts encoded with it.")

    for_each_case("encoding", encoding, check)


def _repeatable_history(context: RunContext) -> list[Episode]:
    """The loop checks each batch and answer. Resumed, the run must then come out the same."""
    history: list[Episode] = []
    run_episodes(context, [], history.append)
    resumed = history[:1]
    run_episodes(context, history[:1], resumed.append)
    _require(
        _outcome(resumed) == _outcome(history),
        "A resumed run differs. Draw only from the generator given, and keep no state.",
    )
    return history


def _outcome(history: Sequence[Episode]) -> list[Any]:
    return [(episode["queries"], episode["dev"], episode["test"]) for episode in history]


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise AssertionError(message)
