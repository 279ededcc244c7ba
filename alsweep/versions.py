"""The version of a component's code, so that results of other code are never taken for its own."""

import inspect
import sys
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from alsweep.cache import content_digest
from alsweep.storage import digest


def code_version(target: Any) -> str:
    """A built-in's revision, or a hash of the source of a class or function from elsewhere."""
    if _package(target.__module__) == "alsweep":
        return str(getattr(target, "revision", 1))
    ancestors = inspect.getmro(target) if inspect.isclass(target) else (target,)
    return digest([_source(ancestor) for ancestor in ancestors])[:16]


def _package(module_name: str) -> str:
    return module_name.partition(".")[0]


def _source(target: Any) -> object:
    if _package(target.__module__) == "alsweep":
        return code_version(target)
    if _package(target.__module__) in sys.stdlib_module_names:
        return None
    module = sys.modules.get(target.__module__)
    if module and getattr(module, "__file__", None):
        return sorted(content_digest(file) for file in _files_used(module))
    # What was typed into a notebook has no file, but its functions have code.
    members = vars(target).values() if inspect.isclass(target) else [target]
    return repr([_code(member.__code__) for member in members if inspect.isfunction(member)])


def _files_used(module: ModuleType) -> set[Path]:
    """The module's file, and those of the user's other modules that it imports from."""
    own = Path(str(module.__file__))
    root = own.parents[module.__name__.count(".")]
    files, waiting = {own}, [module]
    while waiting:
        for used in map(inspect.getmodule, list(vars(waiting.pop()).values())):
            file = Path(getattr(used, "__file__", None) or own)
            is_users = file.is_relative_to(root) and "site-packages" not in file.parts
            if used and is_users and file not in files and not _is_library(used):
                files.add(file)
                waiting.append(used)
    return files


def _is_library(module: ModuleType) -> bool:
    return _package(module.__name__) in {"alsweep", *sys.stdlib_module_names}


def _code(code: CodeType) -> object:
    constants = [_code(value) if isinstance(value, CodeType) else value for value in code.co_consts]
    return code.co_code, code.co_names, constants
