"""The error that users see without a traceback, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches

GPU_MEMORY_ADVICE = (
    "The GPU ran out of memory. Let fewer runs share it (launcher.workers, or on SLURM "
    "launcher.runs_per_job), choose a smaller encoding or learner.batch_size, or use device=cpu."
)


class InputError(Exception):
    """The command, a setting or an input file was refused. The message says why, and the fix."""


class OracleError(InputError):
    """An oracle cannot answer, so that its other runs would fail in the same way."""


class Unreachable(InputError):
    """A server does not answer. Nothing is lost, and a later try may succeed."""


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest right spelling, or else every choice."""
    choices = {name.lower(): name for name in known}
    if nearest := get_close_matches(wrong.lower(), choices, n=1):
        return f"Did you mean '{choices[nearest[0]]}'?"
    return f"Choose from: {', '.join(sorted(choices.values()))}." if choices else "There are none."


def one_line(error: BaseException) -> str:
    """An exception as a cause that fits in a table."""
    if is_out_of_gpu_memory(error):
        return GPU_MEMORY_ADVICE
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


def is_out_of_gpu_memory(error: BaseException) -> bool:
    """PyTorch's allocator, CUDA itself, cuBLAS and cuDNN each have their own words for it."""
    signs = ("CUDA out of memory", "CUDA error: out of memory", "_STATUS_ALLOC_FAILED")
    return isinstance(error, RuntimeError) and any(sign in str(error) for sign in signs)
