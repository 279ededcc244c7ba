"""A component described by what decides its results, for run ids and cache keys."""

import dataclasses
import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

from alsweep.config.fields import MayBePath, Neutral, NotInId
from alsweep.config.versions import code_version
from alsweep.utils.cache import content_digest
from alsweep.utils.errors import InputError


class NamesItsInputs(ABC):
    """A role for components whose inputs go into the run id by name, and not as a hash of files."""

    @abstractmethod
    def input_names(self) -> dict[str, object]:
        """By setting, what stands for it in the run id."""


@cache
def parameters(target: Any) -> dict[str, Any]:
    """The type of each setting that a class or function takes."""
    has_fields = dataclasses.is_dataclass(target) or not inspect.isclass(target)
    try:
        hints = get_type_hints(target if has_fields else target.__init__, include_extras=True)
    except NameError:  # an annotation that names something imported for type checkers alone
        hints = {}
    return {
        name: hints.get(name, Any)
        for name, parameter in inspect.signature(target).parameters.items()
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    }


def _marks(target: Any, name: str) -> tuple[object, ...]:
    return getattr(parameters(target).get(name), "__metadata__", ())


def settings_of(component: Any) -> dict[str, Any]:
    """What a component was made with, defaults included."""
    if hasattr(component, "get_params"):
        return component.get_params(deep=False)
    kind: Any = type(component)
    return {name: getattr(component, name) for name in parameters(kind) if hasattr(component, name)}


def deciding_settings(target: Any, settings: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Those settings that decide results, under dotted keys. A path stands as its content."""
    result = {}
    for name, value in settings.items():
        marked = _marks(target, name)
        if any(isinstance(mark, NotInId) or mark == Neutral(value) for mark in marked):
            continue
        if any(isinstance(mark, MayBePath) for mark in marked) and Path(value).exists():
            value = Path(value)
        if isinstance(value, Path):
            if not value.exists():
                raise InputError(f"{key}.{name}: there is no file or folder {value}.")
            value = f"content:{content_digest(value)[:16]}"
        result[f"{key}.{name}"] = list(value) if isinstance(value, tuple) else value
    return result


def content_key(component: Any) -> list[object]:
    """What identifies a component's output in the cache."""
    target = type(component)
    settings = deciding_settings(target, settings_of(component), "")
    return [target.__qualname__, code_version(target), repr(sorted(settings.items()))]
