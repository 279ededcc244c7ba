"""The pool as a warm start saw it: a map of its clusters, and a dendrogram."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.cluster.hierarchy import dendrogram, linkage

from alsweep.pages.canvas import COLOURS, FAINT, INK, Picture, new_figure, render, wrapped
from alsweep.storage.records import ClusterRecord
from alsweep.study.report.variants import Run, Variant
from alsweep.utils.arrays import Floats
from alsweep.utils.files import read_json

_MOST_MAPS = 4
_MOST_DRAWN = 5000
_MOST_LINKED = 1500  # Ward's method needs all pairwise distances
_LEAVES = 40


def cluster_pictures(variants: Sequence[Variant]) -> tuple[list[Picture], list[str]]:
    """A picture for each clustering of the variants' first seeds, and notes on those not drawn."""
    firsts = (variant.first_run for variant in variants)
    users = {file: run for run in firsts if (file := run.summary["clusters"])}
    pictures, notes = [], []
    for number, (file, run) in enumerate(list(users.items())[:_MOST_MAPS], start=1):
        if record := read_json(run.folder.sweep / file):
            pictures.append(_picture(f"clusters-{number}", record, run))
        else:
            notes.append(f"{file} is missing or damaged, so its map is not drawn.")
    if len(users) > _MOST_MAPS:
        notes.append(f"These are the first {_MOST_MAPS} of {len(users)} clusterings.")
    return pictures, notes


def _picture(name: str, record: ClusterRecord, run: Run) -> Picture:
    points, labels = np.array(record["points"]), np.array(record["labels"])
    shuffled = np.random.default_rng(0).permutation(len(points))
    drawn, linked = shuffled[:_MOST_DRAWN], shuffled[:_MOST_LINKED]
    first_batch = np.isin(
        record["ids"], [each["id"] for each in run.folder.episodes()[0]["queries"]]
    )
    figure = new_figure(4)
    left, right = figure.subplots(1, 2)
    colours = [FAINT if label < 0 else COLOURS[label % len(COLOURS)] for label in labels[drawn]]
    left.scatter(*points[drawn].T, s=5, c=colours, alpha=0.6, linewidths=0, rasterized=True)
    left.scatter(*points[first_batch].T, s=16, marker="x", color=INK, linewidths=0.9)
    clusters = np.unique(labels[labels >= 0])
    if len(COLOURS) < len(clusters) <= _LEAVES:  # colours repeat, so numbers tell them apart
        for label in clusters:
            box = {"boxstyle": "round,pad=0.15", "color": "white", "alpha": 0.8}
            x, y = np.median(points[labels == label], axis=0)
            left.text(x, y, str(label + 1), ha="center", va="center", bbox=box)
    setting = f"{record['algorithm']}, {record['parameter']} = {record['value']:.3g}"
    left.set(xticks=[], yticks=[], title=wrapped(f"{setting}, on {record['embedding']}", 60))
    _dendrogram(right, points[linked])
    return render(
        figure,
        name,
        f"The pool in two dimensions, coloured by its {len(clusters)} clusters, with crosses on "
        f"the first batch of seed {run.summary['seed']}. The dendrogram joins {len(linked):,} of "
        "these points by Ward's method: a long stem is a well separated group.",
    )


def _dendrogram(axes: Axes, points: Floats) -> None:
    if len(points) > 1:
        tree = linkage(points, method="ward")
        shape = dendrogram(tree, p=_LEAVES, truncate_mode="lastp", no_plot=True)
        axes.plot(np.transpose(shape["icoord"]), np.transpose(shape["dcoord"]), color=INK, lw=0.9)
    axes.set(xticks=[], ylim=(0, None), ylabel="Ward distance", title="Dendrogram")
