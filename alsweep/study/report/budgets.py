"""Each variant's score at a few budgets, as a paper's main table has them."""

from collections.abc import Mapping, Sequence
from math import ceil, floor, log10

import numpy as np

from alsweep.pages.tables import Table
from alsweep.study.report.curves import Curve, View, common_span
from alsweep.study.report.estimates import Estimate, estimate_cell
from alsweep.study.report.variants import Variant

_QUARTERS = (0.25, 0.5, 0.75, 1.0)


def usual_budgets(curves: Sequence[Curve]) -> list[float]:
    """The quarters of the range that all cover: at episodes if they share those, else rounded."""
    if (span := common_span(curves)) is None or span[0] >= span[1]:
        return []
    start, end = span
    episodes = {tuple(curve.x[(start <= curve.x) & (curve.x <= end)].tolist()) for curve in curves}
    if len(episodes) == 1:
        (x,) = episodes
        return sorted({x[ceil(share * len(x)) - 1] for share in _QUARTERS})
    places = (start + share * (end - start) for share in _QUARTERS)
    return sorted({max(_rounded_down(place), start) for place in places})


def _rounded_down(value: float) -> float:
    step = 10.0 ** (floor(log10(value)) - 1)
    return min(float(f"{floor(value / step) * step:.2g}"), value)


def score_at(budget: float, variant: Variant, view: View) -> Estimate | None:
    """Read off a straight line between episodes. None unless every seed's curve is that long."""
    curves = view.curves(list(variant.runs.values()))
    if not all(curve.x[0] <= budget <= curve.x[-1] for curve in curves):
        return None
    return Estimate.of([float(np.interp(budget, curve.x, curve.y)) for curve in curves])


def budget_table(
    scores: Mapping[Variant, Mapping[float, Estimate | None]], view: View, corpus: str
) -> Table:
    budgets = next(iter(scores.values()))
    return Table(
        "budgets",
        f"Mean {view.score_name} on {corpus} at each budget, with its 95% interval over seeds.",
        ["Variant", *(view.axis.quantity(budget) for budget in budgets)],
        [[variant.name, *map(estimate_cell, row.values())] for variant, row in scores.items()],
    )
