import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from alsweep.budgets.options import Prefix
from alsweep.core.query import Allowance


@given(st.lists(st.integers(1, 30), min_size=1, max_size=30), st.integers(0, 100), st.randoms())
def test_fill_spends_all_it_can_in_order_and_no_more(costs, total, random):
    ranked = random.sample(range(len(costs)), len(costs))
    queries = Allowance(total, {1.0: np.array(costs, float)}).fill(ranked + ranked)
    items, left = [query.item for query in queries], total - sum(q.cost for q in queries)
    assert left >= 0
    assert items == [item for item in ranked if item in items]
    assert all(costs[item] > left for item in ranked if item not in items)


def test_rounding_does_not_cost_the_last_query():
    assert len(Allowance(3, {1.0: np.full(40, 0.1)}).fill(range(40))) == 30


def test_the_default_prices_are_the_papers():
    tariff = Prefix().tariff(np.array([7]))
    assert {size: costs[0] for size, costs in tariff.items()} == {
        0.2: 1, 0.4: 2, 0.6: 3, 0.8: 4, 1.0: 5,
    }  # fmt: skip
