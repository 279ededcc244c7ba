"""Every option in conf/strategy is checked, so a new one is too."""

import random
from dataclasses import dataclass, field

import pytest
import yaml

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.frozen import component
from alsweep.strategies.anchor import Anchor
from alsweep.strategies.audit import Audit
from alsweep.strategies.herding import Herding
from alsweep.strategies.random import Random
from alsweep.strategies.subpool import Subpool
from alsweep.strategies.uncertainty import Margin
from alsweep.testing import check_strategy

# A replay asks what it is told to; it has tests of its own.
OPTIONS = {name: file for name, file in Catalogue().options["strategy"].items() if name != "replay"}


def node_of(name):
    node = yaml.safe_load(OPTIONS[name].read_text())
    return node | {"inner": node_of(node["inner"])} if "inner" in node else node


WITH_UMAP = [pytest.mark.slow, pytest.mark.xdist_group("umap")]


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=WITH_UMAP * ("cluster" in n)) for n in OPTIONS],
)
def test_every_strategy_keeps_the_contract(name):
    check_strategy(component({"strategy": node_of(name)}, "strategy"))


def test_so_do_the_settings_that_wrap_or_change_one():
    check_strategy(Subpool(Margin(per_word=True, pooling="max", marginals=True), 30))
    check_strategy(Anchor(Random(), anchors=1, neighbours=2, size=3))
    check_strategy(Herding(candidates=2, references=3))
    check_strategy(Audit(Margin(), 0.3))


@dataclass
class Unseeded:
    source: random.Random = field(default_factory=lambda: random.Random(0))

    def select(self, pool, allowance, rng):
        return allowance.fill(self.source.sample(list(pool.ids), len(pool)))


class Stingy:
    def select(self, pool, allowance, rng):
        return allowance.fill(pool.ids)[:1]


class DenseOnly:
    def select(self, pool, allowance, rng):
        return allowance.fill(pool.ranked_by([sum(row.tolist()) for row in pool.vectors]))


@pytest.mark.parametrize(
    ("strategy", "complaint"),
    [(Unseeded(), "resumed run differs"), (Stingy(), "unspent"), (DenseOnly(), "sparse documents")],
)
def test_the_contract_catches_faulty_strategies(strategy, complaint):
    with pytest.raises((AssertionError, AttributeError), match=complaint):
        check_strategy(strategy)
