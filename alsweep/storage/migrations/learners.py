"""The learners' fitted parts, as earlier releases saved them."""

from typing import Any

import numpy as np

_NOT_OF_THE_NETWORK = ("lr", "batch_size", "max_epochs", "min_epochs", "patience")


def with_adjustments(arguments: dict[str, Any]) -> dict[str, Any]:
    renamed = dict.fromkeys(["handicap", "handicaps"], "adjustments")
    return {renamed.get(name, name): node for name, node in arguments.items()}


def with_architecture(arguments: dict[str, Any]) -> dict[str, Any]:
    """A network held its whole learner."""
    arguments = dict(arguments)
    if learner := arguments.pop("learner", None):
        settings = {k: v for k, v in learner["of"].items() if k not in _NOT_OF_THE_NETWORK}
        name = "alsweep.learners.network:Architecture"
        arguments["architecture"] = {"kind": "object", "class": name, "of": settings}
    return arguments


def as_linear_head(values: dict[str, Any]) -> dict[str, Any]:
    """A logistic regression for two labels was one vector, with the intercept last."""
    if "coefficients" not in values:
        return values
    scores = np.column_stack([np.zeros_like(values["coefficients"]), values["coefficients"]])
    return {"weight": scores[:-1], "bias": scores[-1], "never_empty": False}
