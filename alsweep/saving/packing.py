"""Any fitted object as JSON, with its arrays and its libraries' objects in files beside it.

An object is its class and its constructor's arguments, which it keeps as attributes of the same
names. Every dataclass does. `unpacking` is the way back.
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file
from scipy.sparse import csr_array, issparse

from alsweep.config.identity import parameters
from alsweep.core.tasks import Task
from alsweep.encodings.base import Pretrained
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.saving import pretrained
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.files import write_json
from alsweep.utils.hardware import Hardware

STATE, ARRAYS = "state.json", "arrays.safetensors"
_OWN = (
    *("alsweep.learners.", "alsweep.encodings.", "alsweep.core.model.", "alsweep.utils.kernels."),
    *("alsweep.saving.predictor.", "alsweep.data.file.unlabelled."),
)

_KEEP = (
    "Make the class a dataclass whose fields hold plain values, arrays, tensors, scikit-learn "
    "estimators or other such dataclasses, and compute the rest from those."
)


def is_own(module: str) -> bool:
    """Whether it defines parts of our fitted models, which anyone's folder may name."""
    return f"{module}.".startswith(_OWN)


def pack(value: object, folder: Path) -> None:
    folder.mkdir(parents=True)
    packer = _Packer(folder)
    try:
        state = packer.node(value, "")
    except RecursionError:
        raise InputError(f"Cannot save an object that holds itself. {_KEEP}") from None
    save_file(packer.arrays, folder / ARRAYS)
    write_json(folder / STATE, state)


class _Packer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.arrays: dict[str, Any] = {}

    def node(self, value: Any, where: str) -> Any:
        """Plain values and lists are themselves. Anything else is an object with a `kind`."""
        if isinstance(value, Task):
            return {"kind": "task", "name": str(value)}
        if value is None or type(value) in (str, int, float, bool):
            return value
        if type(value) in (list, tuple, set, frozenset):
            parts = [self.node(part, where) for part in value]
            return parts if type(value) is list else {"kind": type(value).__name__, "of": parts}
        if isinstance(value, Mapping):
            return {"kind": "dict", "of": self.node(list(map(list, value.items())), where)}
        if isinstance(value, np.ndarray | np.generic) or issparse(value):
            return self._array(value, where)
        if isinstance(value, Hardware):
            return {"kind": "hardware", "precision": value.precision}
        return self._in_a_file(value, where) or self._object(value, where)

    def _array(self, value: Any, where: str) -> Any:
        if issparse(value):
            rows = csr_array(value)
            parts = [rows.data, rows.indices, rows.indptr, list(map(int, rows.shape))]
            return {"kind": "sparse", "of": self.node(parts, where)}
        if value.dtype.kind not in "biuf":
            raise InputError(f"Cannot save {where}, an array of {value.dtype}. Keep it as a list.")
        name = str(len(self.arrays))
        self.arrays[name] = np.asarray(value, order="C")
        return {"kind": "scalar" if isinstance(value, np.generic) else "array", "name": name}

    def _in_a_file(self, value: Any, where: str) -> Any:
        """What has a format of its own."""
        if kind := pretrained.kind_of(value):
            pretrained.write(value, path := self._new_path(kind))
            return {"kind": kind, "file": path.name}
        if _is(value, "torch", "Tensor"):
            return {"kind": "tensor", "file": self._tensors({"": value})}
        if not _is(value, "sklearn.base", "BaseEstimator"):
            return None
        from skops.io import dump

        try:
            dump(value, path := self._new_path("estimator", ".skops"))
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError(f"skops cannot save {where} ({one_line(error)}). {_KEEP}") from error
        return {"kind": "estimator", "file": path.name}

    def _object(self, value: Any, where: str) -> Any:
        kind: Any = type(value)
        if isinstance(value, Pretrained | Checkpoint | Path):
            raise InputError(
                f"Cannot save {where}, a {kind.__name__}: it reads files from elsewhere. Keep what "
                "it reads as arrays; an encoding can do that in a method without_pool(pool)."
            )
        if not _can_be_named(kind):
            raise InputError(f"Cannot save {where}, a {kind.__qualname__}. {_KEEP}")
        if lost := [name for name in parameters(kind) if not hasattr(value, name)]:
            raise InputError(
                f"Cannot save {kind.__name__}: it does not keep its argument {lost[0]} as an "
                f"attribute of that name. {_KEEP}"
            )
        arguments = {
            name: self.node(getattr(value, name), f"{kind.__name__}.{name}")
            for name in parameters(kind)
        }
        node = {
            "kind": "object",
            "class": f"{kind.__module__}:{kind.__qualname__}",
            "of": arguments,
        }
        if _is(value, "torch.nn", "Module"):
            weights = value.state_dict().items()
            own = {name: w for name, w in weights if name.partition(".")[0] not in arguments}
            node["weights"] = self._tensors(own)
        return node

    def _tensors(self, tensors: Mapping[str, Any]) -> str:
        from safetensors.torch import save_file

        copies = {name: t.detach().cpu().contiguous().clone() for name, t in tensors.items()}
        save_file(copies, path := self._new_path("tensors", ".safetensors"))
        return path.name

    def _new_path(self, kind: str, suffix: str = "") -> Path:
        return self.folder / f"{kind}-{len(list(self.folder.glob(f'{kind}-*'))) + 1}{suffix}"


def _can_be_named(kind: type) -> bool:
    """Our fitted parts, and users' classes that another process can import."""
    package = kind.__module__.partition(".")[0]
    if package == "alsweep":
        return is_own(kind.__module__)
    return package not in (*sys.stdlib_module_names, "numpy") and "<" not in kind.__qualname__


def _is(value: object, module: str, name: str) -> bool:
    """`isinstance` without an import: if the library is not loaded, the value is not from it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))
