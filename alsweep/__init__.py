"""Active-learning sweeps for text, with a verdict you can trust.

The names here and in `alsweep.testing` are the public API. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alsweep.api import compare, load_results, run, sweep
    from alsweep.core.desk import Desk
    from alsweep.core.inputs import Examples, Inputs
    from alsweep.core.model import Model, Training
    from alsweep.core.pool import Pool
    from alsweep.core.query import Allowance, Query
    from alsweep.core.texts import Texts
    from alsweep.project.project import open_project
    from alsweep.saving.loading import load_model
    from alsweep.utils.errors import InputError

__version__ = "0.2.0"
__all__ = [
    "Allowance",
    "Desk",
    "Examples",
    "InputError",
    "Inputs",
    "Model",
    "Pool",
    "Query",
    "Texts",
    "Training",
    "compare",
    "load_model",
    "load_results",
    "open_project",
    "run",
    "sweep",
]

_MODULES = {
    "api": ["compare", "load_results", "run", "sweep"],
    "core.desk": ["Desk"],
    "core.inputs": ["Examples", "Inputs"],
    "core.model": ["Model", "Training"],
    "core.pool": ["Pool"],
    "core.query": ["Allowance", "Query"],
    "core.texts": ["Texts"],
    "project.project": ["open_project"],
    "saving.loading": ["load_model"],
    "utils.errors": ["InputError"],
}


def __getattr__(name: str) -> Any:
    """Each name is imported when it is first used, so that the command line starts quickly."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"alsweep.{module}"), name)
    raise AttributeError(f"module 'alsweep' has no attribute {name!r}")
