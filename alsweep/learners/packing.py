"""The packed order of a batch's words: every first word, then every second word, and so on."""

from dataclasses import dataclass

import numpy as np

from alsweep.utils.arrays import Ints, ranges


@dataclass(frozen=True)
class Packing:
    """Within each step the longest sentence comes first, as in torch's PackedSequence."""

    step_sizes: Ints  # how many sentences have a word at each step
    packed: Ints  # for each packed place, the word's place in reading order
    unpacked: Ints  # the reverse

    @classmethod
    def of(cls, lengths: Ints) -> "Packing":
        steps = ranges(np.zeros_like(lengths), lengths)
        length_at = np.repeat(lengths, lengths)
        packed = np.lexsort((-length_at, steps))
        return cls(np.bincount(steps), packed, np.argsort(packed))
