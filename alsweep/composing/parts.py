"""The components of a sweep. Its runs share most, so each is checked and made only once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from alsweep.composing.assembly import Config, checked_node, component
from alsweep.composing.ids import Description, description_of
from alsweep.config.groups import GROUPS


@dataclass(frozen=True)
class Part:
    group: str
    node: Config  # checked

    @cached_property
    def made(self) -> Any:
        return component({self.group: self.node}, self.group)

    @cached_property
    def description(self) -> Description:
        return description_of({self.group: self.node}, self.group, self.made)


@dataclass
class Parts:
    _known: dict[tuple[str, str], Part] = field(default_factory=dict)

    def of(self, config: Config) -> dict[str, Part]:
        """By group, and the price."""
        return {group: self._part(config, group) for group in (*GROUPS, "price")}

    def _part(self, config: Config, group: str) -> Part:
        if (key := (group, repr(config[group]))) not in self._known:
            node = checked_node(config, group) if group in GROUPS else config[group]
            self._known[key] = Part(group, node)
        return self._known[key]
