"""Whether bfloat16 in the BiLSTM moves AURC's scores by more than a change of seed does."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from alsweep.core.corpus import Corpus
from alsweep.data.aurc import Aurc
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.encodings.transformer import Transformer
from alsweep.learners.taggers import BilstmCnnCrf
from alsweep.loop.components import Components
from alsweep.loop.context import RunContext
from alsweep.utils.downloads import data_folder
from alsweep.utils.hardware import Hardware
from benchmarks.measuring import Row

SEEDS, EPOCHS, STRIDES = 5, 20, {"pool": 22, "test": 3}


def rows() -> Iterator[Row]:
    whole = Aurc(data_folder() / "aurc").load()
    corpus = Corpus(whole.task, {name: whole.splits[name][::n] for name, n in STRIDES.items()})
    parts = Transformer("sentence-transformers/all-MiniLM-L6-v2"), BilstmCnnCrf(max_epochs=EPOCHS)
    shared = EncodedCorpus(corpus)

    def f1(seed: int, precision: str) -> float:
        components = Components(*parts, seed=seed)
        context = RunContext(components, shared, Path(), Hardware("cpu", precision))
        vars(context)["encoded"] = shared.encoded(components.encoding, Hardware())  # the same
        return 100 * context.scores(context.fit(context.gold("pool")))["test"]["f1"]

    rounded, exact = np.array(
        [[f1(seed, precision) for seed in range(SEEDS)] for precision in ("bfloat16", "float32")]
    )
    yield Row(
        f"test F1 of `bilstm_cnn_crf` on {corpus.sizes['pool']} sentences, {SEEDS} seeds",
        f"bfloat16 {rounded.mean():.2f} ± {rounded.std(ddof=1):.2f}",
        f"float32 {exact.mean():.2f} ± {exact.std(ddof=1):.2f}",
        f"a seed's two differ by at most {np.abs(rounded - exact).max():.2f}",
    )
