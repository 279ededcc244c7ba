"""Active-learning sweeps for text, with a verdict you can trust.

The names here and in `alsweep.testing` are the public API. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alsweep.api import load_results, run
    from alsweep.budgets.allowance import Allowance, Query
    from alsweep.data.texts import Texts
    from alsweep.encodings.inputs import Examples, Inputs
    from alsweep.errors import InputError
    from alsweep.learners.base import Model, Training
    from alsweep.oracles.base import Desk
    from alsweep.strategies.base import Pool

__version__ = "0.1.0"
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
    "load_results",
    "run",
]

_MODULES = {
    "api": ["load_results", "run"],
    "budgets.allowance": ["Allowance", "Query"],
    "data.texts": ["Texts"],
    "encodings.inputs": ["Examples", "Inputs"],
    "errors": ["InputError"],
    "learners.base": ["Model", "Training"],
    "oracles.base": ["Desk"],
    "strategies.base": ["Pool"],
}


def __getattr__(name: str) -> Any:
    """Each name is imported when it is first used, so that the command line starts quickly."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"alsweep.{module}"), name)
    raise AttributeError(f"module 'alsweep' has no attribute {name!r}")
