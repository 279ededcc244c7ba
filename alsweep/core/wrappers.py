"""Components that change what another of their kind does."""

from collections.abc import Iterator
from typing import Any, TypeVar

T = TypeVar("T")

INNER = "inner"  # the setting that names what is wrapped


class Wrapper:
    """What the wrapped component needs, checks and can do holds for the whole."""

    inner: Any

    @property
    def wrapped(self) -> Any:
        return self.inner


def layers(component: Any) -> Iterator[Any]:
    """The component, and all that it wraps, from the outside in."""
    yield component
    if isinstance(component, Wrapper):
        yield from layers(component.wrapped)


def in_role(component: Any, role: type[T]) -> T | None:
    """The outermost layer that has this role."""
    return next((layer for layer in layers(component) if isinstance(layer, role)), None)
