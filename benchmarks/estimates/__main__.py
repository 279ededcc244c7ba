"""`python -m benchmarks.estimates [dev]`: simulates the projects, and prints the tables."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from alsweep.utils.hardware import limited_threads
from benchmarks.estimates.noise import planted
from benchmarks.estimates.projects import ASSESSED_AT, Record, audited, unaudited

SINGLE_LABEL = ("trec", "sentence_polarity", "ag_news", "banking77")
SEEDS = dict.fromkeys(SINGLE_LABEL, 30) | {"goemotions": 20, "aurc": 6, "wnut17": 6}
IS_DEV = sys.argv[1:] == ["dev"]


def table(
    work: Callable[[str, int], Iterator[Record]], corpora: Sequence[str], share: float = 1
) -> pd.DataFrame:
    rows = []
    for corpus in corpora:
        count = round(share * SEEDS[corpus])
        for seed in range(max(2, count // 8)) if IS_DEV else range(100, 100 + count):
            rows += [{"corpus": corpus, "seed": seed} | r for r in work(f"data={corpus}", seed)]
    return pd.DataFrame(rows)


def coverage(rows: pd.DataFrame) -> pd.DataFrame:
    figures = {
        "held": rows.truth.between(rows.low, rows.high),
        "width": rows.high - rows.low,
        "bias": rows.value - rows.truth,
        "truth": rows.truth,
    }
    groups = rows.assign(**figures).groupby(["method", "labels", "later", "corpus"])
    return (100 * groups[list(figures)].mean()).round(1).assign(projects=groups.size())


with limited_threads(1):
    noise = table(planted, SINGLE_LABEL, 0.5)
    print((100 * noise.groupby(["corpus", "method"])[["ranking", "list"]].mean()).round(1))
    rows = pd.concat([table(audited, list(SEEDS)), table(unaudited, list(SEEDS), 0.5)])

Path(".bench_cache").mkdir(exist_ok=True)
rows.to_csv(".bench_cache/estimates.csv")
print(coverage(rows).to_string())
last = rows[(rows.labels == rows.later) & (rows.labels == ASSESSED_AT[-1])]
scores = 100 * last.pivot(index=["corpus", "seed"], columns="method", values="truth")
cost = (scores.unweighted - scores.audit).dropna().groupby("corpus").agg(["mean", "sem"])
print("What the audit costs", cost.round(1), sep="\n")
doubled = rows[rows.later == 2 * rows.labels]
gains = (100 * doubled.gain).groupby(doubled.worth_buying).describe(percentiles=[0.1, 0.9])
print("What twice the labels gave", gains.round(1), sep="\n")
