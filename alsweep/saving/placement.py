"""Where a stored model is to compute, and how exactly."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

from alsweep.utils.errors import InputError, suggest
from alsweep.utils.hardware import Precision, check_device, chosen_device, chosen_precision

_PRECISIONS = ("auto", *get_args(Precision))


@dataclass(frozen=True)
class Placement:
    """The settings `device` and `precision`, as the user gave them."""

    device: str = "auto"
    precision: Any = "auto"

    def __post_init__(self) -> None:
        check_device(str(self.device))
        if self.precision not in _PRECISIONS:
            advice = suggest(str(self.precision), _PRECISIONS)
            raise InputError(f"There is no precision={self.precision}. {advice}")

    @cached_property
    def chosen_device(self) -> str:
        """Ask for it only on behalf of a part that computes there, since it takes a card."""
        return chosen_device(str(self.device))

    @property
    def given(self) -> dict[str, str]:
        """The settings that are not left to alsweep."""
        settings = {"device": self.device, "precision": self.precision}
        return {key: value for key, value in settings.items() if value != "auto"}

    def precision_for(self, saved: Precision) -> Precision:
        """`auto` gives up bfloat16 where it is slow, and never makes a model less exact."""
        if (self.precision, saved) == ("auto", "float32"):
            return saved
        return chosen_precision(self.precision, self.chosen_device)
