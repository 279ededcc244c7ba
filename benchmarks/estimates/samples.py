"""Simulated projects: a sample of a real corpus, encoded once and split anew for each seed."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.core.inputs import Encoded
from alsweep.encodings.base import Encoding
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.loop.context import RunContext
from alsweep.utils.arrays import Ints
from alsweep.utils.hardware import Hardware
from alsweep.utils.streams import stream
from benchmarks.measuring import context_for

SAMPLE, POOL = 3200, 1700  # the rest of the sample is the new text that gives the true score


class Reordered(EncodedCorpus):
    """The sample's own vectors, so that a new split encodes nothing."""

    def __init__(self, sample: RunContext, order: Ints) -> None:
        items = [sample.corpus.items[item] for item in order]
        super().__init__(
            replace(sample.corpus, splits={"pool": items[:POOL], "test": items[POOL:]})
        )
        self.pool = sample.encoded_corpus.pool
        self.rows = sample.inputs(order).rows

    def encoded(self, encoding: Encoding, hardware: Hardware) -> Encoded:
        return Encoded(self.texts, lambda: self.rows)


@cache
def sample_of(overrides: str) -> RunContext:
    """Of the makers' training items alone, since their test items may be of another kind."""
    whole = context_for(overrides)
    items = whole.corpus.splits["pool"]
    drawn = stream(0, "sample").permutation(len(items))[:SAMPLE]
    corpus: Corpus = replace(
        whole.corpus,
        splits={"pool": [items[n] for n in drawn]},
        declared_labels=whole.corpus.labels,
    )
    return RunContext(whole.components, EncodedCorpus(corpus), Path())


def project_of(overrides: str, seed: int) -> RunContext:
    sample = sample_of(overrides)
    order = stream(seed, "split").permutation(len(sample.corpus.items))
    return RunContext(replace(sample.components, seed=seed), Reordered(sample, order), Path())
