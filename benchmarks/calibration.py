"""How often an interval holds for new text: `python -m benchmarks.calibration [CORPORA]`.

Many small corpora are drawn from a large real one, and the truth is their mean difference. The runs
go through the real loop and the report's statistics, with a learner that is quick to fit.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from alsweep.budgets.options import Items
from alsweep.core.corpus import Corpus
from alsweep.core.inputs import Encoded, Examples, Inputs
from alsweep.core.items import Item
from alsweep.core.model import Model, Training
from alsweep.core.pool import Pool
from alsweep.core.query import Allowance, Query
from alsweep.core.splitting import Splitting
from alsweep.encodings.corpus import EncodedCorpus
from alsweep.encodings.hashing import Hashing
from alsweep.loop.context import Components, RunContext
from alsweep.loop.episodes import run_episodes
from alsweep.loop.journal import held_out_records
from alsweep.report.statistics.comparisons import Comparison, compare
from alsweep.report.statistics.variants import Run, Variant
from alsweep.report.statistics.view import ITEMS, View
from alsweep.results.folder import RunFolder
from alsweep.results.predictions import store_held_out, store_predictions
from alsweep.strategies.random import Random
from alsweep.strategies.uncertainty import Margin
from alsweep.utils.arrays import Floats, compact, softmax
from alsweep.utils.hardware import limited_threads
from benchmarks.scaling import context_for

SOURCES = ("trec", "sentence_polarity")
DOCUMENTS, SEEDS, BUDGET = 1000, 40, Items(initial=40, batch=40, episodes=4)


@dataclass(frozen=True)
class Ridge:
    def fit(self, train: Examples, training: Training) -> Model:
        rows, targets = train.inputs.rows, np.eye(training.label_count)[train.labels]
        duals = np.linalg.solve(rows @ rows.T + 0.5 * np.eye(len(rows)), targets - targets.mean(0))
        return RidgeModel((rows.T @ duals).astype(np.float32), targets.mean(0))


@dataclass
class RidgeModel(Model):
    weights: Floats
    bias: Floats

    def probabilities(self, inputs: Inputs) -> Floats:
        return softmax(inputs.rows @ self.weights + self.bias)


class OtherRandom(Random):
    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        return super().select(pool, allowance, rng.spawn(1)[0])


# A variant: its vectors, its strategy, and whether each seed has a split of its own.
PLAIN, NEW_SPLITS = ("minilm", Random(), False), ("minilm", Random(), True)
COMPARISONS = {
    "two encoders": (PLAIN, ("tfidf", Random(), False)),
    "two encoders, a split for each seed": (NEW_SPLITS, ("tfidf", Random(), True)),
    "two strategies": (("minilm", Margin(), False), PLAIN),
    "equal strategies": (("minilm", OtherRandom(), False), PLAIN),
    "nearly equal encoders": (("even", Random(), False), ("odd", Random(), False)),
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


def run_of(context: RunContext, vectors: Floats, id_of: dict[str, int], folder: RunFolder) -> Run:
    corpus, history = context.corpus, []
    rows = vectors[[id_of[item.id] for item in corpus.items]]
    vars(context)["encoded"] = Encoded(corpus.texts, lambda: rows)
    folder.path.mkdir()
    store_held_out(folder, corpus.fingerprint, held_out_records(context))
    run_episodes(context, [], history.append, partial(store_predictions, folder))
    summary = {"corpus": {"task": corpus.task, "labels": corpus.labels}}
    return Run(folder, summary, history, {"identity": {"corpus": corpus.fingerprint}})


def differences(
    items: list[Item], source: Corpus, vectors: dict[str, Floats], sweep: Path
) -> Iterator[tuple[str, int, Comparison]]:
    """On one small corpus: each comparison with all seeds, and with each ten of them."""
    drawn = (Splitting(split_seed=seed, dev=0).complete({"pool": items}) for seed in range(SEEDS))
    splits = [EncodedCorpus(Corpus(source.task, each, source.labels)) for each in drawn]
    runs = defaultdict(dict)
    for number, variant in enumerate({v: None for pair in COMPARISONS.values() for v in pair}):
        name, strategy, own_split = variant
        for seed in range(SEEDS):
            components = Components(Hashing(), Ridge(), strategy, budget=BUDGET, seed=seed)
            context = RunContext(components, splits[seed * own_split], sweep)
            folder = RunFolder(sweep / f"{number}-{seed}")
            runs[variant][seed] = run_of(context, vectors[name], source.id_of, folder)
    view = View("test", "f1", ITEMS)
    for title, pair in COMPARISONS.items():
        for seeds in [range(SEEDS), *(range(first, first + 10) for first in range(0, SEEDS, 10))]:
            ours, theirs = (Variant("", {}, {seed: runs[v][seed] for seed in seeds}) for v in pair)
            yield title, len(seeds), compare({ours: theirs}, view)[0]


def main(corpora: int) -> None:
    print("| source | comparing | true difference | seeds | seeds alone | with items | verdicts |")
    for name in SOURCES:
        source, vectors = vectors_of(name)
        found, rng = defaultdict(list), np.random.default_rng(0)
        for _ in range(corpora):
            items = [source.items[i] for i in rng.permutation(len(source.items))[:DOCUMENTS]]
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
