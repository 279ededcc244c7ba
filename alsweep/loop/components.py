"""The components of one run, each in its place."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from alsweep.budgets.options import Budget, Items, Price
from alsweep.config.groups import GROUPS
from alsweep.core.model import Learner
from alsweep.core.needs import Need, states, uses_gpu
from alsweep.core.wrappers import in_role, layers
from alsweep.encodings.base import Encoding, Pretrained
from alsweep.goals.options import Dataset, GoodModel
from alsweep.oracles.base import Gold, Oracle, votes_of
from alsweep.stops.rules import Never, Stop
from alsweep.strategies.base import Strategy
from alsweep.strategies.random import Random
from alsweep.utils.hardware import Hardware, chosen_device, chosen_precision
from alsweep.warm_starts.clustered import Clustered, Kmeans


@dataclass(frozen=True)
class Components:
    encoding: Encoding
    learner: Learner
    strategy: Strategy = field(default_factory=Random)
    warm_start: Strategy = field(default_factory=Random)
    oracle: Oracle = field(default_factory=Gold)
    budget: Budget = field(default_factory=Items)
    stop: Stop = field(default_factory=Never)
    goal: GoodModel | Dataset = field(default_factory=GoodModel)
    price: Price = field(default_factory=Price)
    seed: int = 0

    @property
    def by_group(self) -> dict[str, Any]:
        return {group: getattr(self, group) for group in GROUPS if group != "data"}

    def needs(self, need: Need) -> bool:
        return any(states(part, need, "needs") for part in self.by_group.values())

    def uses(self, need: Need) -> bool:
        return any(states(part, need, "needs", "uses") for part in self.by_group.values())

    @property
    def votes(self) -> int:
        """How many times each query is paid for."""
        return votes_of(self.oracle)

    @property
    def asks_for_parts(self) -> bool:
        return states(self.strategy, Need.PARTIAL, "needs")

    @property
    def clustering(self) -> Clustered:
        """The warm start's, or else k-means."""
        return in_role(self.warm_start, Clustered) or Kmeans()

    @cached_property
    def clustered_encoding(self) -> Encoding | None:
        """The encoding whose vectors are clustered, if that is not the run's own."""
        return self.clustering.representation() if self.needs(Need.CLUSTERS) else None

    @property
    def reads_encoding(self) -> bool:
        is_clustered = self.needs(Need.CLUSTERS) and not self.clustered_encoding
        return not self.needs(Need.TEXT) or self.uses(Need.VECTORS) or is_clustered

    @property
    def encodes_on_gpu(self) -> bool:
        """Whether encoding the corpus can use a GPU."""
        encodings = [self.encoding if self.reads_encoding else None, self.clustered_encoding]
        return any(map(uses_gpu, encodings))

    @property
    def runs_on_gpu(self) -> bool:
        """Whether the episodes can use a GPU. With a learner that reads text, they also encode."""
        parts = (part for group, part in self.by_group.items() if group != "encoding")
        encodes_later = self.needs(Need.TEXT) and self.uses(Need.VECTORS)
        return any(map(uses_gpu, parts)) or (encodes_later and uses_gpu(self.encoding))

    def hardware(self, device: str, precision: Any, commits: Mapping[str, str]) -> Hardware:
        """These settings, resolved here. `auto` looks for a GPU only if a part uses one."""
        is_needless = device == "auto" and not (self.runs_on_gpu or self.encodes_on_gpu)
        device = chosen_device("cpu" if is_needless else device)
        precision = chosen_precision(precision, device) if self.uses(Need.PRECISION) else "float32"
        return Hardware(device, precision, commits)

    @property
    def pretrained(self) -> list[Pretrained]:
        """The run's components that load a pretrained model or word vectors."""
        others = (self.clustered_encoding, *layers(self.oracle))
        return self.pretrained_of_fit + [each for each in others if isinstance(each, Pretrained)]

    @property
    def pretrained_of_fit(self) -> list[Pretrained]:
        readers: list[object] = [self.learner, self.encoding if self.reads_encoding else None]
        return [reader for reader in readers if isinstance(reader, Pretrained)]
