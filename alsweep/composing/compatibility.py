"""Options that cannot work together: refused, or left out if only a glob brought them in."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from alsweep.composing.grammar import Globbed
from alsweep.composing.grid import Point
from alsweep.config.building import MissingExtra
from alsweep.core.needs import Need, misspellings, stated, states, tasks_of
from alsweep.core.preflight import Checked
from alsweep.core.tasks import TASKS, Task
from alsweep.core.wrappers import layers
from alsweep.encodings.base import Pretrained
from alsweep.goals.options import Dataset
from alsweep.loop.context import RunContext
from alsweep.oracles.escalation import people_in
from alsweep.utils.errors import InputError

T = TypeVar("T")

log = logging.getLogger(__name__)

_WANTED = {
    Need.DEV: "a dev set. Give a dev file, or set data.dev=0.1",
    Need.GOLD: "a labelled pool. To label it, use oracle=human",
    Need.PREFIXES: "budget=prefix, which is for documents",
    Need.DROPOUT: "a learner with dropout, such as mlp or lin_crf",
    Need.DENSE: "dense vectors, and this encoding's are sparse. Try encoding=minilm",
    Need.COUNTS: "vectors without negative values, and this encoding's have some. For documents, "
    "add encoding=tfidf",
}
_WANTED_FOR_PARTS = {
    "learner": "a learner that learns from partly tagged sentences, and learner={} does not. "
    "Try learner=adaptive_crf; one of your own lists 'partial' in its attribute provides",
    "budget": "budget=tokens, which charges for the words of a part; budget={} does not",
    "oracle": "an oracle that can be shown which part of a sentence to judge, and oracle={} "
    "cannot. Use oracle=gold, noisy or crowd; or in a project oracle=human, and its screen",
}
_NO_LABELS_FOR_DEV = (
    "a dev set, and an unlabelled pool has no labels for one. Put the pool in a folder as "
    "train.csv, beside a labelled dev.csv; or choose an option that needs none"
)
_UNUSED_GUESSES = (
    "Only kernel_ridge, adaptive_crf and context_crf take data.guess_column as a hint. With "
    "another learner it does nothing, unless you add oracle=recorded."
)


class Incompatible(InputError):
    """A group's option does not fit the rest of its run. A bad value is a plain InputError."""

    def __init__(self, group: str, message: str) -> None:
        super().__init__(message)
        self.group = group


@contextmanager
def blamed_on(group: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Incompatible(group, str(error)) from error


def check_compatible(context: RunContext, choices: Mapping[str, str]) -> None:
    """A component may state its `tasks` and its `needs`, and be `Checked`."""
    unmet = _unmet(context) | _unmet_for_parts(context, choices)
    for group, layer in _layers(context):
        with blamed_on(group):
            _check_task(layer, group, context.corpus.task, choices)
            for need in stated(layer, "needs"):
                if need in unmet:
                    raise InputError(f"{group}={choices[group]} needs {unmet[need]}.")
            if isinstance(layer, Checked):
                layer.check(context.preflight)
    with blamed_on("learner"):
        if context.corpus.has_unknown_tags:
            require_partial_learner(context.components.learner, choices["learner"])
    with blamed_on("warm_start"):
        if isinstance(clustered := context.components.clustered_encoding, Checked):
            clustered.check(context.preflight)
    with blamed_on("budget"):
        _check_allowance(context)
    if isinstance(context.components.goal, Dataset) and not people_in(context.components.oracle):
        raise Incompatible(
            "oracle",
            f"goal=dataset needs people to check the labels, and oracle={choices['oracle']} is a "
            "model. Make it the first of two, as in oracle=escalation oracle.first=llm.",
        )


def require_partial_learner(learner: Any, name: str) -> None:
    if not states(learner, Need.PARTIAL, "provides"):
        wanted = _WANTED_FOR_PARTS["learner"].format(name)
        raise InputError(f"Some words have no tag. That needs {wanted}.")


def warnings_on(contexts: Iterable[RunContext]) -> list[str]:
    contexts = list(contexts)
    distinct = {id(layer): (group, layer) for c in contexts for group, layer in _layers(c)}
    warnings = [
        f"The {group} {type(layer).__name__} {problem}"
        for group, layer in distinct.values()
        for problem in misspellings(layer)
    ]
    if any(c.corpus.texts.guesses and not c.components.uses(Need.GUESSES) for c in contexts):
        warnings.append(_UNUSED_GUESSES)
    return list(dict.fromkeys(warnings))


def _layers(context: RunContext) -> Iterator[tuple[str, Any]]:
    for group, component in context.components.by_group.items():
        yield from ((group, layer) for layer in layers(component))


def _unmet(context: RunContext) -> dict[str, str]:
    """What this run lacks, each with the advice for a component that needs it."""
    components, corpus = context.components, context.corpus
    met = {
        Need.DEV: corpus.sizes["dev"],
        Need.GOLD: corpus.pool_is_labelled,
        Need.PREFIXES: states(components.budget, Need.PREFIXES, "provides"),
        Need.DROPOUT: states(components.learner, Need.DROPOUT, "provides"),
        Need.COUNTS: not isinstance(components.encoding, Pretrained),
        Need.DENSE: corpus.task.labels_words or states(components.encoding, Need.DENSE, "provides"),
    }
    wanted = _WANTED if corpus.pool_is_labelled else _WANTED | {Need.DEV: _NO_LABELS_FOR_DEV}
    return {need: advice for need, advice in wanted.items() if not met[need]}


def _unmet_for_parts(context: RunContext, choices: Mapping[str, str]) -> dict[str, str]:
    for group, wanted in _WANTED_FOR_PARTS.items():
        component = context.components.by_group[group]
        if any(Need.PARTIAL not in stated(layer, "provides") for layer in layers(component)):
            return {Need.PARTIAL: wanted.format(choices[group])}
    return {}


def _check_task(component: Any, group: str, task: Task, choices: Mapping[str, str]) -> None:
    tasks = tasks_of(component)
    if task not in tasks:
        purposes = [known.purpose for known in TASKS.values() if known in tasks]
        default = task.defaults.get(group)
        advice = f"Try {group}={default}." if default else "See the options with alsweep list."
        if not hasattr(component, "tasks"):
            advice = f"If it can serve that task, list '{task}' in its attribute tasks."
        raise InputError(
            f"{group}={choices[group]} is for {' or '.join(purposes) or tasks}, and "
            f"data={choices['data']} is for {task.purpose}. {advice}"
        )


def _check_allowance(context: RunContext) -> None:
    allowance, budget = context.allowance, context.components.budget
    pool = context.corpus.ids("pool")
    cheapest = min(allowance.costs(pool, size).min() for size in context.sizes)
    if allowance.parts:
        cheapest = allowance.parts.of(pool, 1).min()
    if budget.episodes != 1 and cheapest > allowance.left([]):
        raise InputError(
            f"budget.batch={budget.batch} pays for no query: the cheapest costs {cheapest:g}. "
            "Raise it."
        )
    shortest = context.corpus.texts.lengths[pool].min()
    if budget.initial_words and budget.initial_words < shortest:
        raise InputError(
            f"budget.initial_words={budget.initial_words} pays for no item: the shortest has "
            f"{shortest} words. Raise it."
        )
    dearest = allowance.costs(pool).max()
    if budget.left(dearest) < 0:
        raise InputError(
            f"budget.total={budget.total:g} may not pay for the first item: the dearest costs "
            f"{dearest:g}. Raise it."
        )


def compatible(points: Sequence[Point], step: Callable[[int], T]) -> dict[int, T]:
    """The step's result for each point that fits, by the point's number.

    A point is dropped only if a glob brought in one of its options, and if what was named
    outright still has a point that fits.
    """
    results: dict[int, T] = {}
    refusals: dict[int, Incompatible | MissingExtra] = {}
    for number, point in enumerate(points):
        try:
            results[number] = step(number)
        except (Incompatible, MissingExtra) as error:
            if not _globbed(point):
                raise
            refusals[number] = error
    served = {_outright(points[number]) for number in results} if refusals else set()
    lines = []
    for number, refusal in refusals.items():
        globbed = _globbed(points[number])
        to_blame = [key for key in globbed if key.partition(".")[0] == refusal.group]
        if not results or (not to_blame and _outright(points[number]) not in served):
            raise refusal
        names = " ".join(f"{key}={points[number][key]}" for key in to_blame or globbed)
        lines.append(f"Left out {names}: {refusal}")
    for line in dict.fromkeys(lines):
        log.warning(line)
    return results


def _globbed(point: Point) -> list[str]:
    return [key for key, value in point.items() if isinstance(value, Globbed)]


def _outright(point: Point) -> str:
    return repr({key: value for key, value in point.items() if not isinstance(value, Globbed)})
