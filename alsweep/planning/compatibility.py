"""Combinations that cannot work, refused before any work starts."""

from collections.abc import Mapping

from alsweep.core.preflight import Checked
from alsweep.core.tasks import TASKS
from alsweep.learners.classifiers import Estimator
from alsweep.loop.context import RunContext
from alsweep.utils.errors import InputError


def check_compatible(context: RunContext, choices: Mapping[str, str]) -> None:
    """A component may state its `tasks` and its `needs`, and be `Checked`."""
    components, corpus = context.components, context.corpus
    unmet = {
        "dev": not corpus.sizes["dev"] and "a dev set. Give a dev file, or set data.dev=0.1",
        "gold": not corpus.pool_is_labelled and "a labelled pool. To label it, use oracle=human",
        "prefixes": getattr(components.budget, "unit", None) != "cost"
        and "budget=prefix, which is for documents",
        "dropout": not getattr(components.learner, "dropout", 0)
        and "a learner with dropout, such as mlp or lin_crf",
    }
    for group, component in components.by_group.items():
        name = f"{group}={choices[group]}"
        tasks = getattr(component, "tasks", (corpus.task,))
        if corpus.task not in tasks:
            default = corpus.task.defaults.get(group)
            raise InputError(
                f"{name} is for {TASKS[tasks[0]].purpose}, and data={choices['data']} "
                f"is for {corpus.task.purpose}. "
                + (f"Try {group}={default}." if default else "See the options with alsweep list.")
            )
        for need in getattr(component, "needs", ()):
            if what := unmet.get(need):
                raise InputError(f"{name} needs {what}.")
        if isinstance(component, Checked):
            component.check(context.preflight)
    if isinstance(components.learner, Estimator):
        _check_estimator(components.learner, choices["learner"])
    _check_allowance(context)


def _check_estimator(learner: Estimator, name: str) -> None:
    classifier = learner.classifier
    if not any(hasattr(classifier, method) for method in ("predict_proba", "decision_function")):
        raise InputError(f"learner={name} is no classifier with probabilities or scores.")
    try:
        getattr(classifier, "_validate_params", lambda: None)()
    except ValueError as error:
        raise InputError(f"learner={name}: {error}") from None


def _check_allowance(context: RunContext) -> None:
    allowance, budget = context.allowance, context.components.budget
    cheapest = min(
        allowance.costs(context.corpus.ids("pool"), size).min() for size in context.sizes
    )
    if budget.episodes != 1 and cheapest > allowance.left([]):
        raise InputError(
            f"budget.batch={budget.batch} pays for no query: the cheapest costs {cheapest:g}. "
            "Raise it."
        )
