"""How often an interval holds for new text: `python -m benchmarks.calibration [CORPORA]`.

Many small corpora are drawn from a large real one, and the truth is their mean difference. Each
gets one bank of runs with 40 seeds, and smaller sweeps are disjoint parts of that bank. The runs
are a few lines of ridge regression, kept in memory. The report's own code gives the intervals.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alsweep.core.corpus import Corpus
from alsweep.core.scoring import Scorer
from alsweep.core.tasks import CLASSIFICATION
from alsweep.storage.predictions import HeldOut
from alsweep.storage.run_folder import RunFolder
from alsweep.strategies.uncertainty import margin
from alsweep.study.report.comparisons import compare
from alsweep.study.report.curves import ITEMS, View
from alsweep.study.report.estimates import Estimate
from alsweep.study.report.variants import Run, Variant
from alsweep.utils.arrays import Floats, Ints, compact
from alsweep.utils.hardware import limited_threads
from benchmarks.scaling import context_for

SOURCES = ("trec", "sentence_polarity", "ag_news")
DOCUMENTS, TEST, BATCH, EPISODES = 1000, 200, 40, 4
SEEDS = (2, 3, 5, 10, 40)
SWEEPS = 4  # of each size on a corpus, as far as the bank goes
NOWHERE = RunFolder(Path("nowhere"))


class Method(NamedTuple):
    encoding: str
    strategy: str = "random"
    own_split: bool = False  # for each seed


EQUAL = "two equal strategies"
COMPARISONS = {
    EQUAL: (Method("minilm", "other random"), Method("minilm")),
    "margin and random": (Method("minilm", "margin"), Method("minilm")),
    "coreset and random": (Method("minilm", "coreset"), Method("minilm")),
    "MiniLM and TF-IDF": (Method("minilm"), Method("tfidf")),
    "the same, with a split for each seed": (
        Method("minilm", own_split=True),
        Method("tfidf", own_split=True),
    ),
    "two halves of MiniLM": (Method("even"), Method("odd")),
}


class Draw(NamedTuple):
    """One sweep's comparison."""

    difference: Estimate
    outcome: str
    outcome_with_all_seeds: str


@dataclass(frozen=True, eq=False, kw_only=True)
class RunInMemory(Run):
    gold: HeldOut
    predicted: Sequence[Ints]

    def predictions(self, split: str) -> tuple[HeldOut, Sequence[Ints]]:
        return self.gold, self.predicted


def vectors_of(source: str) -> tuple[Corpus, dict[str, Floats]]:
    """`even` and `odd` are halves of MiniLM's dimensions: about equally good, yet not the same."""
    from sklearn.preprocessing import normalize

    words = context_for(f"data={source} data.reserve=0 encoding=tfidf")
    dense_rows = context_for(f"data={source} data.reserve=0 encoding=minilm").encoded.matrix
    dense_rows = dense_rows - dense_rows.mean(axis=0)
    vectors = {"minilm": dense_rows, "even": dense_rows[:, ::2], "odd": dense_rows[:, 1::2]}
    vectors["tfidf"] = compact(words.encoded.matrix, words.encoded.matrix, dim=384)
    return words.corpus, {name: normalize(rows) for name, rows in vectors.items()}


def episodes(
    products: Floats, targets: Floats, first: Ints, left: Ints, strategy: str
) -> Iterator[tuple[Ints, Ints]]:
    """Each batch, and every item's predicted label after it. `left` comes in random order."""
    known = first
    for episode in range(EPISODES):
        mean, ridge = targets[known].mean(axis=0), 0.5 * np.eye(len(known))
        rows = products[known]
        scores = rows.T @ np.linalg.solve(rows[:, known] + ridge, targets[known] - mean) + mean
        yield known[-BATCH:], scores.argmax(axis=1)
        if strategy == "margin":
            left = left[np.argsort(-margin(scores[left]), kind="stable")]
        elif strategy == "coreset" and episode < EPISODES - 1:
            left = furthest_first(products, rows.max(axis=0), left)
        known, left = np.append(known, left[:BATCH]), left[BATCH:]


def furthest_first(products: Floats, nearness: Floats, left: Ints) -> Ints:
    picks = []
    for _ in range(BATCH):
        picks.append(left[nearness[left].argmin()])
        nearness = np.maximum(nearness, products[picks[-1]])
        nearness[picks[-1]] = np.inf
    return np.append(picks, left[~np.isin(left, picks)])


def bank(
    method: Method, rows: Floats, labels: Ints, names: Sequence[str], corpus: int
) -> Iterator[Run]:
    products, targets = (rows @ rows.T).astype(float), np.eye(len(names))[labels]
    scorer, summary = Scorer(names), {"corpus": {"task": CLASSIFICATION, "labels": names}}
    for seed in range(max(SEEDS)):
        if method.own_split or not seed:
            test, pool = np.split(np.random.default_rng(seed).permutation(DOCUMENTS), [TEST])
            gold = HeldOut(list(map(str, test)), labels[test], np.arange(TEST + 1))
        rng = np.random.default_rng([corpus, seed, 1])
        first, left = np.split(rng.permutation(pool), [BATCH])
        if method.strategy == "other random":
            left = rng.permutation(left)
        batches, everywhere = zip(
            *episodes(products, targets, first, left, method.strategy), strict=True
        )
        predicted = [each[test] for each in everywhere]
        history = [
            {"labeled": BATCH * number, "test": {"f1": scorer.score("f1", scorer.tally(gold, p))}}
            for number, p in enumerate(predicted, start=1)
        ]
        yield RunInMemory(
            NOWHERE, summary, history, {}, batches=batches, gold=gold, predicted=predicted
        )


def draws(
    source: Corpus, vectors: dict[str, Floats], corpus: int
) -> Iterator[tuple[str, int, Draw]]:
    """On one small corpus: each comparison, with each number of seeds."""
    items = np.random.default_rng([corpus, 0, 2]).permutation(len(source.items))[:DOCUMENTS]
    labels = source.label_ids(source.items[item].labels for item in items)
    runs = {
        method: list(bank(method, vectors[method.encoding][items], labels, source.labels, corpus))
        for method in {method for pair in COMPARISONS.values() for method in pair}
    }
    view = View("test", "f1", ITEMS)

    def variant(method: Method, seeds: range) -> Variant:
        factors = {"encoding": method.encoding, "strategy": method.strategy}
        return Variant("", factors, {seed: runs[method][seed] for seed in seeds})

    for title, (ours, theirs) in COMPARISONS.items():
        found = [
            (size, *compare({variant(ours, seeds): variant(theirs, seeds)}, view))
            for size in SEEDS
            for first in range(0, max(SEEDS), size)[:SWEEPS]
            for seeds in [range(first, first + size)]
        ]
        for size, each in found:
            yield title, size, Draw(each.difference, each.outcome, found[-1][1].outcome)


def cell(found: Sequence[Draw], truth: float) -> str:
    """In percent: intervals that hold, verdicts, false verdicts, and wrongly given up."""
    intervals = np.array([draw.difference.interval for draw in found])
    holds = (intervals[:, 0] <= truth) & (truth <= intervals[:, 1])
    signs = np.array([{"better": 1, "worse": -1}.get(draw.outcome, 0) for draw in found])
    is_false = (signs != 0) & (signs != np.sign(truth))
    given_up = [
        draw.outcome == "limited" and draw.outcome_with_all_seeds in ("better", "worse")
        for draw in found
    ]
    return " / ".join(f"{100 * np.mean(x):.1f}" for x in (holds, signs != 0, is_false, given_up))


def main(corpora: int) -> None:
    print(cell.__doc__)
    print("| comparing | source | true difference |", *(f"{size} seeds |" for size in SEEDS))
    for name in SOURCES:
        source, vectors = vectors_of(name)
        found = defaultdict(list)
        for corpus in range(corpora):
            for title, size, draw in draws(source, vectors, corpus):
                found[title, size].append(draw)
        for title in COMPARISONS:
            means = [draw.difference.mean for draw in found[title, max(SEEDS)]]
            truth = 0.0 if title == EQUAL else float(np.mean(means))
            cells = (cell(found[title, size], truth) for size in SEEDS)
            print("|", " | ".join([title, name, f"{100 * truth:+.1f}", *cells]), "|", flush=True)


if __name__ == "__main__":
    with limited_threads(1):
        main(int(sys.argv[1]) if sys.argv[1:] else 400)
