"""What to tell a user who gave a key that no run has."""

from collections.abc import Iterator
from typing import Any

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.composer import Composition
from alsweep.config.building import TARGET, locate
from alsweep.config.groups import GROUP_NAMES
from alsweep.config.identity import parameters
from alsweep.utils.errors import InputError, suggest

_NO_SETTINGS = ("corpus_budget", "hydra.runtime", "hydra.overrides", "hydra.run", "hydra.sweep")


def unknown_key(key: str, compositions: list[Composition], catalogue: Catalogue) -> InputError:
    group, _, setting = key.partition(".")
    if owners := catalogue.options_with(group, setting):
        chosen = ",".join(dict.fromkeys(str(c.choices[group]) for c in compositions))
        return InputError(
            f"{group}={chosen} has no setting {key}. These options have: {', '.join(owners)}."
        )
    if key.startswith("hydra.launcher.") and len(compositions[0].config["hydra"]["launcher"]) == 1:
        return InputError(f"The local launcher has no setting {key}. Add launcher=slurm.")
    known = {*GROUP_NAMES, *(key for c in compositions for key in _keys(c.config))}
    same_name = [other for other in sorted(known) if other.endswith(f".{key}")]
    advice = f"Did you mean '{same_name[0]}'?" if same_name else suggest(key, known)
    if advice.startswith("Choose"):
        advice = f"See every setting with alsweep --cfg {'hydra' if group == 'hydra' else 'job'}."
    return InputError(f"There is no setting {key}. {advice}")


def _keys(node: Any, prefix: str = "") -> Iterator[str]:
    if TARGET in node:
        yield from (f"{prefix}{name}" for name in parameters(locate(node[TARGET], prefix)))
    for name, value in node.items():
        if f"{prefix}{name}" not in _NO_SETTINGS and name != TARGET:
            yield f"{prefix}{name}"
            if isinstance(value, dict):
                yield from _keys(value, f"{prefix}{name}.")
