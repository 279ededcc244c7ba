"""A model's rows, cached by text in shards: no text is encoded twice, in whichever corpus.

Each shard is stored as soon as it is made. So work that is killed loses one shard at most, several
jobs can share a corpus, and any process can see how far they are.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from alsweep.core.texts import Texts
from alsweep.utils.arrays import Floats, Ints, Mask, bounds_of, ranges
from alsweep.utils.cache import Arrays, CacheEntry, cached_arrays, entries, scratch_matrix
from alsweep.utils.files import digest
from alsweep.utils.progress_bar import progress

LEAST_CHARACTERS = 40_000  # in a shard: some ten seconds' work for BERT base on one core
MOST_SHARDS = 1000  # a larger corpus gets larger shards, since shared disks are slow to list files
ROWS_AT_ONCE = 16_384


class Shards:
    """The rows that `encode` gives for `texts`. Those of a text must depend on that text alone.

    `key` identifies `encode`, and `what` names the work in a progress bar. Equal texts are encoded
    once, so a shard is an array of places among the distinct texts.
    """

    def __init__(
        self, key: object, texts: Texts, encode: Callable[[Texts], Floats], what: str
    ) -> None:
        self.texts, self.encode, self.what = texts, encode, what
        self._kind = f"items/{digest(key)[:32]}"
        self._hashes, self._firsts, self._distinct_of, self._copies = np.unique(
            texts.hashes, return_index=True, return_inverse=True, return_counts=True
        )
        self._is_stored = np.zeros(len(self._hashes), bool)
        self._seen: set[CacheEntry] = set()

    def done(self) -> int:
        """How many of the texts are stored by now. Asking again reads only what is new."""
        return int(self._copies[self._stored()].sum())

    def characters_left(self) -> int:
        return int(self._sizes[~self._stored()].sum())

    def complete(self, job: int = 0, jobs: int = 1) -> None:
        """Encode what is missing of this job's share. The shares do not depend on the cache."""
        wanted = np.zeros(len(self._hashes), bool)
        for shard in self._divided(~wanted)[job::jobs]:
            wanted[shard] = True
        for _ in self._encoded(wanted & ~self._stored()):
            pass

    def rows(self) -> Floats:
        """Of shape (positions, dimensions), and on disk if large. What is missing is encoded."""
        starts = bounds_of(self.texts.positions)
        items, first_item = np.argsort(self._distinct_of, kind="stable"), bounds_of(self._copies)
        wanted = np.ones(len(self._hashes), bool)
        rows = np.empty((0, 0), np.float32)
        for shard in self._holding(wanted):
            if not rows.size:
                rows = scratch_matrix(starts[-1], shard["rows"].shape[1])
            places, distinct = self._find(shard["hashes"], wanted)
            wanted[distinct] = False
            filled = items[ranges(first_item[distinct], self._copies[distinct])]
            lengths = self.texts.positions[filled]
            sources = ranges(shard["starts"][places].repeat(self._copies[distinct]), lengths)
            targets = ranges(starts[filled], lengths)
            for start in range(0, len(targets), ROWS_AT_ONCE):
                block = slice(start, start + ROWS_AT_ONCE)
                rows[targets[block]] = shard["rows"][sources[block]]
        return rows

    def _holding(self, wanted: Mask) -> Iterator[Arrays]:
        """Stored shards with wanted texts, then new ones. The caller updates `wanted` meanwhile."""
        for entry in entries(self._kind):
            hashes = entry.peek("hashes")
            if hashes is not None and len(self._find(hashes, wanted)[0]) and (read := entry.open()):
                yield read
        yield from self._encoded(wanted)

    def _encoded(self, wanted: Mask) -> Iterator[Arrays]:
        for shard in progress(self.what, self._divided(wanted)) if wanted.any() else ():
            hashes, texts = self._hashes[shard], self.texts.take(self._firsts[shard])
            yield self._store(hashes, texts)

    def _store(self, hashes: Ints, texts: Texts) -> Arrays:
        def compute() -> Arrays:
            rows = np.asarray(self.encode(texts), np.float32)
            return {"hashes": hashes, "starts": bounds_of(texts.positions), "rows": rows}

        return cached_arrays(self._kind, hashes.tolist(), compute)

    def _stored(self) -> Mask:
        for entry in set(entries(self._kind)) - self._seen:
            if (hashes := entry.peek("hashes")) is not None:
                self._is_stored[self._find(hashes, ~self._is_stored)[1]] = True
                self._seen.add(entry)
        return self._is_stored

    def _find(self, hashes: Ints, wanted: Mask) -> tuple[Ints, Ints]:
        """The wanted texts among these: their places in `hashes`, and among the distinct texts."""
        distinct = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        places = np.flatnonzero((self._hashes[distinct] == hashes) & wanted[distinct])
        return places, distinct[places]

    def _divided(self, wanted: Mask) -> list[Ints]:
        """Into shards of about the same work, each with texts of like length.

        Leaving out whole shards does not change the others. So work that is resumed or shared out
        forms the same batches, and rounds the same way, as one unbroken job.
        """
        size = max(LEAST_CHARACTERS, self._sizes.sum() // MOST_SHARDS)
        order = np.flatnonzero(wanted)
        order = order[np.argsort(self._sizes[order], kind="stable")]
        before, shards, start = bounds_of(self._sizes[order]), [], 0
        while start < len(order):
            end = int(np.searchsorted(before, before[start] + size))
            shards.append(order[start:end])
            start = end
        return shards

    @cached_property
    def _sizes(self) -> Ints:
        return np.fromiter(map(len, self.texts.strings), np.int64)[self._firsts]
