"""The parts of a corpus's reserve, in the sub-instance paper's three roles."""

from typing import NamedTuple

import numpy as np

from alsweep.core.corpus import Corpus
from alsweep.utils.arrays import Ints
from alsweep.utils.streams import stream


class Reserve(NamedTuple):
    training: Ints  # of the simulated annotators
    threshold: Ints  # sets how unsure they must be to abstain
    neutrality: Ints  # their answers here train the neutrality model

    @classmethod
    def of(cls, corpus: Corpus) -> "Reserve":
        """Five, one and two eighths; the same for every seed."""
        ids = stream(0, "reserve").permutation(corpus.ids("reserve"))
        return cls(*np.split(ids, [len(ids) * 5 // 8, len(ids) * 6 // 8]))
