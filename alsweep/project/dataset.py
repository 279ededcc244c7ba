"""`goal=dataset` in a project: the store's answers as the goal takes them, and its checks.

Items go by their numbers in the store, and a label is its marks' keys in JSON.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from alsweep.core.parts import gaps_in
from alsweep.core.scheme import Marks, Scheme
from alsweep.goals.check import Check, Known
from alsweep.goals.options import Dataset
from alsweep.goals.progress import Progress
from alsweep.storage.history import MEASURING, ONE_BY_ONE
from alsweep.storage.requests import Requests
from alsweep.storage.store import Store
from alsweep.utils.arrays import Ints

_WITHOUT_A_HINT = (*MEASURING, "unasked", "dispute")


@dataclass(frozen=True)
class StoredCheck:
    check: Check
    categories: list[str]  # the labels' keys when it began
    stamps: Ints  # by item, as `_Pool` had them then
    date: str


class _Pool(NamedTuple):
    rows: Ints  # by item
    stamps: Ints  # by item, a checksum of its text and its number of rows


def progress_in(store: Store) -> Progress | None:
    """None unless the project has this goal."""
    if not (settings := store.fact("goal")):
        return None
    with store.lock:
        history, last = store.history, last_check(store)
        pool, name = _pool(store, store.fact("texts_version", 0)), label_namer(store.scheme)
        by_people, unprompted, by_others = dict[int, str](), dict[int, str](), dict[int, str]()
        skipped = set[int]()
        for item, answer in history.answers.items():
            is_settled = answer.role in ONE_BY_ONE and item not in history.reopened
            if answer.marks is not None and not gaps_in(answer.marks):  # the goal counts whole rows
                (by_people if is_settled else by_others)[item] = name(answer.marks)
            if item not in by_people and item not in history.reopened:
                theirs = (o for o in history.opinions(item) if o.role in ONE_BY_ONE)
                skipped.update(item for opinion in theirs if opinion.marks is None)
        for item in {last.check.items[place] for place in last.check.sample} if last else ():
            blind = history.blind_answer(item)
            if blind and blind.role in ONE_BY_ONE and blind.draw in _WITHOUT_A_HINT:
                unprompted[item] = name(blind.marks) if blind.marks is not None else ""
        waiting = Requests(store).unanswered()
    out = {request.item for request in waiting if request.is_firm or request.handout is not None}
    changed = np.flatnonzero(last.stamps != pool.stamps[: len(last.stamps)]) if last else ()
    known = Known(pool.rows, by_people, unprompted, by_others, skipped, {*map(int, changed)}, out)
    is_void = bool(last and last.categories != _categories(store.scheme))
    return Progress(Dataset(**settings), known, last.check if last else None, is_void)


def store_check(store: Store, check: Check) -> None:
    """Every check stays in the store, with its frozen labels, its sample and its bounds."""
    stamps = _pool(store, store.fact("texts_version", 0)).stamps.tolist()
    about = {"categories": _categories(store.scheme), "stamps": stamps, "date": str(date.today())}
    store.set_fact(f"check {check.number}", {"check": check.as_json(), **about})
    store.set_fact("last_check", [check.number, check.model])


def last_check(store: Store) -> StoredCheck | None:
    return _stored_check(store, *last) if (last := store.fact("last_check")) else None


def label_namer(scheme: Scheme) -> Callable[[Marks], str]:
    """By keys, so that renaming a label changes none."""
    return cache(lambda marks: json.dumps(scheme.keyed(marks)))


def marks_named(label: str, scheme: Scheme) -> Marks:
    return scheme.named(json.loads(label))


@lru_cache(maxsize=2)
def _stored_check(store: Store, number: int, model: str) -> StoredCheck:
    found = store.fact(f"check {number}")
    return StoredCheck(
        Check(**found["check"]), found["categories"], np.array(found["stamps"]), found["date"]
    )


@lru_cache(maxsize=2)
def _pool(store: Store, texts_version: int) -> _Pool:
    rows, stamps = np.zeros((2, store.value("SELECT max(item) + 1 FROM items")), np.int64)
    count = "SELECT count(*) FROM rows WHERE rows.item = items.item"
    pool = f"SELECT item, ({count}), digest FROM items WHERE split = 'pool' AND item > ?"
    for item, own_rows, digest in store.scan(pool):
        rows[item], stamps[item] = own_rows, crc32(digest, own_rows)
    return _Pool(rows, stamps)


def _categories(scheme: Scheme) -> list[str]:
    return sorted(category.key for category in scheme.current.values())
