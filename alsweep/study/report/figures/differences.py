"""Differences from the baseline, on one corpus and over several."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from alsweep.pages.canvas import (
    BLUE,
    FAINT,
    GREY,
    INK,
    VERMILION,
    Picture,
    render,
    row_chart,
)
from alsweep.study.report.statistics.estimates import Estimate
from alsweep.study.report.statistics.findings import Findings
from alsweep.study.report.statistics.overall import Overall
from alsweep.study.report.statistics.view import View
from alsweep.utils.terminal import printable

_VERDICT_LOOKS = {"better": (BLUE, ">"), "worse": (VERMILION, "<"), "inconclusive": (GREY, "o")}


class _Row(NamedTuple):
    name: str
    difference: Estimate | None = None  # None for a heading
    verdict: str = ""


def difference_picture(findings: Findings) -> Picture:
    rows = []
    for baseline, comparisons in groupby(findings.comparisons, key=lambda each: each.baseline):
        rows.append(_Row(f"against {baseline.name}"))
        rows += [_Row(each.variant.name, each.difference, each.verdict) for each in comparisons]
    caption = "Each variant's difference from its baseline, seed by seed, with a 95% interval."
    return _picture(rows, findings.view, "differences", caption)


def overall_picture(everything: Sequence[Overall], view: View) -> Picture:
    rows = []
    for each in everything:
        rows.append(_Row(f"{each.variant} against {each.baseline}"))
        for corpus, (first, *others) in each.by_corpus.items():
            if others:  # several splits have no interval together
                rows.append(_Row(corpus, Estimate.of([each.differences[corpus]]), "inconclusive"))
            else:
                rows.append(_Row(corpus, first.difference, first.verdict))
        rows.append(_Row("ALL CORPORA", each.difference, each.verdict))
    caption = "Each corpus's difference, and their mean, with 95% intervals."
    return _picture(rows, view, "overall", caption)


def _picture(rows: Sequence[_Row], view: View, name: str, caption: str) -> Picture:
    figure, (axes,) = row_chart([row.name for row in rows], extra=0.3)
    axes.axvline(0, color=INK, linewidth=1)
    handles = {}
    for place, (row, label) in enumerate(zip(rows, axes.get_yticklabels(), strict=True)):
        if row.difference is None:
            label.set(color=GREY)
            axes.axhspan(place - 0.5, place + 0.5, color=FAINT, alpha=0.4, linewidth=0)
        else:
            handles[row.verdict] = whisker(
                axes, place, row.difference, *_VERDICT_LOOKS[row.verdict]
            )
    axes.set_xlabel(printable(f"Points of {view.score_name} above the baseline"))
    figure.legend(handles.values(), handles.keys(), loc="outside upper right", ncols=3)
    return render(figure, name, f"{caption} Right of zero is better.")


def whisker(axes: Axes, row: int, estimate: Estimate, colour: str, marker: str) -> Line2D:
    if estimate.interval:
        axes.plot(np.multiply(100, estimate.interval), [row, row], color=colour, linewidth=1.5)
    (point,) = axes.plot(100 * estimate.mean, row, color=colour, marker=marker, linestyle="none")
    return point
