"""Components, made from their `_target_` with checked settings."""

import inspect
import logging
import sys
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import PydanticUserError, TypeAdapter, ValidationError

from alsweep.config.identity import parameters, settings_of
from alsweep.config.trust import guarded_import
from alsweep.utils.errors import InputError, one_line, suggest

TARGET = "_target_"
CITATION = "_citation_"  # BibTeX for the report; no setting of the component


class MissingExtra(InputError):
    """One of our options needs a library that is not installed."""

    def __init__(self, group: str, library: str, extra: str) -> None:
        super().__init__(f"This {group} needs {library}: pip install 'alsweep[{extra}]'")
        self.group = group


def build(node: Any, key: str) -> Any:
    """The object that a config node describes. `key` names the node in errors."""
    if isinstance(node, list):
        return [build(value, key) for value in node]
    if not isinstance(node, Mapping) or TARGET not in node:
        return node
    target = locate(node[TARGET], key)
    settings = checked_settings(node, key)
    try:
        return target(**{name: build(value, f"{key}.{name}") for name, value in settings.items()})
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot make {key} ({node[TARGET]}): {error}") from error


def node_for(value: Any) -> Any:
    """The reverse of `build`: a config node from which an equal object can be made."""
    if isinstance(value, list | tuple):
        return [node_for(part) for part in value]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float | Path | Mapping):
        return value
    kind: Any = type(value)
    if "<locals>" in kind.__qualname__ or inspect.isclass(value) or inspect.isroutine(value):
        raise InputError(
            f"Cannot record {value!r}. Pass an instance of a class defined at the top level."
        )
    settings = {name: node_for(part) for name, part in settings_of(value).items()}
    if lost := [name for name in parameters(kind) if name not in settings]:
        raise InputError(
            f"{kind.__name__} must keep its argument {lost[0]} as an attribute of that name."
        )
    return {TARGET: f"{kind.__module__}.{kind.__qualname__}", **settings}


def locate(name: str, key: str) -> Any:
    """Every `_target_` is imported here, so this is where the rule on trust applies."""
    return guarded_import(str(name), lambda: _imported(name, key))


def _imported(name: str, key: str) -> Any:
    from hydra.utils import get_object

    hydras_log = logging.getLogger("hydra.utils")  # which would print each error a second time
    was_disabled, hydras_log.disabled = hydras_log.disabled, True
    try:
        return get_object(name)
    except Exception as error:
        if str(name).startswith("skactiveml.") and not find_spec("skactiveml"):
            raise MissingExtra(key.partition(".")[0], "scikit-activeml", "baselines") from error
        parent, _, last = str(name).rpartition(".")
        if (module := sys.modules.get(parent)) and not hasattr(module, "__path__"):
            own = [k for k, v in vars(module).items() if getattr(v, "__module__", "") == parent]
            raise InputError(f"{key}: {parent} has no {last}. {suggest(last, own)}") from error
        raise InputError(
            f"Cannot import {name}, the _target_ of {key}: {one_line(error.__cause__ or error)}\n"
            "Its module must be in the working folder or installed."
        ) from error
    finally:
        hydras_log.disabled = was_disabled


def checked_settings(node: Mapping[str, Any], key: str) -> dict[str, Any]:
    """A node's settings, each converted to the type that its component declares."""
    target = locate(node[TARGET], key)
    types = parameters(target)
    declared = inspect.signature(target).parameters.values()
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in declared)
    settings = {}
    for name, value in node.items():
        if name in (TARGET, CITATION):
            continue
        if name not in types and not takes_any:
            known = [f"{key}.{other}" for other in types]
            raise InputError(f"There is no setting {key}.{name}. {suggest(f'{key}.{name}', known)}")
        is_component = isinstance(value, Mapping) and TARGET in value
        expected = Any if is_component else types.get(name, Any)
        settings[name] = converted(value, expected, f"{key}.{name}")
    return settings


def converted(value: Any, expected: Any, key: str) -> Any:
    if expected is Any:
        return value
    try:
        result = _adapter(expected).validate_python(value)
    except PydanticUserError:  # a type of the user's own, which we cannot check
        return value
    except ValidationError as error:
        problem = error.errors()[0]
        advice = problem["msg"].replace("Input should", "it should")
        if problem["type"] == "literal_error":
            advice += ". " + suggest(
                str(problem["input"]), problem["ctx"]["expected"].split("'")[1::2]
            )
        shown = "null" if value is None else value
        raise InputError(f"{key}={shown} is refused: {advice.removesuffix('.')}") from None
    if isinstance(value, bool) and not isinstance(result, bool):
        raise InputError(f"{key}={str(value).lower()} is refused: it should not be true or false")
    return result.expanduser().absolute() if isinstance(result, Path) else result


@cache
def _adapter(expected: Any) -> TypeAdapter[Any]:
    return TypeAdapter(expected, config={"allow_inf_nan": False, "coerce_numbers_to_str": True})
