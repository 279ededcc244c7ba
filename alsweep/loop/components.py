"""The components of one run, each in its place."""

from dataclasses import dataclass, field
from typing import Any

from alsweep.budgets.options import Budget, Items, Price
from alsweep.config.groups import GROUPS
from alsweep.core.model import Learner
from alsweep.core.needs import Need, states
from alsweep.encodings.base import Encoding
from alsweep.oracles.base import Gold, Oracle
from alsweep.stops.rules import Never, Stop
from alsweep.strategies.base import Strategy
from alsweep.strategies.random import Random


@dataclass(frozen=True)
class Components:
    encoding: Encoding
    learner: Learner
    strategy: Strategy = field(default_factory=Random)
    warm_start: Strategy = field(default_factory=Random)
    oracle: Oracle = field(default_factory=Gold)
    budget: Budget = field(default_factory=Items)
    stop: Stop = field(default_factory=Never)
    price: Price = field(default_factory=Price)
    seed: int = 0

    @property
    def by_group(self) -> dict[str, Any]:
        return {group: getattr(self, group) for group in GROUPS if group != "data"}

    def needs(self, need: Need) -> bool:
        return any(states(part, need, "needs") for part in self.by_group.values())

    def uses(self, need: Need) -> bool:
        return any(states(part, need, "needs", "uses") for part in self.by_group.values())
