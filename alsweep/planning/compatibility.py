"""Combinations that cannot work, refused before any work starts."""

from collections.abc import Mapping

from alsweep.errors import InputError
from alsweep.groups import TASK_DEFAULTS
from alsweep.learners.classifiers import Estimator
from alsweep.situation import Checked
from alsweep.study import Study

_TASK_NAMES = {"tagging": "tagging words", "classification": "classifying documents"}


def check_compatible(study: Study, choices: Mapping[str, str]) -> None:
    """A component may state its `tasks` and its `needs`, and be `Checked`."""
    setup, corpus = study.setup, study.corpus
    unmet = {
        "dev": not corpus.sizes["dev"] and "a dev set. Give a dev file, or set data.dev=0.1",
        "gold": not corpus.pool_is_labelled and "a labelled pool. To label it, use oracle=human",
        "prefixes": getattr(setup.budget, "unit", None) != "cost"
        and "budget=prefix, which is for documents",
        "dropout": not getattr(setup.learner, "dropout", 0)
        and "a learner with dropout, such as mlp or lin_crf",
    }
    for group, component in setup.components.items():
        name = f"{group}={choices[group]}"
        tasks = getattr(component, "tasks", (corpus.task,))
        if corpus.task not in tasks:
            default = TASK_DEFAULTS[corpus.task].get(group)
            raise InputError(
                f"{name} is for {_TASK_NAMES.get(tasks[0], tasks[0])}, and data={choices['data']} "
                f"is for {_TASK_NAMES[corpus.task]}. "
                + (f"Try {group}={default}." if default else "See the options with alsweep list.")
            )
        for need in getattr(component, "needs", ()):
            if what := unmet.get(need):
                raise InputError(f"{name} needs {what}.")
        if isinstance(component, Checked):
            component.check(study.situation)
    if isinstance(setup.learner, Estimator):
        _check_estimator(setup.learner, choices["learner"])
    _check_allowance(study)


def _check_estimator(learner: Estimator, name: str) -> None:
    classifier = learner.classifier
    if not any(hasattr(classifier, method) for method in ("predict_proba", "decision_function")):
        raise InputError(f"learner={name} is no classifier with probabilities or scores.")
    try:
        getattr(classifier, "_validate_params", lambda: None)()
    except ValueError as error:
        raise InputError(f"learner={name}: {error}") from None


def _check_allowance(study: Study) -> None:
    allowance, budget = study.allowance, study.setup.budget
    cheapest = min(allowance.costs(study.corpus.ids("pool"), size).min() for size in study.sizes)
    if budget.episodes != 1 and cheapest > allowance.left([]):
        raise InputError(
            f"budget.batch={budget.batch} pays for no query: the cheapest costs {cheapest:g}. "
            "Raise it."
        )
