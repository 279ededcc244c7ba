"""What each budget buys."""

from math import ceil

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from alsweep.pages.canvas import Picture, new_figure, render, wrapped
from alsweep.study.report.figures.scores import looks_of, score_label
from alsweep.study.report.statistics.findings import Findings
from alsweep.study.report.statistics.purchases import Market
from alsweep.utils.terminal import printable
from alsweep.utils.wording import amount

_POINTS = 60  # along a curve
_MOST_BANDS = 4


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
            low, high = (100 * np.array([score.interval for score in scores]).T).clip(0, 100)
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
