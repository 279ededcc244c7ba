"""Types for the fields of components. The planner checks each setting against its field's type."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Gt, Le, Lt

Count = Annotated[int, Ge(1)]
Whole = Annotated[int, Ge(0)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Ge(0), Le(1)]
Rate = Annotated[float, Ge(0), Lt(1)]
Percent = Annotated[float, Ge(0), Le(100)]
Size = Annotated[float, Gt(0), Le(1)]


@dataclass(frozen=True)
class Neutral:
    """Leaves a setting out of the run id while it has this value.

    A setting added after a release needs this mark, with the value that gives the old behaviour,
    or stored runs would no longer be recognised.
    """

    value: object


class NotInId:
    """Marks a setting that does not decide what an episode gives."""


class MayBePath:
    """Marks a name that stands for a file's or folder's content if there is one of that name."""


NameOrFolder = Annotated[str, MayBePath()]
