"""From what `packing` wrote to the objects again."""

import inspect
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from safetensors.numpy import load_file
from scipy.sparse import csr_array

from alsweep.config.trust import Trust
from alsweep.core.tasks import TASKS
from alsweep.encodings.base import Pretrained
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.saving import pretrained
from alsweep.saving.packing import ARRAYS, STATE, is_own
from alsweep.saving.placement import Placement
from alsweep.storage.migrations.classes import upgraded_object, upgraded_values
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.hardware import Hardware

_COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (tuple, set, frozenset, dict)}


def unpack(folder: Path, trust: Trust, placement: Placement) -> Any:
    return _Unpacker(folder, trust, placement).value(json.loads((folder / STATE).read_bytes()))


@dataclass(frozen=True)
class _Unpacker:
    folder: Path
    trust: Trust
    placement: Placement

    @property
    def device(self) -> str:
        return self.placement.chosen_device

    def value(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.value(part) for part in node]
        if not isinstance(node, dict):
            return node
        match node["kind"]:
            case kind if kind in _COLLECTIONS:
                return _COLLECTIONS[kind](self.value(node["of"]))
            case "task":
                return TASKS[node["name"]]
            case "hardware":
                return Hardware(self.device, self.placement.precision_for(node["precision"]))
            case "array":
                return self._arrays[node["name"]]
            case "scalar":
                return self._arrays[node["name"]][()]
            case "sparse":
                *parts, shape = self.value(node["of"])
                rows = csr_array(tuple(parts), shape=tuple(shape))
                rows.check_format()  # scipy's products follow the indices unchecked
                return rows
            case "tensor":
                return self._tensors(node["file"])[""]
            case "estimator":
                return self._estimator(self._path(node["file"]))
            case "object":
                return self._object(upgraded_object(node))
            case kind:
                return pretrained.read(kind, self._path(node["file"]), self.trust, self.device)

    def _object(self, node: dict[str, Any]) -> Any:
        kind = self._class_named(node["class"])
        values = {name: self.value(part) for name, part in node["of"].items()}
        if "precision" in values and is_own(kind.__module__):  # a BiLSTM's
            values["precision"] = self.placement.precision_for(values["precision"])
        made = kind(**upgraded_values(node["class"], values))
        if "weights" in node:
            made.load_state_dict(made.state_dict() | self._tensors(node["weights"]))
            made.to(self.device).eval()
        return made

    def _class_named(self, name: str) -> Any:
        module, _, qualified = name.partition(":")
        if is_own(module) and _is_fitted_part(kind := resolve_name(name), module):
            return kind
        try:
            return self.trust.imported(f"{module}.{qualified}", lambda: resolve_name(name), ())
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"{self.trust.folder} needs the class {module}.{qualified} ({one_line(error)}). "
                "Its module must be in the working folder or installed."
            ) from error

    def _estimator(self, file: Path) -> Any:
        from skops.io import get_untrusted_types, load

        unknown = get_untrusted_types(file=file)
        self.trust.require(unknown)
        return load(file, trusted=unknown)

    def _tensors(self, name: str) -> dict[str, Any]:
        from safetensors.torch import load_file

        return load_file(self._path(name), self.device)

    def _path(self, name: str) -> Path:
        """Never one outside the folder."""
        return {path.name: path for path in self.folder.iterdir()}[name]

    @cached_property
    def _arrays(self) -> dict[str, Any]:
        return load_file(self.folder / ARRAYS)


def _is_fitted_part(kind: Any, module: str) -> bool:
    """Whether the module itself defines this class, and the class downloads nothing."""
    is_defined_there = inspect.isclass(kind) and kind.__module__ == module
    return is_defined_there and not issubclass(kind, Pretrained | Checkpoint)
