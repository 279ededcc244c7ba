"""What a run's results may depend on besides its config."""

import platform
import re
import subprocess
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

_LIBRARIES = (
    *("numpy", "scipy", "scikit-learn", "numba", "umap-learn"),
    *("torch", "transformers", "tokenizers", "sentence-transformers"),
)


@cache
def environment(device: str, folder: str) -> dict[str, str | None]:
    """`folder` is the working folder of the command. None stands for what is not there."""
    return {
        "python": platform.python_version(),
        **{library: _version(library) for library in _LIBRARIES},
        "processor": _processor(),
        "gpu": None if device == "cpu" else _card(device),
        "commit": _commit(folder),
    }


def _version(library: str) -> str | None:
    with suppress(PackageNotFoundError):
        return version(library)
    return None


def _processor() -> str:
    with suppress(OSError):
        if name := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return name[1]
    return platform.processor() or platform.machine()


def _card(device: str) -> str:
    import torch

    return torch.cuda.get_device_name(device)


def _commit(folder: str) -> str | None:
    """With `-dirty` after it if tracked files have changed."""
    command = ["git", "-C", folder, "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    with suppress(OSError, subprocess.SubprocessError):
        return (
            subprocess.check_output(command, stderr=subprocess.DEVNULL, timeout=10).decode().strip()
        )
    return None
