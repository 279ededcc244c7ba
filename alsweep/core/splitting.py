"""Drawing the splits that a corpus's files do not give."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from alsweep.config.settings import Rate, Whole
from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.utils.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Splitting:
    """The settings of a source that draws splits. Each share is of the training part."""

    split_seed: Whole = 0
    reserve: Rate = 0.0
    dev: Rate = 0.1
    test: Rate = 0.2

    def __post_init__(self) -> None:
        if round(self.reserve + self.dev + self.test, 9) >= 1:
            raise InputError(
                f"data.reserve ({self.reserve}), data.dev ({self.dev}) and data.test "
                f"({self.test}) leave nothing for the pool. Make their sum less than 1."
            )

    def complete(self, given: Mapping[str, Sequence[Item]]) -> dict[str, Sequence[Item]]:
        """The given splits, with the missing ones drawn from the pool."""
        training = given["pool"]
        # Cut from the end in this order, the test set stays the same whatever the other shares.
        shares = {"reserve": self.reserve, "dev": self.dev, "test": self.test}
        sizes = {
            split: max(1, round(share * len(training)))
            for split, share in shares.items()
            if share and not given.get(split)
        }
        if not sizes:
            return dict(given)
        if (left := len(training) - sum(sizes.values())) < 1:
            raise InputError(
                f"{len(training)} items are too few to draw {' and '.join(sizes)} sets from. "
                f"Add items, or set {' '.join(f'data.{split}=0' for split in sizes)}."
            )
        spread = iter(_spread_labels(self.shuffled(training)))
        drawn = {
            split: self.shuffled(islice(spread, size))
            for split, size in {"pool": left, **sizes}.items()
        }
        return {**given, **drawn}

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        """By a hash, which neither the order of the rows nor a library's version can change."""

        def key(item: Item) -> bytes:
            name = f"{self.split_seed}:{item.id}"
            return hashlib.sha256(name.encode(errors="surrogatepass")).digest()

        return sorted(items, key=key)


def _spread_labels(items: Sequence[Item]) -> list[Item]:
    """An order in which every stretch has the mix of the whole, and that opens with every label.

    The pool is cut from the start, so a label with one item is in the pool.
    """
    counts = Corpus.label_counts(items)
    strata: dict[str, list[int]] = defaultdict(list)
    for position, item in enumerate(items):
        rarest = min(item.labels or ("",), key=lambda label: (counts[label], label))
        strata[rarest].append(position)
    places = sorted(
        (rank / len(stratum), position)
        for stratum in strata.values()
        for rank, position in enumerate(stratum)
    )
    return [items[position] for _, position in places]
