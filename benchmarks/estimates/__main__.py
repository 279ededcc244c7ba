"""`python -m benchmarks.estimates [coverage] [skips] [alternatives] [noise]`"""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from alsweep.utils.hardware import limited_threads
from benchmarks.estimates.noise import planted
from benchmarks.estimates.projects import Record, audited, unaudited

SINGLE_LABEL = ("trec", "sentence_polarity", "ag_news", "banking77")


def coverage() -> None:
    """With seeds that played no part in setting the method's constants."""
    projects = dict.fromkeys(SINGLE_LABEL, 20) | {"goemotions": 10, "aurc": 5, "wnut17": 5}
    rows = _simulated(audited, projects, first_seed=200)
    Path(".bench_cache").mkdir(exist_ok=True)
    rows.to_csv(".bench_cache/estimates.csv")
    _print_intervals(rows, ["method", "corpus"])
    _print_intervals(rows[rows.method == "audit"], ["labels", "corpus"])
    doubled = rows[rows.later == 2 * rows.labels]
    gains = (100 * doubled.gain).groupby(doubled.worth_buying).describe(percentiles=[0.1, 0.9])
    print("What twice the labels gave", gains.round(1), sep="\n")


def skips() -> None:
    """Annotators who skip half of the items that the model gets wrong."""
    rows = _simulated(partial(audited, avoids=0.5), dict.fromkeys(SINGLE_LABEL, 10), first_seed=300)
    _print_intervals(rows, ["corpus"])


def alternatives() -> None:
    projects = dict.fromkeys(SINGLE_LABEL, 15) | {"goemotions": 10, "aurc": 3, "wnut17": 3}
    rows = _simulated(unaudited, projects, first_seed=100)
    _print_intervals(rows, ["method", "corpus"])
    once = rows[rows.method == "unweighted"]
    costs = (100 * once.cost).groupby(once.corpus).agg(["mean", "sem"])
    print("What the audit costs", costs.round(1), sep="\n")


def noise() -> None:
    rows = _simulated(planted, dict.fromkeys(SINGLE_LABEL, 15), first_seed=100)
    print((100 * rows.groupby(["corpus", "method"])[["ranking", "list"]].mean()).round(1))


def _simulated(
    work: Callable[[str, int], Iterator[Record]], projects: Mapping[str, int], first_seed: int
) -> pd.DataFrame:
    return pd.DataFrame(
        {"corpus": corpus, "seed": seed} | record
        for corpus, count in projects.items()
        for seed in range(first_seed, first_seed + count)
        for record in work(f"data={corpus}", seed)
    )


def _print_intervals(rows: pd.DataFrame, by: list[str]) -> None:
    figures = {
        "held": rows.truth.between(rows.low, rows.high),
        "width": rows.high - rows.low,
        "bias": rows.value - rows.truth,
        "truth": rows.truth,
    }
    groups = rows.assign(**figures).groupby(by)
    print((100 * groups[list(figures)].mean()).round(1).assign(count=groups.size()).to_string())


PARTS = {part.__name__: part for part in (coverage, skips, alternatives, noise)}
with limited_threads(1):
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
