"""Project folders of format 1, and the ledger of people's answers, which runs kept too.

Such a folder had its texts in kept/corpus.json, people's answers in labels/kept/ledger.json, and
all other answers in the journal of run/.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Item, content_name
from alsweep.core.scheme import Marks, Scheme
from alsweep.core.spans import words_to_tag
from alsweep.core.tasks import TASKS
from alsweep.storage.database import as_json
from alsweep.storage.history import EXISTING, REVIEWER, UNNAMED, Entry
from alsweep.storage.migrations.former_words import former_tokens
from alsweep.storage.migrations.runs import StoredRun
from alsweep.storage.requests import Request, Requests
from alsweep.storage.store import Store, Text, texts_of
from alsweep.utils.errors import InputError
from alsweep.utils.files import lock, read_json

_CORPUS, _LEDGER, _ORIGINALS = "kept/corpus.json", "kept/ledger.json", "format-1"
_NOBODYS = re.compile(r"(batch|review)([\W_]?\d+)?|\(\d+\)|\bcopy( of| \d+)?\b", re.IGNORECASE)
_FINDINGS = ("estimate", "forecast", "outlook", "label_scores", "notes")


def needs_upgrade(folder: Path) -> bool:
    return (folder / _CORPUS).is_file()


def upgrade_project(folder: Path, store_file: Path, open_run: Callable[[Path], StoredRun]) -> None:
    """The old files are set aside only once the store is whole, and are never deleted."""
    if not needs_upgrade(folder):
        return
    with lock(folder / ".project.lock"):
        if not store_file.exists():
            with Store.creating(store_file) as store:
                _fill(store, folder, open_run(folder / "run"))
        for name in ("run", f"labels/{_LEDGER}", "kept"):
            if (folder / name).exists():
                (folder / _ORIGINALS / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).rename(folder / _ORIGINALS / name)


def take_in_ledger(store: Store, batches: Path, corpus: Corpus) -> None:
    """An ordinary run's, if there is one. It may know texts that have left the corpus."""
    if not (ledger := _read(batches / _LEDGER)):
        return
    pool, keys = corpus.splits["pool"], ContentIds()
    texts = dict(zip((keys.next(item.text) for item in pool), texts_of(pool), strict=True))
    for key, text in ledger["texts"].items():
        words = (
            tuple(word.label for word in words_to_tag(text)) if corpus.task.labels_words else None
        )
        copy = int(key.partition("-")[2] or 1)
        texts.setdefault(key, Text(text, words=words, name=key, copy=copy))
    items = {
        key: store.add_as_row(texts[key])
        for key in {*ledger["texts"], *ledger["answers"]} & texts.keys()
    }
    _Ledger(store, ledger, items).take_in(batches)


def _fill(store: Store, folder: Path, run: StoredRun) -> None:
    kept = _read(folder / _CORPUS)
    if kept["format"] > 1:
        raise InputError(f"{folder} was written by a newer alsweep. Upgrade to open it.")
    config = run.config() if run.has_config() else {"seed": 0, "strategy": {}, "oracle": {}}
    splits = {split: list(map(_item, records)) for split, records in kept["splits"].items()}
    corpus = Corpus(TASKS[kept["task"]], splits, kept["labels"], label_names=kept["label_names"])
    store.set_scheme(scheme := Scheme.of(corpus))
    for name, value in _facts(kept, config, run, read_json(folder / "status.json")).items():
        store.set_fact(name, value)

    items: dict[str, int] = {}  # by the id that each had
    for split, of_split in splits.items():
        for item in of_split:
            old = Text.of(item, scheme, split)
            is_cut_by_us = item.tokens == former_tokens(old.text)
            words = (
                tuple(word.label for word in words_to_tag(old.text)) if is_cut_by_us else old.words
            )
            items[item.id] = store.add_text(replace(old, words=words))
            own_id = None if item.id.startswith(content_name(item.text)) else item.id
            columns = {"id": item.id, "text": old.text} | (
                {"topic": item.topic} if item.topic else {}
            )
            row = store.add_row(item.id, items[item.id], columns, own_id=own_id)
            if (labels := kept["existing"].get(item.id)) is not None:
                marks = old.marks(labels, scheme)
                store.sql("UPDATE rows SET label = ? WHERE row = ?", as_json(marks), row)
                store.record(Entry(items[item.id], marks, EXISTING, "existing", "source", str(row)))

    keys = ContentIds()
    oracle: Any = config["oracle"]
    batches = Path(oracle.get("folder") or folder / "labels")
    batches = batches if (batches / _LEDGER).exists() else folder / "labels"
    by_key = {keys.next(item.text): items[item.id] for item in splits["pool"]}
    ledger = _Ledger(store, _read(batches / _LEDGER) or {}, by_key, _is_random(config, kept))
    ledger.words = {items[item.id]: item.tokens for item in splits["pool"]}
    ledger.take_in_journal(run, items, config)
    ledger.take_in(batches)
    store.set_fact("episodes", max(len(run.episodes()), store.fact("batches", 0)))


def _facts(kept: Any, config: Any, run: StoredRun, status: Any) -> dict[str, object]:
    summary: Any = run.summary() or {}
    facts = {
        "seed": config["seed"],
        "notes": kept["notes"],
        "offsets": kept["offsets"],
        "has_topics": any(r.get("topic") for records in kept["splits"].values() for r in records),
        "audit": config["strategy"].get("audit"),
        "commits": summary.get("model_commits"),
    }
    if status and "budget" in config:
        facts["budget"] = {
            "total": status["total"],
            "unit": status["unit"],
            "batch": config["budget"]["batch"],
        }
        facts["price"] = config["price"]
        facts["assessment"] = {key: status[key] for key in _FINDINGS} | {
            "assessed_at": status["labelled"]
        }
        facts["ending"] = summary.get("ended")
    return facts


def _is_random(config: Any, kept: Any) -> float:
    """The random key below which an item was drawn at random."""
    choices = config.get("identity", {}).get("choices", {})
    is_blind = choices.get("strategy") == choices.get("warm_start") == "random"
    by_people = choices.get("oracle") in ("human", "label_studio")
    return (
        1.0
        if is_blind and by_people and not kept["existing"]
        else config["strategy"].get("audit") or 0
    )


@dataclass
class _Ledger:
    store: Store
    stored: Mapping[str, Any]
    items: Mapping[str, int]  # by the ledger's key, which was made from the text
    random_below: float = 0.0
    words: Mapping[int, tuple[str, ...] | None] | None = None  # that the tags belong to

    def take_in(self, batches: Path) -> None:
        store, ledger = self.store, self.stored
        for number, keys in enumerate(ledger.get("batches", ()), start=1):
            for key in filter(self.items.__contains__, keys):
                item, suggested = self.items[key], ledger.get("suggestions", {}).get(key)
                hint = {"label": self._marks(item, suggested)} if suggested is not None else None
                self._ask(item, number, hint)
                sent = "UPDATE requests SET batch = ?, shown_as = ?, wanted = ? WHERE item = ?"
                store.sql(sent, number, key, 1 + (key in ledger.get("for_two", ())), item)
            store.set_fact("batches", number)
        for key, item in self.items.items():
            unnamed = [{"said": ledger["answers"][key]}] if key in ledger.get("answers", ()) else []
            for opinion in ledger.get("opinions", {}).get(key, unnamed):
                self._hear(item, opinion)
        doubts = [
            (
                self.items[key],
                *(self._marks(self.items[key], s[of]) for of in ("label", "suggestion")),
            )
            for key, s in ledger.get("suspects", {}).items()
            if key in self.items and s["label"] is not None and s["suggestion"] is not None
        ]
        store.set_fact("doubts", doubts)
        store.set_fact("label_studio_users", ledger.get("users"))
        with suppress(FileNotFoundError):
            store.set_fact("review_written", (batches / "kept" / "review.checksum").read_text())

    def take_in_journal(self, run: StoredRun, items: Mapping[str, int], config: Any) -> None:
        """What models and simulated oracles said. People's answers are in the ledger."""
        by_people = {self.items.get(key) for key in self.stored.get("answers", ())}
        for episode in run.episodes():
            time = datetime.fromtimestamp(episode["time"] / 1000, UTC).isoformat()
            for query in (query for query in episode["queries"] if query["cost"]):
                item, oracle = items[query["id"]], config["identity"]["choices"]["oracle"]
                for entry in self._in_journal(item, query, oracle, item in by_people):
                    if entry.role == "annotator":
                        self._ask(item, 1_000_000 + episode["episode"], None)
                    self.store.record(replace(entry, time=time, cost=query["cost"]))

    def _in_journal(self, item: int, query: Any, oracle: str, by_people: bool) -> Iterator[Entry]:
        *earlier, last = query.get("receipts") or [{"by": oracle}]
        for judgement in (*earlier, last):
            said = query["answer"] if judgement is last else judgement.get("said")
            details = {k: v for k, v in judgement.items() if k not in ("by", "is_model", "said")}
            entry = Entry(
                item, self._marks(item, said), judgement["by"], channel="oracle", details=details
            )
            if not judgement.get("is_model"):
                yield from [entry] * (not by_people)
            elif said is not None:  # a model's failures were stored as abstentions
                yield replace(
                    entry, role="model" if judgement is last else "suggestion", draw="strategy"
                )

    def _ask(self, item: int, handout: int, hint: Any) -> None:
        store = self.store
        key, words = store.sql("SELECT random_key, length FROM items WHERE item = ?", item)[0]
        cost = words if store.fact("budget", {}).get("unit") == "tokens" else 1
        draw: Any = "random" if key < self.random_below else "strategy"
        Requests(store).add([Request(item, draw, cost, is_firm=True, hint=hint)])
        store.sql("UPDATE requests SET handout = ? WHERE item = ?", -handout, item)

    def _hear(self, item: int, opinion: Mapping[str, Any]) -> None:
        source, is_final = opinion.get("source", ""), opinion.get("is_final", False)
        of_file = _NOBODYS.sub("", PurePosixPath(source).stem).strip(" -_.").casefold()
        is_from_server = source == "Label Studio"
        entry = Entry(
            item,
            None if opinion["said"] == "skip" else self._marks(item, opinion["said"]),
            opinion.get("by") or of_file or (REVIEWER if is_final else UNNAMED),
            "reviewer" if is_final else "annotator",
            "label_studio" if is_from_server else "file",
            f"review/{source}" if is_final and not is_from_server else source,
            details={"problem": opinion["problem"]} if opinion.get("problem") else {},
        )
        for earlier in self.store.history.opinions(item):  # it had gained a name
            has_no_name = earlier.by == UNNAMED != entry.by and earlier.role == entry.role
            if has_no_name and earlier.channel == "file" and earlier.source in ("", source):
                self.store.withdraw(earlier)
        if is_final:
            entry = replace(
                entry, draw="dispute" if self.store.history.in_dispute(item) else "doubt"
            )
        self.store.record(entry)

    def _marks(self, item: int, said: Any) -> Marks | None:
        if said is None:
            return None
        text, labels = self.store.text(item), (said,) if isinstance(said, str) else tuple(said)
        if text.words is not None and len(labels) != len(text.words):
            text = replace(text, words=(self.words or {}).get(item) or former_tokens(text.text))
        return text.marks(labels, self.store.scheme)


def _item(record: dict[str, Any]) -> Item:
    labels, tokens = record.get("labels"), tuple(record.get("tokens", ())) or None
    opinions = tuple(map(tuple, record.get("opinions", ())))
    labels = None if labels is None else tuple(labels)
    return Item(record["id"], record["text"], labels, tokens, record.get("topic"), opinions)


def _read(file: Path) -> Any:
    if not file.exists():
        return None
    if not isinstance(stored := read_json(file), dict):
        raise InputError(f"{file} is damaged. Restore it from a backup; it holds texts or labels.")
    return stored
