"""The figures of scores: learning curves, differences, and what each budget buys."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from alsweep.pages.canvas import (
    BLUE,
    COLOURS,
    FAINT,
    GREY,
    INK,
    VERMILION,
    Picture,
    new_figure,
    render,
    row_chart,
    wrapped,
)
from alsweep.storage.records import THRESHOLDS
from alsweep.study.report.comparisons import pair_cell, pair_matrix
from alsweep.study.report.curves import View
from alsweep.study.report.estimates import ONE_POINT, Estimate
from alsweep.study.report.findings import Findings, VariantScores
from alsweep.study.report.overall import Overall
from alsweep.study.report.prices import Market
from alsweep.study.report.variants import Variant
from alsweep.utils.terminal import printable
from alsweep.utils.wording import amount

_MOST_BANDS = 4  # more than these hide each other, so each variant then gets a panel too
_MOST_PANELS = 6  # side by side; for more budgets, the learning curves are the figure
_MARKERS = "os^Dv"  # five of these and six colours give thirty looks
_DASHES = ("-", "--", "-.")
_FULL_DATA_DASH = (0, (6, 3))
_VERDICT_LOOKS = {"better": (BLUE, ">"), "worse": (VERMILION, "<"), "inconclusive": (GREY, "o")}
_POINTS = 60  # along a curve


def curve_pictures(findings: Findings) -> list[Picture]:
    if not findings.has_curves:
        return [_single_scores(findings)]
    if len(findings.standings) <= _MOST_BANDS:
        return [_overview(findings, bands=True)]
    return [_overview(findings, bands=False), _panels(findings)]


def _overview(findings: Findings, bands: bool) -> Picture:
    standings, looks = findings.standings, looks_of(findings)
    names = [wrapped(standing.variant.name, 60) for standing in standings]
    columns = max(1, min(6, 125 // (8 + max(map(len, names)))))
    figure = new_figure(4.4 + 0.2 * ceil(len(names) / columns))
    axes = figure.subplots()
    lines = [_curve(axes, each, looks[each.variant], bands) for each in standings]
    caption = f"Mean {findings.view.score_name} over seeds{', with 95% bands' if bands else ''}."
    if (full_score := findings.shared_full_score) is not None:
        _thresholds(axes, full_score, labelled=True)
        caption += " Level lines mark the score on the full data, and 90, 95 and 99% of it."
    elif fitted := {each.variant: each.full.mean for each in standings if each.full}:
        for variant, score in fitted.items():
            alone = sum(abs(score - other) < 0.001 for other in fitted.values()) == 1
            colour = looks[variant]["color"] if alone else GREY
            axes.axhline(100 * score, color=colour, linestyle=_FULL_DATA_DASH, linewidth=0.8)
        caption += " Level lines mark the scores on the full data, in grey where several share one."
    axes.set(xlabel=printable(findings.view.axis.title), ylabel=score_label(findings))
    figure.legend(lines, names, loc="outside lower center", ncols=columns, handlelength=3)
    return render(figure, "curves", caption)


def _panels(findings: Findings) -> Picture:
    standings = {standing.variant: standing for standing in findings.standings}
    shown = [each for each in findings.standings if each.variant not in findings.baselines.values()]
    rows = ceil(len(shown) / 3)
    figure = new_figure(0.4 + 2 * rows)
    panels = list(figure.subplots(rows, 3, sharex=True, sharey=True).flat)
    for axes, standing in zip(panels, shown, strict=False):
        for other in standings.values():
            axes.plot(other.bundle.mean.x, 100 * other.bundle.mean.y, color=FAINT, linewidth=0.6)
        if baseline := findings.baselines.get(standing.variant):
            _curve(axes, standings[baseline], {"color": INK, "linestyle": "--"}, band=True)
        _curve(axes, standing, {"color": BLUE}, band=True)
        if standing.full:
            _thresholds(axes, standing.full.mean, labelled=False)
        axes.set_title(wrapped(standing.variant.name, 40), loc="left", y=1)
    panels[0].locator_params(nbins=4)
    for axes in panels[len(shown) - 3 :]:  # the lowest of each column
        axes.tick_params(labelbottom=True)
    for axes in panels[len(shown) :]:
        axes.remove()
    figure.supxlabel(printable(findings.view.axis.title), fontsize="medium")
    figure.supylabel(score_label(findings), fontsize="medium")
    return render(
        figure,
        "curves-by-variant",
        "Each variant (solid blue) against its baseline, if it has one (dashed black), with 95% "
        "bands, and the others in grey. Level lines mark 90, 95, 99 and 100% of its full-data "
        "score, where that was fitted.",
    )


def _single_scores(findings: Findings) -> Picture:
    standings = findings.standings
    figure, (axes,) = row_chart([each.variant.name for each in standings], extra=0.3)
    handles = {}
    for row, each in enumerate(standings):
        handles["the one episode"] = whisker(axes, row, each.last, BLUE, "o")
        if each.full:
            handles["full data"] = whisker(axes, row, each.full, INK, "D")
    axes.set_xlabel(score_label(findings))
    figure.legend(handles.values(), handles.keys(), loc="outside upper right", ncols=2)
    return render(figure, "scores", "Each variant's mean score over seeds, with a 95% interval.")


def budget_pictures(findings: Findings) -> list[Picture]:
    scores, looks = findings.at_budgets, looks_of(findings)
    budgets = [x for x in scores[findings.order[0]] if any(row[x] for row in scores.values())]
    if len(budgets) > _MOST_PANELS:
        return []
    figure, panels = row_chart([variant.name for variant in scores], len(budgets), extra=0.4)
    for axes, budget in zip(panels, budgets, strict=True):
        for row, (variant, by_budget) in enumerate(scores.items()):
            if score := by_budget[budget]:
                whisker(
                    axes, row, score, looks[variant]["color"], looks[variant].get("marker", "o")
                )
        axes.set_title(printable(findings.view.axis.quantity(budget)))
        axes.locator_params(axis="x", nbins=3)
    figure.supxlabel(score_label(findings), fontsize="medium")
    caption = "Mean scores with 95% intervals over seeds. Each budget has a scale of its own."
    return [render(figure, "budgets", caption)]


def looks_of(findings: Findings) -> dict[Variant, dict[str, Any]]:
    """Each variant's line style. It does not depend on rank, so another metric changes none."""
    baselines = set(findings.baselines.values())
    plain = baselines if len(baselines) == 1 else set()
    others = [variant for variant in findings.results.variants if variant not in plain]
    looks: dict[Variant, dict[str, Any]] = {
        variant: {"color": INK, "linewidth": 2, "zorder": 3} for variant in plain
    }
    for index, variant in enumerate(others):
        looks[variant] = {
            "color": COLOURS[index % len(COLOURS)],
            "marker": _MARKERS[index % len(_MARKERS)],
            "linestyle": _DASHES[index // len(COLOURS) % len(_DASHES)],
        }
    return looks


def _curve(axes: Axes, standing: VariantScores, look: dict[str, Any], band: bool) -> Line2D:
    mean = standing.bundle.mean
    if band and len(standing.variant.runs) > 1:
        low, high = 100 * np.array([each.interval for each in standing.bundle.estimates]).T
        axes.fill_between(mean.x, low, high, color=look["color"], alpha=0.15, linewidth=0)
    look = {"linewidth": 1.3, "marker": "o" if len(mean.x) == 1 else None, "markersize": 3.5} | look
    (line,) = axes.plot(mean.x, 100 * mean.y, markevery=ceil(len(mean.x) / 20), **look)
    return line


def _thresholds(axes: Axes, full_score: float, labelled: bool) -> None:
    for threshold in THRESHOLDS:
        level, whole = int(threshold) * full_score, threshold == "100"
        axes.axhline(level, color=GREY, linestyle=_FULL_DATA_DASH if whole else ":", linewidth=0.8)
        if labelled:
            axes.text(
                1.005,
                level,
                "full data" if whole else f"{threshold}%",
                transform=axes.get_yaxis_transform(),
                color=GREY,
                fontsize="small",
                verticalalignment={"100": "bottom", "99": "top"}.get(threshold, "center"),
            )


def score_label(findings: Findings) -> str:
    return f"{findings.view.split.capitalize()} {findings.view.metric_name} (points)"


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


def pair_picture(findings: Findings) -> Picture:
    variants, matrix = findings.order, pair_matrix(findings.order, findings.pairs)
    numbers = [f"({number})" for number in range(1, len(variants) + 1)]
    names = [f"{variant.name} {number}" for variant, number in zip(variants, numbers, strict=True)]
    figure, (axes,) = row_chart(names, extra=0.08 * len(names))
    shades = np.full((len(names), len(names)), np.nan)
    for row, column in np.ndindex(shades.shape):
        if pair := matrix[row][column]:
            shades[row, column] = pair.difference.mean
            weight = "normal" if pair.verdict == "inconclusive" else "bold"
            axes.text(column, row, pair_cell(pair), ha="center", va="center", weight=weight)
    # Only the paler middle of the colour map is used, so that black text stays legible.
    reach = 2 * max(np.nanmax(shades), ONE_POINT)
    axes.imshow(shades, cmap="RdBu", vmin=-reach, vmax=reach, aspect="auto")
    axes.set_xticks(range(len(names)), numbers)
    axes.tick_params(axis="x", length=0, labeltop=True, labelbottom=False)
    axes.set_xlabel(printable(f"Points of {findings.view.score_name}: row minus column"))
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    caption = "Blue: the row is ahead of the column. A star marks a clear difference."
    return render(figure, "pairs", caption)


def overall_picture(everything: Sequence[Overall], view: View) -> Picture:
    rows = []
    for each in everything:
        rows.append(_Row(f"{each.variant} against {each.baseline}"))
        for corpus, (first, *others) in each.by_corpus.items():
            if others:  # several splits have no interval together
                rows.append(
                    _Row(corpus, Estimate.of([each.differences[corpus]], -1), "inconclusive")
                )
            else:
                rows.append(_Row(corpus, first.difference, first.verdict))
        if each.has_enough_corpora:
            rows.append(_Row("ALL CORPORA", each.difference, each.verdict))
    caption = "Each corpus's difference with a 95% interval, and the mean of five or more."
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


def price_picture(market: Market, findings: Findings, name: str) -> Picture:
    looks, budgets = looks_of(findings), market.budgets
    left = min(market.first_price(variant) or budgets[0] / 2 for variant in market.variants)
    figure = new_figure(4.4 + 0.2 * ceil(len(market.variants) / 3))
    axes, lines = figure.subplots(), []
    for variant in market.variants:
        look, start = looks[variant], max(market.first_price(variant), left)
        end = max(market.last_price(variant), start)
        prices = [start, *np.geomspace(start, end, _POINTS)[1:-1].clip(start).tolist(), end]
        scores = [score for price in prices if (score := market.score(variant, price))]
        means = [100 * score.mean for score in scores]
        if len(market.variants) <= _MOST_BANDS and len(variant.runs) > 1:
            low, high = 100 * np.array([score.interval for score in scores]).T
            axes.fill_between(prices, low, high, color=look["color"], alpha=0.15, linewidth=0)
        lines += axes.plot(prices, means, markevery=[-1], markersize=5, **look)
        axes.plot([end, budgets[-1]], [means[-1]] * 2, color=look["color"], linestyle=":")
    axes.set(xscale="log", xlabel=printable(market.view.axis.title), ylabel=score_label(findings))
    if budgets[-1] / left < 1000:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda price, _: amount(price)))
    axes.xaxis.set_minor_formatter(NullFormatter())
    names = [wrapped(variant.name, 40) for variant in market.variants]
    figure.legend(lines, names, loc="outside lower center", ncols=3, handlelength=3)
    return render(
        figure,
        name,
        f"Mean {market.view.score_name} for each budget, on a logarithmic axis. A dotted line "
        "carries on the score with which a variant's runs ended.",
    )
