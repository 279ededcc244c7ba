"""How often an interval holds for new text: `python -m benchmarks.calibration [CORPORA]`.

Many small corpora are drawn from a large real one, and the truth is their mean difference. That
takes 38,400 runs, so they are made by a few lines of ridge regression. Their predictions are stored
as a real run's are, and the report's own statistics give the intervals.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alsweep.core.corpus import Corpus
from alsweep.core.items import Labels
from alsweep.core.scoring import Scorer
from alsweep.core.tasks import CLASSIFICATION
from alsweep.storage.predictions import HeldOut, store_held_out, store_predictions
from alsweep.storage.run_folder import RunFolder
from alsweep.strategies.uncertainty import margin
from alsweep.study.report.comparisons import Comparison, compare
from alsweep.study.report.curves import ITEMS, View
from alsweep.study.report.variants import Run, Variant
from alsweep.utils.arrays import Floats, Ints, compact
from alsweep.utils.hardware import limited_threads
from alsweep.utils.streams import stream
from benchmarks.scaling import context_for

SOURCES = ("trec", "sentence_polarity")
DOCUMENTS, TEST, SEEDS, BATCH, EPISODES = 1000, 200, 40, 40, 4


class Method(NamedTuple):
    vectors: str
    strategy: str = "random"
    own_split: bool = False  # for each seed


COMPARISONS = {
    "two encoders": (Method("minilm"), Method("tfidf")),
    "two encoders, a split for each seed": tuple(
        Method(name, own_split=True) for name in ("minilm", "tfidf")
    ),
    "two strategies": (Method("minilm", "margin"), Method("minilm")),
    "equal strategies": (Method("minilm", "other random"), Method("minilm")),
    "nearly equal encoders": (Method("even"), Method("odd")),
}


def vectors_of(source: str) -> tuple[Corpus, dict[str, Floats]]:
    """`even` and `odd` are halves of MiniLM's dimensions: equally good, yet not the same."""
    from sklearn.preprocessing import normalize

    words = context_for(f"data={source} data.reserve=0 encoding=tfidf")
    dense_rows = context_for(f"data={source} data.reserve=0 encoding=minilm").encoded.matrix
    dense_rows = dense_rows - dense_rows.mean(axis=0)
    vectors = {"minilm": dense_rows, "even": dense_rows[:, ::2], "odd": dense_rows[:, 1::2]}
    vectors["tfidf"] = compact(words.encoded.matrix, words.encoded.matrix, dim=384)
    return words.corpus, {name: normalize(rows) for name, rows in vectors.items()}


def predictions(
    products: Floats, targets: Floats, pool: Ints, test: Ints, strategy: str, seed: int
) -> Iterator[Ints]:
    """For the test items, after each batch."""
    known = stream(seed, "first batch").permutation(pool)[:BATCH]
    for episode in range(EPISODES):
        mean, ridge = targets[known].mean(axis=0), 0.5 * np.eye(len(known))
        rows = products[known]
        scores = rows.T @ np.linalg.solve(rows[:, known] + ridge, targets[known] - mean) + mean
        yield scores[test].argmax(axis=1)
        left = stream(seed, strategy, episode).permutation(np.setdiff1d(pool, known))
        if strategy == "margin":
            left = left[np.argsort(-margin(scores[left]), kind="stable")]
        known = np.append(known, left[:BATCH])


def stored(
    folder: RunFolder, split: str, gold: HeldOut, labels: Labels, episodes: Iterator[Ints]
) -> Run:
    folder.path.mkdir()
    store_held_out(folder, split, {"test": gold})
    scorer, history = Scorer(labels), []
    for number, predicted in enumerate(episodes):
        line = {"episode": number, "time": 0, "labeled": BATCH * (number + 1)}
        history.append(line | {"test": {"f1": scorer.score("f1", scorer.tally(gold, predicted))}})
        store_predictions(folder, line, {"test": predicted})
    summary = {"corpus": {"task": CLASSIFICATION, "labels": labels}}
    return Run(folder, summary, history, {"identity": {"corpus": split}})


def differences(
    items: Ints, source: Corpus, vectors: dict[str, Floats], sweep: Path
) -> Iterator[tuple[str, int, Comparison]]:
    """On one small corpus: each comparison with all seeds, and with each ten of them."""
    labels = source.label_ids(source.items[item].labels for item in items)
    targets = np.eye(len(source.labels))[labels]
    runs = defaultdict(dict)
    for number, method in enumerate({each: 0 for pair in COMPARISONS.values() for each in pair}):
        rows = vectors[method.vectors][items]
        products = (rows @ rows.T).astype(float)
        for seed in range(SEEDS):
            split = seed * method.own_split
            test, pool = np.split(stream(split, "split").permutation(DOCUMENTS), [TEST])
            gold = HeldOut(list(map(str, test)), labels[test], np.arange(TEST + 1))
            episodes = predictions(products, targets, pool, test, method.strategy, seed)
            folder = RunFolder(sweep / f"{number}-{seed}")
            runs[method][seed] = stored(folder, str(split), gold, source.labels, episodes)
    view = View("test", "f1", ITEMS)
    for title, pair in COMPARISONS.items():
        for seeds in [range(SEEDS), *(range(first, first + 10) for first in range(0, SEEDS, 10))]:
            ours, theirs = (Variant("", {}, {seed: runs[v][seed] for seed in seeds}) for v in pair)
            yield title, len(seeds), compare({ours: theirs}, view)[0]


def main(corpora: int) -> None:
    print("| source | comparing | true difference | seeds | seeds alone | with items | verdicts |")
    for name in SOURCES:
        source, vectors = vectors_of(name)
        found, rng = defaultdict(list), np.random.default_rng(1)
        for _ in range(corpora):
            items = rng.permutation(len(source.items))[:DOCUMENTS]
            with tempfile.TemporaryDirectory() as sweep:
                for title, seeds, comparison in differences(items, source, vectors, Path(sweep)):
                    found[title, seeds].append(comparison)
        for (title, seeds), comparisons in sorted(found.items()):
            estimates = [each.difference for each in comparisons]
            truth = np.mean([each.mean for each in estimates])
            alone, both = (
                np.mean([low <= truth <= high for low, high in (e.interval for e in kind)])
                for kind in ([each.over_seeds_alone for each in estimates], estimates)
            )
            verdicts = np.mean([each.verdict != "inconclusive" for each in comparisons])
            cells = (name, title, f"{100 * truth:+.1f}", seeds, f"{alone:.0%}", f"{both:.0%}")
            print("|", *(f"{cell} |" for cell in cells), f"{verdicts:.1%} |", flush=True)


if __name__ == "__main__":
    with limited_threads(1):
        main(int(sys.argv[1]) if sys.argv[1:] else 60)
