"""The record of real labelling: the user's rows, their texts, and the history of answers."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from alsweep.core.items import Item, Labels, random_key
from alsweep.core.parts import Part, gaps_in, overlaid, touches, with_gaps
from alsweep.core.scheme import Category, Marks, Scheme, names_in
from alsweep.core.spans import word_places
from alsweep.core.words import words_of
from alsweep.storage.database import Database, as_json
from alsweep.storage.history import Entry, History
from alsweep.utils.files import scratch_name

_ITEM = "SELECT item, name, split, text, topic, details FROM items"


@dataclass(frozen=True, slots=True)
class Text:
    """What is labelled once, however many of the user's rows have it."""

    text: str
    topic: str | None = None
    words: tuple[str, ...] | None = None  # of a sentence to tag
    split: str = "pool"
    # `gold`, `guess` and each of `opinions` are keyed marks; `confidence` is the guess's.
    details: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""  # the id of its first row, from which its random key follows
    item: int = 0  # its number in the store
    copy: int = 1  # an ordinary run asks about each copy of a text by itself

    @classmethod
    def of(cls, item: Item, scheme: Scheme | None = None, split: str = "pool") -> "Text":
        """With a scheme, it keeps the item's own labels as gold."""
        is_findable = not item.tokens or word_places(item.text, item.tokens)
        shown = item.text if is_findable else " ".join(item.tokens or ())
        text = cls(shown, item.topic, item.tokens, split, name=item.id)
        if scheme is None:
            return text
        given = {"gold": item.labels, "guess": item.guess}
        details: dict[str, Any] = {
            key: scheme.keyed(text.marks(labels, scheme))
            for key, labels in given.items()
            if labels is not None
        }
        if item.opinions:
            details["opinions"] = [scheme.keyed(text.marks(each, scheme)) for each in item.opinions]
        if item.guess_confidence is not None:
            details["confidence"] = item.guess_confidence
        return replace(text, details=details)

    def marks(self, labels: Labels, scheme: Scheme) -> Marks:
        return scheme.marks_from(labels, self.text, self.words)

    def as_item(self, scheme: Scheme) -> Item:
        """The text as an item of a corpus."""

        def labels(keyed: Marks | None) -> Any:
            if keyed is None:
                return None
            return scheme.labels_from(scheme.named(keyed), self.text, self.words)

        if not (details := self.details):
            return Item(self.name, self.text, None, self.words, self.topic)
        gold, guess = labels(details.get("gold")), labels(details.get("guess"))
        opinions, confidence = (
            tuple(map(labels, details.get("opinions", ()))),
            details.get("confidence"),
        )
        return Item(self.name, self.text, gold, self.words, self.topic, opinions, guess, confidence)

    @property
    def digest(self) -> bytes:
        content = f"{self.copy}\0{self.topic or ''}\0{self.text}".encode(errors="surrogatepass")
        return hashlib.blake2b(content, digest_size=16).digest()

    @property
    def places(self) -> list[Part]:
        """Where each of a sentence's words begins and ends."""
        return word_places(self.text, self.words or ())

    @property
    def length(self) -> int:
        return len(self.words or words_of(self.text))


def texts_of(items: Iterable[Item]) -> Iterator[Text]:
    """The items as texts without labels. Equal texts are numbered as copies."""
    copies: Counter[str] = Counter()
    for item in items:
        copies[item.text] += 1
        yield replace(Text.of(item), copy=copies[item.text])


class Store(Database):
    """A project has one, and so has a run that asks people. Items go by their numbers here."""

    _changes: int  # how many have been read
    _aliases: dict[str, str]

    def __init__(self, file: Path, *, is_new: bool = False) -> None:
        super().__init__(file, is_new=is_new)
        self._rolled_back()

    @classmethod
    @contextmanager
    def creating(cls, file: Path) -> Iterator["Store"]:
        """The file appears only if the block ends well, and then with all that it stored."""
        file.parent.mkdir(parents=True, exist_ok=True)
        store = cls(scratch := scratch_name(file), is_new=True)
        try:
            with store.transaction():
                yield store
            scratch.replace(file)
        finally:
            store.close()
            scratch.unlink(missing_ok=True)

    # Facts can be overwritten. Of the scheme and the aliases, every version is kept.

    def fact(self, name: str, default: Any = None) -> Any:
        stored = self.parsed(self.value("SELECT value FROM facts WHERE name = ?", name))
        return default if stored is None else stored

    def set_fact(self, name: str, value: object) -> None:
        if self.fact(name) != self.parsed(text := as_json(value)):
            self.sql("REPLACE INTO facts VALUES (?, ?)", name, text)

    @property
    def scheme(self) -> Scheme:
        self._catch_up_on_changes()
        return self._scheme

    @property
    def aliases(self) -> Mapping[str, str]:
        """From each name under which someone has answered to the name that counts for them."""
        self._catch_up_on_changes()
        return self._aliases

    def set_scheme(self, scheme: Scheme) -> None:
        if scheme != self.scheme:
            self._change("scheme", asdict(scheme))

    def set_aliases(self, aliases: Mapping[str, str]) -> None:
        self._change("aliases", aliases)
        for (item,) in self.sql("SELECT item FROM requests WHERE wanted > 1"):
            self.count_received(item)

    @property
    def version(self) -> list[int]:
        """It changes with anything that a model would learn from."""
        return [self.history.last, self._changes, self.fact("texts_version", 0)]

    # Texts and rows.

    def add_text(self, text: Text) -> int:
        """Add the text unless an equal one is there, and return its item's number."""
        return self.item_of(text) or self.add_new_text(text, self.fact("seed", 0))

    def add_new_text(self, text: Text, seed: int) -> int:
        name = self._free("items", "name", text.name)
        return self.insert(
            "INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(name, text.digest, text.split, random_key(name, seed), *self._content(text)),
        )

    def replace_text(self, item: int, text: Text) -> None:
        self.sql(
            "UPDATE items SET digest = ?, split = ?, length = ?, text = ?, topic = ?, details = ? "
            "WHERE item = ?",
            *(text.digest, text.split, *self._content(text), item),
        )

    def text(self, item: int) -> Text:
        return self._text(*self.sql(f"{_ITEM} WHERE item = ?", item)[0])

    def texts(self) -> Iterator[Text]:
        return (self._text(*row) for row in self.scan(f"{_ITEM} WHERE item > ?"))

    def scan_in_random_order(self) -> Iterator[int]:
        """The pool's items, by their random keys."""
        pool = "SELECT random_key, item FROM items WHERE split = 'pool' AND random_key > ?"
        return (item for _, item in self.scan(pool))

    def item_of(self, text: Text) -> int | None:
        return self.value("SELECT item FROM items WHERE digest = ?", text.digest)

    def add_as_row(self, text: Text) -> int:
        """A text that stands for its own row, under its name."""
        if not (item := self.item_of(text)):
            self.add_row(text.name, item := self.add_text(text), {})
        return item

    def add_row(self, id: str, item: int | None, columns: object, own_id: str | None = None) -> int:
        """Add a row that is from no file, and return its number. A taken id gains a suffix."""
        return self.insert(
            "INSERT INTO rows (id, item, file, own_id, columns) VALUES (?, ?, 0, ?, ?)",
            *(self.free_id(id), item, own_id, as_json(columns)),
        )

    def free_id(self, id: str) -> str:
        return self._free("rows", "id", id)

    def id_of(self, item: int) -> str:
        """The id by which people know the item: that of its first row."""
        first_row = self.value("SELECT id FROM rows WHERE item = ? ORDER BY row LIMIT 1", item)
        return first_row or self.text(item).name

    def item_with_id(self, id: str) -> int | None:
        return self.value("SELECT item FROM rows WHERE id = ?", id)

    # The history.

    @property
    def history(self) -> History:
        """With today's names for labels and annotators, and all that others have added."""
        with self.lock:
            self._catch_up_on_changes()
            scheme, aliases, history = self._scheme, self._aliases, self._history
            new = "SELECT * FROM history WHERE number > ? AND number > ?"
            for number, item, keyed, by, *rest, part in self.scan(new, history.last):
                how, details, stamp = rest[:5], rest[5], [number, *rest[6:], self.part_in(part)]
                marks = None if keyed is None else scheme.named(self.parsed(keyed))
                said: Any = (item, marks, aliases.get(by, by), *how, self.parsed(details) or {})
                history.add(Entry(*said, *stamp))
            return history

    def record(self, entry: Entry) -> None:
        """Append it. Unless it says otherwise, it answers the request that is out for its item."""
        with self.transaction():
            aliased = replace(entry, by=self.aliases.get(entry.by, entry.by))
            earlier = self.history.opinion(aliased)
            asked = "SELECT draw, cost FROM requests WHERE item = ? AND handout IS NOT NULL"
            drawn, cost = next(iter(self.sql(asked, entry.item)), (None, None))
            if entry.channel == "source":
                drawn, cost = "unasked", 0.0
            words = self.value("SELECT length FROM items WHERE item = ?", entry.item)
            if cost is None:
                cost = words if self.fact("budget", {}).get("unit") == "tokens" else 1
            if entry.role == "reviewer" and entry.marks is not None:
                entry = self._without_unjudged_words(entry)
            if entry.part:
                words = cost = self._words_in_part(entry)
            elif entry.role == "reviewer" and any(
                o.part for o in self.history.opinions(entry.item)
            ):
                cost = 0.0  # its parts have been paid for
            self.sql(
                f"INSERT INTO history VALUES (NULL{', ?' * 14})",
                entry.item,
                None if entry.marks is None else as_json(self.scheme.keyed(entry.marks)),
                *(entry.by, entry.role, entry.channel, entry.source, entry.action),
                entry.draw or drawn or (earlier.draw if earlier else "unasked"),
                as_json(entry.details or None),
                earlier and earlier.number,
                *(entry.time or _now(), entry.cost or cost, words, as_json(entry.part)),
            )
            self.sql("DELETE FROM leases WHERE item = ? AND holder = ?", entry.item, aliased.by)
            self.count_received(entry.item)

    def withdraw(self, opinion: Entry) -> None:
        self.record(replace(opinion, marks=None, action="withdraw", details={}, time=""))

    def numbers_naming(self, keys: Collection[str]) -> set[int]:
        """The numbers of the entries that name one of these categories."""
        stored = self.scan("SELECT number, marks FROM history WHERE number > ?")
        return {n for n, marks in stored if not set(names_in(self.parsed(marks))).isdisjoint(keys)}

    def count_received(self, item: int) -> None:
        asked = "SELECT since, wanted, part FROM requests WHERE item = ?"
        for since, wanted, part in self.sql(asked, item):
            fresh = self.history.opinions_since(item, since, self.part_in(part))
            roles = [opinion.role for opinion in fresh if opinion.role != "suggestion"]
            received = wanted if "reviewer" in roles else min(len(roles), wanted)
            self.sql("UPDATE requests SET received = ? WHERE item = ?", received, item)

    def part_in(self, stored: str | None) -> Part | None:
        return tuple(self.parsed(stored)) if stored else None

    def _without_unjudged_words(self, decision: Entry) -> Entry:
        """A review is of what was judged. It says nothing of other words, unless it marks them.

        For those, this reviewer's earlier decision stands.
        """
        answer, text = self.history.answers.get(decision.item), self.text(decision.item)
        if not (gaps := gaps_in(answer.marks if answer else None) + gaps_in(decision.marks)):
            return decision
        unseen = [word for word in text.places if touches(word, gaps)]
        marks = with_gaps(decision.marks or (), text.places, unseen)
        earlier = self.history.opinion(
            replace(decision, by=self.aliases.get(decision.by, decision.by))
        )
        return replace(
            decision,
            marks=overlaid(earlier.marks, marks)
            if earlier and earlier.marks is not None
            else marks,
        )

    def _words_in_part(self, entry: Entry) -> float:
        """A part's cost in words: those judged, widening included, and the context at its price."""
        assert entry.part
        places, gaps = self.text(entry.item).places, gaps_in(entry.marks)
        judged = sum(
            touches(word, [entry.part]) if entry.marks is None else not touches(word, gaps)
            for word in places
        )
        return round(judged + self.fact("budget", {}).get("reading", 0) * (len(places) - judged), 9)

    def _change(self, name: str, value: object) -> None:
        self.sql("INSERT INTO changes VALUES (NULL, ?, ?, ?)", _now(), name, as_json(value))

    def _catch_up_on_changes(self) -> None:
        with self.lock:
            new = self.sql(
                "SELECT number, name, value FROM changes WHERE number > ?", self._changes
            )
            for self._changes, name, value in new:
                if name == "scheme":
                    self._scheme = _scheme(self.parsed(value))
                else:
                    self._aliases = self.parsed(value)
                self._history = History()

    def _rolled_back(self) -> None:
        self._changes = 0
        self._scheme, self._history = Scheme("classification"), History()
        self._aliases = {}

    def _free(self, table: str, column: str, name: str) -> str:
        """The name with the first suffix that is free. Many repeats are counted, not tried."""
        is_taken = f"SELECT 1 FROM {table} WHERE {column} = ?"
        if not self.value(is_taken, name):
            return name
        between = f"SELECT count(*) FROM {table} WHERE {column} BETWEEN ? AND ?"
        start = 2 + self.value(between, f"{name}-2", f"{name}-:")
        names = (f"{name}-{number}" for number in count(start))
        return next(each for each in names if not self.value(is_taken, each))

    def _content(self, text: Text) -> tuple[object, ...]:
        details = {**text.details, "words": text.words} if text.words else text.details
        return text.length, text.text, text.topic, as_json(details or None)

    def _text(self, item: int, name: str, split: str, text: str, topic: str, stored: str) -> Text:
        details = self.parsed(stored) or {}
        words = tuple(details.pop("words")) if "words" in details else None
        return Text(text, topic, words, split, details, name, item)


def _scheme(stored: Any) -> Scheme:
    def categories(records: Any) -> tuple[Category, ...]:
        return tuple(replace(Category(**r), former_names=tuple(r["former_names"])) for r in records)

    return replace(
        Scheme(**stored),
        categories=categories(stored["categories"]),
        earlier=tuple(map(categories, stored["earlier"])),
    )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
