"""What the variants asked for, and how long it took."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from alsweep.pages.canvas import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    VERMILION,
    Picture,
    render,
    row_chart,
    wrapped,
)
from alsweep.study.report.statistics.selection import Selection
from alsweep.study.report.statistics.timing import STEPS, Timing

_MOST_COLUMNS = 10


def selection_pictures(selections: Sequence[Selection]) -> list[Picture]:
    names = [each.variant.name for each in selections]
    pictures = [
        _shares("label", names, [(each.chosen.labels, each.rest.labels) for each in selections]),
        _shares("topic", names, [(each.chosen.topics, each.rest.topics) for each in selections]),
        _lengths(names, selections),
    ]
    return [picture for picture in pictures if picture]


def prefix_picture(selections: Sequence[Selection]) -> Picture:
    figure, (left, right) = row_chart([each.variant.name for each in selections], 2, extra=0.3)
    sizes = sorted({size for each in selections for size in each.sizes})
    shares = {
        f"{size:.0%}": [100 * each.sizes[size] / max(each.sizes.total(), 1) for each in selections]
        for size in sizes
    }
    _stack(left, shares, [colormaps["cividis"](0.95 * size) for size in sizes])
    left.set(xlabel="Queries, by how much was shown (%)", xlim=(0, 100))
    rates = [100 * each.abstention_rate for each in selections]
    right.barh(range(len(rates)), rates, height=0.65, color=VERMILION)
    right.set(xlabel="Queries not answered (%)", xlim=(0, None))
    return render(
        figure,
        "prefixes",
        "How much of an item each variant showed to the oracle after the first batch, and how "
        "often the oracle abstained. An abstention is paid for.",
    )


def timing_picture(timings: Sequence[Timing]) -> Picture:
    per_epoch = [each.per_epoch or 0 for each in timings]
    names = [each.variant.name for each in timings]
    figure, (left, *others) = row_chart(names, 2 if any(per_epoch) else 1, extra=0.3)
    steps = {step: [each.per_episode[step] for each in timings] for step in STEPS}
    _stack(left, steps, COLOURS)
    left.set_xlabel("Seconds per episode")
    for right in others:
        right.barh(range(len(timings)), per_epoch, height=0.65, color=BLUE)
        right.set_xlabel("Seconds per epoch of training")
    return render(figure, "time", "Median time on the clock, on whatever machine made each run.")


def _shares(
    kind: str, names: Sequence[str], counts: Sequence[tuple[Counter[str], Counter[str]]]
) -> Picture | None:
    """`counts` has the chosen and the rest for each name."""
    totals = sum((chosen + rest for chosen, rest in counts), Counter[str]())
    if len(totals) < 2 or not any(rest for _, rest in counts):
        return None
    columns = [name for name, _ in totals.most_common(_MOST_COLUMNS)]
    shares = np.array(
        [
            [[100 * side[name] / max(side.total(), 1) for name in columns] for side in sides]
            for sides in counts
        ]
    )
    chosen, rest = shares[:, 0], shares[:, 1]
    leaning = np.log2((chosen + 0.01) / (rest + 0.01))
    figure, (axes,) = row_chart(names, extra=0.1)
    # Only the paler middle of the colour map is used, so that black text stays legible.
    axes.imshow(leaning.clip(-1, 1), cmap="RdBu", vmin=-2, vmax=2, aspect="auto")
    for row, column in product(range(len(names)), range(len(columns))):
        text = " / ".join(map(_percent, shares[row, :, column]))
        axes.text(column, row, text, ha="center", va="center", fontsize=8, in_layout=False)
    axes.set_xticks(range(len(columns)), [wrapped(name, 100 // len(columns)) for name in columns])
    axes.set_xlabel(f"Share of each {kind} (%): among the chosen / in the rest of the pool")
    axes.tick_params(axis="x", length=0, labelsize=8)
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    caption = (
        f"Blue marks a {kind} that was chosen more often than the rest of the pool holds it, red "
        "less often; the colour is fullest at double or half."
    )
    if len(totals) > len(columns):
        caption += f" These are the {len(columns)} commonest of {len(totals)}; the table has all."
    return render(figure, f"{kind}s", caption)


def _percent(share: float) -> str:
    return f"{share:.1f}" if share < 9.95 else f"{share:.0f}"


def _lengths(names: Sequence[str], selections: Sequence[Selection]) -> Picture:
    figure, (axes,) = row_chart(names, extra=0.3)
    chosen = np.array([each.chosen.mean_length for each in selections], dtype=float)
    rest = np.array([each.rest.mean_length for each in selections], dtype=float)
    rows = range(len(names))
    axes.hlines(rows, rest, chosen, color=GREY, linewidth=1)
    axes.plot(chosen, rows, "o", color=BLUE, label="chosen")
    axes.plot(rest, rows, "|", color=INK, markersize=11, label="rest of the pool")
    axes.set(xlabel="Mean words per item", xlim=(0, 1.08 * np.nanmax([chosen, rest], initial=1)))
    figure.legend(loc="outside upper right", ncols=2)
    return render(
        figure,
        "lengths",
        "A strategy that prefers long items gets more words for each label. To judge it by words, "
        "use --axis tokens.",
    )


def _stack(axes: Axes, parts: Mapping[str, Sequence[float]], colours: Sequence[Any]) -> None:
    start: Any = 0
    for (name, widths), colour in zip(parts.items(), colours, strict=False):
        rows = range(len(widths))
        axes.barh(rows, widths, 0.65, start, color=colour, label=name, edgecolor="white")
        start = np.add(start, widths)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, handlelength=1, columnspacing=1)
