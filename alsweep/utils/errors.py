"""The error that users see without a traceback, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """The command, a setting or an input file was refused. The message says why, and the fix."""


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest right spelling, or else every choice."""
    choices = {name.lower(): name for name in known}
    if nearest := get_close_matches(wrong.lower(), choices, n=1):
        return f"Did you mean '{choices[nearest[0]]}'?"
    return f"Choose from: {', '.join(sorted(choices.values()))}." if choices else "There are none."


def one_line(error: BaseException) -> str:
    """An exception as a cause that fits in a table."""
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"
