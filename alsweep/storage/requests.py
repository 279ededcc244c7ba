"""The items that people are asked about: those that wait their turn, and those that are out."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from alsweep.core.parts import Part
from alsweep.core.scheme import Marks
from alsweep.storage.database import as_json
from alsweep.storage.history import MEASURING, Draw, Entry
from alsweep.storage.store import Store

_OPEN = "received < wanted"
_UNLEASED = "item NOT IN (SELECT item FROM leases WHERE until > ?)"


class Request(NamedTuple):
    """An item has at most one. Once answered, it stays until the item is asked about again."""

    item: int
    draw: Draw
    cost: float = 0.0
    rank: int = 0  # the lowest goes out first
    is_firm: bool = False  # otherwise a newer model's choice may replace it while it waits
    since: int = 0  # only entries after this one answer it
    wanted: int = 1  # opinions
    received: int = 0
    hint: Mapping[str, Any] | None = None  # the model's `label`, and its `likeliest` labels
    handout: int | None = None  # the same for the items that went out together; None: it waits
    batch: int | None = None  # if it went out in one
    shown_as: str | None = None  # the id that it had then
    part: Part | None = None  # the words of a sentence to judge; None: all of it

    @property
    def suggestion(self) -> Marks | None:
        return self.hint.get("label") if self.hint else None


@dataclass(frozen=True)
class Requests:
    store: Store

    def where(self, condition: str = "1", *values: object) -> list[Request]:
        return list(map(self._request, self._stored(condition, *values)))

    def of(self, item: int) -> Request | None:
        return next(iter(self.where("item = ?", item)), None)

    def open(self) -> list[Request]:
        return self.where(_OPEN)

    def unanswered(self, *, in_batches: bool = False) -> list[Request]:
        """Nobody waits for a second opinion, so these are all that hold the work up."""
        return self.where(f"{_OPEN} AND received = 0" + " AND batch IS NOT NULL" * in_batches)

    def add(self, requests: Iterable[Request], overlap: float = 0.0) -> None:
        """Append them to the queue. `overlap` is the share that a second person gets too."""
        store = self.store
        with store.transaction():
            number = store.fact("requests", 0)
            for request in requests:
                before, number = self.of(request.item), number + 1
                if before and before.received == 0 < before.wanted:
                    continue  # someone else has just asked for it
                if before and before.draw in MEASURING:  # it stays in the random sample
                    request = request._replace(draw=before.draw, handout=before.handout, part=None)
                if before:
                    request = request._replace(shown_as=before.shown_as)
                # Rounded over all requests, so that a small share holds for small batches too.
                wanted = 1 + round(overlap * number) - round(overlap * (number - 1))
                hint = None if request.draw in MEASURING else self._keyed(request.hint)
                part: Any = as_json(request.part)
                values = request._replace(rank=number, wanted=wanted, hint=hint, part=part)
                store.sql(f"REPLACE INTO requests VALUES ({', '.join('?' * len(values))})", *values)
                store.count_received(request.item)
            store.set_fact("requests", number)

    def ask_again(self, items: Iterable[int], by: str) -> None:
        """The next answer for each takes the place of all earlier ones."""
        store = self.store
        with store.transaction():
            for item in items:
                cost = store.history.cost_of(item)
                store.record(Entry(item, None, by, "reviewer", action="reopen", draw="again"))
                self.add([Request(item, "again", cost, is_firm=True, since=store.history.last)])

    def drop_waiting(self) -> None:
        """Make room for a newer model's choice."""
        store = self.store
        store.sql(f"DELETE FROM requests WHERE {_OPEN} AND handout IS NULL AND NOT is_firm")
        # Otherwise the share that gets a second opinion would count requests that never went out.
        store.set_fact("requests", store.value("SELECT max(rank) FROM requests"))

    def close_all(self) -> None:
        """Nothing more is needed. A late answer still counts."""
        self.drop_waiting()
        self.store.sql(f"UPDATE requests SET wanted = 0 WHERE {_OPEN} AND received = 0")

    def waiting(self) -> int:
        """How many have yet to go out."""
        return self.store.value(f"SELECT count(*) FROM requests WHERE {_OPEN} AND handout IS NULL")

    def draw_at_random(self, count: int, overlap: float = 0.0) -> None:
        """Queue the next items in the audit's order, for when no model's choice is waiting.

        Past the audit's share they are a fair sample only if nothing else has picked items.
        """
        store, answers = self.store, self.store.history.answers
        free = (i for i in store.scan_in_random_order() if i not in answers and not self.of(i))
        picked = "SELECT 1 FROM requests WHERE draw != 'random' AND handout NOT NULL LIMIT 1"
        audit = min(store.fact("audit") or 0, store.fact("audit_ends_at", 1))
        fair_below = audit if store.value(picked) else 1
        by_words, drawn = store.fact("budget")["unit"] == "tokens", []
        for item in islice(free, count):
            ((key, words),) = store.sql("SELECT random_key, length FROM items WHERE item = ?", item)
            draw: Draw = "random" if key < fair_below else "strategy"
            drawn.append(Request(item, draw, words if by_words else 1))
        self.add(self._affordable(drawn), overlap)

    def drop_parts(self) -> None:
        """Drop open requests for parts, if the strategy asks for none. Late answers count."""
        self.store.sql(f"DELETE FROM requests WHERE {_OPEN} AND part IS NOT NULL")

    def left(self) -> float:
        """What is left of budget.total, after the answers so far and the items that are out."""
        if (total := self.store.fact("budget", {}).get("total")) is None:
            return math.inf
        out = self._stored(f"{_OPEN} AND received = 0 AND handout IS NOT NULL")
        return round(total - self.store.history.spent - sum(map(self._still_to_pay, out)), 9)

    # Batches, which go out as files or to Label Studio.

    def make_batch(self) -> int | None:
        """Batch all items that nobody is working on. Returns its number, or None if empty."""
        store = self.store
        with store.transaction():
            free = f"{_OPEN} AND received = 0 AND batch IS NULL AND {_UNLEASED}"
            if not (requests := self._affordable(self.where(free, time.time()))):
                return None
            store.set_fact("batches", number := store.fact("batches", 0) + 1)
            self.hand_out(requests)
            items = ((number, request.item) for request in requests)
            store.sql_for_each("UPDATE requests SET batch = ? WHERE item = ?", items)
            return number

    def close_batches(self) -> None:
        """Return the open batches' unanswered items to the queue. A late answer still counts."""
        self.store.sql(f"UPDATE requests SET batch = NULL WHERE {_OPEN} AND received = 0")

    # Leases, by which the screen and Python hand items out.

    def held_by(self, holder: str) -> list[Request]:
        """The requests that this person holds, and has yet to answer."""
        leased = "item IN (SELECT item FROM leases WHERE holder = ? AND until > ?)"
        holder = self.store.aliases.get(holder, holder)
        return self.where(f"{_OPEN} AND {leased}", holder, time.time())

    def lease(
        self, holder: str, count: int, seconds: float, *, take_over: Sequence[str] = ()
    ) -> list[Request]:
        """Up to `count` items for this person, those first that they hold already.

        `take_over` may name "batches" and "leases", whose items are otherwise left alone.
        """
        store, now = self.store, time.time()
        with store.transaction():
            holder, history = store.aliases.get(holder, holder), store.history
            held: dict[int, list[str]] = {}
            for item, name in store.sql("SELECT item, holder FROM leases WHERE until > ?", now):
                held.setdefault(item, []).append(name)

            def turn(request: Request) -> int | None:
                holders = held.get(request.item, [])
                opinions = history.opinions_since(request.item, request.since, request.part)
                if any(opinion.by == holder for opinion in opinions):
                    return None
                if holder in holders:
                    return 0
                if request.received + len(holders) >= request.wanted:
                    return 3 if "leases" in take_over and not request.received else None
                if request.batch is None:
                    return 1
                return 2 if "batches" in take_over and not request.received else None

            # Thousands may be waiting, so only the first of those are looked at.
            waiting = f"{_OPEN} AND received = 0 AND batch IS NULL"
            first = f"item IN (SELECT item FROM requests WHERE {waiting} ORDER BY rank LIMIT ?)"
            candidates = self._stored(first, count + len(held))
            candidates += self._stored(f"{_OPEN} AND (received > 0 OR batch IS NOT NULL)")
            turns = [(at, r.rank, r) for r in candidates if (at := turn(r)) is not None]
            chosen = self._affordable((request for *_, request in sorted(turns)), count)
            self.hand_out(chosen)
            leases = ((request.item, holder, now + seconds) for request in chosen)
            store.sql_for_each("REPLACE INTO leases VALUES (?, ?, ?)", leases)
            if store.scheme.task.labels_words:
                shown = ((request.item, holder, as_json(request.part)) for request in chosen)
                store.sql_for_each("REPLACE INTO parts_shown VALUES (?, ?, ?)", shown)
            return list(map(self._request, chosen))

    def keep(self, item: int, holder: str, seconds: float) -> None:
        """Reserve the item for someone who has withdrawn their answer, and is about to give
        another.
        """
        holder = self.store.aliases.get(holder, holder)
        self.store.sql("REPLACE INTO leases VALUES (?, ?, ?)", item, holder, time.time() + seconds)

    def was_leased(self, item: int, holder: str) -> bool:
        """A lease that has run out stays on record until its holder answers."""
        leased = "SELECT 1 FROM leases WHERE item = ? AND holder = ?"
        return bool(self.store.value(leased, item, holder))

    def part_shown(self, item: int, holder: str) -> Part | None:
        """What this person was last asked to judge of it, or else what anybody was."""
        latest = "SELECT part FROM parts_shown WHERE item = ? ORDER BY holder = ? DESC, rowid DESC"
        return self.store.part_in(self.store.value(latest, item, holder))

    def move_parts(self, item: int, moved: Callable[[Part], Part]) -> None:
        """Move an item's parts to their places in its edited sentence."""
        for table in ("requests", "parts_shown"):
            parts = f"SELECT rowid, part FROM {table} WHERE item = ? AND part IS NOT NULL"
            for row, part in self.store.sql(parts, item):
                new = as_json(moved(tuple(self.store.parsed(part))))
                self.store.sql(f"UPDATE {table} SET part = ? WHERE rowid = ?", new, row)

    def hand_out(self, requests: Sequence[Request]) -> None:
        store = self.store
        number = store.fact("handouts", 0) + 1
        for request in requests:
            store.sql(
                "UPDATE requests SET handout = coalesce(handout, ?), shown_as = ? WHERE item = ?",
                *(number, store.id_of(request.item), request.item),
            )
        if any(request.handout is None for request in requests):
            store.set_fact("handouts", number)

    def _stored(self, condition: str, *values: object) -> list[Request]:
        """The requests that meet this condition, with their hints still in JSON."""
        rows = self.store.sql(f"SELECT * FROM requests WHERE {condition} ORDER BY rank", *values)
        return [Request._make((*row, self.store.part_in(part))) for *row, part in rows]

    def _affordable(self, requests: Iterable[Request], most: float = math.inf) -> list[Request]:
        left, chosen = self.left(), list[Request]()
        for request in requests:
            if len(chosen) >= most:
                break
            cost = self._still_to_pay(request) if request.handout is None else 0
            if not cost or cost <= left + 1e-9:
                chosen.append(request)
                left -= cost
        return chosen

    def _still_to_pay(self, request: Request) -> float:
        is_paid = request.received or request.draw == "again"
        return 0.0 if is_paid or self.store.history.is_closed(request.item) else request.cost

    def _keyed(self, hint: Mapping[str, Any] | None) -> Any:
        if not hint:
            return None
        scheme = self.store.scheme
        likeliest = [scheme.current[name].key for name in hint.get("likeliest", ())]
        label = None if hint.get("label") is None else scheme.keyed(hint["label"])
        return as_json({"label": label, "likeliest": likeliest})

    def _request(self, stored: Request) -> Request:
        hint: Any = stored.hint
        if not (hint := self.store.parsed(hint)):
            return stored
        scheme = self.store.scheme
        likeliest = (scheme.name_of_key.get(key) for key in hint["likeliest"])
        label = None if hint["label"] is None else scheme.named(hint["label"])
        named = {"label": label, "likeliest": list(dict.fromkeys(filter(None, likeliest)))}
        return stored._replace(hint=named)
