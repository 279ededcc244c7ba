"""The version of a component's code, so that results of other code are never taken for its own."""

import ast
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from alsweep.utils.cache import content_digest
from alsweep.utils.files import digest


def code_version(target: Any) -> str:
    """A built-in's revision, or a hash of the source of a class or function from elsewhere."""
    if is_ours(target):
        return str(getattr(target, "revision", 1))
    if not inspect.isclass(target):
        return digest([_source(target)])[:16]
    return digest([source for _, source in class_sources(target)])[:16]


def class_sources(target: type) -> Iterator[tuple[type, object]]:
    """The class and its bases, each with what stands for its code. A built-in covers its bases."""
    covered: set[type] = set()
    for ancestor in target.__mro__:
        if ancestor in covered:
            continue
        if is_ours(ancestor):
            yield ancestor, code_version(ancestor)
            covered |= set(ancestor.__mro__) - {object}
        else:
            yield ancestor, _source(ancestor)


def is_ours(target: Any) -> bool:
    return _package(target.__module__) == "alsweep"


def _package(module_name: str) -> str:
    return module_name.partition(".")[0]


def _source(target: Any) -> object:
    if _package(target.__module__) in sys.stdlib_module_names:
        return None
    module = sys.modules.get(target.__module__)
    if module and getattr(module, "__file__", None):
        return sorted(content_digest(file) for file in _files_used(module))
    # What was typed into a notebook has no file, but its functions have code.
    members = vars(target).values() if inspect.isclass(target) else [target]
    return repr([_code(member.__code__) for member in members if inspect.isfunction(member)])


def _files_used(module: ModuleType) -> set[Path]:
    """The module's file, and those of the user's other modules that it imports."""
    own = Path(str(module.__file__))
    if "site-packages" in own.parts:
        return {own}
    root, files, waiting = root_of(module), {own}, [own]
    while waiting:
        for place in imported_places(waiting.pop(), root):
            found = {
                file for file in (place.with_suffix(".py"), place / "__init__.py") if file.is_file()
            }
            waiting += found - files
            files |= found
    return files


def root_of(module: ModuleType) -> Path:
    """The folder from which it was imported."""
    file = Path(str(module.__file__))
    return file.parents[module.__name__.count(".") + (file.stem == "__init__")]


def imported_places(file: Path, root: Path) -> Iterator[Path]:
    """Where each name that the file imports would be, if it were a module of the user's."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        base, names = root, []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = file.parents[node.level - 1] if node.level else root
            names = [
                node.module or "",
                *(f"{node.module or ''}.{alias.name}" for alias in node.names),
            ]
        yield from (
            base.joinpath(*name.split(".")) for name in names if _package(name) != "alsweep"
        )


def _code(code: CodeType) -> object:
    constants = [_code(value) if isinstance(value, CodeType) else value for value in code.co_consts]
    return code.co_code, code.co_names, constants
