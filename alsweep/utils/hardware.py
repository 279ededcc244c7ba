"""The cores and the GPU that a run may use."""

import ctypes
import logging
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

from alsweep.utils.errors import InputError, is_out_of_gpu_memory, one_line, suggest

Precision: TypeAlias = Literal["float32", "bfloat16"]

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_CPU_INFO = Path("/proc/cpuinfo")
_BUILDS = (
    "Install PyTorch's build for CUDA 13 (cu130), or the one for CUDA 12.6 (cu126) if the card is "
    "a V100 or older or `nvidia-smi` shows CUDA 12. To go without a GPU, use device=cpu."
)

log = logging.getLogger(__name__)
worker_number = ContextVar("worker_number", default=0)  # workers take a machine's cards in turn


@dataclass(frozen=True)
class Hardware:
    """Where a run computes, how exactly, and with which versions of its models."""

    device: str = "cpu"
    precision: Precision = "float32"
    # By model, those that a resumed run began with.
    commits: Mapping[str, str] = field(default_factory=dict, hash=False)


def usable_cores() -> int:
    """Within what a container's quota or a job's allocation allows."""
    from joblib import cpu_count

    return cpu_count()


def check_device(wanted: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", wanted):
        raise InputError(f"There is no device={wanted}. {suggest(wanted, ['auto', 'cpu', 'cuda'])}")


def chosen_device(wanted: str) -> str:
    """A card is chosen only once it has run a kernel, and is then set up to repeat its results."""
    if wanted == "cpu":
        return wanted
    count, named = _gpu_count(), wanted.partition(":")[2]
    cards = [int(named)] if named else [(worker_number.get() + n) % count for n in range(count)]
    trouble = f"PyTorch sees {count or 'no'} CUDA GPU(s) here."
    for card in (card for card in cards if card < count):
        if not (fault := _fault_of(card)):
            _take(card)
            return f"cuda:{card}" if card or named else "cuda"
        trouble = f"this PyTorch cannot use the card: {fault}"
    if wanted != "auto":
        raise InputError(f"device={wanted}, but {trouble}\n{_BUILDS}")
    # A job must not hold a card while it computes on one core.
    if os.environ.get("SLURM_JOB_GPUS") or os.environ.get("SLURM_STEP_GPUS"):
        raise InputError(f"SLURM gave this job a GPU, but {trouble}\n{_BUILDS}")
    return "cpu"


def chosen_precision(wanted: Precision | Literal["auto"], device: str) -> Precision:
    """`auto` takes bfloat16 where the hardware multiplies it faster than float32."""
    if wanted != "auto":
        return wanted
    if device == "cpu":  # without AMX, Intel's instructions for it are no wider than for float32
        faster = "amx_bf16" in cpu_features() or {"avx512_bf16", "AuthenticAMD"} <= cpu_features()
    else:
        import torch

        faster = torch.cuda.get_device_capability(device)[0] >= 8
    return "bfloat16" if faster else "float32"


@cache
def cpu_features() -> frozenset[str]:
    """The words in which Linux describes the processor; asking torch would take seconds."""
    return frozenset(_CPU_INFO.read_text().split() if _CPU_INFO.exists() else ())


def _gpu_count() -> int:
    try:  # without a driver there is no need to import torch
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count()


@cache
def _fault_of(card: int) -> str | None:
    """PyTorch also counts cards that are too old for it, or whose driver is."""
    import torch

    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # or cuDNN's LSTM does not repeat
    try:
        torch.ones(1, device=f"cuda:{card}").item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        if is_out_of_gpu_memory(error):
            raise InputError(one_line(error)) from error
        fault = str(error).strip().partition("\n")[0]
        log.warning("PyTorch cannot use GPU %d: %s", card, fault)
        return fault
    return None


def _take(card: int) -> None:
    import torch

    torch.cuda.set_device(card)
    cudnn = torch.backends.cudnn
    cudnn.deterministic, cudnn.benchmark, cudnn.allow_tf32 = True, False, False
    # cuDNN's attention plans anew for each shape, and texts come in hundreds of lengths.
    torch.backends.cuda.enable_cudnn_sdp(False)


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
