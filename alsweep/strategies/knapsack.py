"""The multiple-choice knapsack to which the sub-instance paper's programme reduces."""

import numpy as np

from alsweep.utils.arrays import Floats


def relaxed_choice(values: Floats, prices: Floats, budget: float) -> Floats:
    """The Z ≥ 0 that maximises sum(Z * values), with row sums ≤ 1 and sum(Z @ prices) ≤ budget.

    The budget buys only so many items. Among that many best items for a size, one always has room
    for a share held by a worse item, at the same price: so the solver need see no others.
    """
    from scipy.optimize import linprog
    from scipy.sparse import eye_array, kron, vstack

    most = int(budget / prices.min()) + 1
    rows = np.unique(np.argsort(-values, axis=0, kind="stable")[:most])
    one_size_each = kron(eye_array(len(rows)), np.ones((1, len(prices))))
    solution = linprog(
        -values[rows].ravel(),
        A_ub=vstack([one_size_each, np.tile(prices, (1, len(rows)))]),
        b_ub=np.append(np.ones(len(rows)), budget),
        method="highs",
    )
    if not solution.success:
        raise RuntimeError(f"HiGHS did not solve the programme: {solution.message}")
    shares = np.zeros(values.shape)
    shares[rows] = solution.x.reshape(len(rows), -1)
    return shares
