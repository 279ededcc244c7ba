"""What each variant asked for, against the rest of the pool."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from typing import Any

import numpy as np
from matplotlib import colormaps

from alsweep.pages.canvas import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    Picture,
    render,
    row_chart,
    stacked_bars,
    wrapped,
)
from alsweep.pages.tables import NONE, Table
from alsweep.storage.records import Episode, QueryRecord
from alsweep.study.report.variants import Variant
from alsweep.utils.wording import points

_MOST_COLUMNS = 10


@dataclass
class ItemCounts:
    """Counts over some items, summed over seeds."""

    lengths: Counter[int] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    topics: Counter[str] = field(default_factory=Counter)

    @property
    def mean_length(self) -> float | None:
        words = sum(length * count for length, count in self.lengths.items())
        return words / self.lengths.total() if self.lengths else None

    def add(self, queries: Sequence[QueryRecord]) -> None:
        answers = [query["answer"] for query in queries]
        in_parts = {query["id"]: query for query in queries if "start" in query}  # each counts once
        items = [*in_parts.values(), *(query for query in queries if "start" not in query)]
        self.lengths.update(query["length"] for query in items)
        self.labels.update(answer for answer in answers if isinstance(answer, str))
        lists = (each for each in answers if isinstance(each, list))
        self.labels.update(filter(None, chain.from_iterable(lists)))
        self.topics.update(query["topic"] for query in items if query.get("topic"))


@dataclass(frozen=True)
class Selection:
    variant: Variant
    chosen: ItemCounts
    rest: ItemCounts
    sizes: Counter[float]  # of the queries after the first batch, which is always shown whole
    abstentions: int

    @property
    def abstention_rate(self) -> float:
        return self.abstentions / max(self.sizes.total(), 1)


def selection(variant: Variant) -> Selection:
    chosen, pool, sizes, abstentions = ItemCounts(), ItemCounts(), Counter[float](), 0
    for run in variant.runs.values():
        episodes, corpus = run.folder.episodes(), run.summary["corpus"]
        pool.lengths.update({int(n): count for n, count in corpus["pool"]["lengths"].items()})
        pool.labels.update(corpus["pool"]["labels"])
        pool.topics.update(corpus["pool"]["topics"])
        chosen.add(_queries(_first_half(episodes, corpus["items"]["pool"])))
        later = _queries(episodes[1:])
        sizes.update(query["size"] for query in later)
        abstentions += sum(query["answer"] is None for query in later)
    rest = ItemCounts(
        pool.lengths - chosen.lengths, pool.labels - chosen.labels, pool.topics - chosen.topics
    )
    return Selection(variant, chosen, rest, sizes, abstentions)


def _first_half(episodes: Sequence[Episode], pool_size: int) -> list[Episode]:
    """A run that empties the pool has chosen all of it, which says nothing of its taste."""
    first, *later = episodes
    return [
        first,
        *(each for each in later if each["labeled"] + each["abstained"] <= pool_size / 2),
    ]


def _queries(episodes: Iterable[Episode]) -> list[QueryRecord]:
    return [query for episode in episodes for query in episode["queries"]]


def selection_table(selections: Sequence[Selection]) -> Table:
    rows = []
    for each in selections:
        sides = (each.chosen, each.rest)
        rows.append([each.variant.name, "words per item", "", *map(_mean_length, sides)])
        for kind, chosen, rest in (
            ("label", each.chosen.labels, each.rest.labels),
            ("topic", each.chosen.topics, each.rest.topics),
        ):
            rows += (
                [each.variant.name, kind, name, _share(chosen, name), _share(rest, name)]
                for name in sorted(chosen + rest)
            )
    return Table(
        "selection",
        "The chosen items against the rest of the pool. Labels and topics are in percent.",
        ["Variant", "Measure", "Of", "Chosen", "Rest"],
        rows,
        text_columns=3,
    )


def prefix_table(selections: Sequence[Selection]) -> Table:
    sizes = sorted({size for each in selections for size in each.sizes})
    return Table(
        "prefixes",
        "Queries after the first batch, in percent: by the share of the item that was shown, and "
        "those on which the oracle abstained.",
        ["Variant", *(f"{size:.0%} shown" for size in sizes), "Abstained"],
        [
            [
                each.variant.name,
                *(_share(each.sizes, size) for size in sizes),
                points(each.abstention_rate),
            ]
            for each in selections
        ],
    )


def _mean_length(tally: ItemCounts) -> str:
    return NONE if tally.mean_length is None else f"{tally.mean_length:.1f}"


def _share(counts: Counter[Any], key: object) -> str:
    return points(counts[key] / counts.total()) if counts else NONE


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
    stacked_bars(left, shares, [colormaps["cividis"](0.95 * size) for size in sizes])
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
