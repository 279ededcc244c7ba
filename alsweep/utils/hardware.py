"""The cores and the GPU that a run may use."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeAlias

from alsweep.utils.errors import InputError

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


Precision: TypeAlias = Literal["float32", "bfloat16"]


@dataclass(frozen=True)
class Hardware:
    """Where a run computes, and how exactly."""

    device: str = "cpu"
    precision: Precision = "float32"


def usable_cores() -> int:
    """Within what a container's quota or a job's allocation allows."""
    from joblib import cpu_count

    return cpu_count()


def chosen_device(wanted: str) -> str:
    if wanted == "cpu":
        return wanted
    gpus = _gpu_count()
    if wanted == "auto":
        return "cuda" if gpus else "cpu"
    if int(wanted.partition(":")[2] or 0) >= gpus:
        raise InputError(
            f"device={wanted}, but PyTorch sees {gpus or 'no'} CUDA GPU(s) here. "
            "Use device=cpu or device=auto, or install a CUDA build of PyTorch on a GPU machine."
        )
    return wanted


def chosen_precision(wanted: Precision | Literal["auto"], device: str) -> Precision:
    """`auto` takes bfloat16 where the hardware has instructions for it."""
    if wanted != "auto":
        return wanted
    import torch

    if device == "cpu":
        return "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"
    return "bfloat16" if torch.cuda.get_device_capability(device)[0] >= 8 else "float32"


def _gpu_count() -> int:
    try:  # without a driver there is no need to import torch, which takes seconds
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count()


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    """The variables reach the libraries still to be loaded, and threadpoolctl the others."""
    from threadpoolctl import threadpool_limits

    before = {name: os.environ.get(name) for name in _THREAD_VARIABLES}
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(count)))
    torch = sys.modules.get("torch")
    torch_threads = torch.get_num_threads() if torch else 0
    try:
        if torch:
            torch.set_num_threads(count)
        with threadpool_limits(count):
            yield
    finally:
        if torch:
            torch.set_num_threads(torch_threads)
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
