"""Components that change what others of their kind do."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, TypeAlias, TypeVar

T = TypeVar("T")

Slot: TypeAlias = Literal["inner", "first", "second"]  # a setting that names what is wrapped


class Wrapper:
    """A component around others. Their needs, checks and roles count as its own."""

    slots: ClassVar[tuple[Slot, ...]] = ("inner",)

    @property
    def wrapped(self) -> list[Any]:
        return [getattr(self, slot) for slot in self.slots]


def layers(component: Any) -> Iterator[Any]:
    """The component, and all that it wraps, from the outside in."""
    yield component
    for part in component.wrapped if isinstance(component, Wrapper) else ():
        yield from layers(part)


def in_role(component: Any, role: type[T]) -> T | None:
    """The outermost layer that has this role."""
    return next((layer for layer in layers(component) if isinstance(layer, role)), None)
