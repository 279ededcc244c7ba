"""A model's vectors, cached by text: no text is encoded twice, in whichever corpus it comes up.

They are stored in parts as they are made, so an encoding that is killed loses one part at most.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from alsweep.core.texts import Texts
from alsweep.utils.arrays import Floats, Ints, bounds_of
from alsweep.utils.cache import Arrays, cached_arrays, entries_with
from alsweep.utils.files import digest
from alsweep.utils.progress import progress

CHARACTERS_PER_PART = 40_000  # some ten seconds' work for BERT base on one core


def rows_by_item(key: object, texts: Texts, encode: Callable[[Texts], Floats], what: str) -> Floats:
    """`key` identifies `encode`, whose rows for an item must depend on that item alone."""
    kind = f"items/{digest(key)[:32]}"
    names, starts = _names(texts), bounds_of(texts.positions)
    missing: dict[int, list[int]] = {}  # the items of each name
    for item, name in enumerate(names.tolist()):
        missing.setdefault(name, []).append(item)

    def compute(items: Ints) -> Arrays:
        part = texts.take(items)
        return {"names": names[items], "starts": bounds_of(part.positions), "rows": encode(part)}

    def parts() -> Iterator[Arrays]:
        yield from entries_with(kind, "names", lambda held: missing.keys() & held.tolist())
        if missing:
            firsts = np.array([items[0] for items in missing.values()])
            for items in progress(what, _divided(texts, firsts)):
                yield cached_arrays(kind, names[items].tolist(), partial(compute, items))

    rows = np.empty((0, 0), np.float32)
    for part in parts():
        if not rows.size:
            rows = np.empty((starts[-1], part["rows"].shape[1]), np.float32)
        of_items = np.split(part["rows"], part["starts"][1:-1])
        for name, of_item in zip(part["names"].tolist(), of_items, strict=True):
            for item in missing.pop(name, ()):
                rows[starts[item] : starts[item + 1]] = of_item
    return rows


def _names(texts: Texts) -> Ints:
    """A hash of each item's text and topic."""
    items = zip(texts.tokens or texts.strings, texts.topics or [None] * len(texts), strict=True)
    hashes = (hashlib.sha256(json.dumps(item).encode()).digest()[:8] for item in items)
    return np.frombuffer(b"".join(hashes), "<i8")


def _divided(texts: Texts, items: Ints) -> list[Ints]:
    """Parts of about the same work, each with items of like length."""
    sizes = np.array([len(texts.strings[item]) for item in items], np.int64)
    order = np.argsort(sizes, kind="stable")
    part_of = bounds_of(sizes[order])[:-1] // CHARACTERS_PER_PART
    return np.split(items[order], np.flatnonzero(np.diff(part_of)) + 1)
