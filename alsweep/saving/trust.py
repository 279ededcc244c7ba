"""Which code a saved model may name: our fitted parts, and other code only if the user says so."""

import inspect
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from alsweep.encodings.base import Pretrained
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.wording import listed

_OWN = (
    *("alsweep.learners.", "alsweep.encodings.", "alsweep.core.model.", "alsweep.utils.kernels."),
    *("alsweep.saving.predictor.", "alsweep.data.file.unlabelled."),
)


def is_own(module: str) -> bool:
    return f"{module}.".startswith(_OWN)


@dataclass(frozen=True)
class Trust:
    folder: Path
    is_given: bool
    used_for: list[str] = field(default_factory=list)

    def require(self, code: Collection[str]) -> None:
        if code and not self.is_given:
            raise InputError(
                f"Loading {self.folder} would run code that it names: {listed(code)}. If you trust "
                "whoever made the folder, add --trust, or from Python trust=True."
            )
        self.used_for.extend(code)

    def class_named(self, name: str) -> Any:
        module, _, qualified = name.partition(":")
        if is_own(module) and _is_fitted_part(kind := resolve_name(name), module):
            return kind
        self.require([f"{module}.{qualified}"])
        try:
            return resolve_name(name)
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"{self.folder} needs the class {module}.{qualified} ({one_line(error)}). "
                "Its module must be in the working folder or installed."
            ) from error


def _is_fitted_part(kind: Any, module: str) -> bool:
    """Not what the module merely imports, nor what would fetch files by a name."""
    is_defined_there = inspect.isclass(kind) and kind.__module__ == module
    return is_defined_there and not issubclass(kind, Pretrained | Checkpoint)
