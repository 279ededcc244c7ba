"""Drawing the splits that a corpus's files do not give."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import TypeAlias

from alsweep.config.fields import Rate, Whole
from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.utils.errors import InputError

Splits: TypeAlias = Mapping[str, Sequence[Item]]

_FREQUENT = 0.05  # of all items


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

    def complete(self, given: Splits) -> dict[str, Sequence[Item]]:
        """The given splits, with the missing ones drawn from the pool item by item.

        This is for published corpora, whose repeated texts belong to the benchmark.
        """
        return self._with_drawn(given, attrgetter("id"))

    def complete_by_text(self, given: Splits) -> dict[str, Sequence[Item]]:
        """As `complete`, but no model is scored on a text that it may have learnt.

        Equal texts are drawn together. A given dev or test set loses the texts that are in the
        pool, and dev also those in test. Nothing is drawn from a pool without labels, and there
        the pool's copies go instead, since the few labelled texts are the scarce ones.
        """
        pool, dev, test = (given.get(split, ()) for split in ("pool", "dev", "test"))
        if pool[0].labels is None:
            return {**given, "pool": _without(pool, [*dev, *test]), "dev": _without(dev, test)}
        apart = {**given, "dev": _without(dev, [*pool, *test]), "test": _without(test, pool)}
        return self._with_drawn(apart, attrgetter("text"))

    def _with_drawn(self, given: Splits, key: Callable[[Item], str]) -> dict[str, Sequence[Item]]:
        """Items with one key share a split, which may then be a little larger than its share."""
        training = given["pool"]
        # Cut from the end in this order, the test set stays the same whatever the other shares.
        shares = {"test": self.test, "dev": self.dev, "reserve": self.reserve}
        sizes = {
            split: max(1, round(share * len(training)))
            for split, share in shares.items()
            if share and not given.get(split)
        }
        if not sizes:
            return dict(given)
        groups = _spread_groups(self.shuffled(training), key)
        count = len(groups)
        drawn: dict[str, list[Item]] = {split: [] for split in sizes}
        for split, size in sizes.items():
            while groups and len(drawn[split]) < size:
                drawn[split] += groups.pop()
        if not groups:
            raise InputError(
                f"{count} different texts are too few to draw {' and '.join(sizes)} sets from. "
                f"Add texts, or set {' '.join(f'data.{split}=0' for split in sizes)}"
            )
        drawn["pool"] = list(chain.from_iterable(groups))
        return {**given, **{split: self.shuffled(items) for split, items in drawn.items()}}

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        """By a hash, which neither the order of the rows nor a library's version can change."""

        def key(item: Item) -> bytes:
            name = f"{self.split_seed}:{item.id}"
            return hashlib.sha256(name.encode(errors="surrogatepass")).digest()

        return sorted(items, key=key)


def _without(items: Iterable[Item], others: Iterable[Item]) -> list[Item]:
    texts = {other.text for other in others}
    return [item for item in items if item.text not in texts]


def _spread_groups(items: Sequence[Item], key: Callable[[Item], str]) -> list[list[Item]]:
    """The items grouped by key, and ordered so that every stretch is stratified by label.

    The pool is cut from the start of this order. So the start has one item of every label, which
    can then be learnt, and any text that is so frequent that it would dominate a score.
    """
    counts = Corpus.label_counts(items)
    strata: dict[str, list[int]] = defaultdict(list)
    for position, item in enumerate(items):
        rarest = min(item.labels or ("",), key=lambda label: (counts[label], label))
        strata[rarest].append(position)
    places = {at: rank / len(of) for of in strata.values() for rank, at in enumerate(of)}
    groups = defaultdict(list)
    for position, item in enumerate(items):
        groups[key(item)].append(position)

    def order(group: list[int]) -> tuple[bool, bool, float, int]:
        opens_a_label = any(places[position] == 0 for position in group)
        is_frequent = len(group) > max(1, _FREQUENT * len(items))
        # Not the earliest member, which would put texts with many copies into the pool.
        member = min(group, key=lambda position: items[position].id)
        return not opens_a_label, not is_frequent, places[member], member

    return [[items[position] for position in group] for group in sorted(groups.values(), key=order)]
