"""The estimate, and the forecast that goes on from it."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from alsweep.pages.canvas import BLUE, INK, drawing, new_figure
from alsweep.project.prose import metric_name
from alsweep.project.status import Estimate, Forecast

_WIDTH = 4.2  # inches; its text can still be read on a phone


def forecast_figure(labelled: int, estimate: Estimate, forecast: Sequence[Forecast]) -> bytes:
    """As SVG."""
    known = [Forecast(labelled, estimate.value, estimate.low, estimate.high), *forecast]
    labels = [at.labels for at in known]
    value, low, high = 100 * np.array([(at.value, at.low, at.high) for at in known]).T
    with drawing(["DejaVu Sans"]):
        figure = new_figure(2.8, _WIDTH)
        axes = figure.subplots()
        axes.fill_between(labels, low, high, color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(labels, value, "o--", color=BLUE, markersize=4, label="forecast", clip_on=False)
        reach = [value[:1] - low[0], high[0] - value[:1]]
        axes.errorbar(labels[0], value[0], reach, fmt="o", color=INK, capsize=3, label="now")
        axes.set(xlabel="labels", ylabel=metric_name(estimate), xlim=(0, None))
        axes.set_ylim(max(0, low.min() - 5), min(100, high.max() + 5))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.grid(axis="y")
        figure.legend(loc="outside upper right", ncols=2, reverse=True)
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()
