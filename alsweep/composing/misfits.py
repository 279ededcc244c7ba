"""Options that do not fit: left out if only a glob brought them in, and otherwise refused."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from alsweep.composing.grammar import Globbed
from alsweep.composing.grid import Point
from alsweep.utils.errors import InputError

T = TypeVar("T")

log = logging.getLogger(__name__)


class Misfit(InputError):
    """A group's option cannot serve here. A setting with a bad value is never a mere misfit."""

    def __init__(self, group: str, message: str) -> None:
        super().__init__(message)
        self.group = group


@contextmanager
def as_misfit_of(group: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Misfit(group, str(error)) from error


def fitting(points: Sequence[Point], step: Callable[[int], T]) -> dict[int, T]:
    """The step's result for each point that fits, by the point's number.

    Each combination of what was named outright must be left with a point that fits it.
    """
    results: dict[int, T] = {}
    misfits: dict[int, Misfit] = {}
    for number, point in enumerate(points):
        try:
            results[number] = step(number)
        except Misfit as error:
            if not _globbed(point):
                raise
            misfits[number] = error
    served = {_outright(points[number]) for number in results} if misfits else set()
    lines = []
    for number, misfit in misfits.items():
        globbed = _globbed(points[number])
        to_blame = [key for key in globbed if key.partition(".")[0] == misfit.group]
        if not results or (not to_blame and _outright(points[number]) not in served):
            raise misfit
        names = " ".join(f"{key}={points[number][key]}" for key in to_blame or globbed)
        lines.append(f"Left out {names}: {misfit}")
    for line in dict.fromkeys(lines):
        log.warning(line)
    return results


def _globbed(point: Point) -> list[str]:
    return [key for key, value in point.items() if isinstance(value, Globbed)]


def _outright(point: Point) -> str:
    return repr({key: value for key, value in point.items() if not isinstance(value, Globbed)})
